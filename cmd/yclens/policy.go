package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yclens/policy"
	"yclens/server"
	"yclens/server/client"
	"yclens/server/policycheck"
)

func policyCommand(flags *globalFlags) *cobra.Command {
	show := &cobra.Command{
		Use: "show", Short: "Show what is automatic, confirmed and denied for a token", Args: cobra.NoArgs,
		RunE: flags.withClient(policy.RoleAssistant, func(ctx context.Context, api client.Client, _ []string) error {
			view, err := client.Fetch[policy.View](ctx, api, http.MethodGet, "/v1/policy", nil)
			if err != nil || flags.json {
				return errorOrJSON(err, view)
			}
			fmt.Printf("token %s, role %s, folders: %s\n", view.Caller.Name, view.Caller.Role, cmp.Or(strings.Join(view.Folders, ", "), "all connected"))
			for _, limit := range view.Dimensions {
				fmt.Printf("costs only of %s: %s\n", limit.Name, strings.Join(limit.Values, ", "))
			}
			fmt.Printf("always denied: %s\n\n", strings.Join(view.AlwaysDenied, "; "))
			var rows [][]string
			for _, name := range slices.Sorted(maps.Keys(view.Operations)) {
				rows = append(rows, []string{name, string(view.Operations[name].Mode), view.Operations[name].Reason})
			}
			return printTable(os.Stdout, []string{"operation", "mode", "why"}, rows)
		}),
	}
	return group("policy", "Show the policy, or check that a running server keeps it", show, policyCheckCommand(flags))
}

func policyCheckCommand(flags *globalFlags) *cobra.Command {
	var unattended string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Try a running server, as after an upgrade; exits non-zero if a check fails",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			check := func(ctx context.Context, user client.Client, _ []string) error {
				scheduled := user
				scheduled.Token = unattended
				results, err := policycheck.Run(ctx, user, scheduled)
				if err != nil {
					return err
				}
				return printChecks(results, flags.json)
			}
			if flags.url != "" {
				return flags.withClient(policy.RoleAssistant, check)(cmd, args)
			}
			return flags.withServer(func(ctx context.Context, s *server.Server, _ []string) error {
				access, running := s.Settings.Dir.RunningServer()
				if !running {
					return errors.New("no server runs on this data directory; start one, or give --url and --token")
				}
				if unattended == "" {
					secret, release, err := s.Tokens.Unattended(ctx)
					if err != nil {
						return err
					}
					defer release()
					unattended = secret
				}
				return check(ctx, client.Local(access.URL, cmp.Or(flags.token, access.Tokens[policy.RoleAssistant]), access.Certificate), nil)
			})(cmd, args)
		},
	}
	cmd.Flags().StringVar(&unattended, "unattended-token", "", "an unattended `token` (default: one issued for the check, then revoked)")
	return cmd
}

func printChecks(results []policycheck.Result, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(results)
	}
	for _, result := range results {
		line := "ok    " + result.Check
		if !result.Passed {
			line, err = "FAIL  "+result.Check+": "+result.Problem, errReported
		}
		if !asJSON {
			fmt.Println(line)
		}
	}
	return err
}
