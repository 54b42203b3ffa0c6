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

func (d Deps) anomaliesOperation() *op.Operation {
	return define(d, namedReply, (*view).anomalies, op.Def[anomaliesInput]{
		Name: "cost_anomalies", Risk: op.RiskRead,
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
	Top int `json:"top" default:"10" min:"1" max:"100"`
}

func (v *view) anomalies(ctx context.Context, in anomaliesInput) (renderer, error) {
	s, err := v.selection(ctx, selectionArgs{in.Period, in.withForecastBasis()})
	if err != nil {
		return nil, err
	}
	head := v.newReply(s.days, s.basis)
	v.noteDays(head, s, s.days)
	finished := period.Period{From: s.span.From, To: s.finished}
	history := period.Period{From: s.days.From - forecast.Lookback, To: s.days.To + forecast.Lookahead}.Within(finished)
	checked := s.days.Within(period.Period{From: s.dayAfterLoaded(history, forecast.MinHistory), To: s.finished})
	if s.count(checked) == 0 {
		if s.count(s.days) > 0 {
			head.Note("Nothing was checked: that takes a finished day with %d days of history before it.", forecast.MinHistory)
		}
		return withoutTables(head), nil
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
	top := RankRange(found, 0, in.Top)
	causes, err := v.causes(ctx, s, top)
	if err != nil {
		return nil, err
	}
	return v.fitRows(len(top), []store.Dimension{store.Resource}, func(n int, names resourceNames) *op.Reply {
		reply := head.Clone()
		v.addAnomalies(reply, top[:n], causes, names)
		if n < len(found) {
			reply.Note("Shown: the largest %d. Raise top or narrow the filter for the rest.", n)
		}
		return reply
	}), nil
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

// An anomaly is a spike or a step in the spend of a service, in one folder or over all of them.
type anomaly struct {
	forecast.Anomaly
	currency, service string
	folders           []string // nil for all
	excess            float64  // spend above the expected: of a whole spike, or of a step until the period's end
	weight            float64  // the excess relative to the currency's total spend, for ranking across currencies
}

// detect finds the anomalies of some days in series by service and folder, sorted by service.
func detect(all []keyedSeries, currency string, days period.Period) []anomaly {
	bill := forecast.Sum(withoutKeys(all))
	floor := forecast.Floor((bill.Total(days) + bill.Unknown(days)) / float64(days.Days()))
	inSeries := func(s forecast.Series, service string, folders []string) (found []anomaly) {
		for _, e := range forecast.Anomalies(s, floor) {
			a, lasted := anomaly{Anomaly: e, currency: currency, service: service, folders: folders}, e.Days
			if e.Step {
				lasted.To = cmp.Or(e.Until, days.To)
				lasted = lasted.Through(days.To)
			}
			a.excess = (e.Actual - e.Expected) * float64(lasted.Days())
			a.weight = math.Abs(a.excess) / floor
			if days.Contains(e.Days.From) || !e.Step && !e.Days.Within(days).Empty() {
				found = append(found, a)
			}
		}
		return found
	}
	var found []anomaly
	for len(all) > 0 {
		service, n := all[0].keys[0], 0
		var inFolders []anomaly
		for ; n < len(all) && all[n].keys[0] == service; n++ {
			inFolders = append(inFolders, inSeries(all[n].Series, service, all[n].keys[1:])...)
		}
		if n > 1 {
			inFolders = mergeAcrossFolders(inFolders, inSeries(forecast.Sum(withoutKeys(all[:n])), service, nil))
		}
		found, all = append(found, inFolders...), all[n:]
	}
	return found
}

// mergeAcrossFolders reports a change that is spread over several folders, such as a new price, once.
func mergeAcrossFolders(inFolders, overall []anomaly) []anomaly {
	for _, combined := range overall {
		isPart := func(a anomaly) bool {
			near := period.Period{From: combined.Days.From - 2, To: combined.Days.From + 2}
			return a.folders != nil && a.excess*combined.excess > 0 && (near.Contains(a.Days.From) || !a.Step && a.Days.Contains(combined.Days.From))
		}
		rest := slices.DeleteFunc(slices.Clone(inFolders), isPart)
		if len(inFolders)-len(rest) != 1 {
			inFolders = append(rest, combined)
		}
	}
	return inFolders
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
