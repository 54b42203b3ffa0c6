package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"yclens/internal/lists"

	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server"
)

func tokenCommand(flags *globalFlags) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the issued tokens", Args: cobra.NoArgs,
		RunE: flags.withAdmin("token list", func(ctx context.Context, s *server.Server, _ []string) error {
			tokens, err := s.Tokens.Issued.Tokens(ctx)
			if err != nil || flags.json {
				return errorOrJSON(err, append([]policy.IssuedToken{}, tokens...))
			}
			rows := lists.Map(tokens, func(t policy.IssuedToken) []string {
				return []string{t.Name, t.Role, t.CreatedAt.Format(time.DateOnly), tokenAttributes(t)}
			})
			return printTable(os.Stdout, []string{"name", "role", "created", ""}, rows)
		}),
	}
	revoke := &cobra.Command{
		Use: "revoke NAME", Short: "Revoke an issued token on every replica", Args: cobra.ExactArgs(1),
		RunE: flags.withAdmin("token revoke", func(ctx context.Context, s *server.Server, args []string) error {
			return s.Tokens.Revoke(ctx, args[0])
		}),
	}
	return group("token", "Issue, list and revoke tokens", newTokenCommand(flags), list, revoke)
}

func newTokenCommand(flags *globalFlags) *cobra.Command {
	var grant policy.Grant
	cmd := &cobra.Command{
		Use: "new NAME", Short: "Issue a token and print its secret, which is not stored", Args: cobra.ExactArgs(1),
		RunE: flags.withAdmin("token new", func(ctx context.Context, s *server.Server, args []string) error {
			grant.Name = args[0]
			if err := s.Gateway.Policy().CheckGrant(grant); err != nil {
				return op.Invalid("%v", err)
			}
			secret, err := s.Tokens.Issued.IssueToken(ctx, grant)
			if err != nil || flags.json {
				return errorOrJSON(err, struct {
					policy.Grant
					Token string `json:"token"`
				}{grant, secret})
			}
			fmt.Println(secret)
			return nil
		}),
	}
	cmd.Flags().StringVar(&grant.Role, "role", policy.RoleAssistant, "assistant, approver, admin or a `role` from the config")
	cmd.Flags().BoolVar(&grant.Trusted, "trusted", false, "for a chat platform: every request must name its user, and is believed")
	cmd.Flags().BoolVar(&grant.Unattended, "unattended", false, "for a scheduled job: what needs confirmation is refused")
	cmd.Flags().StringVar(&grant.ApprovesFor, "approves-for", "", "limit an approver to this `user`'s calls")
	return cmd
}

func tokenAttributes(token policy.IssuedToken) string {
	var marks []string
	if token.Trusted {
		marks = append(marks, "trusted")
	}
	if token.Unattended {
		marks = append(marks, "unattended")
	}
	if token.ApprovesFor != "" {
		marks = append(marks, "approves for "+token.ApprovesFor)
	}
	if !token.RevokedAt.IsZero() {
		marks = append(marks, "revoked "+token.RevokedAt.Format(time.DateOnly))
	}
	return strings.Join(marks, ", ")
}
