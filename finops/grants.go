package finops

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
)

// An endedGrant is a grant that stopped paying for usage that went on. The export does not name grants, so those that ended together are one.
type endedGrant struct {
	Currency string
	// LastDay is the last day on which it paid anything.
	LastDay period.Day
	// Daily is what it paid on an average day of the week before that.
	Daily decimal.Decimal
}

func (g endedGrant) String() string {
	return fmt.Sprintf("A grant ended on %s. It had paid %s %s a day, and that usage is now billed.", g.LastDay, FormatAmount(g.Daily), g.Currency)
}

// grantWeek is how many days a grant's daily amount is averaged over, and how long it must then pay nothing to have ended.
const grantWeek = 7

// endedGrants looks at each service of each folder apart, so that a grant that goes on does not hide one that ended.
func (v *view) endedGrants(ctx context.Context, s selection, days period.Period) ([]endedGrant, error) {
	read := period.Period{From: days.From - 2*grantWeek, To: days.To + grantWeek}.Within(period.Period{From: s.span.From, To: s.finished})
	all, err := v.snapshot.DailyGrants(ctx, v.withinView(s.query(read, store.Account, store.Service, store.Folder)))
	if err != nil {
		return nil, err
	}
	var ends []grantEnd
	for _, series := range all {
		ends = append(ends, grantEnds(series, read, s.unknown(series.Keys[0], read))...)
	}
	var ended []endedGrant
	for _, end := range mergeGrantEnds(ends) {
		if daily := decimal.NewFromFloat(end.daily); days.Contains(end.firstUnpaid) && Round(daily).IsPositive() {
			ended = append(ended, endedGrant{end.currency, end.lastPaid, daily})
		}
	}
	slices.SortStableFunc(ended, func(a, b endedGrant) int { return b.Daily.Cmp(a.Daily) })
	return ended, nil
}

// A grantEnd is where grants stopped paying for one series.
type grantEnd struct {
	currency              string
	lastPaid, firstUnpaid period.Day
	daily                 float64
}

// grantEnds finds the days of a series after which grants paid nothing for a week, or until the data ends, while the usage went on.
func grantEnds(series store.GrantSeries, days period.Period, unknown []period.Day) (ends []grantEnd) {
	spend, paid := make([]float64, days.Days()), make([]float64, days.Days())
	for i, day := range series.Days {
		spend[period.Day(day)-days.From], paid[period.Day(day)-days.From] = series.Amounts[i], series.Paid[i]
	}
	positive := func(amount float64) bool { return amount > 0 }
	began := slices.IndexFunc(paid, positive)
	for last := range paid {
		after := min(last+1+grantWeek, len(paid))
		if paid[last] <= 0 || slices.ContainsFunc(paid[last+1:after], positive) {
			continue
		}
		// The last day is left out, as a grant runs out in the middle of one.
		sum, counted := 0.0, 0
		for i := max(began, last-grantWeek); i < last; i++ {
			if !slices.Contains(unknown, days.From+period.Day(i)) {
				sum, counted = sum+paid[i], counted+1
			}
		}
		if next := slices.IndexFunc(spend[last+1:after], positive); next >= 0 && sum > 0 {
			day := days.From + period.Day(last)
			ends = append(ends, grantEnd{series.Currency, day, day + period.Day(next+1), sum / float64(counted)})
		}
	}
	return ends
}

// mergeGrantEnds joins the ends of one grant. Its last day may have paid for only some series, and others may have been idle then.
func mergeGrantEnds(ends []grantEnd) (merged []grantEnd) {
	slices.SortStableFunc(ends, func(a, b grantEnd) int { return cmp.Compare(b.lastPaid, a.lastPaid) })
	for _, end := range ends {
		same := slices.IndexFunc(merged, func(m grantEnd) bool { return m.currency == end.currency && m.lastPaid <= end.firstUnpaid })
		if same < 0 {
			merged = append(merged, end)
			continue
		}
		merged[same].daily += end.daily
		merged[same].firstUnpaid = min(merged[same].firstUnpaid, max(end.firstUnpaid, merged[same].lastPaid+1))
	}
	return merged
}
