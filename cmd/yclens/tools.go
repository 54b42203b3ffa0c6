package main

import (
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
)

func toolsCommand(flags *globalFlags) *cobra.Command {
	var request struct {
		Query  string `json:"query"`
		Limit  int    `json:"limit,omitempty"`
		Format string `json:"format"`
	}
	search := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Find the operations for a request, as a model would",
		Example: `  yclens tools search "почему вырос счёт"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: flags.withClient(policy.RoleAssistant, func(ctx context.Context, api client.Client, args []string) error {
			request.Query = strings.Join(args, " ")
			if !flags.json {
				api = api.With("Accept", "text/plain")
			}
			body, err := api.Send(ctx, http.MethodPost, "/v1/tools/search", op.CompactJSON(request))
			if err != nil {
				return err
			}
			_, err = os.Stdout.Write(body)
			return err
		}),
	}
	search.Flags().IntVar(&request.Limit, "limit", 0, "how many to return, up to 3 (default: one if it is a clear winner, else three)")
	search.Flags().StringVar(&request.Format, "format", "mcp", "with --json, the definitions' format: mcp, openai, responses or anthropic")
	return group("tools", "Search the operations", search)
}
