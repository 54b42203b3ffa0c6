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
	Filter string `json:"filter" desc:"e.g. folder=prod,service=Compute Cloud,label.team=ml"`
	Basis  string `json:"basis" enum:"net,gross,before_grants" default:"net"`
	Top    int    `json:"top" default:"10" min:"1" max:"100"`
}

// An anomaly is an episode in the spend of a service, in one folder or over all of them.
type anomaly struct {
	forecast.Episode
	currency, service string
	folders           []string // nil for all
	excess            float64  // over what was expected: of a whole spike, or of a step until the period's end
	weight            float64  // the excess against the currency's bill, which ranks across currencies
}

func (v *view) anomalies(ctx context.Context, in anomaliesInput) (*op.Reply, error) {
	s, err := v.selection(ctx, selectionArgs{Period: in.Period, Filter: in.Filter, Basis: string(modelled(store.Basis(in.Basis)))})
	if err != nil {
		return nil, err
	}
	head := &op.Reply{}
	head.Fact("period", op.Text(s.days.String()))
	head.Fact("basis", op.Text(s.basis))
	v.factScope(head)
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
			reply.Note("The %d largest are shown; raise top or narrow the filter for the rest.", n)
		}
		return reply
	}), nil
}

// afterLoaded returns the day after the first n of the days that have data.
func (c *coverage) afterLoaded(days period.Period, n int) period.Day {
	day := days.From
	for ; day <= days.To && n > 0; day++ {
		if c.loaded[day] {
			n--
		}
	}
	return day
}

// detect finds the anomalies of some days in series by service and folder, sorted by service.
func detect(all []keyedSeries, currency string, days period.Period) []anomaly {
	bill := forecast.Sum(unkeyed(all))
	floor := forecast.Floor((bill.Total(days) + bill.Unknown(days)) / float64(days.Days()))
	episodes := func(s forecast.Series, service string, folders []string) (found []anomaly) {
		for _, e := range forecast.Episodes(s, floor) {
			a, lasted := anomaly{Episode: e, currency: currency, service: service, folders: folders}, e.Days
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
			inFolders = append(inFolders, episodes(all[n].Series, service, all[n].keys[1:])...)
		}
		if n > 1 {
			inFolders = mergeAcrossFolders(inFolders, episodes(forecast.Sum(unkeyed(all[:n])), service, nil))
		}
		found, all = append(found, inFolders...), all[n:]
	}
	return found
}

// mergeAcrossFolders reports a change that is spread over several folders, such as a new price, once.
func mergeAcrossFolders(inFolders, overall []anomaly) []anomaly {
	for _, whole := range overall {
		isPart := func(a anomaly) bool {
			near := period.Period{From: whole.Days.From - 2, To: whole.Days.From + 2}
			return a.folders != nil && a.excess*whole.excess > 0 && (near.Contains(a.Days.From) || !a.Step && a.Days.Contains(whole.Days.From))
		}
		rest := slices.DeleteFunc(slices.Clone(inFolders), isPart)
		if len(inFolders)-len(rest) != 1 {
			inFolders = append(rest, whole)
		}
	}
	return inFolders
}

// causes compares each anomaly's first days with the same weekdays of the weeks before.
func (v *view) causes(ctx context.Context, s selection, anomalies []anomaly) ([]store.Cause, error) {
	const week = 7
	shifts := make([]store.Shift, len(anomalies))
	span := period.Period{From: v.today}
	for i, a := range anomalies {
		shift := store.Shift{Currency: a.currency, Service: a.service, Folders: a.folders, Down: a.excess < 0}
		for day := a.Days.From; day <= a.Days.First(week).To; day++ {
			if s.loaded[day] {
				shift.Changed = append(shift.Changed, day)
				shift.Usual = append(shift.Usual, s.sameWeekdayBefore(day, 2)...)
			}
		}
		if len(shift.Usual) == 0 {
			shift.Usual = []period.Day{s.span.From}
		}
		shifts[i], span = shift, period.Period{From: min(span.From, slices.Min(shift.Usual)), To: max(span.To, a.Days.First(week).To)}
	}
	return v.snapshot.Causes(ctx, v.confine(s.query(span)), shifts)
}

// sameWeekdayBefore returns up to n earlier days with data, a whole number of weeks before a day.
func (c *coverage) sameWeekdayBefore(day period.Day, n int) (days []period.Day) {
	for earlier := day - 7; earlier >= day-forecast.Lookback && len(days) < n; earlier -= 7 {
		if c.loaded[earlier] {
			days = append(days, earlier)
		}
	}
	return days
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
