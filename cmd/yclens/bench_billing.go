package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"yclens/bench"
	"yclens/bench/billing"
)

func benchImportCommand(flags *globalFlags) *cobra.Command {
	return billingBenchmark(flags, "import", "Time an import beside ClickHouse's own CSV insert, with memory", billing.Import)
}

func benchQueriesCommand(flags *globalFlags) *cobra.Command {
	return billingBenchmark(flags, "queries", "Time the cost operations, uncached, beside a plain GROUP BY", billing.Queries)
}

func billingBenchmark(flags *globalFlags, name, short string, run func(context.Context, billing.Options) (bench.Report, error)) *cobra.Command {
	options := billing.Options{Repeats: 9, Log: os.Stderr}
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		Long: short + ".\nIt works in a temporary folder with engines of its own, and needs about 500 MB there for each million rows.",
		RunE: flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) { return run(ctx, options) }),
	}
	cmd.Flags().IntVar(&options.Rows, "rows", 10_000_000, "billing rows, spread over a year")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed of the generated export")
	return cmd
}
