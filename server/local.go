package server

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/mcpserver"
)

// ServeStdio answers MCP on standard input and output, until the input or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, secret, assistant string) error {
	if _, err := s.Gateway.Policy().Assistant(assistant); err != nil {
		return err
	}
	s.refreshStateFor(ctx, secret)
	s.refreshConnected(ctx)
	defer s.startBackground(ctx)()
	err := mcpserver.New(s.Gateway, Version()).Run(ctx, mcpserver.Stdio(os.Stdin, os.Stdout), policy.Credentials{Secret: secret, Via: "stdio"}, assistant)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Client returns a client that calls the REST routes in this process. If an operation is named,
// no connected service but that operation's own is asked for its tools.
func (s *Server) Client(ctx context.Context, secret, operation string) client.Client {
	s.refreshStateFor(ctx, secret)
	if _, isConnected := s.Settings.Connected[op.ServiceOf(operation)]; isConnected {
		if err := s.Connected.RefreshFor(ctx, operation); err != nil {
			slog.Warn("cannot list the service's tools; see yclens connected", "cause", err)
		}
	} else if !IsBuiltin(operation) {
		s.refreshConnected(ctx)
	}
	return client.InProcess(s.routes(), secret)
}

// refreshStateFor avoids starting the embedded engine for the generated assistant token.
// With Redis it always refreshes, because the stored cache lifetimes apply to the shared entries.
func (s *Server) refreshStateFor(ctx context.Context, secret string) {
	if secret != s.Tokens.Secrets[policy.RoleAssistant] || s.Stores.redis != nil {
		s.Stores.refreshState(ctx)
	}
}

// Administer runs work if secret is an administrator's, and records the action and its outcome in the audit.
func (s *Server) Administer(ctx context.Context, secret, action string, arguments json.RawMessage, work func() error) error {
	s.Stores.refreshState(ctx)
	caller, err := s.Gateway.Identify(policy.Credentials{Secret: secret, Via: "cli"}, action)
	if err != nil {
		return err
	}
	var failure error = policy.ErrNotAdmin
	if caller.IsAdmin() {
		failure = work()
	}
	return cmp.Or(failure, s.Gateway.Record(caller, action, arguments, failure))
}
