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
)

const (
	// With less history than this, a charge that recurs monthly has not yet been seen twice.
	shortHistory = 62
	// horizonDays is as far ahead as a forecast is worth making.
	horizonDays = 366
)

// modelled returns the basis that forecasts and anomalies work on. It is never net, because the
// export does not say how much of a grant is left.
func modelled(basis store.Basis) store.Basis {
	if basis == store.Net {
		return store.BeforeGrants
	}
	return basis
}

// An outlook is what a period that is still running is expected to come to.
type outlook struct {
	target, history period.Period
	spent           *store.Result // by service, over the period's finished days
	byCurrency      map[string]prospect
	notes           []string
}

// A prospect is the outlook in one currency.
type prospect struct {
	total, low, high decimal.Decimal
	hasRange         bool
	grants           decimal.Decimal            // so far; left out of total
	stopped          decimal.Decimal            // the part of total that is expected of accounts after their data ends
	expected         map[string]decimal.Decimal // beyond what was spent, by service
	coming           forecast.Series            // each day after the last finished one, to the period's end
}

// outlook forecasts the selected rows to the end of target, which ends today or later.
func (v *view) outlook(ctx context.Context, s selection, target period.Period) (outlook, error) {
	history := period.Period{From: max(s.span.From, s.finished-forecast.HistoryDays+1), To: s.finished}
	spent, err := v.sum(ctx, s.query(target.Through(s.finished), store.Service))
	if err != nil {
		return outlook{}, err
	}
	o := outlook{target: target, history: history, spent: spent, byCurrency: map[string]prospect{}}
	lately := history.Within(period.Period{From: s.finished - shortHistory + 1, To: s.finished})
	recent := s.count(lately)
	switch {
	case recent < forecast.MinHistory:
		o.note("Too little history to forecast: it takes %d finished days, not %d.", forecast.MinHistory, recent)
		return o, nil
	case v.today-s.finished > maxDataAge:
		o.note("No forecast: the billing data ends on %s.", s.finished)
		return o, nil
	case history.Days() < shortHistory:
		o.note("The forecast rests on only %d days, so it may miss monthly charges.", recent)
	}
	series, err := v.series(ctx, s, history, store.Service)
	if err != nil {
		return outlook{}, err
	}
	gaps := absent(period.Period{From: max(target.From, history.From), To: v.today - 1}, s.loaded)
	for _, currency := range currencies(series) {
		if n := s.in(currency).count(lately); n < forecast.MinHistory {
			o.note("Too little history to forecast %s: it takes %d finished days, not %d.", currency, forecast.MinHistory, n)
			continue
		}
		p := s.prospect(series[currency], spent.Totals[currency].Amounts, target)
		if spent.Totals[currency].Groups == 0 && rounded(p.total).IsZero() {
			continue
		}
		o.byCurrency[currency] = p
		for _, service := range series[currency] {
			gaps = append(gaps, service.unknown...)
		}
	}
	slices.Sort(gaps)
	gaps = slices.DeleteFunc(slices.Compact(gaps), func(day period.Day) bool { return !target.Contains(day) })
	if len(o.byCurrency) == 0 {
		o.note("No forecast: nothing that matches was billed lately.")
	} else if len(gaps) > 0 {
		o.note("The estimate fills in %s.", spellDays(gaps))
	}
	return o, nil
}

func (o *outlook) note(format string, args ...any) {
	o.notes = append(o.notes, fmt.Sprintf(format, args...))
}

// prospect adds to what was spent in one currency the forecast of its series by service.
func (s selection) prospect(history []keyedSeries, spent store.Amounts, target period.Period) prospect {
	projection, certain := forecast.Project(unkeyed(history), target.To), spent.On(s.basis)
	p := prospect{total: certain, coming: forecast.Sum(projection.Series), expected: map[string]decimal.Decimal{}}
	for i, h := range history {
		amount := h.expected(projection.Series[i], target)
		p.total, p.expected[h.keys[0]] = p.total.Add(amount), p.expected[h.keys[0]].Add(amount)
		if s.stopped(h.account) {
			since := period.Period{From: s.accounts[h.account].span.To + 1, To: target.To}
			p.stopped = p.stopped.Add(h.expected(projection.Series[i], since.Within(target)))
		}
	}
	if s.basis == store.BeforeGrants {
		p.grants = spent.Grant
	}
	if p.hasRange = !math.IsNaN(projection.Margin); p.hasRange {
		margin := decimal.NewFromFloat(projection.MarginOf(target))
		p.low, p.high = decimal.Max(p.total.Sub(margin), decimal.Min(certain, p.total)), p.total.Add(margin)
	}
	return p
}

func (o outlook) addTo(reply *op.Reply) {
	low, high, payable, ifClosed := op.Money{}, op.Money{}, op.Money{}, op.Money{}
	for currency, p := range o.byCurrency {
		if p.hasRange {
			low[currency], high[currency] = spell(p.low), spell(p.high)
		}
		if !rounded(p.grants).IsZero() {
			payable[currency] = spell(p.total.Add(p.grants))
		}
		if !rounded(p.stopped).IsZero() {
			ifClosed[currency] = spell(p.total.Sub(p.stopped))
		}
	}
	reply.Estimate("total", moneyOf(o.byCurrency, func(p prospect) decimal.Decimal { return p.total }))
	reply.Estimate("low", low)
	reply.Estimate("high", high)
	reply.Estimate("net_if_no_more_grants", payable)
	reply.Estimate("total_if_closed", ifClosed)
	if len(ifClosed) > 0 {
		reply.Note("The estimate expects accounts whose data has stopped to go on spending; total_if_closed does not.")
	}
	reply.Notes = append(reply.Notes, o.notes...)
	for _, currency := range currencies(o.byCurrency) {
		if !o.byCurrency[currency].hasRange {
			reply.Note("Too little history for a range in %s.", currency)
		}
	}
}
