package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"yclens/policy"
	"yclens/server/mcpserver"
)

func mcpCommand(flags *globalFlags) *cobra.Command {
	var assistant string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP over standard input and output",
		Args:  cobra.NoArgs,
		RunE: flags.withApp(func(ctx context.Context, a *app, _ []string) error {
			if _, err := a.gateway.Policy().Assistant(assistant); err != nil {
				return err
			}
			credentials := policy.Credentials{Secret: cmp.Or(flags.token, a.secrets[policy.RoleAssistant]), Via: "stdio"}
			a.readStateFor(ctx, credentials.Secret)
			a.listConnected(ctx)
			defer startAll(ctx, a.upkeep)()
			err := mcpserver.New(a.gateway, version()).Run(ctx, mcpserver.Stdio(os.Stdin, os.Stdout), credentials, assistant)
			if ctx.Err() != nil {
				return nil
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&assistant, "assistant", policy.DefaultAssistant, "the `profile` that says which operations are loaded: universal, finops, all or one from the config")
	return cmd
}
