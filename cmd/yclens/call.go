package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server"
	"yclens/server/client"
)

type callOptions struct {
	text, csv                                 bool
	table, args, user, userRole, conversation string
}

func callCommand(flags *globalFlags) *cobra.Command {
	var options callOptions
	cmd := &cobra.Command{
		Use:   "call OPERATION [key=value…]",
		Short: "Make one call",
		Long:  "Make one call. Find operations with `yclens tools search`, and see one's arguments with `yclens call OPERATION --help`.",
		Example: `  yclens call cost_breakdown period=last_month by=service top=5
  yclens call cost_trend period=30d "filter=folder=prod,service=Compute Cloud" --csv`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: flags.completeCall,
		RunE: flags.withClient(policy.RoleAssistant, func(ctx context.Context, api client.Client, args []string) error {
			api, err := options.identify(api, flags)
			if err != nil {
				return err
			}
			return options.call(ctx, api, args[0], args[1:], flags.json)
		}),
	}
	cmd.Flags().BoolVar(&options.text, "text", false, "print the text that a model gets")
	cmd.Flags().BoolVar(&options.csv, "csv", false, "print every row of the reply's table as CSV")
	cmd.Flags().StringVar(&options.table, "table", "", "with --csv, the `name` of the table (default: the first)")
	cmd.Flags().StringVar(&options.args, "args", "", "the arguments as a `JSON` object")
	cmd.Flags().StringVar(&options.user, "user", "", "the user's `id`, for a trusted token")
	cmd.Flags().StringVar(&options.userRole, "user-role", "", "the user's `role` on the chat platform, for a trusted token")
	cmd.Flags().StringVar(&options.conversation, "conversation", "", "count the call against this conversation's `id`")
	cmd.MarkFlagsMutuallyExclusive("text", "csv")
	cmd.SetHelpFunc(flags.callHelp(cmd.HelpFunc()))
	return cmd
}

// identify adds the conversation and the user to the request headers. The config names the user headers.
func (o callOptions) identify(api client.Client, flags *globalFlags) (client.Client, error) {
	api = api.With(policy.ConversationHeader, o.conversation)
	if o.user == "" {
		return api, nil
	}
	s, err := server.ReadSettings(flags.Flags)
	return api.With(s.Policy.Identity.UserHeader, o.user).With(s.Policy.Identity.RoleHeader, o.userRole), err
}

func (o callOptions) call(ctx context.Context, api client.Client, name string, pairs []string, asJSON bool) error {
	if o.table != "" && !o.csv {
		return errors.New("--table goes with --csv")
	}
	args, err := o.arguments(pairs)
	if err != nil {
		return err
	}
	if o.csv && server.IsBuiltin(name) {
		return exportCSV(ctx, api, name, args, o.table)
	}
	if o.text {
		api = api.With("Accept", "text/plain")
	}
	body, err := api.Send(ctx, http.MethodPost, client.OperationPath(name), args)
	if err != nil {
		return err
	}
	var reply op.Reply
	// The result of search_tools is not an op.Reply, so it is printed as it came.
	if o.text || asJSON && !o.csv || json.Unmarshal(body, &reply) != nil || reply.Op == "" {
		_, err := os.Stdout.Write(body)
		return err
	}
	if o.csv {
		return printCSV(os.Stdout, os.Stderr, &reply, o.table)
	}
	return printReply(os.Stdout, &reply)
}

// arguments leaves values as text, which operations convert. A repeated key makes a list.
func (o callOptions) arguments(pairs []string) ([]byte, error) {
	if o.args != "" {
		if len(pairs) > 0 {
			return nil, errors.New("give the arguments as key=value or with --args, not both")
		}
		return []byte(o.args), nil
	}
	values, err := parsePairs(pairs)
	if err != nil {
		return nil, err
	}
	args := map[string]any{}
	for key, list := range values {
		if args[key] = list; len(list) == 1 {
			args[key] = list[0]
		}
	}
	return json.Marshal(args)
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
