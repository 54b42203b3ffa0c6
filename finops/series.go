package finops

import (
	"context"
	"math"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
)

// A keyedSeries is the daily spend of one group.
type keyedSeries struct {
	keys    []string
	unknown []period.Day
	forecast.Series
}

// series returns, by currency, a series for each group of the selected rows over some finished
// days. A day with data and no row for a group cost it nothing; a day without data is unknown.
// Accounts lack different days, so a group has a series for each of its accounts.
func (v *view) series(ctx context.Context, s selection, days period.Period, by ...store.Dimension) (map[string][]keyedSeries, error) {
	groups, err := v.snapshot.Daily(ctx, v.confine(s.query(days, append(by, store.Account)...)))
	if err != nil {
		return nil, err
	}
	all := map[string][]keyedSeries{}
	for _, group := range groups {
		spend, unknown := make([]float64, days.Days()), s.unknown(group.Keys[len(by)], days)
		for _, day := range unknown {
			spend[day-days.From] = math.NaN()
		}
		for i, day := range group.Days {
			spend[period.Day(day)-days.From] = group.Amounts[i]
		}
		all[group.Currency] = append(all[group.Currency], keyedSeries{group.Keys[:len(by)], unknown, forecast.Series{Start: days.From, Spend: spend}})
	}
	return all, nil
}

func unkeyed(all []keyedSeries) []forecast.Series {
	series := make([]forecast.Series, len(all))
	for i, s := range all {
		series[i] = s.Series
	}
	return series
}
