package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"yclens/internal/client"
	"yclens/policy"
)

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
			return work(cmd.Context(), client.New(strings.TrimRight(f.url, "/"), f.token), args)
		}
		s, err := f.settings()
		if err != nil {
			return err
		}
		access, running := s.dir.RunningServer()
		sameSetup := f.config+f.clickhouse+f.redis+f.now == "" || access.Setup == s.setup()
		// A certificate seldom names the loopback address.
		if running && strings.HasPrefix(access.URL, "http://") && sameSetup {
			return work(cmd.Context(), client.New(access.URL, cmp.Or(f.token, access.Tokens[token])), args)
		}
		return s.runApp(func(a *app) error {
			ctx := cmd.Context()
			// Issued tokens and cache rules cost an engine start, so read them only where they can matter.
			if f.token != "" || a.redis != nil || token == policy.RoleAdmin {
				a.readState(ctx)
			}
			a.listConnectedFor(ctx, cmd, args)
			return work(ctx, client.InProcess(a.routes(), cmp.Or(f.token, a.secrets[token])), args)
		})
	}
}

// administering makes an audited command that has no REST route, so that it
// takes the data directory as well as an administrator's token.
func (f *globalFlags) administering(
	action string, work func(ctx context.Context, a *app, args []string) error,
) func(*cobra.Command, []string) error {
	return f.withApp(func(ctx context.Context, a *app, args []string) error {
		if f.url != "" {
			return errors.New("this command works on the server's ClickHouse, not through --url; run it with the server's config")
		}
		a.readState(ctx)
		caller, err := a.gateway.Identify(policy.Credentials{Secret: cmp.Or(f.token, a.secrets[policy.RoleAdmin]), Via: "cli"}, action)
		if err != nil {
			return err
		}
		var failure error = policy.ErrNotAdmin
		if caller.IsAdmin() {
			failure = work(ctx, a, args)
		}
		subject, _ := json.Marshal(args) // strings always encode
		return cmp.Or(failure, a.gateway.Record(caller, action, subject, failure))
	})
}
