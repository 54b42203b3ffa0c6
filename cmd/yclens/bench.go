package main

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"yclens/bench"
	"yclens/bench/billing"
	"yclens/bench/commitments"
	"yclens/bench/docs"
	"yclens/bench/forecast"
	"yclens/bench/replies"
)

func benchCommand(flags *globalFlags) *cobra.Command {
	cmd := group("bench", "Measure tokens, accuracy and speed, each beside a plain alternative")
	cmd.PersistentFlags().String("html", "", "also write the report, with charts, to this `file`")
	cmd.AddCommand(
		benchSearchCommand(flags), benchCompareCommand(flags), benchAdviseCommand(flags),
		billingBenchmark(flags, "import", "Time an import beside DuckDB's, with memory", billing.Import),
		billingBenchmark(flags, "queries", "Time the cost operations, uncached, beside DuckDB", billing.Queries),
		billingBenchmark(flags, "store", "Time an import and a call after a long history, and calls that group by a label with many values", billing.Store),
		benchDocsCommand(flags), benchForecastCommand(flags), benchCommitmentsCommand(flags), benchRepliesCommand(flags),
		benchGatewayCommand(flags), benchBareCommand(), benchOpsCommand(flags), benchListsCommand(flags), benchSoakCommand(flags),
	)
	return cmd
}

// withReport makes a command that runs a benchmark and prints its report. The report is printed
// even if there is also an error, as when a result is below its threshold.
func (f *globalFlags) withReport(measure func(ctx context.Context, args []string) (bench.Report, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		report, failure := measure(cmd.Context(), args)
		if len(report.Tables) == 0 {
			return failure
		}
		write := report.WriteText
		if f.json {
			write = report.WriteJSON
		}
		if err := write(os.Stdout); err != nil {
			return err
		}
		if path := cmd.Flag("html").Value.String(); path != "" {
			var page bytes.Buffer
			if err := report.WriteHTML(&page); err != nil {
				return err
			}
			if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
				return err
			}
		}
		return failure
	}
}

func benchDocsCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "docs DIR QUESTIONS…",
		Short: "Measure documentation search beside plain Bleve",
		Long: "Index the documentation tree in DIR both ways, in a temporary folder, and ask the questions.\n" +
			`A questions file has one a line: {"query": "resize a disk", "expect": ["compute/operations/disk-control/update"]}`,
		Args: cobra.MinimumNArgs(2),
		RunE: flags.withReport(func(ctx context.Context, args []string) (bench.Report, error) {
			questions, err := docs.ReadQuestions(args[1:]...)
			if err != nil {
				return bench.Report{}, err
			}
			return docs.Run(ctx, args[0], questions, os.Stderr)
		}),
	}
}

func benchForecastCommand(flags *globalFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forecast",
		Short: "Month-end error beside the run rate's, and anomaly precision and recall, on synthetic series",
		Args:  cobra.NoArgs,
	}
	seed := cmd.Flags().Uint64("seed", 1, "the `number` that the series are made from")
	estates := cmd.Flags().Int("estates", 300, "how many estates to make")
	cmd.RunE = flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) {
		if *estates < 1 {
			return bench.Report{}, errors.New("--estates must be at least 1")
		}
		return forecast.Run(ctx, *seed, *estates)
	})
	return cmd
}

func benchCommitmentsCommand(flags *globalFlags) *cobra.Command {
	cmd := &cobra.Command{Use: "commitments", Short: "What commitment advice saves beside hindsight, on synthetic estates", Args: cobra.NoArgs}
	seed := cmd.Flags().Uint64("seed", 1, "the `number` that the estates are made from")
	estates := cmd.Flags().Int("estates", 500, "how many estates to make")
	cmd.RunE = flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) {
		if *estates < 1 {
			return bench.Report{}, errNotPositive
		}
		return commitments.Run(ctx, *seed, *estates)
	})
	return cmd
}

func benchRepliesCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "replies",
		Short: "Tokens of each list reply beside the API's JSON for the same resources",
		Args:  cobra.NoArgs,
		RunE:  flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) { return replies.Run(ctx) }),
	}
}

func billingBenchmark(flags *globalFlags, name, short string, run func(context.Context, billing.Options) (bench.Report, error)) *cobra.Command {
	options := billing.Options{Log: os.Stderr}
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		Long: short + ".\nIt works in a temporary folder with engines of its own, and needs about 500 MB there for each million rows.",
		RunE: flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) { return run(ctx, options) }),
	}
	cmd.Flags().IntVar(&options.Rows, "rows", 6_000_000, "billing rows, spread over a year; bench store sizes its cases in proportion")
	cmd.Flags().StringVar(&options.DuckDB, "duckdb", "duckdb", "DuckDB's `command`; empty to measure yclens alone")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed of the generated export")
	cmd.Flags().IntVar(&options.Repeats, "repeats", 15, "times that each query is measured")
	return cmd
}
