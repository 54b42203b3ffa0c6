package finops

import (
	"context"
	"maps"
	"slices"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
)

// feedOf names the loads whose days are present or missing together: those of one Yandex account,
// or all FOCUS ones, because a FOCUS file has no rows for an account's idle days.
func feedOf(load store.Load) string {
	if load.Format == export.Yandex {
		return load.Account
	}
	return ""
}

// loadsBehind returns the loads of the feeds that ever billed rows which pass a filter, so that another
// account's day does not pass for a day on which those rows cost nothing.
func (v *view) loadsBehind(ctx context.Context, filter store.Filter) ([]store.Load, error) {
	loads := v.loads(filter)
	if len(filter) == 0 || !slices.ContainsFunc(loads, func(load store.Load) bool { return feedOf(load) != feedOf(loads[0]) }) {
		return loads, nil
	}
	billed, err := v.sum(ctx, store.Query{To: v.today, Filter: filter, By: []store.Dimension{store.Account}})
	if err != nil || len(billed.Rows) == 0 {
		return loads, err
	}
	accounts, feeds := map[string]bool{}, map[string]bool{}
	for _, row := range billed.Rows {
		accounts[row.Keys[0]] = true
	}
	for _, load := range loads {
		feeds[feedOf(load)] = feeds[feedOf(load)] || accounts[load.Account]
	}
	return slices.DeleteFunc(slices.Clone(loads), func(load store.Load) bool { return !feeds[feedOf(load)] }), nil
}

// daysByCurrency returns, for each currency, the loaded days of the feeds that bill in it.
func daysByCurrency(loads []store.Load) map[string]map[period.Day]bool {
	days, bills := map[string]map[period.Day]bool{}, map[[2]string]bool{}
	for _, load := range loads {
		feed := feedOf(load)
		if days[feed] == nil {
			days[feed] = map[period.Day]bool{}
		}
		days[feed][load.Day] = true
		for currency := range load.Totals {
			bills[[2]string{feed, currency}] = true
		}
	}
	byCurrency := map[string]map[period.Day]bool{}
	for bill := range bills {
		feed, currency := bill[0], bill[1]
		if byCurrency[currency] == nil {
			byCurrency[currency] = map[period.Day]bool{}
		}
		maps.Copy(byCurrency[currency], days[feed])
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

// unknown returns those of some days on which an account's spend is not known. An account's own gap
// counts unless it is idle on most days, had not begun, or stopped so long ago that it is closed.
func (c *coverage) unknown(id string, days period.Period) []period.Day {
	missing, account := absent(days, c.loaded), c.accounts[id]
	if account == nil {
		return missing
	}
	open := account.span
	if c.finished-open.To <= maxDataAge {
		open.To = c.span.To
	}
	if 2*len(account.loaded) > open.Days() {
		missing = append(missing, absent(open.Within(days), account.loaded)...)
		slices.Sort(missing)
	}
	return slices.Compact(missing)
}
