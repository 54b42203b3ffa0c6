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

const anomaliesName = "cost_anomalies"

func (d Deps) anomaliesOperation() *op.Operation {
	return define(d, namedReply, (*view).anomalies, op.Def[anomaliesInput]{
		Name: anomaliesName, Risk: op.RiskRead,
		Description: "Unusual spikes and lasting steps in daily spend, with the SKU, resource and folder behind each. For two periods, use cost_compare.",
		ExtraArgs: op.ExtraArgs{"by": {
			Ignored: []string{"service", "folder", "sku", "resource"},
			Hint:    "Each anomaly names its service, folder, SKU and resource; narrow by anything else with filter.",
		}},
	})
}

type anomaliesInput struct {
	Period string `json:"period" default:"30d" desc:"30d (default), mtd, YYYY[-MM], from..to"`
	rowArgs
	op.Ranking
}

// anomaliesInPage bounds the causes that one call looks for.
const anomaliesInPage = 50

func (v *view) anomalies(ctx context.Context, in anomaliesInput) (renderer, error) {
	s, err := v.selection(ctx, selectionArgs{in.Period, in.withForecastBasis()})
	if err != nil {
		return nil, err
	}
	head := v.newReply(s.days, s.basis)
	v.noteDays(head, s, s.days)
	found, checked, err := v.findAnomalies(ctx, s)
	if err != nil {
		return nil, err
	}
	if s.count(checked) == 0 {
		if s.count(s.days) > 0 {
			head.Note("Nothing was checked: that takes a finished day with %d days of history before it.", forecast.MinHistory)
		}
		return withoutTables(head), nil
	}
	if checked != s.days {
		head.Note("Only %s was checked: a day must be finished and have %d days of history.", checked, forecast.MinHistory)
	}
	head.Fact("anomalies", op.Count(len(found)))
	ranks, err := in.Ranks(len(found))
	if err != nil {
		return nil, err
	}
	top := RankRange(found, ranks.From, min(ranks.End, ranks.From+anomaliesInPage))
	causes, err := v.causes(ctx, s, top)
	if err != nil {
		return nil, err
	}
	return v.fitRows(len(top), []store.Dimension{store.Resource}, func(n int, names resourceNames) *op.Reply {
		reply := head.Clone()
		v.addAnomalies(reply, top[:n], causes, names)
		if n < ranks.Len() {
			reply.Next = strconv.Itoa(ranks.From + n)
		} else if ranks.End < len(found) {
			reply.Note("Shown: the largest %d. Raise top or narrow the filter for the rest.", ranks.End)
		}
		return reply
	}), nil
}

// findAnomalies returns the anomalies of the selection, largest first, and the days that could be checked.
func (v *view) findAnomalies(ctx context.Context, s selection) (found []anomaly, checked period.Period, err error) {
	finished := period.Period{From: s.span.From, To: s.finished}
	history := historyOf(s.days).Within(finished)
	checked = s.days.Within(period.Period{From: s.dayAfterLoaded(history, forecast.MinHistory), To: s.finished})
	if s.count(checked) == 0 {
		return nil, checked, nil
	}
	blocks := s.blocksFor(checked)
	series, err := v.series(ctx, s, historyOf(blocks[0].Hull(blocks[len(blocks)-1])).Within(finished), store.Service, store.Folder)
	if err != nil {
		return nil, checked, err
	}
	for _, currency := range currencies(series) {
		found = append(found, s.in(currency).detect(series[currency], currency, blocks, checked)...)
	}
	slices.SortStableFunc(found, func(a, b anomaly) int { return cmp.Compare(b.weight, a.weight) })
	return found, checked, nil
}

func (v *view) addAnomalies(reply *op.Reply, anomalies []anomaly, causes []store.Cause, names resourceNames) {
	keys := v.keyColumns([]store.Dimension{store.Service, store.Folder, store.SKU, store.Resource}, names)
	columns := slices.Concat([]string{"kind", "days", "usual_daily", "actual_daily", "excess"}, keys.header("explains"))
	tables := map[string][][]string{}
	money := func(amount float64) string { return FormatAmount(decimal.NewFromFloat(amount)) }
	for i, a := range anomalies {
		kind, days := a.describe()
		explains := min(100, math.Round(100*causes[i].PerDay/math.Abs(a.Actual-a.Expected)))
		tables[a.currency] = append(tables[a.currency], slices.Concat(
			[]string{kind, days, money(a.Expected), money(a.Actual), money(a.excess)},
			keys.row([]string{a.service, causes[i].Folder, causes[i].SKU, causes[i].Resource}, strconv.Itoa(int(explains))+"%"),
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

// causes finds the resource behind each anomaly, by comparing its first days with the same weekdays
// of the two weeks before. Days with a monthly charge are left out.
func (v *view) causes(ctx context.Context, s selection, anomalies []anomaly) ([]store.Cause, error) {
	const week = 7
	shifts := make([]store.Shift, len(anomalies))
	span := period.Period{From: v.today}
	for i, a := range anomalies {
		shift := store.Shift{Currency: a.currency, Service: a.service, Folders: a.folders, Down: a.excess < 0}
		charged := func(day period.Day) bool { return slices.Contains(a.ChargeDays, day) }
		for day := a.Days.From; day <= a.Days.First(week).To; day++ {
			if s.loaded.Has(day) && !charged(day) {
				shift.Changed = append(shift.Changed, day)
				shift.Usual = append(shift.Usual, slices.DeleteFunc(s.sameWeekdayBefore(day, 2), charged)...)
			}
		}
		if len(shift.Usual) == 0 {
			shift.Usual = []period.Day{s.span.From}
		}
		shifts[i], span = shift, period.Period{From: min(span.From, slices.Min(shift.Usual)), To: max(span.To, a.Days.First(week).To)}
	}
	return v.snapshot.Causes(ctx, v.withinView(s.query(span)), shifts)
}

// sameWeekdayBefore returns up to n earlier days with data, a whole number of weeks before a day.
func (c *coverage) sameWeekdayBefore(day period.Day, n int) (days []period.Day) {
	for earlier := day - 7; earlier >= day-forecast.Lookback && len(days) < n; earlier -= 7 {
		if c.loaded.Has(earlier) {
			days = append(days, earlier)
		}
	}
	return days
}
