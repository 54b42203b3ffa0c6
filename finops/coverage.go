package finops

import (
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
	// An account this many days behind the others is waited for; one further behind is only noted.
	lagDays = 3
	// Data that ends longer ago than this says too little about today: it gives no forecast, and its account counts as closed.
	maxDataAge = 31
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
	span       period.Period
	loaded     map[period.Day]bool
	currencies map[string]bool
	finished   period.Day
}

// coverage returns that of the accounts that the caller and a filter's account terms reach.
func (v *view) coverage(filter store.Filter) *coverage { return newCoverage(v.loads(filter), v.today) }

func newCoverage(loads []store.Load, today period.Day) *coverage {
	c := &coverage{
		span:       period.Period{From: today, To: today - 1},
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

// afterLoaded returns the day after the first n of the days that have data.
func (c *coverage) afterLoaded(days period.Period, n int) period.Day {
	day := days.From
	for ; day <= days.To && n > 0; day++ {
		if c.loaded[day] {
			n--
		}
	}
	return day
}

// onlyElsewhere returns those of the days that have data, but not in own.
func (c *coverage) onlyElsewhere(days period.Period, own map[period.Day]bool) []period.Day {
	return slices.DeleteFunc(absent(days, own), func(day period.Day) bool { return !c.loaded[day] })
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
