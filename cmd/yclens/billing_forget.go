package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/server"
)

func forgetCommand(flags *globalFlags) *cobra.Command {
	var (
		what store.Unwanted
		days string
		yes  bool
	)
	cmd := &cobra.Command{
		Use:   "forget --account ID [--period P] --yes",
		Short: "Take loaded days out, as if they had never been imported",
		Long: "Take an account's loaded days out, as if they had never been imported. Without --yes it only shows what it would remove,\n" +
			"and the exit status is 1. `yclens call cost_scope list=account` gives the ids.",
		Example: "  yclens billing forget --account dn2abc --period 2026-09 --yes",
		Args:    cobra.NoArgs,
		RunE: flags.withAdmin("billing forget", func(ctx context.Context, s *server.Server, _ []string) (err error) {
			if what.Days = (period.Period{To: math.MaxUint16}); what.File != "" && !strings.Contains(what.File, "://") {
				what.File, _ = filepath.Abs(what.File) // a wrong path matches no rows
			}
			if days != "" {
				if what.Days, err = period.Parse(days, period.Today(time.Now())); err != nil {
					return fmt.Errorf("--period %q: %w", days, err)
				}
			}
			forgotten, err := s.Stores.Billing.Forget(ctx, what, !yes)
			if err != nil {
				return err
			}
			if !flags.json {
				printForgotten(forgotten, yes)
			} else if err := printJSON(forgotten); err != nil {
				return err
			}
			return nil
		}),
		PostRunE: func(*cobra.Command, []string) error {
			if !yes {
				return errors.New("nothing was removed; run it again with --yes")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&what.Account, "account", "", "the billing account's `id`")
	cmd.Flags().StringVar(&days, "period", "", "the `days` to remove, such as 2026-09 or 2026-09-01..2026-09-15 (default: all)")
	cmd.Flags().StringVar(&what.File, "file", "", "remove only the rows that were loaded from this `path`")
	cmd.Flags().BoolVar(&yes, "yes", false, "remove them")
	_ = cmd.MarkFlagRequired("account") // the flag exists
	return cmd
}

func printForgotten(f *store.Forgotten, done bool) {
	verb := "would remove"
	if done {
		verb = "removed"
	}
	parts := []string{english.Plural(len(f.Days), "day", "") + " (" + period.FormatDays(f.Days) + ")", english.Plural(int(f.Rows), "row", "")}
	for _, currency := range slices.Sorted(maps.Keys(f.Totals)) {
		parts = append(parts, "net "+f.Totals[currency]+" "+currency)
	}
	fmt.Printf("%s from account %s: %s\nloaded from %s\n", verb, op.Printable(f.Account), strings.Join(parts, ", "), firstFiles(f.Files))
	if f.SpreadUntil > f.Days[len(f.Days)-1] {
		fmt.Printf("note: some of these rows span days through %s, and their shares of those days go too\n", f.SpreadUntil)
	}
	for _, source := range slices.Sorted(maps.Keys(f.Synced)) {
		fmt.Printf("note: the next sync of %s brings these days back, unless you first remove %s\n", op.Printable(source), firstFiles(f.Synced[source]))
	}
	if len(f.Synced) == 0 {
		fmt.Println("No synced bucket or folder has had these days, so they do not come back by themselves.")
	}
}

func firstFiles(names []string) string {
	const shown = 5
	text := op.Printable(strings.Join(names[:min(len(names), shown)], ", "))
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return text
}
