package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"yclens/bench"
	"yclens/bench/tools"
	"yclens/policy"
	"yclens/server"
	"yclens/server/client"
	"yclens/toolindex"
)

const taskFileHelp = `a ` + "`file`" + ` of JSON lines like {"query": "…", "expect": ["tool_name"]}`

func benchSearchCommand(flags *globalFlags) *cobra.Command {
	var toolsFile, queriesFile, half string
	var minHit3 float64
	measure := func(ctx context.Context, catalog []toolindex.Tool) (report bench.Report, err error) {
		tasks, err := tools.ReadTasks(queriesFile)
		if err != nil {
			return report, err
		}
		if tasks, err = tools.Half(tasks, half); err != nil {
			return report, err
		}
		if minHit3 <= 1 { // a fraction: 0.95 means 95%
			minHit3 *= 100
		}
		return tools.Search(ctx, catalog, tasks, minHit3)
	}
	cmd := &cobra.Command{Use: "search", Short: "Measure tool search's accuracy and speed beside plain Bleve", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if toolsFile == "" {
			return flags.withCatalog(policy.RoleAssistant, func(ctx context.Context, _ client.Client, catalog []toolindex.Tool) (bench.Report, error) {
				return measure(ctx, catalog)
			})(cmd, args)
		}
		if queriesFile == "" {
			return errors.New("--tools needs --queries")
		}
		catalog, err := tools.ReadTools(toolsFile)
		if err != nil {
			return err
		}
		annotate(catalog, nil)
		return flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) { return measure(ctx, catalog) })(cmd, args)
	}
	cmd.Flags().StringVar(&toolsFile, "tools", "", "a JSON `file` of tool definitions (default: this server's operations)")
	cmd.Flags().StringVar(&queriesFile, "queries", "", taskFileHelp+" (default: the built-in set)")
	cmd.Flags().StringVar(&half, "half", "all", "which queries to run: tune (the 1st, 3rd…), report (the 2nd, 4th…) or all")
	cmd.Flags().Float64Var(&minHit3, "min-hit3", 0, "fail if hit@3, overall or in a language, is below this `percent`")
	return cmd
}

func benchCompareCommand(flags *globalFlags) *cobra.Command {
	var comparison tools.Comparison
	var model tools.Model
	var tasksFile string
	cmd := &cobra.Command{
		Use: "compare", Short: "Run the same tasks under several assistant profiles", Args: cobra.NoArgs,
		Long: "Run the same tasks under several assistant profiles. Without --model-url it measures retrieval only.\n" +
			"With it, the model's calls really run, and their replies are sent to that endpoint. Its key is read from YCLENS_MODEL_KEY.",
		Example: "  yclens bench compare --tasks tasks.jsonl --model-url http://localhost:11434/v1 --model qwen3",
		RunE: flags.withCatalog(policy.RoleAssistant, func(ctx context.Context, api client.Client, catalog []toolindex.Tool) (report bench.Report, err error) {
			if comparison.Tasks, err = tools.ReadTasks(tasksFile); err != nil {
				return report, err
			}
			if model.URL != "" {
				model.Key, comparison.Model = os.Getenv("YCLENS_MODEL_KEY"), &model
			} else if model.Name != "" {
				return report, errors.New("--model needs --model-url")
			}
			comparison.Server, comparison.Tools = api, catalog
			return tools.Compare(ctx, comparison)
		}),
	}
	addTasksFlag(cmd, &tasksFile, "the built-in set")
	cmd.Flags().StringSliceVar(&comparison.Profiles, "profiles", []string{"all", policy.DefaultAssistant, "finops"}, "the assistant profiles to compare")
	cmd.Flags().StringVar(&model.URL, "model-url", "", "base `URL` of an OpenAI-compatible endpoint")
	cmd.Flags().StringVar(&model.Name, "model", "", "the model's `name` at that endpoint")
	return cmd
}

func benchAdviseCommand(flags *globalFlags) *cobra.Command {
	var workload tools.Workload
	var tasksFile string
	var days int
	cmd := &cobra.Command{
		Use: "advise", Short: "Say which operations to load and which to defer", Args: cobra.NoArgs,
		RunE: flags.withCatalog(policy.RoleAdmin, func(ctx context.Context, api client.Client, catalog []toolindex.Tool) (report bench.Report, err error) {
			if tasksFile == "" {
				workload.Conversations, err = tools.AuditedConversations(ctx, api, time.Now().AddDate(0, 0, -days))
			} else {
				workload.Tasks, err = tools.ReadTasks(tasksFile)
			}
			if err != nil {
				return report, err
			}
			return tools.Advise(catalog, workload)
		}),
	}
	addTasksFlag(cmd, &tasksFile, "read the audit")
	cmd.Flags().IntVar(&days, "days", 30, "how many days of the audit to read")
	cmd.Flags().IntVar(&workload.Requests, "requests", 4, "model requests in a conversation")
	cmd.Flags().IntVar(&workload.Context, "context", 2000, "`tokens` of instructions and history in a request")
	return cmd
}

// addTasksFlag adds --tasks, with the alias --queries, which is what bench search calls the same file.
func addTasksFlag(cmd *cobra.Command, file *string, otherwise string) {
	cmd.Flags().StringVar(file, "tasks", "", taskFileHelp+" (default: "+otherwise+")")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "queries" {
			return "tasks"
		}
		return pflag.NormalizedName(name)
	})
}

// annotate adds what a tool's definition does not carry: its search examples and its service's topic.
func annotate(catalog []toolindex.Tool, examples map[string][]string) {
	for i, t := range catalog {
		catalog[i].Phrases, catalog[i].Topic = examples[t.Name], toolindex.TopicOf(t.Name, server.Services)
	}
}

// withCatalog makes a benchmark of the operations that a token may use, with the config's search examples.
func (f *globalFlags) withCatalog(
	token string, measure func(context.Context, client.Client, []toolindex.Tool) (bench.Report, error),
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := server.ReadSettings(f.Flags)
		if err != nil {
			return err
		}
		return f.withClient(token, func(ctx context.Context, api client.Client, args []string) error {
			catalog, err := tools.StartingTools(ctx, api, "all")
			if err != nil {
				return err
			}
			annotate(catalog, s.Search.Examples)
			return f.withReport(func(ctx context.Context, _ []string) (bench.Report, error) { return measure(ctx, api, catalog) })(cmd, args)
		})(cmd, args)
	}
}
