package main

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"yclens/policy"
	"yclens/server"
)

func serveCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve REST, MCP and the console",
		Long:  "Serve REST, MCP and the console. Once ready, it writes its URL and generated tokens to access.json in the data directory.",
		Args:  cobra.NoArgs,
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, _ []string) error {
			listener, err := server.Listen(s.Settings)
			if err != nil {
				return err
			}
			return s.Serve(ctx, listener, func() {
				slog.Info("serving", "url", listener.URL, "access", s.Settings.Dir.Path("access.json"), "version", server.Version())
			})
		}),
	}
}

func mcpCommand(flags *globalFlags) *cobra.Command {
	var assistant string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP over standard input and output",
		Args:  cobra.NoArgs,
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, _ []string) error {
			return s.ServeStdio(ctx, cmp.Or(flags.token, s.Tokens.Secrets[policy.RoleAssistant]), assistant)
		}),
	}
	cmd.Flags().StringVar(&assistant, "assistant", policy.DefaultAssistant, "the `profile` that says which operations are loaded: universal, finops, all or one from the config")
	return cmd
}
