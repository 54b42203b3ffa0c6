// Package forecast models daily spend, to forecast it and to find anomalies in it.
// Its numbers are estimates, so it works in floating point.
package forecast

import (
	"math"
	"slices"

	"yclens/finops/period"
)

const week = 7

// typicalDays is more than most series have. A list of that fixed size needs no allocation.
const typicalDays = 20 * week

// MinHistory is the number of finished days below which nothing can be said about a series.
const MinHistory = 2 * week

// Series is the spend of consecutive days. A day that is not known holds NaN.
type Series struct {
	Start period.Day
	Spend []float64
}

func (s Series) day(i int) period.Day { return s.Start + period.Day(i) }

func (s Series) days() period.Period {
	return period.Period{From: s.Start, To: s.day(len(s.Spend) - 1)}
}

// Sum adds up one or more series of the same days.
func Sum(all []Series) Series {
	total := Series{all[0].Start, make([]float64, len(all[0].Spend))}
	for _, s := range all {
		for i, spend := range s.Spend {
			total.Spend[i] += spend
		}
	}
	return total
}

// Total returns the known spend of some days.
func (s Series) Total(days period.Period) float64 {
	total := 0.0
	for i, last := max(0, int(days.From-s.Start)), min(len(s.Spend)-1, int(days.To-s.Start)); i <= last; i++ {
		if s.known(i) {
			total += s.Spend[i]
		}
	}
	return total
}

// Unknown estimates the spend of those of the days that are in the series but not known.
func (s Series) Unknown(days period.Period) float64 {
	total := 0.0
	for i := range s.Spend {
		if !s.known(i) && days.Contains(s.day(i)) {
			total += s.estimateAt(i)
		}
	}
	return total
}

// Within returns the part of the series that is on some days.
func (s Series) Within(days period.Period) Series {
	if days = days.Within(s.days()); days.Empty() {
		return Series{Start: days.From}
	}
	return s.window(int(days.To-s.Start)+1, days.Days())
}

// Idle reports whether no known day cost anything.
func (s Series) Idle() bool { return s.leadingZeroDays() == len(s.Spend) }

// window returns at most n days that end just before position end.
func (s Series) window(end, n int) Series {
	first := max(0, end-n)
	return Series{s.day(first), s.Spend[first:end]}
}

// leadingZeroDays returns the number of days before the first that cost anything.
func (s Series) leadingZeroDays() int {
	if i := slices.IndexFunc(s.Spend, func(spend float64) bool { return math.Abs(spend) > 0 }); i >= 0 {
		return i
	}
	return len(s.Spend)
}

// spread returns the difference between the most and the least that a known day cost.
func (s Series) spread() float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for _, spend := range s.Spend {
		if spend < least {
			least = spend
		}
		if spend > most {
			most = spend
		}
	}
	return most - least
}

// known reports whether position i is in the series and has a value.
func (s Series) known(i int) bool { return i >= 0 && i < len(s.Spend) && !math.IsNaN(s.Spend[i]) }

// estimateAt returns the median spend of the same weekday in the weeks around position i, or failing that of the
// nearest known days.
func (s Series) estimateAt(i int) float64 {
	if i >= 2*week && i+2*week < len(s.Spend) { // the usual case, which needs no list
		if x, y := middleOfFour(s.Spend[i-2*week], s.Spend[i-week], s.Spend[i+week], s.Spend[i+2*week]); !math.IsNaN(x) {
			return (x + y) / 2
		}
	}
	values := make([]float64, 0, 4)
	for _, j := range [...]int{i - 2*week, i - week, i + week, i + 2*week} {
		if s.known(j) {
			values = append(values, s.Spend[j])
		}
	}
	for distance := 1; len(values) == 0 && distance < len(s.Spend); distance++ {
		for _, j := range [...]int{i - distance, i + distance} {
			if s.known(j) {
				values = append(values, s.Spend[j])
			}
		}
	}
	return median(values)
}

// noise estimates the standard deviation of a day's spend as a share of it. It compares each day
// with the one a week before, which cancels the weekly pattern, and the median ignores events.
func (s Series) noise() float64 {
	changes := make([]float64, 0, typicalDays)
	for i := week; i < len(s.Spend); i++ {
		if now, before := s.Spend[i], s.Spend[i-week]; now > 0 && before > 0 {
			changes = append(changes, 2*math.Abs(now-before)/(now+before))
		}
	}
	return median(changes) * madToDeviation / math.Sqrt2
}

// madToDeviation turns the median absolute value of normal noise into its standard deviation.
const madToDeviation = 1.4826
