package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"yclens/internal/client"
	"yclens/internal/op"
	"yclens/internal/rest"
	"yclens/policy"
)

func auditCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "audit [key=value…]",
		Short:   "Show recent calls and refusals",
		Long:    "Show recent calls and refusals, newest first. The keys are call_id, token, user, conversation, operation, outcome, before and limit.",
		Example: "  yclens audit outcome=denied limit=20",
		RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, server client.Client, args []string) error {
			query, err := parsePairs(args)
			if err != nil {
				return err
			}
			list, err := client.Fetch[rest.AuditList](ctx, server, http.MethodGet, "/v1/admin/audit?"+query.Encode(), nil)
			if err != nil || flags.json {
				return printJSONUnless(err, list)
			}
			var rows [][]string
			for _, r := range list.Records {
				rows = append(rows, []string{
					r.Time.Format(time.DateTime), r.CallID, strings.TrimSpace(r.Token + " " + r.User), r.Via, r.Operation,
					string(r.Decision), r.Outcome, string(r.Cache), op.Shorten(string(r.Arguments), 80),
				})
			}
			return printTable(os.Stdout, []string{"time (UTC)", "call", "caller", "via", "operation", "decision", "outcome", "cache", "arguments"}, rows)
		}),
	}
}

func parsePairs(pairs []string) (url.Values, error) {
	values := url.Values{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not key=value; put a value with spaces in quotes", pair)
		}
		values.Add(key, value)
	}
	return values, nil
}
