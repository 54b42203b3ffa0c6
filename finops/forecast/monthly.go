package forecast

import (
	"math"
	"slices"

	"yclens/finops/period"
)

// A decomposition separates a series into running (day-to-day) spend and the charges or rebates that recur monthly.
type decomposition struct {
	Series            // the running spend, with unknown days filled in
	charges []float64 // by position; zero on most days
	noise   float64
}

func decompose(s Series) decomposition {
	parts := decomposition{Series{s.Start, slices.Clone(s.Spend)}, make([]float64, len(s.Spend)), s.noise()}
	peaks := make([]float64, len(s.Spend))
	for i, spend := range s.Spend {
		usual := s.estimateAt(i)
		switch margin := max(3*parts.noise, 0.05) * math.Abs(usual); {
		case !s.known(i):
			parts.Spend[i] = usual
		case spend-usual > margin && spend-s.higherSide(i) > margin, spend < 0 && usual >= 0:
			peaks[i] = spend - usual
		}
	}
	for i, peak := range peaks {
		if peak != 0 && isIsolated(peaks, i) && recurs(s, peaks, i) {
			parts.charges[i] = peak
			parts.Spend[i] -= peak
		}
	}
	return parts
}

// higherSide returns what the weekday of position i cost before or after it, whichever is more, so
// that the days on the high side of a step are not taken for peaks.
func (s Series) higherSide(i int) float64 {
	level := math.Inf(-1)
	for _, side := range [...]int{-week, week} {
		if near, far := i+side, i+2*side; s.known(near) && s.known(far) {
			level = max(level, min(s.Spend[near], s.Spend[far]))
		}
	}
	return level
}

// chargeDays returns the days that had a monthly charge or rebate.
func (p decomposition) chargeDays() (days []period.Day) {
	for i, charge := range p.charges {
		if charge != 0 {
			days = append(days, p.day(i))
		}
	}
	return days
}

// recurs reports whether nearby months have a similar peak on the same day of the month as position i.
func recurs(s Series, peaks []float64, i int) bool {
	for _, dayOfMonth := range daysOfMonth(s.day(i)) {
		seen, similar := 0, 0
		for _, months := range [...]int{-1, 1, -2, 2} {
			j := int(onDay(period.AddMonths(s.day(i), months), dayOfMonth) - s.Start)
			if !s.known(j) {
				continue
			}
			seen++
			if peaks[i]*peaks[j] <= 0 {
				continue
			}
			ratio := max(peaks[i]/peaks[j], peaks[j]/peaks[i])
			if ratio < 1.3 && (months == -1 || months == 1) {
				return true
			}
			if ratio < 3 {
				similar++
			}
		}
		// With no other month to look at, a lone peak at a month's edge is most likely a fee.
		if similar >= 2 || seen == 0 && peaks[i] > 0 && (dayOfMonth == 1 || dayOfMonth == lastDay) {
			return true
		}
	}
	return false
}

// isIsolated distinguishes a charge, which may have one other beside it, from a run of expensive days.
func isIsolated(peaks []float64, i int) bool {
	similar := 0
	for _, peak := range peaks[max(0, i-2):min(len(peaks), i+3)] {
		if peak/peaks[i] > 0.5 {
			similar++
		}
	}
	return similar <= 2
}

// lastDay as a day of the month stands for the last day of any month.
const lastDay = 31

// onDay returns that day of d's month, or the month's last day if it is shorter.
func onDay(d period.Day, dayOfMonth int) period.Day { return period.Month(d).First(dayOfMonth).To }

// daysOfMonth returns the days of the month whose charges fall on d: on 30 April, those of the 30th and 31st.
func daysOfMonth(d period.Day) []int {
	days := []int{d.Time().Day()}
	for next := days[0] + 1; next <= lastDay && d == period.Month(d).To; next++ {
		days = append(days, next)
	}
	return days
}

// schedule returns the charge to expect on each day of the month. A charge that failed to come
// the last time it was due has ended.
func (p decomposition) schedule() (due [lastDay + 1]float64) {
	end := p.day(len(p.Spend) - 1)
	var claimed []int
	var charged [lastDay + 1]bool
	for _, day := range p.chargeDays() {
		for _, dayOfMonth := range daysOfMonth(day) {
			charged[dayOfMonth] = true
		}
	}
	for dayOfMonth := lastDay; dayOfMonth >= 1; dayOfMonth-- {
		if !charged[dayOfMonth] {
			continue
		}
		var amounts []float64 // newest first
		latest := -1
		for month := period.Month(end); month.To >= p.Start && len(amounts) < 3; month = period.Month(month.From - 1) {
			i := int(month.First(dayOfMonth).To - p.Start)
			if !p.known(i) {
				continue
			}
			if p.charges[i] == 0 {
				if len(amounts) == 1 { // it only shared a short month's last day with another charge
					amounts = nil
				}
				break
			}
			amounts, latest = append(amounts, p.charges[i]), max(latest, i)
		}
		if len(amounts) > 0 && !slices.Contains(claimed, latest) {
			due[dayOfMonth], claimed = nextCharge(amounts), append(claimed, latest)
		}
	}
	return due
}

// nextCharge returns the latest amount of a fixed fee, whose price may have changed, and the median of a fee that varies.
func nextCharge(newestFirst []float64) float64 {
	if len(newestFirst) == 3 && newestFirst[1] == newestFirst[2] {
		return newestFirst[0]
	}
	return median(newestFirst)
}
