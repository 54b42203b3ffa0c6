package finops

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const forecastDescription = "Expected spend to the end of this month, quarter or year, before grants, with an 80% range. Not budgets."

type forecastInput struct {
	Until  string `json:"until" enum:"month,quarter,year" default:"month"`
	Filter string `json:"filter" desc:"e.g. folder=prod,service=Compute Cloud,label.team=ml"`
	Basis  string `json:"basis" enum:"net,gross,before_grants" default:"net"`
	Top    int    `json:"top" default:"10" min:"1" max:"100"`
}

const (
	// With less history than this, a charge that recurs monthly has not yet been seen twice.
	shortHistory = 62
	// Data that ends longer ago than this says too little about today to forecast from.
	maxDataAge = 31
)

// modelled returns the basis that forecasts and anomalies work on. It is never net, because the
// export does not say how much of a grant is left.
func modelled(basis store.Basis) store.Basis {
	if basis == store.Net {
		return store.BeforeGrants
	}
	return basis
}

func (v *view) forecast(ctx context.Context, in forecastInput) (*op.Reply, error) {
	s, err := v.selection(ctx, selectionArgs{Period: "this_" + in.Until, Filter: in.Filter, Basis: string(modelled(store.Basis(in.Basis)))})
	if err != nil {
		return nil, err
	}
	o, err := v.outlook(ctx, s, s.asked)
	if err != nil {
		return nil, err
	}
	reply, past := &op.Reply{}, s.asked.Through(s.finished)
	reply.Fact("period", op.Text(s.asked.String()))
	reply.Fact("basis", op.Text(s.basis))
	v.factScope(reply)
	if s.count(past) > 0 {
		reply.Fact("spent", totals(o.spent, s.basis))
		reply.Fact("spent_through", op.Text(past.To.String()))
	}
	if expected := s.asked.Through(v.today - 1); !expected.Empty() || len(s.loaded) == 0 {
		v.noteGaps(reply, s.coverage, expected)
	}
	o.addTo(reply)
	return v.fit(in.Top, nil, func(n int) *op.Reply {
		page := reply.Clone()
		v.addProspects(page, o, s.basis, n)
		return page
	}), nil
}

func (v *view) addProspects(reply *op.Reply, o outlook, basis store.Basis, top int) {
	name := v.namer(store.Service)
	for _, currency := range currencies(o.byCurrency) {
		p := o.byCurrency[currency]
		spent, expected := tallyOf(o.spent.Totals[currency].On(basis)), tallyOf(p.total)
		var rows [][]string
		for _, service := range ranks(p.services, 0, top) {
			rows = append(rows, []string{name(service.id), spent.take(service.spent), expected.take(service.total)})
		}
		if rest := restRow(len(p.services)-len(rows), spent, expected); rest != "" {
			rows = append(rows, []string{rest, spell(spent.left), spell(expected.left)})
		}
		reply.Table(currency, []string{"service", "spent", "estimated_total"}, rows)
	}
}

// An outlook is what a period that is still running is expected to come to.
type outlook struct {
	spent      *store.Result // by service, over the period's finished days
	byCurrency map[string]prospect
	notes      []string
}

// A prospect is the outlook in one currency.
type prospect struct {
	total, low, high decimal.Decimal
	hasRange         bool
	grants           decimal.Decimal // so far; left out of total
	services         []serviceProspect
	coming           forecast.Series // each day after the last finished one, to the period's end
}

type serviceProspect struct {
	id           string
	spent, total decimal.Decimal
}

// outlook forecasts the selected rows to the end of target, which ends today or later.
func (v *view) outlook(ctx context.Context, s selection, target period.Period) (outlook, error) {
	history := period.Period{From: max(s.span.From, s.finished-forecast.HistoryDays+1), To: s.finished}
	spent, err := v.sum(ctx, s.query(target.Through(s.finished), store.Service))
	if err != nil {
		return outlook{}, err
	}
	o := outlook{spent: spent, byCurrency: map[string]prospect{}}
	lately := history.Within(period.Period{From: s.finished - shortHistory + 1, To: s.finished})
	recent := s.count(lately)
	switch {
	case recent < forecast.MinHistory:
		o.note("Too little history to forecast: %d finished days, and %d are needed.", recent, forecast.MinHistory)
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
		p := newProspect(series[currency], rowsIn(o.spent, currency), s.basis, target)
		if len(p.services) == 0 {
			continue
		}
		if n := s.in(currency).count(lately); n < forecast.MinHistory {
			o.note("Too little history to forecast %s: %d finished days, and %d are needed.", currency, n, forecast.MinHistory)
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

func newProspect(history []keyedSeries, spent []store.Row, basis store.Basis, target period.Period) prospect {
	projection := forecast.Project(unkeyed(history), target.To)
	p := prospect{coming: forecast.Sum(projection.Series), hasRange: !math.IsNaN(projection.Margin)}
	estimated := map[string]decimal.Decimal{}
	for i, h := range history {
		estimated[h.keys[0]] = estimated[h.keys[0]].Add(decimal.NewFromFloat(projection.Series[i].Total(target) + h.Unknown(target)))
	}
	var certain decimal.Decimal
	for _, row := range spent {
		id, amount := row.Keys[0], row.On(basis)
		p.services = append(p.services, serviceProspect{id, amount, amount.Add(estimated[id])})
		delete(estimated, id)
		certain = certain.Add(amount)
		if basis == store.BeforeGrants {
			p.grants = p.grants.Add(row.Grant)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(estimated)) {
		if amount := estimated[id]; !rounded(amount).IsZero() {
			p.services = append(p.services, serviceProspect{id: id, total: amount})
		}
	}
	slices.SortStableFunc(p.services, func(a, b serviceProspect) int { return b.total.Abs().Cmp(a.total.Abs()) })
	for _, service := range p.services {
		p.total = p.total.Add(service.total)
	}
	if p.hasRange {
		margin := decimal.NewFromFloat(projection.Margin)
		p.low, p.high = decimal.Max(p.total.Sub(margin), decimal.Min(certain, p.total)), p.total.Add(margin)
	}
	return p
}

func (o outlook) addTo(reply *op.Reply) {
	low, high, payable := op.Money{}, op.Money{}, op.Money{}
	for currency, p := range o.byCurrency {
		if p.hasRange {
			low[currency], high[currency] = spell(p.low), spell(p.high)
		}
		if !rounded(p.grants).IsZero() {
			payable[currency] = spell(p.total.Add(p.grants))
		}
	}
	reply.Estimate("total", moneyOf(o.byCurrency, func(p prospect) decimal.Decimal { return p.total }))
	reply.Estimate("low", low)
	reply.Estimate("high", high)
	reply.Estimate("net_if_no_more_grants", payable)
	reply.Notes = append(reply.Notes, o.notes...)
	if len(low) < len(o.byCurrency) {
		reply.Note("Too little history for a range.")
	}
}
