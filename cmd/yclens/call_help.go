package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"yclens/bench/tools"
	"yclens/internal/lists"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server"
	"yclens/server/client"
)

// suggestedValues holds completions for the cost arguments that have no fixed list of values.
var suggestedValues = map[string][]string{
	"period":  {"mtd", "last_month", "yesterday", "7d", "30d", "last_quarter", "ytd"},
	"against": {"previous", "last_year"},
	"by":      {"account", "cloud", "folder", "service", "sku", "resource", labelPrefix},
}

const labelPrefix = "label."

// operations returns the operations whose names start with prefix. It ignores errors, because help and completion cannot show them.
func (f *globalFlags) operations(cmd *cobra.Command, prefix string) (found []*op.Operation) {
	_ = readEnvironment(cmd.Root().PersistentFlags())
	if settings, err := server.ReadSettings(f.Flags); err == nil {
		_ = openServer(settings, func(s *server.Server) error {
			found = slices.Clone(s.Gateway.Operations())
			return nil
		})
	}
	if !server.IsBuiltin(prefix) {
		_ = f.withClient(policy.RoleAssistant, func(ctx context.Context, api client.Client, _ []string) error {
			catalog, err := tools.StartingTools(ctx, api, "all")
			for _, tool := range catalog {
				if !server.IsBuiltin(tool.Name) {
					found = append(found, &op.Operation{Name: tool.Name, Description: op.Printable(tool.Description), Params: schemaParams(tool.Schema)})
				}
			}
			return err
		})(cmd, []string{prefix})
	}
	return lists.Filter(found, func(o *op.Operation) bool { return strings.HasPrefix(o.Name, prefix) })
}

func (f *globalFlags) operation(cmd *cobra.Command, name string) (*op.Operation, bool) {
	for _, o := range f.operations(cmd, name) {
		if o.Name == name {
			return o, true
		}
	}
	return &op.Operation{}, false
}

// schemaParams reads the arguments of a connected tool from the schema that a model would get.
func schemaParams(encoded json.RawMessage) (params []op.Param) {
	var schema jsonschema.Schema
	_ = json.Unmarshal(encoded, &schema) // the server has read it the same way
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		params = append(params, op.Param{
			Name: op.Printable(name), Type: property.Type, Description: op.Printable(property.Description), Required: slices.Contains(schema.Required, name),
			Enum: lists.Map(property.Enum, func(value any) string { return op.Printable(fmt.Sprint(value)) }),
		})
	}
	return params
}

// callHelp prints the help of the operation on the command line, or else the command's general help.
func (f *globalFlags) callHelp(general func(*cobra.Command, []string)) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		name := cmd.Flags().Arg(0)
		if name == "" {
			general(cmd, args)
		} else if o, known := f.operation(cmd, name); known {
			printUsage(o)
		} else {
			general(cmd, args)
			fmt.Fprintf(os.Stderr, "\nNo operation %q was found; try yclens tools search.\n", name)
		}
	}
}

func printUsage(o *op.Operation) {
	fmt.Printf("%s\n\nUsage:\n  yclens call %s [key=value…]\n\n", o.Description, o.Name)
	rows := lists.Map(o.Params, func(p op.Param) []string { return []string{p.Name, p.Type, p.Help()} })
	if len(rows) > 0 {
		_ = printTable(os.Stdout, []string{"argument", "type", "meaning"}, rows) // help has no way to show an error
	}
}

func (f *globalFlags) completeCall(cmd *cobra.Command, args []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, o := range f.operations(cmd, typed) {
			choices = append(choices, cobra.CompletionWithDesc(o.Name, o.Description))
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
	o, _ := f.operation(cmd, args[0])
	name, _, named := strings.Cut(typed, "=")
	for _, param := range o.Params {
		if !named {
			choices = append(choices, cobra.CompletionWithDesc(param.Name+"=", param.Help()))
		} else if param.Name == name {
			values := param.Enum
			if len(values) == 0 && op.ServiceOf(o.Name) == "cost" {
				values = suggestedValues[name]
			}
			for _, value := range values {
				choices = append(choices, typed[:strings.LastIndexAny(typed, "=,")+1]+value)
			}
		}
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) })
	if !named || len(choices) == 1 && strings.HasSuffix(choices[0], labelPrefix) {
		return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
