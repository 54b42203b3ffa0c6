package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"yclens/finops/export"
	"yclens/finops/follow"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/server"
)

func billingCommand(flags *globalFlags) *cobra.Command {
	return group("billing", "Load billing exports, and take them out again", importCommand(flags), syncCommand(flags), forgetCommand(flags))
}

func importCommand(flags *globalFlags) *cobra.Command {
	var options store.ImportOptions
	cmd := &cobra.Command{
		Use:   "import PATH…",
		Short: "Load Yandex Cloud or FOCUS exports, or folders of them",
		Long: "Load Yandex Cloud or FOCUS exports (CSV, Parquet, gzip or zip), or folders of them. Parts of one export are added up, and the newest\n" +
			"version of a day replaces the stored one, so files may overlap and come in any order.\n" +
			"A file that is bad, ambiguous or half written does not count; the others load, and the exit status is 1.",
		Example: "  yclens billing import 20260901-20260930.csv\n  yclens billing import exports/",
		Args:    cobra.MinimumNArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, paths []string) error {
			files, err := export.FilesAt(paths...)
			if err != nil {
				return err
			}
			files = export.Prepare(ctx, files, nil)
			size := export.SizeOf(files)
			var bar loadingBar
			options.Progress = func(read int64) { bar.show(read, size) }
			report, err := s.Stores.Billing.Import(ctx, files, options)
			if bar.clear(); report == nil {
				return err
			}
			if err := printImport(report, report, flags.json); err != nil {
				return err
			}
			if !report.FoundExport() {
				fmt.Fprintln(os.Stderr, "error: no billing export was found in", strings.Join(paths, ", "))
				return errReported
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&options.Replace, "replace", false, "put the files in force even if they are older than the stored days, or lack rows of them")
	cmd.Flags().BoolVar(&options.Parts, "parts", false, "add the files up as parts of one export, where that cannot be told from them")
	formatFlags(cmd.Flags(), &options.Options)
	return cmd
}

func formatFlags(set *pflag.FlagSet, options *export.Options) {
	set.StringVar(&options.Encoding, "encoding", "", "the files' encoding, such as windows-1251 (default: UTF-8, or by a byte order mark)")
	set.StringVar(&options.Decimal, "decimal", "", "the decimal mark, if a file leaves it ambiguous: point or comma")
	set.StringVar((*string)(&options.DateOrder), "date-order", "", "how to read 01/02/2026: dmy or mdy")
}

func syncCommand(flags *globalFlags) *cobra.Command {
	var (
		endpoint string
		format   export.Options
		replace  bool
	)
	cmd := &cobra.Command{
		Use:   "sync [s3://BUCKET/PREFIX | FOLDER]",
		Short: "Load what is new or changed in the export bucket or a folder",
		Long: "Load what is new or changed in the export, by default billing.source of the config; `serve` does the same on a schedule.\n" +
			"A bucket needs a static access key, in the config or in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
		Args: cobra.MaximumNArgs(1),
		RunE: flags.withServer(func(ctx context.Context, s *server.Server, args []string) error {
			c := s.Settings.Billing
			if len(args) > 0 {
				c.Source = args[0]
			}
			c.Endpoint, c.Encoding = cmp.Or(endpoint, c.Endpoint), cmp.Or(format.Encoding, c.Encoding)
			c.Decimal, c.DateOrder = cmp.Or(format.Decimal, c.Decimal), cmp.Or(format.DateOrder, c.DateOrder)
			follower, err := s.Stores.BillingFollower(c)
			if err != nil {
				return err
			}
			var bar loadingBar
			report, err := follower.Sync(ctx, follow.SyncOptions{OneOff: c.Source != s.Settings.Billing.Source, Replace: replace, Progress: bar.show})
			if bar.clear(); report == nil {
				return err
			}
			if !flags.json {
				fmt.Printf("new or changed: %d of %s\n", len(report.Files), english.Plural(report.Listed, "file", ""))
			}
			return cmp.Or(printImport(&report.Report, report, flags.json), err)
		}),
	}
	cmd.Flags().StringVar(&endpoint, "endpoint", "", "the S3 `URL` (default "+follow.DefaultConfig().Endpoint+")")
	cmd.Flags().BoolVar(&replace, "replace", false, "trust the newest files now, though they lack rows of the stored days")
	formatFlags(cmd.Flags(), &format)
	return cmd
}

// loadingBar shows the bytes read, on a terminal.
type loadingBar struct{ bar *progressbar.ProgressBar }

func (l *loadingBar) show(read, total int64) {
	if l.bar == nil {
		l.bar = progressbar.NewOptions64(max(total, 1), progressbar.OptionSetDescription("loading"), progressbar.OptionShowBytes(true),
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = l.bar.Set64(min(read, total)) // a bar that cannot be drawn must not stop the import
}

func (l *loadingBar) clear() {
	if l.bar != nil {
		_ = l.bar.Finish()
	}
}

// printImport prints a report for a person, or whole as JSON. Files that were refused or held go to standard error and fail the command.
func printImport(report *store.Report, whole any, asJSON bool) error {
	if !asJSON {
		printFiles(report.Files)
	} else if err := printJSON(whole); err != nil {
		return err
	}
	var failure error
	for _, file := range report.Files {
		if file.Unfinished() {
			fmt.Fprintf(os.Stderr, "error: %s %s: %s\n", file.Outcome, op.Printable(file.File), op.Printable(file.Reason))
			failure = errReported
		}
	}
	return failure
}

// printFiles gives each file a line. If there are many, it prints only those that were skipped or have notes.
func printFiles(files []*store.FileReport) {
	const many = 20
	rows := 0
	counts := map[store.Outcome]int{}
	for _, file := range files {
		counts[file.Outcome]++
		rows += int(file.Rows)
		switch {
		case file.Outcome == store.Skipped:
			fmt.Printf("skipped %s: %s\n", op.Printable(file.File), op.Printable(file.Reason))
		case !file.Unfinished() && (len(files) <= many || len(file.Notes) > 0):
			fmt.Printf("%s %s: %s\n", file.Outcome, op.Printable(file.File), describeFile(file))
			for _, note := range file.Notes {
				fmt.Println("  note:", op.Printable(note))
			}
		}
	}
	held := ""
	if counts[store.Held] > 0 {
		held = fmt.Sprintf(", %d held", counts[store.Held])
	}
	if len(files) > 1 {
		fmt.Printf("%d files, %s: %d loaded, %d unchanged, %d skipped, %d refused%s\n",
			len(files), english.Plural(rows, "row", ""), counts[store.Loaded], counts[store.Unchanged], counts[store.Skipped], counts[store.Refused], held)
	}
}

func describeFile(file *store.FileReport) string {
	parts := []string{english.Plural(int(file.Rows), "row", "")}
	if file.Rows > 0 {
		parts = append(parts, file.First.String()+".."+file.Last.String())
	}
	for _, currency := range slices.Sorted(maps.Keys(file.Totals)) {
		parts = append(parts, "net "+file.Totals[currency]+" "+currency)
	}
	kinds := []string{"new", "added to", "replaced", "repaired", "already stored", "kept from a newer or more detailed export"}
	for i, days := range []int{file.NewDays, file.AddedDays, file.ReplacedDays, file.RepairedDays, file.SameDays, file.SupersededDays} {
		if days > 0 {
			parts = append(parts, english.Plural(days, "account-day", "")+" "+kinds[i])
		}
	}
	return strings.Join(parts, ", ")
}
