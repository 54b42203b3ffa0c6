package finops

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// noteDays says what the selection's sums of some days lack.
func (v *view) noteDays(reply *op.Reply, s selection, days period.Period) {
	v.noteGaps(reply, s.coverage, days)
	s.noteBasis(reply, days)
}

// noteGaps says which of the days have no data, at all or for one account, or were never exported whole.
func (v *view) noteGaps(reply *op.Reply, c *coverage, days period.Period) {
	noteUncounted(reply, c, days)
	missing := c.loaded.Missing(days.Through(v.today))
	switch {
	case c.loaded.Len() == 0:
		reply.Note("No billing data is loaded%s, so spend is unknown, not zero.", v.roleSuffix())
		return
	case c.count(days) == 0:
		reply.Note("No billing data for %s, so spend is unknown, not zero. Data covers %s.", days, c.span)
		return
	case len(missing) > 0:
		reply.Note("No billing data for %s: not counted, and not zero.", period.FormatDays(missing))
	}
	if early := c.early.Within(days.Through(c.finished)); len(early) > 0 {
		reply.Note("Incomplete, as last exported before the day ended: %s.", period.FormatDays(early))
	}
	v.noteAccountGaps(reply, c, days)
}

// noteUncounted says which of the days have rows that were imported but are not in the sums, or the reverse.
func noteUncounted(reply *op.Reply, c *coverage, days period.Period) {
	if held := c.held.Within(days); len(held) > 0 {
		reply.Note("Another export of %s is held back as incomplete or ambiguous, so these days may be out of date or too low.", period.FormatDays(held))
	}
	if outdated := c.outdated.Within(days); len(outdated) > 0 {
		reply.Note("A newer export no longer has %s; the older one's charges are still counted.", period.FormatDays(outdated))
	}
	if unmatched := c.unmatched.Within(days); len(unmatched) > 0 {
		reply.Note("Some charges of %s are not counted: another export has them, and the one in force does not.", period.FormatDays(unmatched))
	}
}

// noteBasis says which of the days have no amortized cost, if that is what was asked for.
func (s selection) noteBasis(reply *op.Reply, days period.Period) {
	if s.basis != store.Amortized {
		return
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(s.accounts)), func(a *accountDays) bool { return len(a.loaded.Within(days)) > 0 }) {
		reply.Note("Yandex Cloud's export has no amortized cost: a commitment's fee is charged to the use that it covered, and other rows count as net.")
	}
	if old := s.converted.Within(days); len(old) > 0 {
		reply.Note("%s was loaded before amortized cost was kept, and counts as net until it is imported again.", period.FormatDays(old))
	}
	if lacking := slices.DeleteFunc(s.notAmortized.Within(days), s.converted.Has); len(lacking) > 0 {
		reply.Note("The export of %s has no amortized cost, so its rows count as net.", period.FormatDays(lacking))
	}
}

// noteAccountGaps names the accounts that lack days which others have. An export cannot tell an account that
// was opened or closed from one whose files are missing, so both readings are given.
func (v *view) noteAccountGaps(reply *op.Reply, c *coverage, days period.Period) {
	var gapped, late, stopped []string
	name := v.namer(store.Account)
	for _, id := range slices.Sorted(maps.Keys(c.accounts)) {
		account := c.accounts[id]
		if account.span.To < days.From-maxDataAge || account.span.From > days.To+maxDataAge {
			continue
		}
		expected := period.Period{From: account.span.From, To: v.today}
		if c.count(days.Through(account.span.From-1)) > 0 {
			late = append(late, fmt.Sprintf("%s before %s", name(id), account.span.From))
		}
		if c.stopped(id) {
			if expected.To = account.span.To; c.count(days) > c.count(days.Through(expected.To)) {
				stopped = append(stopped, fmt.Sprintf("%s after %s", name(id), expected.To))
			}
		}
		if gaps := c.missingOnlyFrom(days.Within(expected), account.loaded); len(gaps) > 0 {
			gapped = append(gapped, fmt.Sprintf("%s (%s)", name(id), period.FormatDays(gaps)))
		}
	}
	note := func(format string, accounts []string) {
		if len(accounts) > 0 {
			reply.Note(format, strings.Join(abbreviate(accounts, 3), ", "))
		}
	}
	note("Some days have no data for account %s: not counted, and not zero.", gapped)
	note("No data for account %s: either new, or earlier spend is missing here.", late)
	note("No data for account %s: either closed, or later spend is missing here.", stopped)
}

// withoutRepeatedNotes drops duplicate notes, which arise when several periods or budgets lack the same days.
func withoutRepeatedNotes(reply *op.Reply) *op.Reply {
	said := map[string]bool{}
	reply.Notes = slices.DeleteFunc(reply.Notes, func(note string) bool {
		repeated := said[note]
		said[note] = true
		return repeated
	})
	return reply
}

// noteUnfinished says that the last of the days that were summed is only partly billed.
func noteUnfinished(reply *op.Reply, c *coverage, days period.Period) {
	if open := days.Within(period.Period{From: c.finished + 1, To: c.span.To}); c.count(open) > 0 {
		reply.Note("%s is only partly billed so far.", open)
	}
}

// noteMissingResources adds a note if some of the days have no per-resource detail.
func noteMissingResources(reply *op.Reply, c *coverage, days period.Period) {
	if n := len(c.withoutResources.Within(days)); n > 0 {
		reply.Note("The export of %d of these days names no resources; that spend is under resource %s.", n, noneRow)
	}
}

func (v *view) roleSuffix() string {
	if v.scope.All {
		return ""
	}
	if len(v.limits) > 0 {
		return " for what this role sees"
	}
	return " for this role's folders"
}

func formatTime(t time.Time) op.Text { return op.Text(t.UTC().Format("2006-01-02 15:04 UTC")) }

// abbreviate returns at most n items, and then a count of the rest.
func abbreviate(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}
