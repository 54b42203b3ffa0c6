package finops

import (
	"context"
	"math"
	"slices"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
)

// A runtime is the vCPU-hours that one machine was billed for, by day.
type runtime map[period.Day]float64

// runtimes reads the finished days of some machines.
func (v *view) runtimes(ctx context.Context, s selection, ids, cpuSKUs []string) (map[string]runtime, error) {
	// A machine has one vCPU SKU on a day, or two when it is changed.
	days, all := s.days.Within(s.span).Through(s.finished), map[string]runtime{}
	if days.Empty() {
		return all, nil
	}
	for chunk := range slices.Chunk(ids, max(1, store.MaxGroups/2/days.Days())) {
		q := narrowed(s.query(days, store.Resource, store.SKU), store.Only(store.Resource, chunk...).And(store.Only(store.SKU, cpuSKUs...)))
		q.Grain = store.Daily
		result, err := v.sum(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, row := range result.Rows {
			if all[row.Keys[0]] == nil {
				all[row.Keys[0]] = runtime{}
			}
			if row.Quantity.IsPositive() {
				all[row.Keys[0]][row.Day] += row.Quantity.InexactFloat64()
			}
		}
	}
	return all, nil
}

// fewestCores is the smallest machine that could have used that much in a day. Machines have an even number of vCPUs.
func (r runtime) fewestCores() float64 {
	const tolerance = 0.01 // for a day of a few seconds over 24 hours
	cores := 2.0
	for _, used := range r {
		cores = max(cores, 2*math.Ceil(used/24/2-tolerance))
	}
	return cores
}

// weeklyHours is how long a machine runs in a usual week: the median of each day of the week, from its first billed day to its last.
// So one night that it was left on, or the day of its creation, does not count. With no days, it is taken to run always.
func (r runtime) weeklyHours(cores float64, loaded []period.Day) (hours float64) {
	if len(r) == 0 {
		return hoursInWeek
	}
	first, last, longest := period.Day(math.MaxInt32), period.Day(0), 0.0
	for day, used := range r {
		first, last, longest = min(first, day), max(last, day), max(longest, min(24, used/cores))
	}
	var byWeekday [7][]float64
	for _, day := range loaded {
		// A machine that works from Monday to Friday also exists on the weekends around them.
		weekday := day.Time().Weekday()
		weekend := (weekday == time.Saturday || weekday == time.Sunday) && last-first >= 4 && first-2 <= day && day <= last+2
		if first <= day && day <= last || weekend && !r.ranOn(weekday) {
			byWeekday[weekday] = append(byWeekday[weekday], min(24, r[day]/cores))
		}
	}
	for _, days := range byWeekday {
		if slices.Sort(days); len(days) == 0 || last-first < 4 {
			hours += longest
		} else {
			hours += days[len(days)/2]
		}
	}
	return hours
}

func (r runtime) ranOn(weekday time.Weekday) bool {
	for day := range r {
		if day.Time().Weekday() == weekday {
			return true
		}
	}
	return false
}
