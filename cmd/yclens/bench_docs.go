package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"yclens/bench"
	"yclens/bench/docs"
)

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
