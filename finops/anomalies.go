package finops

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const anomaliesDescription = "Unusual spikes and lasting steps in daily spend, with the SKU, resource and folder behind each. For two periods, use cost_compare."

type anomaliesInput struct {
	Period string `json:"period" default:"30d" desc:"30d (default), mtd, YYYY[-MM], from..to"`
	rowArgs
	Top int `json:"top" default:"10" min:"1" max:"100"`
}

func (v *view) anomalies(ctx context.Context, in anomaliesInput) (*op.Reply, error) {
	s, err := v.selection(ctx, selectionArgs{in.Period, in.modelled()})
	if err != nil {
		return nil, err
	}
	head := v.heading(s.days, s.basis)
	v.noteGaps(head, s.coverage, s.days)
	finished := period.Period{From: s.span.From, To: s.finished}
	history := period.Period{From: s.days.From - forecast.Lookback, To: s.days.To + forecast.Lookahead}.Within(finished)
	checked := s.days.Within(period.Period{From: s.afterLoaded(history, forecast.MinHistory), To: s.finished})
	if s.count(checked) == 0 {
		if s.count(s.days) > 0 {
			head.Note("Nothing was checked: that takes a finished day with %d days of history before it.", forecast.MinHistory)
		}
		return head, nil
	}
	if checked != s.days {
		head.Note("Only %s was checked: a day must be finished and have %d days of history.", checked, forecast.MinHistory)
	}
	series, err := v.series(ctx, s, history, store.Service, store.Folder)
	if err != nil {
		return nil, err
	}
	var found []anomaly
	for _, currency := range currencies(series) {
		found = append(found, detect(series[currency], currency, checked)...)
	}
	slices.SortStableFunc(found, func(a, b anomaly) int { return cmp.Compare(b.weight, a.weight) })
	head.Fact("anomalies", op.Count(len(found)))
	top := ranks(found, 0, in.Top)
	causes, err := v.causes(ctx, s, top)
	if err != nil {
		return nil, err
	}
	return v.fit(len(top), []store.Dimension{store.Resource}, func(n int) *op.Reply {
		reply := head.Clone()
		v.addAnomalies(reply, top[:n], causes)
		if n < len(found) {
			reply.Note("Shown: the largest %d. Raise top or narrow the filter for the rest.", n)
		}
		return reply
	}), nil
}

func (v *view) addAnomalies(reply *op.Reply, anomalies []anomaly, causes []store.Cause) {
	by := []store.Dimension{store.Service, store.Folder, store.SKU, store.Resource}
	columns := slices.Concat([]string{"kind", "days", "usual_daily", "actual_daily", "excess"}, columnsOf(by, "explains"))
	names, tables := v.keysNamer(by), map[string][][]string{}
	money := func(amount float64) string { return spell(decimal.NewFromFloat(amount)) }
	for i, a := range anomalies {
		kind, days := a.describe()
		explains := min(100, math.Round(100*causes[i].PerDay/math.Abs(a.Actual-a.Expected)))
		tables[a.currency] = append(tables[a.currency], slices.Concat(
			[]string{kind, days, money(a.Expected), money(a.Actual), money(a.excess)},
			names([]string{a.service, causes[i].Folder, causes[i].SKU, causes[i].Resource}),
			[]string{strconv.Itoa(int(explains)) + "%"},
		))
	}
	for _, currency := range currencies(tables) {
		reply.Table(currency, columns, tables[currency])
	}
	if len(anomalies) > 0 {
		reply.Note("usual_daily and excess are estimates; explains is the named resource's share of the change.")
	}
	if slices.ContainsFunc(anomalies, func(a anomaly) bool { return a.MayRecur }) {
		reply.Note("A one-day spike in a service's first month may be a monthly charge.")
	}
}

func (a anomaly) describe() (kind, days string) {
	switch {
	case !a.Step && a.Open:
		return "spike, not over", a.Days.String()
	case !a.Step:
		return "spike", a.Days.String()
	}
	kind, days = "step up", "from "+a.Days.From.String()
	if a.excess < 0 {
		kind = "step down"
	}
	if a.Until != 0 {
		days = period.Period{From: a.Days.From, To: a.Until}.String()
	}
	return kind, days
}
