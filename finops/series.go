package finops

import (
	"context"
	"math"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
)

// A keyedSeries is the daily spend of one group.
type keyedSeries struct {
	keys    []string
	account string
	unknown []period.Day
	forecast.Series
}

// series returns, by currency, a series for each group of the selected rows over some finished
// days. A day with data and no row for a group cost it nothing; a day without data is unknown.
// Accounts lack different days, so a group has a series for each of its accounts. A currency's series
// begin with its data, so that the days before are not taken for days that cost nothing.
func (v *view) series(ctx context.Context, s selection, days period.Period, by ...store.Dimension) (map[string][]keyedSeries, error) {
	groups, err := v.snapshot.Daily(ctx, v.confine(s.query(days, andAccount(by)...)))
	if err != nil {
		return nil, err
	}
	all, begins := map[string][]keyedSeries{}, map[string]period.Day{}
	for currency := range s.byCurrency {
		begins[currency] = s.in(currency).afterLoaded(days, 1) - 1
	}
	for _, group := range groups {
		days := period.Period{From: begins[group.Currency], To: days.To}
		spend, unknown := make([]float64, days.Days()), s.unknown(group.Keys[len(by)], days)
		for _, day := range unknown {
			spend[day-days.From] = math.NaN()
		}
		for i, day := range group.Days {
			spend[period.Day(day)-days.From] = group.Amounts[i]
		}
		all[group.Currency] = append(all[group.Currency], keyedSeries{group.Keys[:len(by)], group.Keys[len(by)], unknown, forecast.Series{Start: days.From, Spend: spend}})
	}
	return all, nil
}

// expected returns the part of the spend of some days that is not known: that of gaps in the series, and that which is coming.
func (k keyedSeries) expected(coming forecast.Series, days period.Period) decimal.Decimal {
	return decimal.NewFromFloat(k.Unknown(days) + coming.Total(days))
}

func unkeyed(all []keyedSeries) []forecast.Series {
	series := make([]forecast.Series, len(all))
	for i, s := range all {
		series[i] = s.Series
	}
	return series
}
