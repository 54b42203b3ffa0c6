package finops

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const (
	// closingDays is how long after its end a month's amounts can still change.
	closingDays = 7
	// An account this many days behind the others is waited for; one further behind is only noted.
	lagDays = 3
)

// coverage tells the days that have billing data from those that do not.
type coverage struct {
	span       period.Period // from the first loaded day to the last
	loaded     map[period.Day]bool
	byCurrency map[string]map[period.Day]bool
	early      map[period.Day]bool // days that were last exported while they were running
	general    map[period.Day]bool // days of which some rows cannot name their resource
	detailed   bool                // whether any rows name their resource
	// accounts holds Yandex accounts only. A FOCUS file has no rows for an account's idle days,
	// so there a gap says nothing.
	accounts map[string]*accountDays
	// finished is the last day that is over and was exported after it ended.
	finished period.Day
}

type accountDays struct {
	span     period.Period
	loaded   map[period.Day]bool
	finished period.Day
}

func (v *view) coverage(filter store.Filter) *coverage {
	loads := ofFolders(v.loads(filter), filter[store.Folder])
	c := &coverage{
		span:       period.Period{From: v.today, To: v.today - 1},
		loaded:     make(map[period.Day]bool, len(loads)),
		byCurrency: daysByCurrency(loads),
		early:      map[period.Day]bool{},
		general:    map[period.Day]bool{},
		accounts:   map[string]*accountDays{},
	}
	if len(loads) > 0 {
		c.span = period.Period{From: loads[0].Day, To: loads[len(loads)-1].Day}
	}
	for _, load := range loads {
		c.loaded[load.Day] = true
		if load.PerResource {
			c.detailed = true
		} else {
			c.general[load.Day] = true
		}
		if exportedEarly(load) {
			c.early[load.Day] = true
		}
		finished := load.Day
		if load.Day == v.today || exportedEarly(load) {
			finished--
		}
		c.finished = max(c.finished, finished)
		if load.Format != export.Yandex {
			continue
		}
		account := c.accounts[load.Account]
		if account == nil {
			account = &accountDays{span: period.Single(load.Day), loaded: map[period.Day]bool{}}
			c.accounts[load.Account] = account
		}
		account.span.To, account.loaded[load.Day], account.finished = load.Day, true, finished
	}
	newest := c.finished
	for _, account := range c.accounts {
		if account.finished >= newest-lagDays {
			c.finished = min(c.finished, account.finished)
		}
	}
	return c
}

// exportedEarly reports whether a day was exported while it was still running.
func exportedEarly(load store.Load) bool {
	left := period.End(load.Day).Sub(load.ExportedAt)
	return left > 0 && left <= 24*time.Hour
}

// count returns how many of the days have data.
func (c *coverage) count(days period.Period) int { return days.Days() - len(absent(days, c.loaded)) }

func absent(days period.Period, from map[period.Day]bool) []period.Day {
	var missing []period.Day
	for day := days.From; day <= days.To; day++ {
		if !from[day] {
			missing = append(missing, day)
		}
	}
	return missing
}

// noteGaps says which of the days have no data, at all or for one account, or were never exported whole.
func (v *view) noteGaps(reply *op.Reply, c *coverage, days period.Period) {
	missing := absent(days.Through(v.today), c.loaded)
	switch {
	case len(c.loaded) == 0:
		reply.Note("No billing data is loaded%s, so spend is unknown, not zero.", v.forRole())
		return
	case c.count(days) == 0:
		reply.Note("No billing data for %s, so spend is unknown, not zero. Data covers %s.", days, c.span)
		return
	case len(missing) > 0:
		reply.Note("No billing data for %s: not counted, and not zero.", spellDays(missing))
	}
	if early := slices.DeleteFunc(slices.Sorted(maps.Keys(c.early)), func(day period.Day) bool {
		return !days.Through(c.finished).Contains(day)
	}); len(early) > 0 {
		reply.Note("Incomplete, as last exported before the day ended: %s.", spellDays(early))
	}
	var behind []string
	for _, id := range slices.Sorted(maps.Keys(c.accounts)) {
		account := c.accounts[id]
		if account.span.To < days.From-lagDays {
			continue // it had stopped before these days
		}
		gaps := absent(days.Within(period.Period{From: account.span.From, To: v.today}), account.loaded)
		if gaps = slices.DeleteFunc(gaps, func(day period.Day) bool { return !c.loaded[day] }); len(gaps) > 0 {
			behind = append(behind, fmt.Sprintf("%s (%s)", v.namer(store.Account)(id), spellDays(gaps)))
		}
	}
	if len(behind) > 0 {
		reply.Note("Some days have no data for account %s: not counted, and not zero.", strings.Join(firstFew(behind, 3), ", "))
	}
}

// noteUnfinished says that the last of the days that were summed is only partly billed.
func noteUnfinished(reply *op.Reply, c *coverage, days period.Period) {
	if open := days.Within(period.Period{From: c.finished + 1, To: c.span.To}); c.count(open) > 0 {
		reply.Note("%s is only partly billed so far.", open)
	}
}

// noteGeneralDetail says so if some of the days cannot be told apart by resource.
func noteGeneralDetail(reply *op.Reply, c *coverage, days period.Period) {
	if n := days.Days() - len(absent(days, c.general)); n > 0 {
		reply.Note("The export of %d of these days names no resources; that spend is under resource %s.", n, none)
	}
}

func (v *view) forRole() string {
	if v.scope.All {
		return ""
	}
	return " for this role's folders"
}

// status says whether the amounts of some days can still change.
func (v *view) status(c *coverage, days period.Period) op.Text {
	switch {
	case c.count(days) == 0:
		return "no data"
	case v.today > period.Month(days.To).To+closingDays:
		return "final"
	default:
		return "provisional"
	}
}

func spellDays(days []period.Day) string {
	var runs []string
	for _, run := range period.Runs(days) {
		runs = append(runs, run.String())
	}
	return strings.Join(firstFew(runs, 4), ", ")
}

// firstFew returns at most n items, and then a count of the rest.
func firstFew(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}
