package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"yclens/demo"
	"yclens/policy"
	"yclens/server"
	"yclens/server/client"
)

// startedAt is the moment that the demo's recent events are relative to.
var startedAt = time.Now()

// openServer opens a server for the duration of work. In the demo's data directory, it is connected to the made-up cloud.
func openServer(settings server.Settings, work func(s *server.Server) error) error {
	options, stop, err := demo.Start(settings.Dir, startedAt)
	if err != nil {
		return err
	}
	defer stop()
	s, err := server.Open(settings, options)
	if err != nil {
		return err
	}
	defer s.Close()
	return work(s)
}

// withServer makes a command that uses the server's parts directly, in this process.
func (f *globalFlags) withServer(work func(ctx context.Context, s *server.Server, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		serves := cmd.Name() == "serve" || cmd.Name() == "demo"
		if f.url != "" && !serves {
			return errLocalOnly
		}
		settings, err := server.ReadSettings(f.Flags)
		if err != nil {
			return err
		}
		return openServer(settings, func(s *server.Server) error {
			if access, running := settings.Dir.RunningServer(); running && !serves && access.Setup != "" && access.Setup != settings.Setup() {
				slog.Warn("the server on this data directory has another --config, --clickhouse, --redis or --now; " +
					"give this command the same, or it misses that policy and store")
			}
			return work(cmd.Context(), s, args)
		})
	}
}

var errLocalOnly = errors.New("this command does not work through --url or YCLENS_URL; run it where the server runs, with its config")

// withClient makes a command that works through the REST routes, as the named
// generated token unless --token is given. It asks the data directory's running
// server, whose policy and warm cache then apply; with none, or with flags that
// differ from the server's, it runs the same routes in this process.
func (f *globalFlags) withClient(
	token string, work func(ctx context.Context, api client.Client, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if f.url != "" {
			if f.token == "" || f.Now != "" {
				return errors.New("--url needs --token, and cannot be used with --now")
			}
			if !client.HasScheme(f.url) {
				return errors.New("--url must start with https:// or http://")
			}
			return work(cmd.Context(), client.New(f.url, f.token), args)
		}
		settings, err := server.ReadSettings(f.Flags)
		if err != nil {
			return err
		}
		access, running := settings.Dir.RunningServer()
		sameSetup := f.Config+f.ClickHouse+f.Redis+f.Now == "" || access.Setup == settings.Setup()
		if running && sameSetup {
			return work(cmd.Context(), client.Local(access.URL, cmp.Or(f.token, access.Tokens[token]), access.Certificate), args)
		}
		return openServer(settings, func(s *server.Server) error {
			operation := ""
			if cmd.Name() == "call" {
				operation = args[0]
			}
			return work(cmd.Context(), s.Client(cmd.Context(), cmp.Or(f.token, s.Tokens.Secrets[token]), operation), args)
		})
	}
}

// withAdmin makes an audited command for administrators. It has no REST route,
// so it needs access to the data directory as well as an administrator's token.
func (f *globalFlags) withAdmin(
	action string, work func(ctx context.Context, s *server.Server, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return f.withServer(func(ctx context.Context, s *server.Server, args []string) error {
			secret := cmp.Or(f.token, s.Tokens.Secrets[policy.RoleAdmin])
			return s.Administer(ctx, secret, action, auditArguments(cmd, args), func() error { return work(ctx, s, args) })
		})(cmd, args)
	}
}

// auditArguments returns the command line for the audit. It leaves out the global flags, which can hold secrets.
func auditArguments(cmd *cobra.Command, args []string) json.RawMessage {
	typed := slices.Clone(args)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			typed = append(typed, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	encoded, _ := json.Marshal(typed) // strings always encode
	return encoded
}
