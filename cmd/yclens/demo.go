package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"yclens/demo"
	"yclens/internal/datadir"
	"yclens/internal/parallel"
	"yclens/policy"
	"yclens/server"
)

func demoCommand(flags *globalFlags) *cobra.Command {
	var docsDir string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve a made-up cloud and its billing, with no account",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, err := datadir.DefaultPath("yclens-demo")
			if flags.DataDir = cmp.Or(flags.DataDir, own); flags.DataDir == "" {
				return err
			}
			mark := func(ctx context.Context, s *server.Server, _ []string) error { return demo.Mark(ctx, s) }
			if err := flags.withServer(mark)(cmd, args); err != nil {
				return err
			}
			return flags.withServer(func(ctx context.Context, s *server.Server, _ []string) error {
				listener, err := server.Listen(s.Settings)
				if err != nil {
					return err
				}
				if err := loadDemo(ctx, s, docsDir); err != nil {
					return errors.Join(err, listener.Close())
				}
				return s.Serve(ctx, listener, func() { printWelcome(s, listener.URL) })
			})(cmd, args)
		},
	}
	cmd.Flags().StringVar(&docsDir, "docs", "", "index the documentation in this `directory` instead of yclens's own manual")
	return cmd
}

func loadDemo(ctx context.Context, s *server.Server, docsDir string) error {
	fmt.Fprintln(os.Stderr, "Loading 14 months of billing, the estate's past and the documentation…")
	err := parallel.All(ctx,
		func(ctx context.Context) error { return demo.LoadBilling(ctx, s) },
		func(ctx context.Context) error { return demo.LoadPast(ctx, s, startedAt) })
	if err != nil {
		return err
	}
	if docsDir == "" {
		return demo.IndexManual(ctx, s.Stores.Docs)
	}
	result, err := demo.ReplaceManual(ctx, s.Stores.Docs, docsDir, pageProgress())
	if err != nil {
		return err
	}
	return printIndexed(result, false)
}

func printWelcome(s *server.Server, url string) {
	fmt.Printf(`
The demo is at %[1]s. Sign in to the console there with this token:

  %[3]s

Ask a question:

  curl -H 'Authorization: Bearer %[2]s' -H 'Accept: text/plain' %[1]s/v1/ops/cost_breakdown -d '{"period":"last_month","by":"service"}'

  yclens --data-dir %[4]s call cost_summary

Or paste this into an MCP client's config:

  {"mcpServers": {"yclens": {"type": "http", "url": "%[1]s/mcp", "headers": {"Authorization": "Bearer %[2]s"}}}}

All tokens are in %[5]s. Stop with Ctrl-C.
`, url, s.Tokens.Secrets[policy.RoleAssistant], s.Tokens.Secrets[policy.RoleAdmin], s.Settings.Dir, s.Settings.Dir.Path("access.json"))
}
