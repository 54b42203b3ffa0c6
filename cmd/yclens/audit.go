package main

import (
	"context"
	"net/http"
	"os"
	"strings"
	"time"

	"yclens/internal/lists"

	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/rest"
)

func auditCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "audit [key=value…]",
		Short:   "Show recent calls and refusals",
		Long:    "Show recent calls and refusals, newest first. The keys are call_id, token, user, conversation, operation, outcome, before and limit.",
		Example: "  yclens audit outcome=denied limit=20",
		RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, api client.Client, args []string) error {
			query, err := parsePairs(args)
			if err != nil {
				return err
			}
			list, err := client.Fetch[rest.AuditList](ctx, api, http.MethodGet, "/v1/admin/audit?"+query.Encode(), nil)
			if err != nil || flags.json {
				return errorOrJSON(err, list)
			}
			rows := lists.Map(list.Records, func(r policy.AuditRecord) []string {
				return []string{
					r.Time.Format(time.DateTime), r.CallID, strings.TrimSpace(r.Token + " " + r.User), r.Via, r.Operation,
					string(r.Decision), r.Outcome, string(r.Cache), op.Shorten(string(r.Arguments), 80),
				}
			})
			return printTable(os.Stdout, []string{"time (UTC)", "call", "caller", "via", "operation", "decision", "outcome", "cache", "arguments"}, rows)
		}),
	}
}
