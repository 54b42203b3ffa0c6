package finops

import (
	"context"
	"math"
	"slices"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
)

// A keyedSeries is the daily spend of one group.
type keyedSeries struct {
	keys []string
	forecast.Series
}

// series returns, by currency, a series for each group of the selected rows over some finished
// days. A day with data and no row for a group cost it nothing; a day without data is unknown.
func (v *view) series(ctx context.Context, s selection, days period.Period, by ...store.Dimension) (map[string][]keyedSeries, error) {
	groups, err := v.snapshot.Daily(ctx, v.confine(s.query(days, by...)))
	if err != nil {
		return nil, err
	}
	blank := make([]float64, days.Days())
	for _, day := range absent(days, s.loaded) {
		blank[day-days.From] = math.NaN()
	}
	all := map[string][]keyedSeries{}
	for _, group := range groups {
		spend := slices.Clone(blank)
		for i, day := range group.Days {
			spend[period.Day(day)-days.From] = group.Amounts[i]
		}
		all[group.Currency] = append(all[group.Currency], keyedSeries{group.Keys, forecast.Series{Start: days.From, Spend: spend}})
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
