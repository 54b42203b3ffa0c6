package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server"
	"yclens/server/client"
)

// usage is what help and completion know of an operation.
type usage struct {
	name, description string
	arguments         []argumentUsage
}

type argumentUsage struct {
	name, kind, help string
	values           []string
}

// suggestedValues holds completions for the cost arguments that have no fixed list of values.
var suggestedValues = map[string][]string{
	"period":  {"mtd", "last_month", "yesterday", "7d", "30d", "last_quarter", "ytd"},
	"against": {"previous", "last_year"},
	"by":      {"account", "cloud", "folder", "service", "sku", "resource", labelPrefix},
}

const labelPrefix = "label."

// usages returns the operations whose names start with prefix. It ignores errors, because help and completion cannot show them.
func (f *globalFlags) usages(cmd *cobra.Command, prefix string) (found []usage) {
	_ = readEnvironment(cmd.Root().PersistentFlags())
	if settings, err := server.ReadSettings(f.Flags); err == nil {
		_ = openServer(settings, func(s *server.Server) error {
			for _, operation := range s.Gateway.Operations() {
				found = append(found, builtinUsage(operation))
			}
			return nil
		})
	}
	if !server.IsBuiltin(prefix) {
		_ = f.withClient(policy.RoleAssistant, func(ctx context.Context, api client.Client, _ []string) error {
			connected, err := connectedUsages(ctx, api)
			found = append(found, connected...)
			return err
		})(cmd, []string{prefix})
	}
	return slices.DeleteFunc(found, func(u usage) bool { return !strings.HasPrefix(u.name, prefix) })
}

func (f *globalFlags) usageOf(cmd *cobra.Command, name string) (usage, bool) {
	for _, u := range f.usages(cmd, name) {
		if u.name == name {
			return u, true
		}
	}
	return usage{}, false
}

func builtinUsage(operation *op.Operation) usage {
	u := usage{name: operation.Name, description: operation.Description}
	for _, param := range operation.Params {
		values := param.Enum
		if values == nil && operation.Service.Name == "cost" {
			values = suggestedValues[param.Name]
		}
		u.arguments = append(u.arguments, argumentUsage{param.Name, param.Type, param.Help(), values})
	}
	return u
}

// connectedUsages reads the definitions that a model would get.
func connectedUsages(ctx context.Context, api client.Client) (found []usage, _ error) {
	list, err := client.Fetch[struct {
		Tools []struct {
			Name, Description string
			InputSchema       jsonschema.Schema
		}
	}](ctx, api, http.MethodGet, "/v1/tools?assistant=all", nil)
	for _, tool := range list.Tools {
		if !server.IsBuiltin(tool.Name) {
			found = append(found, usage{tool.Name, op.Printable(tool.Description), schemaArguments(&tool.InputSchema)})
		}
	}
	return found, err
}

func schemaArguments(schema *jsonschema.Schema) (arguments []argumentUsage) {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		var help, values []string
		if slices.Contains(schema.Required, name) {
			help = append(help, "required")
		}
		if property.Description != "" {
			help = append(help, strings.TrimSuffix(op.Printable(property.Description), "."))
		}
		for _, value := range property.Enum {
			values = append(values, op.Printable(fmt.Sprint(value)))
		}
		if values != nil {
			help = append(help, "one of "+strings.Join(values, ", "))
		}
		arguments = append(arguments, argumentUsage{op.Printable(name), property.Type, strings.Join(help, "; "), values})
	}
	return arguments
}

// callHelp prints the help of the operation on the command line, or else the command's general help.
func (f *globalFlags) callHelp(general func(*cobra.Command, []string)) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		name := cmd.Flags().Arg(0)
		if name == "" {
			general(cmd, args)
		} else if u, known := f.usageOf(cmd, name); known {
			u.print()
		} else {
			general(cmd, args)
			fmt.Fprintf(os.Stderr, "\nNo operation %q was found; try yclens tools search.\n", name)
		}
	}
}

func (u usage) print() {
	fmt.Printf("%s\n\nUsage:\n  yclens call %s [key=value…]\n\n", u.description, u.name)
	var rows [][]string
	for _, argument := range u.arguments {
		rows = append(rows, []string{argument.name, argument.kind, argument.help})
	}
	if len(rows) > 0 {
		_ = printTable(os.Stdout, []string{"argument", "type", "meaning"}, rows) // help has no way to show an error
	}
}

func (f *globalFlags) completeCall(cmd *cobra.Command, args []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, u := range f.usages(cmd, typed) {
			choices = append(choices, cobra.CompletionWithDesc(u.name, u.description))
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
	u, _ := f.usageOf(cmd, args[0])
	name, _, named := strings.Cut(typed, "=")
	for _, argument := range u.arguments {
		if !named {
			choices = append(choices, cobra.CompletionWithDesc(argument.name+"=", argument.help))
		} else if argument.name == name {
			for _, value := range argument.values {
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
