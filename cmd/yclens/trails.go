package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"yclens/infra/audittrail"
	"yclens/internal/feed"
	"yclens/internal/op"
	"yclens/server"
)

func trailsCommand(flags *globalFlags) *cobra.Command {
	return group("trails", "Load Audit Trails files, which tell who changed or deleted what", trailsImportCommand(flags), trailsSyncCommand(flags))
}

func trailsImportCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "import PATH…",
		Short: "Load Audit Trails files, or folders of them",
		Long: "Load Audit Trails files (a JSON array or JSON Lines, gzipped or not), or folders of them. Files may overlap and come in any order.\n" +
			"Nothing of a bad file is loaded; the others load, and the exit status is 1.",
		Example: "  yclens trails import audit-logs/",
		Args:    cobra.MinimumNArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, paths []string) error {
			for _, path := range paths { // a mistyped path must not be found out after a long import
				if _, err := os.Stat(path); err != nil {
					return err
				}
			}
			report, err := s.Stores.Trails.Import(ctx, feed.FilesAt(paths...))
			return cmp.Or(err, printTrails(report, s.Settings.History.Cutoff(time.Now()), flags.json))
		}),
	}
}

func trailsSyncCommand(flags *globalFlags) *cobra.Command {
	var endpoint string
	cmd := &cobra.Command{
		Use:   "sync [s3://BUCKET/PREFIX | FOLDER]",
		Short: "Load what is new or changed in a trail's bucket or a folder",
		Long: "Load what is new or changed, by default in trails.source of the config; `serve` does the same on a schedule.\n" +
			"A bucket needs a static access key, in the config or in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
		Args: cobra.MaximumNArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, args []string) error {
			c := s.Settings.Trails
			staleAfter := c.StaleAfter
			if len(args) > 0 && args[0] != c.Source {
				c.Source, staleAfter = args[0], 0 // nothing will sync it again
			}
			c.Endpoint = cmp.Or(endpoint, c.Endpoint)
			from, err := server.TrailsFeed(c)
			if err != nil {
				return err
			}
			report, err := s.Stores.Trails.Sync(ctx, from, staleAfter)
			if err != nil {
				return fmt.Errorf("sync %s: %w", from.Source, err)
			}
			return printTrails(report, s.Settings.History.Cutoff(time.Now()), flags.json)
		}),
	}
	cmd.Flags().StringVar(&endpoint, "endpoint", "", "the S3 `URL` (default "+feed.DefaultConfig().Endpoint+")")
	return cmd
}

// printTrails prints a report for a person, or as JSON. Refused files go to standard error and fail the command.
func printTrails(r *audittrail.Report, cutoff time.Time, asJSON bool) error {
	if !asJSON {
		fmt.Printf("%s: %d loaded, %d unchanged, %d skipped, %d refused\n",
			english.Plural(r.Loaded+r.Unchanged+r.Skipped+r.Refused, "file", ""), r.Loaded, r.Unchanged, r.Skipped, r.Refused)
		if r.Events > 0 {
			fmt.Printf("%s of changes, %s..%s\n", english.Plural(r.Events, "event", ""), r.First.Format(time.DateOnly), r.Last.Format(time.DateOnly))
		}
		if r.Ignored > 0 {
			fmt.Printf("ignored: %s of reading or using data\n", english.Plural(r.Ignored, "event", ""))
		}
		if r.Events > 0 && r.First.Before(cutoff) {
			fmt.Printf("note: a server will delete the events before %s, unless history.retention_days is raised\n", cutoff.Format(time.DateOnly))
		}
	} else if err := printJSON(r); err != nil {
		return err
	}
	for _, refusal := range r.Refusals {
		fmt.Fprintf(os.Stderr, "error: refused %s: %s\n", op.Printable(refusal.File), op.Printable(refusal.Reason))
	}
	switch {
	case r.Refused > 0:
		return errReported
	case r.Loaded+r.Unchanged == 0:
		return errors.New("no Audit Trails file was found; their names end in .json, .jsonl or .ndjson, with or without .gz")
	}
	return nil
}
