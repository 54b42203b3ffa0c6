package finops

import (
	"context"
	"maps"
	"slices"
	"time"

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

// coverage records which days have billing data.
type coverage struct {
	span             period.Period // from the first loaded day to the last
	loaded           map[period.Day]bool
	byCurrency       map[string]map[period.Day]bool
	early            map[period.Day]bool // days that were last exported while they were running
	withoutResources map[period.Day]bool // days with some rows that have no resource id
	perResource      bool                // whether any rows name their resource
	// accounts holds Yandex accounts only. A FOCUS file has no rows for an account's idle days,
	// so there a gap says nothing.
	accounts map[string]*accountDays
	// finished is the last day that is over and was exported after it ended.
	finished period.Day
}

type accountDays struct {
	span       period.Period
	loaded     map[period.Day]bool
	currencies map[string]bool
	finished   period.Day
}

// coverage returns the coverage of the accounts that the caller may see and the filter selects.
func (v *view) coverage(filter store.Filter) *coverage { return newCoverage(v.loads(filter), v.today) }

func newCoverage(loads []store.Load, today period.Day) *coverage {
	c := &coverage{
		span:             period.Period{From: today, To: today - 1},
		loaded:           make(map[period.Day]bool, len(loads)),
		byCurrency:       daysByCurrency(loads),
		early:            map[period.Day]bool{},
		withoutResources: map[period.Day]bool{},
		accounts:         map[string]*accountDays{},
	}
	if len(loads) > 0 {
		c.span = period.Period{From: loads[0].Day, To: loads[len(loads)-1].Day}
	}
	for _, load := range loads {
		c.loaded[load.Day] = true
		if load.PerResource {
			c.perResource = true
		} else {
			c.withoutResources[load.Day] = true
		}
		if exportedEarly(load) {
			c.early[load.Day] = true
		}
		finished := load.Day
		if load.Day == today || exportedEarly(load) {
			finished--
		}
		c.finished = max(c.finished, finished)
		if load.Format != export.Yandex {
			continue
		}
		account := c.accounts[load.Account]
		if account == nil {
			account = &accountDays{span: period.Single(load.Day), loaded: map[period.Day]bool{}, currencies: map[string]bool{}}
			c.accounts[load.Account] = account
		}
		account.span.To, account.loaded[load.Day], account.finished = load.Day, true, finished
		for currency := range load.Totals {
			account.currencies[currency] = true
		}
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
func (c *coverage) count(days period.Period) int {
	return days.Days() - len(missingDays(days, c.loaded))
}

func missingDays(days period.Period, from map[period.Day]bool) []period.Day {
	var missing []period.Day
	for day := days.From; day <= days.To; day++ {
		if !from[day] {
			missing = append(missing, day)
		}
	}
	return missing
}

// dayAfterLoaded returns the day that follows the first n loaded days of a period.
func (c *coverage) dayAfterLoaded(days period.Period, n int) period.Day {
	day := days.From
	for ; day <= days.To && n > 0; day++ {
		if c.loaded[day] {
			n--
		}
	}
	return day
}

// missingOnlyFrom returns the days that are missing from own, although other data covers them.
func (c *coverage) missingOnlyFrom(days period.Period, own map[period.Day]bool) []period.Day {
	return slices.DeleteFunc(missingDays(days, own), func(day period.Day) bool { return !c.loaded[day] })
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

// exportOf identifies the export that a load is part of. Each Yandex Cloud account has its own. All FOCUS loads
// count as one, because a FOCUS file has no rows for the days on which an account spent nothing.
func exportOf(load store.Load) string {
	if load.Format == export.Yandex {
		return load.Account
	}
	return ""
}

// loadsForFilter returns the loads of the exports that have ever had rows matching a filter. Otherwise a day
// loaded only for another account would look like a day on which those rows cost nothing.
func (v *view) loadsForFilter(ctx context.Context, filter store.Filter) ([]store.Load, error) {
	loads := v.loads(filter)
	if len(filter) == 0 || !slices.ContainsFunc(loads, func(load store.Load) bool { return exportOf(load) != exportOf(loads[0]) }) {
		return loads, nil
	}
	billed, err := v.sum(ctx, store.Query{To: v.today, Filter: filter, By: []store.Dimension{store.Account}})
	if err != nil || len(billed.Rows) == 0 {
		return loads, err
	}
	accounts, relevant := map[string]bool{}, map[string]bool{}
	for _, row := range billed.Rows {
		accounts[row.Keys[0]] = true
	}
	for _, load := range loads {
		relevant[exportOf(load)] = relevant[exportOf(load)] || accounts[load.Account]
	}
	return slices.DeleteFunc(slices.Clone(loads), func(load store.Load) bool { return !relevant[exportOf(load)] }), nil
}

// daysByCurrency returns, for each currency, the loaded days of the exports that use it.
func daysByCurrency(loads []store.Load) map[string]map[period.Day]bool {
	days, bills := map[string]map[period.Day]bool{}, map[[2]string]bool{}
	for _, load := range loads {
		exportID := exportOf(load)
		if days[exportID] == nil {
			days[exportID] = map[period.Day]bool{}
		}
		days[exportID][load.Day] = true
		for currency := range load.Totals {
			bills[[2]string{exportID, currency}] = true
		}
	}
	byCurrency := map[string]map[period.Day]bool{}
	for bill := range bills {
		exportID, currency := bill[0], bill[1]
		if byCurrency[currency] == nil {
			byCurrency[currency] = map[period.Day]bool{}
		}
		maps.Copy(byCurrency[currency], days[exportID])
	}
	return byCurrency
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
	missing, account := missingDays(days, c.loaded), c.accounts[id]
	if account == nil {
		return missing
	}
	open := account.span
	if c.finished-open.To <= maxDataAge {
		open.To = c.span.To
	}
	if 2*len(account.loaded) > open.Days() {
		missing = append(missing, missingDays(open.Within(days), account.loaded)...)
		slices.Sort(missing)
	}
	return slices.Compact(missing)
}
