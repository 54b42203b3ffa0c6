package main

import (
	"bytes"
	"context"
	"os"

	"github.com/spf13/cobra"

	"yclens/bench"
)

func benchCommand(flags *globalFlags) *cobra.Command {
	cmd := group("bench", "Measure tokens, accuracy and speed, each beside a plain alternative")
	cmd.PersistentFlags().String("html", "", "also write the report, with charts, to this `file`")
	for _, command := range []func(*globalFlags) *cobra.Command{
		benchSearchCommand,
		benchCompareCommand,
		benchAdviseCommand,
		benchImportCommand,
		benchDocsCommand,
		benchQueriesCommand,
		benchForecastCommand,
		benchGatewayCommand, benchBareCommand, benchOpsCommand, benchSoakCommand,
		benchRepliesCommand,
	} {
		cmd.AddCommand(command(flags))
	}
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
