package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yclens/internal/client"
	"yclens/internal/op"
	"yclens/policy"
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
		RunE: flags.withClient(policy.RoleAssistant, func(ctx context.Context, server client.Client, args []string) error {
			return options.call(ctx, server, args[0], args[1:], flags.json)
		}),
	}
	cmd.Flags().BoolVar(&options.text, "text", false, "print the text that a model gets")
	cmd.Flags().BoolVar(&options.csv, "csv", false, "print the reply's table as CSV")
	cmd.Flags().StringVar(&options.table, "table", "", "with --csv, the `name` of the table (default: the first)")
	cmd.Flags().StringVar(&options.args, "args", "", "the arguments as a `JSON` object")
	cmd.Flags().StringVar(&options.user, "user", "", "the user's `id`, for a trusted token")
	cmd.Flags().StringVar(&options.userRole, "user-role", "", "the user's `role` on the chat platform, for a trusted token")
	cmd.Flags().StringVar(&options.conversation, "conversation", "", "count the call against this conversation's `id`")
	cmd.MarkFlagsMutuallyExclusive("text", "csv")
	generalHelp := cmd.HelpFunc()
	cmd.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if operation := flags.operationNamed(cmd, cmd.Flags().Arg(0)); operation != nil {
			printUsage(os.Stdout, operation)
			return
		}
		generalHelp(cmd, args)
	})
	return cmd
}

func (o callOptions) call(ctx context.Context, server client.Client, name string, pairs []string, asJSON bool) error {
	args, err := o.arguments(pairs)
	if err != nil {
		return err
	}
	if o.text {
		server = server.With("Accept", "text/plain")
	}
	identity := policy.DefaultConfig().Identity
	server = server.With(identity.UserHeader, o.user).With(identity.RoleHeader, o.userRole).With(policy.ConversationHeader, o.conversation)
	body, err := server.Send(ctx, http.MethodPost, client.OperationPath(name), args)
	if err != nil {
		return err
	}
	var reply op.Reply
	// A tool search's answer is no reply, and has no table to show.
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

// builtinOperations is for help and completion, which have no way to show an error.
func (f *globalFlags) builtinOperations(cmd *cobra.Command) (operations []*op.Operation) {
	_ = readEnvironment(cmd.Root().PersistentFlags())
	_ = f.withApp(func(_ context.Context, a *app, _ []string) error {
		operations = a.builtin
		return nil
	})(cmd, nil)
	return operations
}

func (f *globalFlags) operationNamed(cmd *cobra.Command, name string) *op.Operation {
	if name == "" {
		return nil
	}
	operations := f.builtinOperations(cmd)
	if at := slices.IndexFunc(operations, func(o *op.Operation) bool { return o.Name == name }); at >= 0 {
		return operations[at]
	}
	return nil
}

func (f *globalFlags) completeCall(cmd *cobra.Command, args []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	directive := cobra.ShellCompDirectiveNoFileComp
	if len(args) == 0 {
		for _, operation := range f.builtinOperations(cmd) {
			choices = append(choices, cobra.CompletionWithDesc(operation.Name, operation.Description))
		}
	} else if operation := f.operationNamed(cmd, args[0]); operation != nil {
		for _, param := range operation.Params {
			if !strings.HasPrefix(typed, param.Name+"=") {
				choices = append(choices, cobra.CompletionWithDesc(param.Name+"=", param.Description))
				continue
			}
			for _, value := range param.Enum {
				choices = append(choices, param.Name+"="+value)
			}
		}
		if !strings.Contains(typed, "=") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
	}
	return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) }), directive
}
