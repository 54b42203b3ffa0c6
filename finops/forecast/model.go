package forecast

import (
	"math"
	"slices"

	"yclens/internal/lists"

	"yclens/finops/period"
)

const (
	fitDays   = 14 * week // long enough to see a monthly charge three times
	levelDays = 5 * week
	// A rise counts as a spike until it has lasted riseDays. Spend seldom dips and comes
	// back, so a fall counts as the new level sooner.
	riseDays, fallDays = 4, 2
	// growthDamping makes a trend fade, so that a good quarter is not carried on for a year.
	growthDamping = 0.99
)

// A model is what one series is expected to do after its last day.
type model struct {
	last    period.Day
	level   float64 // an average day's running spend on the last day
	growth  float64 // per day, as a share of the level
	weekday [week]float64
	due     [lastDay + 1]float64
}

func fit(s Series) model {
	parts := decompose(s)
	m := model{
		last:    s.day(len(s.Spend) - 1),
		growth:  growth(parts.Series, parts.noise),
		weekday: weekdayFactors(parts.Series),
		due:     parts.schedule(),
	}
	m.level = m.currentLevel(parts.window(len(s.Spend), levelDays), parts.noise)
	if math.Abs(m.level) < 0.005 && hasEnded(s, parts) {
		m.due = [lastDay + 1]float64{}
	}
	return m
}

// hasEnded reports whether a series that now costs nothing from day to day was in steady use until its last billed day.
// Its monthly charges then ended with that use. One that came after it shows that they go on.
func hasEnded(s Series, parts decomposition) bool {
	billed := func(i int) bool { return s.known(i) && s.Spend[i] != 0 }
	last := len(s.Spend) - 1
	for last >= 0 && !billed(last) {
		last--
	}
	used := 0
	for i := last; i > last-2*week; i-- {
		if billed(i) {
			used++
		}
	}
	return used >= week && (parts.charges[last] == 0 || billed(last-1))
}

// addTo adds the expected spend of the days after the last to daily.
func (m model) addTo(daily []float64) {
	level, step := m.level, m.level*m.growth
	for i := range daily {
		day := m.last + period.Day(i+1)
		step *= growthDamping
		if level += step; level*m.level < 0 { // a decline ends at zero
			level, step = 0, 0
		}
		daily[i] += level * m.weekday[day%week]
	}
	days := Series{m.last + 1, daily}.days()
	for dayOfMonth, amount := range m.due {
		for month := days.From; amount != 0 && month <= days.To; month = period.Month(month).To + 1 {
			if day := onDay(month, dayOfMonth); days.Contains(day) {
				daily[day-days.From] += amount
			}
		}
	}
}

// weekdayFactors returns how each weekday usually compares with the average day of its week.
func weekdayFactors(s Series) [week]float64 {
	const weeks = 8
	var shares [week][weeks]float64
	seen := 0
	// The week in which spend began is skipped, as it does not show the weekly pattern.
	for end, began := len(s.Spend), s.leadingZeroDays(); end-week >= began && seen < weeks; end -= week {
		if total := lists.Sum(s.Spend[end-week : end]); total > 0 {
			for i := end - week; i < end; i++ {
				shares[s.day(i)%week][seen] = s.Spend[i] / total
			}
			seen++
		}
	}
	var factors [week]float64
	for weekday := range factors {
		factors[weekday] = max(0, median(shares[weekday][:seen]))
	}
	if seen == 1 { // the most expensive day of a single week may have been a spike
		sorted := slices.Sorted(slices.Values(factors[:]))
		factors[slices.Index(factors[:], sorted[week-1])] = sorted[week-2]
	}
	total := lists.Sum(factors[:])
	if total < 0.5 { // spend falls on no weekday in particular
		return [week]float64{1, 1, 1, 1, 1, 1, 1}
	}
	for weekday := range factors {
		factors[weekday] *= week / total
	}
	return factors
}

// growth returns the steady daily growth of a series, shrunk towards zero the less certain it is.
// It is a median of two-week changes, so a single step does not affect it.
func growth(s Series, noise float64) float64 {
	const lag = 2 * week
	ratios := make([]float64, 0, typicalDays)
	for i := lag; i < len(s.Spend); i++ {
		if now, before := s.Spend[i], s.Spend[i-lag]; now > 0 && before > 0 {
			ratios = append(ratios, now/before)
		}
	}
	if len(ratios) < 3*lag {
		return 0
	}
	low, high := middle(ratios)
	change := (math.Log(low) + math.Log(high)) / 2
	if change == 0 {
		return 0
	}
	variance := 4 * noise * noise / float64(len(ratios))
	return change / lag * change * change / (change*change + variance)
}

// currentLevel returns the level of the latest segment that is not a short spike or dip.
func (m model) currentLevel(s Series, noise float64) float64 {
	levels := make([]float64, 0, levelDays)
	idle := 0
	for i, spend := range s.Spend {
		// A weekday on which next to nothing is spent says little about the level.
		if factor := m.weekday[s.day(i)%week]; factor > 0.2 {
			levels = append(levels, spend/factor*(1+m.growth*float64(len(s.Spend)-1-i)))
		}
		if spend == 0 && i > 0 && s.Spend[i-1] != 0 {
			idle++
		}
	}
	average := lists.Sum(levels) / float64(len(levels))
	if idle > levelDays/week || noise > 0.5 { // spend comes in bursts, and only its average means anything
		return average
	}
	noise = max(noise, 0.002)
	return chooseLevel(findSegments(levels, noise*math.Abs(average)), 3*noise)
}

// A segment is a run of days at one level.
type segment struct {
	level float64
	days  int
}

// chooseLevel picks the level to forecast from, given segments newest first. Levels whose relative
// difference is within tolerance count as the same.
func chooseLevel(segments []segment, tolerance float64) float64 {
	latest, between := segments[0], 0
	for _, earlier := range segments[1:] {
		// Back at a level that held before a spike or a dip.
		if between > 0 && earlier.days >= riseDays && math.Abs(latest.level-earlier.level) <= tolerance*math.Abs(earlier.level) {
			return (latest.level*float64(latest.days) + earlier.level*float64(earlier.days)) / float64(latest.days+earlier.days)
		}
		if between += earlier.days; between >= stepDays {
			break
		}
	}
	lasted := 0
	for _, earlier := range segments {
		if earlier.days < riseDays {
			lasted += earlier.days
			continue
		}
		if rose := latest.level > earlier.level; rose && lasted <= riseDays || !rose && latest.days < fallDays {
			return earlier.level
		}
		break
	}
	return latest.level
}

// findSegments splits values into the segments that fit best, newest first, by optimal partitioning: a
// split must explain more than noise of the given deviation would.
func findSegments(values []float64, deviation float64) []segment {
	penalty := 14 * deviation * deviation
	n := len(values)
	sums, best, start := make([]float64, n+1), make([]float64, n+1), make([]int, n+1)
	for end := 1; end <= n; end++ {
		sums[end] = sums[end-1] + values[end-1]
		best[end] = math.Inf(1)
		for first := range end {
			total := sums[end] - sums[first]
			// The sum of squares is the same for every partition, so it is left out of the cost.
			if cost := best[first] + penalty - total*total/float64(end-first); cost < best[end] {
				best[end], start[end] = cost, first
			}
		}
	}
	var segments []segment
	for end := n; end > 0; end = start[end] {
		days := end - start[end]
		segments = append(segments, segment{(sums[end] - sums[start[end]]) / float64(days), days})
	}
	return segments
}
