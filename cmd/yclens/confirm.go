package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"yclens/internal/lists"

	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/rest"
)

func confirmCommand(flags *globalFlags) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the calls that wait for a person", Args: cobra.NoArgs,
		RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, api client.Client, _ []string) error {
			list, err := client.Fetch[rest.ConfirmationList](ctx, api, http.MethodGet, "/v1/confirmations", nil)
			if err != nil || flags.json {
				return errorOrJSON(err, list)
			}
			rows := lists.Map(list.Confirmations, func(a policy.Approval) []string {
				return []string{
					a.ID, string(a.Status), a.Token, a.User, time.Until(a.ExpiresAt).Round(time.Second).String(),
					string(a.Risk), a.Operation, string(a.Arguments),
				}
			})
			return printTable(os.Stdout, []string{"id", "status", "token", "user", "expires in", "risk", "operation", "arguments"}, rows)
		}),
	}
	answer := func(verb, short string) *cobra.Command {
		return &cobra.Command{
			Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1),
			RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, api client.Client, args []string) error {
				a, err := client.Fetch[policy.Approval](ctx, api, http.MethodPost, "/v1/confirmations/"+url.PathEscape(args[0])+"/"+verb, nil)
				if err != nil || flags.json {
					return errorOrJSON(err, a)
				}
				fmt.Println(a.Status, a.Operation, op.Printable(string(a.Arguments)))
				return nil
			}),
		}
	}
	return group("confirm", "Approve or decline calls that need confirmation",
		list, answer("approve", "Let one call run once"), answer("decline", "Refuse a call"))
}
