package finops

import (
	"cmp"
	"context"
	"math"
	"slices"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
)

// An anomaly is an episode in the spend of a service, in one folder or over all of them.
type anomaly struct {
	forecast.Episode
	currency, service string
	folders           []string // nil for all
	excess            float64  // over what was expected: of a whole spike, or of a step until the period's end
	weight            float64  // the excess against the currency's bill, which ranks across currencies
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

// causes compares each anomaly's first days with the same weekdays of the weeks before, leaving out those with a monthly charge.
func (v *view) causes(ctx context.Context, s selection, anomalies []anomaly) ([]store.Cause, error) {
	const week = 7
	shifts := make([]store.Shift, len(anomalies))
	span := period.Period{From: v.today}
	for i, a := range anomalies {
		shift := store.Shift{Currency: a.currency, Service: a.service, Folders: a.folders, Down: a.excess < 0}
		charged := func(day period.Day) bool { return slices.Contains(a.ChargeDays, day) }
		for day := a.Days.From; day <= a.Days.First(week).To; day++ {
			if s.loaded[day] && !charged(day) {
				shift.Changed = append(shift.Changed, day)
				shift.Usual = append(shift.Usual, slices.DeleteFunc(s.sameWeekdayBefore(day, 2), charged)...)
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
