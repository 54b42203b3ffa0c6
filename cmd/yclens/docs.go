package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"yclens/docsearch"
	"yclens/internal/op"
	"yclens/server"
)

func docsCommand(flags *globalFlags) *cobra.Command {
	return group("docs", "Index documentation for docs_search",
		docsIndexCommand(flags), docsSyncCommand(flags), docsListCommand(flags), docsRemoveCommand(flags))
}

func docsIndexCommand(flags *globalFlags) *cobra.Command {
	options := docsearch.Options{Progress: pageProgress()}
	cmd := &cobra.Command{
		Use:   "index DIR",
		Short: "Index the official documentation tree, or any Markdown folder beside it",
		Long: "Index the official documentation tree, or any Markdown folder as another source. Only changed pages are indexed again,\n" +
			"running servers switch over when it is done, and a failed run changes nothing. Broken pages are skipped and named.",
		Example: "  yclens docs index ~/yandex-cloud-docs\n  yclens docs index ops/runbooks --link https://git.example.com/ops/blob/main/runbooks",
		Args:    cobra.ExactArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, args []string) error {
			result, err := s.Stores.Docs.Index(ctx, args[0], options)
			if err != nil {
				return err
			}
			return printIndexed(result, flags.json)
		}),
	}
	cmd.Flags().StringVar(&options.Name, "name", "", "the source to add or replace (default: "+docsearch.OfficialSource+" for the official tree, else the folder's name)")
	cmd.Flags().StringVar(&options.URL, "link", "", "the `URL` under which the folder's files are published, for links in replies")
	return cmd
}

func docsSyncCommand(flags *globalFlags) *cobra.Command {
	var branch string
	cmd := &cobra.Command{
		Use:   "sync [REPOSITORY]",
		Short: "Fetch the official documentation with git, and index it",
		Long: "Fetch the text files of the latest commit, by default from docs.repository of the config, and index them.\n" +
			"With docs.sync_every set, `serve` does the same on a schedule.",
		Args: cobra.MaximumNArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, args []string) error {
			c := s.Settings.Docs
			if len(args) > 0 {
				c.Repository = args[0]
			}
			c.Branch = cmp.Or(branch, c.Branch)
			if err := c.Validate(); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "fetching", c.Repository)
			result, err := s.Stores.Docs.Sync(ctx, c, pageProgress())
			if err != nil {
				return err
			}
			return printIndexed(result, flags.json)
		}),
	}
	cmd.Flags().StringVar(&branch, "branch", "", "the branch or tag (default: the repository's own)")
	return cmd
}

func docsListCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the indexed sources", Args: cobra.NoArgs,
		RunE: flags.withServer(func(_ context.Context, s *server.Server, _ []string) error {
			sources, err := s.Stores.Docs.Sources()
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(append([]docsearch.Source{}, sources...))
			}
			for _, source := range sources {
				fmt.Printf("%s: %s, revision %s, indexed %s from %s\n", source.Name, pages(source.Pages), source.Revision, source.IndexedAt.Format(time.RFC3339), op.Printable(source.Dir))
			}
			if len(sources) == 0 {
				fmt.Println("Nothing is indexed. Run `yclens docs sync` or `yclens docs index DIR`.")
			}
			return nil
		}),
	}
}

func docsRemoveCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Short: "Drop a source from the index", Args: cobra.ExactArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, args []string) error {
			return s.Stores.Docs.Remove(ctx, args[0])
		}),
	}
}

// pageProgress draws a bar on a terminal. Elsewhere it writes a line for each quarter of a long stage.
func pageProgress() docsearch.Progress {
	const long = 1000
	var bar *progressbar.ProgressBar
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	return func(stage string, done, total int) {
		if !onTerminal {
			if done == total || total >= long && 4*done/total > 4*(done-1)/total {
				fmt.Fprintf(os.Stderr, "%s %s of %s\n", stage, humanize.Comma(int64(done)), pages(total))
			}
			return
		}
		if done == 1 {
			bar = progressbar.NewOptions(total, progressbar.OptionSetDescription(stage), progressbar.OptionShowCount(),
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // a bar that cannot be drawn must not stop the build
	}
}

func pages(n int) string { return english.Plural(n, "page", "") }

func printIndexed(result docsearch.Result, asJSON bool) error {
	if asJSON {
		return printJSON(result)
	}
	for _, problem := range result.Problems {
		fmt.Printf("%s: %s\n", op.Printable(problem.File), op.Printable(problem.Reason))
	}
	fmt.Printf("%s, revision %s: %s, %d indexed, %d unchanged, %d removed\n",
		result.Name, result.Revision, pages(result.Pages), result.Indexed, result.Pages-result.Indexed, result.Removed)
	return nil
}
