package finops

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const (
	// With less history than this, a charge that recurs monthly has not yet been seen twice.
	shortHistory = 62
	// horizonDays is how far ahead a forecast can look.
	horizonDays = 366
)

const nothingToForecast = "No forecast: nothing that matches was billed lately."

// forecastBasis returns the basis that forecasts and anomalies work on. It is never net, because the
// export does not say how much of a grant is left.
func forecastBasis(basis store.Basis) store.Basis {
	if basis == store.Net {
		return store.BeforeGrants
	}
	return basis
}

// A spendForecast is the expected total of a period that has not ended.
type spendForecast struct {
	target, history period.Period
	spent           *store.Result // by service, over the period's finished days
	byCurrency      map[string]currencyForecast
	notes           []string
}

// A currencyForecast is the forecast in one currency.
type currencyForecast struct {
	total, low, high decimal.Decimal
	hasRange         bool
	grants           decimal.Decimal            // so far; left out of total
	stopped          decimal.Decimal            // the part of total that is expected of accounts after their data ends
	expected         map[string]decimal.Decimal // beyond what was spent, by service
	remaining        forecast.Series            // each day after the last finished one, to the period's end
	payable          forecast.Series            // remaining less the config's grants; empty if there are none
	grantAssumption  string
}

// forecastSpend forecasts the selected rows to the end of target, which ends today or later.
func (v *view) forecastSpend(ctx context.Context, s selection, target period.Period) (spendForecast, error) {
	history := s.forecastHistory()
	f := spendForecast{target: target, history: history, byCurrency: map[string]currencyForecast{}}
	recentPeriod := history.Within(period.Period{From: s.finished - shortHistory + 1, To: s.finished})
	recent, possible := s.count(recentPeriod), true
	switch {
	case recent < forecast.MinHistory:
		f.note("Too little history to forecast: it takes %d finished days, not %d.", forecast.MinHistory, recent)
		possible = false
	case v.today-s.finished > maxDataAge:
		f.note("No forecast: the billing data ends on %s.", s.finished)
		possible = false
	case history.Days() < shortHistory:
		f.note("The forecast rests on only %d days, so it may miss monthly charges.", recent)
	}
	var series map[string][]keyedSeries
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) {
			if possible {
				series, err = v.series(ctx, s, history, store.Service)
			}
			return err
		},
		func(ctx context.Context) (err error) {
			f.spent, err = v.sum(ctx, s.query(target.Through(s.finished), store.Service))
			return err
		})
	if err != nil || !possible {
		return f, err
	}
	gaps := s.loaded.Missing(period.Period{From: max(target.From, history.From), To: v.today - 1})
	for _, currency := range currencies(series) {
		if n := s.in(currency).count(recentPeriod); n < forecast.MinHistory {
			f.note("Too little history to forecast %s: it takes %d finished days, not %d.", currency, forecast.MinHistory, n)
			continue
		}
		p := s.forecastCurrency(series[currency], f.spent.Totals[currency].Amounts, target)
		if f.spent.Totals[currency].Groups == 0 && Round(p.total).IsZero() {
			continue
		}
		f.byCurrency[currency] = p
		for _, service := range series[currency] {
			gaps = append(gaps, service.unknown...)
		}
	}
	slices.Sort(gaps)
	gaps = slices.DeleteFunc(slices.Compact(gaps), func(day period.Day) bool { return !target.Contains(day) })
	if len(f.byCurrency) == 0 {
		f.note(nothingToForecast)
	} else if len(gaps) > 0 {
		f.note("The estimate fills in %s.", period.FormatDays(gaps))
	}
	return f, nil
}

// forecastHistory returns the days that a forecast is made from.
func (c *coverage) forecastHistory() period.Period {
	return period.Period{From: max(c.span.From, c.finished-forecast.HistoryDays+1), To: c.finished}
}

func (f *spendForecast) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

