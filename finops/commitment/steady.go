package commitment

import (
	"math"
	"slices"
)

// A Meter is what one resource used of one SKU on each day of a history.
type Meter struct {
	SKU   string
	Cores bool // else it counts gigabytes of RAM
	Daily []float64
}

// Size is what the inventory says of a VM now. The zero Size is unknown.
type Size struct {
	Cores   float64
	Stopped bool
}

// Steady is, by SKU and for each day of a history, the quantity that was in use in every hour of that day.
type Steady map[string][]float64

// restless is the share of its days on which a resource's use may change before it counts as running on a schedule.
// One that is off at weekends changes on two days in seven.
const restless = 0.2

// Add counts in the days on which a resource ran around the clock, and reports whether it still does.
// The export has no hours, so such a day is one that was billed for 24 hours of a size that exists.
func (s Steady) Add(meters []Meter, size Size) bool {
	days := len(meters[0].Daily)
	cores, all, whole := make([]float64, days), make([]float64, days), slices.Repeat([]bool{true}, days)
	for _, m := range meters {
		step := 0.25
		if m.Cores {
			step = 2
		}
		for day, quantity := range m.Daily {
			all[day], cores[day] = all[day]+quantity, cores[day]+quantity*count(m.Cores)
			whole[day] = whole[day] && math.Abs(math.Remainder(quantity/HoursInDay, step)) < levelNoise
		}
	}
	first, last, changes := slices.IndexFunc(all, func(quantity float64) bool { return quantity > 0 }), days-1, 0
	if first < 0 {
		return false
	}
	for all[last] <= 0 {
		last--
	}
	// Its first and last days are parts of days, unless the history cuts them.
	from, to := first+int(count(first > 0)), last-int(count(last < days-1))
	if from > to {
		return false
	}
	for day := from + 1; day <= to; day++ {
		changes += int(count(math.Abs(all[day]-all[day-1]) > levelNoise*HoursInDay))
	}
	// Twelve hours of four cores look like a whole day of two. Only the inventory tells them apart.
	partOfTheDay := last == days-1 && size.Stopped || cores[last] > 0 && cores[to]/HoursInDay < size.Cores-levelNoise
	if partOfTheDay || float64(changes) > max(1, restless*float64(to-from)) {
		return false
	}
	for _, m := range meters {
		if s[m.SKU] == nil {
			s[m.SKU] = make([]float64, days)
		}
		for day := from; day <= to; day++ {
			s[m.SKU][day] += count(whole[day]) * m.Daily[day] / HoursInDay
		}
	}
	return last == days-1 && whole[last]
}
