package commitment

import (
	"math"
	"slices"

	"yclens/finops/period"
)

// HoursInDay turns a day's quantity into one for each hour.
const HoursInDay = 24

// A Level is the quantity for each hour that was committed to on a day.
type Level struct {
	Day     period.Day
	PerHour float64
}

// A Holding is one purchase of a committed SKU that is still in force.
type Holding struct {
	PerHour float64
	// Ends is its last day, or zero if that is unknown. With AtLatest, its start was not seen, and it may end sooner.
	Ends     period.Day
	AtLatest bool
}

const (
	// levelNoise is the change of a level that counts as none.
	levelNoise = 0.01
	// termSlack is how many days early a term may end, as months differ in length.
	termSlack = 7
)

// Holdings finds the purchases behind the levels of all known days, which are in order. No API lists them, and the export has
// only their sum: so each rise is a purchase, and a level that outlasts a term was renewed.
// It reports false if the levels are not steps, as when the unused part is billed once a month.
func Holdings(levels []Level, term Term) (held []Holding, ok bool) {
	changes := 0
	for i, level := range levels {
		unseen, sum := i == 0 || levels[i-1].Day < level.Day-1, 0.0
		held = slices.DeleteFunc(held, func(h Holding) bool {
			over := term > 0 && h.Ends < level.Day
			unseen = unseen || over && h.AtLatest
			return over
		})
		for _, h := range held {
			sum += h.PerHour
		}
		change := level.PerHour - sum
		if math.Abs(change) < levelNoise {
			continue
		}
		if changes++; change > 0 {
			held = append(held, Holding{change, lastDay(level.Day, term), unseen})
			continue
		}
		for i := range held {
			if h := &held[i]; h.AtLatest || h.Ends-level.Day < termSlack {
				ended := min(h.PerHour, -change)
				h.PerHour, change = h.PerHour-ended, change+ended
			}
		}
		if held = slices.DeleteFunc(held, func(h Holding) bool { return h.PerHour < levelNoise }); change <= -levelNoise {
			return nil, false
		}
	}
	return held, changes <= 3+len(levels)/10
}

// Average is the one holding that levels which are not steps stand for. There is none if the last month has no level.
func Average(levels []Level, term Term) []Holding {
	const month = 31
	first := slices.IndexFunc(levels, func(l Level) bool { return l.PerHour > 0 })
	if first < 0 {
		return nil
	}
	h, recent := Holding{Ends: lastDay(levels[first].Day, term), AtLatest: true}, levels[max(first, len(levels)-month):]
	for _, level := range recent {
		h.PerHour += level.PerHour / float64(len(recent))
	}
	if h.Ends < recent[len(recent)-1].Day {
		h.Ends = 0
	}
	if h.PerHour < levelNoise {
		return nil
	}
	return []Holding{h}
}

func lastDay(first period.Day, term Term) period.Day {
	if term == 0 {
		return 0
	}
	return period.AddMonths(first, int(term)) - 1
}
