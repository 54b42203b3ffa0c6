package main

import (
	"context"

	"github.com/spf13/cobra"

	"yclens/bench"
	"yclens/bench/replies"
)

func benchRepliesCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "replies",
		Short: "Tokens of each list reply beside the API's JSON for the same resources",
		Args:  cobra.NoArgs,
		RunE:  flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) { return replies.Run(ctx) }),
	}
}
