package finops

import (
	"context"
	"slices"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const (
	// closingDays is how long after its end a month's amounts can still change.
	closingDays = 7
	// The last finished day waits for an account that is up to lagDays behind the others. A longer lag only gets a note.
	lagDays = 3
	// Data that ended more than maxDataAge days ago gives no forecast, and its account counts as closed.
	maxDataAge = 31
)

// coverage records which days have billing data, and what is known to be wrong with it.
type coverage struct {
	span             period.Period // from the first loaded day to the last
	loaded           *period.Set
	byCurrency       map[string]*period.Set
	early            *period.Set // days that were last exported while they were running
	withoutResources *period.Set // days with some rows that have no resource id
	notAmortized     *period.Set // days with some FOCUS rows that have no effective cost
	converted        *period.Set // those of them that would have it if they were loaded again
	unmatched        *period.Set // days of which a replaced export has charges that the one in force lacks
	outdated         *period.Set // days that a newer version of their export no longer has
	held             *period.Set // days of which another export is held back
	perResource      bool        // whether any rows name their resource
	// accounts holds Yandex accounts only. A FOCUS file has no rows for an account's idle days,
	// so there a gap says nothing.
	accounts map[string]*accountDays
	// finished is the last day that is over and was exported after it ended.
	finished period.Day
}

type accountDays struct {
	span       period.Period
	loaded     *period.Set
	currencies map[string]bool
	finished   period.Day
}

// coverage returns the coverage of the accounts that the caller may see and the filter selects.
func (v *view) coverage(filter store.Filter) *coverage { return newCoverage(v.months(filter), v.today) }

func newCoverage(months []*store.Month, today period.Day) *coverage {
	c := &coverage{
		span: period.Period{From: today, To: today - 1}, byCurrency: map[string]*period.Set{}, accounts: map[string]*accountDays{},
		loaded: &period.Set{}, early: &period.Set{}, withoutResources: &period.Set{}, notAmortized: &period.Set{},
		converted: &period.Set{}, unmatched: &period.Set{}, outdated: &period.Set{}, held: &period.Set{},
	}
	focus := newAccountDays()
	for _, m := range months {
		daysOf := func(set store.DaySet) []period.Day { return m.List(set & m.Set(m.Days.Through(today))) }
		c.held.Add(daysOf(m.Held)...)
		loaded := daysOf(m.Loaded)
		if len(loaded) == 0 {
			continue
		}
		c.early.Add(daysOf(m.Early)...)
		c.withoutResources.Add(daysOf(m.General)...)
		if m.Format == export.FOCUS {
			c.notAmortized.Add(daysOf(m.NotAmortized)...)
		}
		c.converted.Add(daysOf(m.Converted)...)
		c.unmatched.Add(daysOf(m.Unmatched)...)
		c.outdated.Add(daysOf(m.Outdated)...)
		c.perResource = c.perResource || m.Detailed&m.Set(m.Days.Through(today)) != 0
		account := focus
		if m.Format == export.Yandex {
			if c.accounts[m.Account] == nil {
				c.accounts[m.Account] = newAccountDays()
			}
			account = c.accounts[m.Account]
		}
		account.add(m, loaded, today)
	}
	c.addExport(focus)
	for _, account := range c.accounts {
		c.addExport(account)
	}
	newest := c.finished
	for _, account := range c.accounts {
		if account.finished >= newest-lagDays {
			c.finished = min(c.finished, account.finished)
		}
	}
	return c
}

func newAccountDays() *accountDays {
	return &accountDays{span: period.Period{From: 1}, loaded: &period.Set{}, currencies: map[string]bool{}}
}

// add takes in the loaded days of a month.
func (a *accountDays) add(m *store.Month, loaded []period.Day, today period.Day) {
	last := loaded[len(loaded)-1]
	a.span = a.span.Hull(period.Period{From: loaded[0], To: last})
	a.loaded.Add(loaded...)
	if last == today || m.Early&m.Set(period.Single(last)) != 0 {
		last--
	}
	a.finished = max(a.finished, last)
	for _, currency := range m.Currencies {
		a.currencies[currency] = true
	}
}

// addExport takes in the days of one Yandex Cloud account, or of all FOCUS accounts.
func (c *coverage) addExport(days *accountDays) {
	c.span, c.finished = c.span.Hull(days.span), max(c.finished, days.finished)
	c.loaded.AddAll(days.loaded)
	for currency := range days.currencies {
		if c.byCurrency[currency] == nil {
			c.byCurrency[currency] = &period.Set{}
		}
		c.byCurrency[currency].AddAll(days.loaded)
	}
}

// count returns how many of the days have data.
func (c *coverage) count(days period.Period) int {
	return len(c.loaded.Within(days))
}

// dayAfterLoaded returns the day that follows the first n loaded days of a period.
func (c *coverage) dayAfterLoaded(days period.Period, n int) period.Day {
	day := days.From
	for ; day <= days.To && n > 0; day++ {
		if c.loaded.Has(day) {
			n--
		}
	}
	return day
}

// missingOnlyFrom returns the days that are missing from own, although other data covers them.
func (c *coverage) missingOnlyFrom(days period.Period, own *period.Set) []period.Day {
	return slices.DeleteFunc(own.Missing(days), func(day period.Day) bool { return !c.loaded.Has(day) })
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

// exportOf identifies the export that a month is part of. Each Yandex Cloud account has its own. All FOCUS accounts
// count as one, because a FOCUS file has no rows for the days on which an account spent nothing.
func exportOf(m *store.Month) string {
	if m.Format == export.Yandex {
		return m.Account
	}
	return ""
}

// monthsForFilter returns the months of the exports that have ever had rows matching a filter. Otherwise a day
// loaded only for another account would look like a day on which those rows cost nothing.
func (v *view) monthsForFilter(ctx context.Context, filter store.Filter) ([]*store.Month, error) {
	months := v.months(filter)
	if len(filter) == 0 || !slices.ContainsFunc(months, func(m *store.Month) bool { return exportOf(m) != exportOf(months[0]) }) {
		return months, nil
	}
	billed, err := v.sum(ctx, store.Query{To: v.today, Filter: filter, By: []store.Dimension{store.Account}})
	if err != nil || len(billed.Rows) == 0 {
		return months, err
	}
	accounts, relevant := map[string]bool{}, map[string]bool{}
	for _, row := range billed.Rows {
		accounts[row.Keys[0]] = true
	}
	for _, m := range months {
		relevant[exportOf(m)] = relevant[exportOf(m)] || accounts[m.Account]
	}
	return slices.DeleteFunc(slices.Clone(months), func(m *store.Month) bool { return !relevant[exportOf(m)] }), nil
}

// in returns the coverage of one currency, which lacks the days that only other currencies have.
func (c *coverage) in(currency string) *coverage {
	own := *c
	own.loaded = c.byCurrency[currency]
	return &own
}

// stopped reports whether an account's data ends well before that of the others.
func (c *coverage) stopped(id string) bool {
	account := c.accounts[id]
	return account != nil && account.span.To < c.finished
}

// lacksAnAccount reports whether the spend of some account in a currency is unknown on all of some days.
func (c *coverage) lacksAnAccount(currency string, days period.Period) bool {
	for id, account := range c.accounts {
		if account.currencies[currency] && len(c.unknown(id, days)) == days.Days() {
			return true
		}
	}
	return false
}

// unknown returns the days on which an account's spend is not known. Days that only this account lacks count as
// zero spend instead if they precede its first day, if it lacks half its days or more, or if it counts as closed.
func (c *coverage) unknown(id string, days period.Period) []period.Day {
	missing, account := c.loaded.Missing(days), c.accounts[id]
	if account == nil {
		return missing
	}
	open := account.span
	if c.finished-open.To <= maxDataAge {
		open.To = c.span.To
	}
	if 2*account.loaded.Len() > open.Days() {
		missing = append(missing, account.loaded.Missing(open.Within(days))...)
		slices.Sort(missing)
	}
	return slices.Compact(missing)
}
