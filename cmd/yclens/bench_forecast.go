package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"yclens/bench"
	"yclens/bench/forecast"
)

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
