package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"yclens/policy"
	"yclens/server/client"
)

// withApp makes a command that works on the parts directly.
func (f *globalFlags) withApp(work func(ctx context.Context, a *app, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		serves := cmd.Name() == "serve" || cmd.Name() == "demo"
		if f.url != "" && !serves {
			return errLocalOnly
		}
		s, err := f.settings()
		if err != nil {
			return err
		}
		return s.runApp(func(a *app) error {
			if access, running := s.dir.RunningServer(); running && !serves && access.Setup != "" && access.Setup != s.setup() {
				a.log.Warn("the server on this data directory has another --config, --clickhouse, --redis or --now; " +
					"give this command the same, or it misses that policy and store")
			}
			return work(cmd.Context(), a, args)
		})
	}
}

var errLocalOnly = errors.New("this command does not work through --url or YCLENS_URL; run it where the server runs, with its config")

// withClient makes a command that works through the REST routes, as the named
// generated token unless --token is given. It asks the data directory's running
// server, whose policy and warm cache then apply; with none, or with flags that
// differ from the server's, it runs the same routes in this process.
func (f *globalFlags) withClient(
	token string, work func(ctx context.Context, server client.Client, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if f.url != "" {
			if f.token == "" || f.now != "" {
				return errors.New("--url needs --token, and cannot be used with --now")
			}
			if !client.HasScheme(f.url) {
				return errors.New("--url must start with https:// or http://")
			}
			return work(cmd.Context(), client.New(f.url, f.token), args)
		}
		s, err := f.settings()
		if err != nil {
			return err
		}
		access, running := s.dir.RunningServer()
		sameSetup := f.config+f.clickhouse+f.redis+f.now == "" || access.Setup == s.setup()
		if running && sameSetup {
			return work(cmd.Context(), client.Local(access.URL, cmp.Or(f.token, access.Tokens[token]), access.Certificate), args)
		}
		return s.runApp(func(a *app) error {
			ctx, secret := cmd.Context(), cmp.Or(f.token, a.secrets[token])
			a.readStateFor(ctx, secret)
			a.listConnectedFor(ctx, cmd, args)
			return work(ctx, client.InProcess(a.routes(), secret), args)
		})
	}
}

// administering makes an audited command that has no REST route, so that it
// takes the data directory as well as an administrator's token.
func (f *globalFlags) administering(
	action string, work func(ctx context.Context, a *app, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return f.withApp(func(ctx context.Context, a *app, args []string) error {
			a.readState(ctx)
			caller, err := a.gateway.Identify(policy.Credentials{Secret: cmp.Or(f.token, a.secrets[policy.RoleAdmin]), Via: "cli"}, action)
			if err != nil {
				return err
			}
			var failure error = policy.ErrNotAdmin
			if caller.IsAdmin() {
				failure = work(ctx, a, args)
			}
			return cmp.Or(failure, a.gateway.Record(caller, action, typedArguments(cmd, args), failure))
		})(cmd, args)
	}
}

// typedArguments leaves out the global flags, which can hold secrets.
func typedArguments(cmd *cobra.Command, args []string) json.RawMessage {
	typed := slices.Clone(args)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			typed = append(typed, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	encoded, _ := json.Marshal(typed) // strings always encode
	return encoded
}
