package finops

import (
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

// ofFolders keeps the loads of the feeds that ever billed one of some folders, so that another
// account's day does not pass for a day on which those folders cost nothing.
func ofFolders(loads []store.Load, folders []string) []store.Load {
	if len(folders) == 0 {
		return loads
	}
	feeds := map[string]bool{}
	for _, load := range loads {
		if feed := feedOf(load); !feeds[feed] && slices.ContainsFunc(folders, func(id string) bool { return slices.Contains(load.Folders, id) }) {
			feeds[feed] = true
		}
	}
	if len(feeds) == 0 {
		return loads
	}
	return slices.DeleteFunc(slices.Clone(loads), func(load store.Load) bool { return !feeds[feedOf(load)] })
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

// unknown returns those of some days on which an account's spend is not known. An account's own gap
// counts unless it is idle on most days, had not begun, or stopped so long ago that it is closed.
func (c *coverage) unknown(id string, days period.Period) []period.Day {
	missing, account := absent(days, c.loaded), c.accounts[id]
	if account == nil {
		return missing
	}
	open := account.span
	if c.finished-open.To <= maxDataAge {
		open.To = c.finished
	}
	if 2*len(account.loaded) > open.Days() {
		missing = append(missing, absent(open.Within(days), account.loaded)...)
		slices.Sort(missing)
	}
	return slices.Compact(missing)
}