// forecastCurrency returns the spend so far in one currency plus the forecast of each of its series.
func (s selection) forecastCurrency(history []keyedSeries, spent store.Amounts, target period.Period) currencyForecast {
	result, actual := forecast.Compute(withoutKeys(history), target.To), spent.On(s.basis)
	p := currencyForecast{total: actual, remaining: forecast.Sum(result.Series), expected: map[string]decimal.Decimal{}}
	for i, h := range history {
		amount := h.expected(result.Series[i], target)
		p.total, p.expected[h.keys[0]] = p.total.Add(amount), p.expected[h.keys[0]].Add(amount)
		if s.stopped(h.account) {
			since := period.Period{From: s.accounts[h.account].span.To + 1, To: target.To}
			p.stopped = p.stopped.Add(h.expected(result.Series[i], since.Within(target)))
		}
	}
	if s.basis == store.BeforeGrants {
		p.grants = spent.Grant
	}
	if p.hasRange = !math.IsNaN(result.Margin); p.hasRange {
		margin := decimal.NewFromFloat(result.MarginOf(target))
		p.low, p.high = decimal.Max(p.total.Sub(margin), decimal.Min(actual, p.total)), p.total.Add(margin)
	}
	return p
}

func (f spendForecast) addTo(reply *op.Reply) {
	low, high, withoutGrants, payable, ifClosed := op.Money{}, op.Money{}, op.Money{}, op.Money{}, op.Money{}
	for currency, p := range f.byCurrency {
		if p.hasRange {
			low[currency], high[currency] = FormatAmount(p.low), FormatAmount(p.high)
		}
		if !Round(p.grants).IsZero() {
			withoutGrants[currency] = FormatAmount(p.total.Add(p.grants))
		}
		if net := p.net(f.target); p.expectsGrants() && !Round(net.Sub(p.total)).IsZero() {
			payable[currency] = FormatAmount(net)
		}
		if !Round(p.stopped).IsZero() {
			ifClosed[currency] = FormatAmount(p.total.Sub(p.stopped))
		}
	}
	reply.Estimate("total", moneyOf(f.byCurrency, func(p currencyForecast) decimal.Decimal { return p.total }))
	reply.Estimate("low", low)
	reply.Estimate("high", high)
	reply.Estimate("net_if_no_more_grants", withoutGrants)
	reply.Estimate("payable", payable)
	for _, currency := range currencies(payable) {
		if assumption := f.byCurrency[currency].grantAssumption; !slices.Contains(reply.Notes, assumption) {
			reply.Note("%s", assumption)
		}
	}
	reply.Estimate("total_if_closed", ifClosed)
	if len(ifClosed) > 0 {
		reply.Note("The estimate expects accounts whose data has stopped to go on spending; total_if_closed does not.")
	}
	reply.Notes = append(reply.Notes, f.notes...)
	for _, currency := range currencies(f.byCurrency) {
		if !f.byCurrency[currency].hasRange {
			reply.Note("Too little history for a range in %s.", currency)
		}
	}
}

// A keyedSeries is the daily spend of one group.
type keyedSeries struct {
	keys    []string
	account string
	unknown []period.Day
	forecast.Series
}

// series returns, by currency, the daily spend of each group of the selected rows over some finished days.
// A loaded day with no row for a group counts as zero; a day without data is unknown.
// Accounts can lack different days, so a group has one series for each of its accounts.
// A currency's series start on its first loaded day, so that earlier days do not count as zero.
func (v *view) series(ctx context.Context, s selection, days period.Period, by ...store.Dimension) (map[string][]keyedSeries, error) {
	groups, err := v.snapshot.Daily(ctx, v.withinView(s.query(days, withAccount(by)...)))
	if err != nil {
		return nil, err
	}
	all, begins := map[string][]keyedSeries{}, map[string]period.Day{}
	for currency := range s.byCurrency {
		begins[currency] = s.in(currency).dayAfterLoaded(days, 1) - 1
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

// expected estimates the spend of those of the days that are not known: gaps in the series, and future days.
func (k keyedSeries) expected(remaining forecast.Series, days period.Period) decimal.Decimal {
	return decimal.NewFromFloat(k.Unknown(days) + remaining.Total(days))
}

func withoutKeys(all []keyedSeries) []forecast.Series {
	series := make([]forecast.Series, len(all))
	for i, s := range all {
		series[i] = s.Series
	}
	return series
}
