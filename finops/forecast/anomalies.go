package forecast

import (
	"math"
	"slices"

	"yclens/internal/lists"

	"yclens/finops/period"
)

const (
	baselineWeeks = 5
	// A change is examined over windowDays. It is a step if it lasts stepDays of them, which is longer
	// than the New Year holidays, or if it has lasted openStepDays when the data ends.
	windowDays, stepDays, openStepDays = 2 * week, 11, 5
	minChange                          = 0.2 // as a share of the usual spend
	minDeviations                      = 4.5
)

// Lookback and Lookahead are the days around a period that Anomalies needs to judge all of it.
const Lookback, Lookahead = 10 * week, 5 * week

// An Anomaly is a run of days that cost far more or less than expected.
type Anomaly struct {
	// Days are those of a spike, or the examined days of a step.
	Days period.Period
	// Step tells a new level from a spike, which returns to the old one.
	Step bool
	// Until is a step's last day before the next step, or zero if there is none.
	Until period.Day
	// Open is set when the data ends before the anomaly does.
	Open bool
	// Expected and Actual are the average daily spend, without monthly charges.
	Expected, Actual float64
	// ChargeDays are the days of the series' monthly charges, which are never part of an anomaly.
	ChargeDays []period.Day
	// MayRecur marks a spike of one day in the series' first month, which cannot be told from a monthly charge.
	MayRecur bool
}

// Anomalies returns the spikes and steps of a series, oldest first, that change a day's spend by at
// least floor, which must be positive. The first MinHistory days only set the baseline. Passing
// dips, such as holidays, are not reported.
func Anomalies(s Series, floor float64) []Anomaly {
	if len(s.Spend) <= MinHistory || s.spread() < floor {
		return nil
	}
	running := decompose(s)
	d := detector{Series: running.Series, history: slices.Clone(running.Spend), noise: running.noise, floor: floor}
	d.guessed = func(i int) bool { return !s.known(i) || running.charges[i] != 0 }
	for weeks, daily := 0, growth(running.Series, running.noise); weeks < len(d.grown); weeks++ {
		d.grown[weeks] = math.Exp(daily * float64(weeks*week))
	}
	var (
		anomalies []Anomaly
		stepBase  baseline // that of the last step
	)
	lastStep, chargeDays, began := -1, running.chargeDays(), s.day(s.leadingZeroDays())
	for i := MinHistory; i < len(s.Spend); i++ {
		if d.guessed(i) || math.Abs(d.Spend[i]-d.usual(i, 0)) < floor {
			continue
		}
		base := d.baseline(i)
		anomaly, found := d.anomalyAt(i, base)
		if !found {
			continue
		}
		anomaly.ChargeDays = chargeDays
		anomaly.MayRecur = anomaly.Days.Days() == 1 && period.AddMonths(anomaly.Days.From, -1) < began
		if anomaly.Step {
			d.rebaseline(i, anomaly.Days.Days(), base)
			if lastStep >= 0 {
				d.endStep(&anomalies[lastStep], stepBase, i)
			}
			lastStep, stepBase = len(anomalies), base
		}
		switch last := len(anomalies) - 1; {
		case !anomaly.Step && anomaly.Actual < anomaly.Expected:
		case !anomaly.Step && last >= 0 && !anomalies[last].Step && anomalies[last].Days.To+1 == anomaly.Days.From:
			anomalies[last] = anomalies[last].withTail(anomaly)
		default:
			anomalies = append(anomalies, anomaly)
		}
		if !anomaly.Step {
			i += anomaly.Days.Days() - 1
		} else {
			i++ // the change may have been made over two days
		}
	}
	return anomalies
}

// endStep ends a step before position next, where another begins. The days of that one are no part of its level.
func (d *detector) endStep(step *Anomaly, base baseline, next int) {
	if step.Until = d.day(next - 1); step.Until < step.Days.To {
		first := int(step.Days.From - d.Start)
		step.Expected, step.Actual = d.averages(base, first, next-first, true)
	}
}

// withTail merges a spike with the smaller one that directly follows it.
func (a Anomaly) withTail(tail Anomaly) Anomaly {
	weight := float64(tail.Days.Days()) / float64(a.Days.Days()+tail.Days.Days())
	a.Expected += weight * (tail.Expected - a.Expected)
	a.Actual += weight * (tail.Actual - a.Actual)
	a.Days.To, a.Open, a.MayRecur = tail.Days.To, tail.Open, false
	return a
}

type detector struct {
	Series
	history      []float64 // Spend, with the days before each step rewritten to the new level
	noise, floor float64
	guessed      func(i int) bool           // on the day of a charge, as in a gap, the running spend is only a guess
	grown        [baselineWeeks + 2]float64 // by a number of weeks, the factor by which steady growth multiplies spend
}

// A baseline is the expected spend of the seven days from some position.
type baseline struct {
	days  [week]float64
	mean  float64
	floor float64
}

// usual returns the expected spend of the day k after position i, from the weeks before i.
func (d *detector) usual(i, k int) float64 {
	values := make([]float64, 0, baselineWeeks)
	for j := i + k - week; j >= 0 && len(values) < baselineWeeks; j -= week {
		values = append(values, d.history[j]*d.grown[(i+k-j)/week])
	}
	return median(values)
}

func (d *detector) baseline(i int) baseline {
	base := baseline{floor: d.floor}
	for k := range base.days {
		base.days[k] = d.usual(i, k)
	}
	base.mean = lists.Sum(base.days[:]) / week
	return base
}

// scale is what a change on day k is measured against. It lies between that day's spend and the
// average day's, as a change may follow the weekly pattern or ignore it.
func (b baseline) scale(k int) float64 { return max(math.Abs(b.days[k%week]+b.mean)/2, b.floor) }

func (b baseline) change(k int, spend float64) float64 { return (spend - b.days[k%week]) / b.scale(k) }

func (b baseline) typicalChange(spend []float64) float64 {
	changes := make([]float64, len(spend))
	for k := range changes {
		changes[k] = b.change(k, spend[k])
	}
	return median(changes)
}

// beginsLater reports whether the first of some days changed too little to be a part of what follows.
func (b baseline) beginsLater(spend []float64, step bool) bool {
	size := b.typicalChange(spend)
	if !step {
		size = 0
		for k := range spend {
			size += b.change(k, spend[k]) / float64(len(spend))
		}
	}
	cumulative := 0.0
	for k := range spend {
		if cumulative += b.change(k, spend[k])/size - 0.5; cumulative < 0 {
			return true
		}
	}
	return false
}

// anomalyAt returns the anomaly that starts at position i, if one does.
func (d *detector) anomalyAt(i int, base baseline) (Anomaly, bool) {
	ahead := d.Spend[i:min(i+windowDays, len(d.Spend))]
	first := base.change(0, ahead[0])
	if math.Abs(first) < minChange {
		return Anomaly{}, false
	}
	// The anomaly ends on the day that maximises the cumulative change above 40% of the first day's change.
	// Each day is capped at the first day's change, so that a later spike does not extend it.
	days, cumulative, most := 0, 0.0, 0.0
	for k, spend := range ahead {
		if spend != 0 || base.days[k%week] != 0 {
			cumulative += min(base.change(k, spend)/first, 1) - 0.4
		}
		if cumulative > most || cumulative == most && k == len(ahead)-1 {
			days, most = k+1, cumulative
		}
	}
	a := Anomaly{Open: i+days == len(d.Spend)}
	a.Step = days >= stepDays || a.Open && days >= openStepDays
	lasted := days
	if a.Step {
		days = len(ahead)
	}
	if math.Abs(first) < minDeviations*d.noise && base.beginsLater(ahead[:days], a.Step) {
		return Anomaly{}, false
	}
	a.Days = period.Period{From: d.day(i), To: d.day(i + days - 1)}
	a.Expected, a.Actual = d.averages(base, i, lasted, a.Step)
	noiseThreshold := minDeviations * d.noise / math.Sqrt(float64(min(days, 4)))
	threshold := max(d.floor, max(minChange, noiseThreshold)*math.Abs(a.Expected))
	if a.Expected < d.floor && !a.Step {
		threshold = max(threshold, 2*d.usualBurst(i))
	}
	return a, math.Abs(a.Actual-a.Expected) >= threshold
}

// averages returns a day's expected and actual spend over the n days of an anomaly from position i, without those that are
// guessed. Those of a step also leave out its first day, which is often only part of one, and any spike on top of it.
func (d *detector) averages(base baseline, i, n int, step bool) (expected, actual float64) {
	days := d.Spend[i : i+n]
	typical, counted := base.typicalChange(days), 0.0
	for k, spend := range days {
		if d.guessed(i+k) || step && (k == 0 || base.change(k, spend)-typical > max(math.Abs(typical), 3*d.noise) && spend != 0) {
			continue
		}
		expected, actual, counted = expected+base.days[k%week], actual+spend, counted+1
	}
	if counted == 0 {
		return base.days[0], days[0]
	}
	return expected / counted, actual / counted
}

// usualBurst returns the third largest rise over a week before position i. For a series that is
// idle on most days and used at random, that is the size of an ordinary use.
func (d *detector) usualBurst(i int) float64 {
	var rises []float64
	for j := max(week, i-Lookback); j < i; j++ {
		rises = append(rises, d.Spend[j]-d.Spend[j-week])
	}
	slices.Sort(rises)
	return rises[len(rises)-3]
}

// rebaseline makes the new level, seen for the given days from position i, the baseline for later days.
func (d *detector) rebaseline(i, days int, old baseline) {
	var rises, ratios []float64
	for k, spend := range d.Spend[i : i+days] {
		rises = append(rises, spend-old.days[k%week])
		if old.days[k%week] > 0 {
			ratios = append(ratios, spend/old.days[k%week])
		}
	}
	rise, ratio := median(rises), median(ratios)
	for k := range min(week, days) {
		var seen []float64
		for j := k; j < days; j += week {
			seen = append(seen, d.Spend[i+j])
		}
		// A step may add to the old weekly pattern, multiply it, or both. The median of those estimates ignores a spike in one of the weeks.
		added, multiplied, average := old.days[k]+rise, old.days[k]*ratio, lists.Sum(seen)/float64(len(seen))
		expected := added
		if len(ratios) > 0 {
			expected = median([]float64{added, multiplied, average})
		}
		if len(seen) > 1 || len(ratios) == 0 { // new spend has no old pattern, so even one week of its own counts
			expected = median(append(seen, expected))
		}
		for j := i + k - week; j >= max(0, i-baselineWeeks*week); j -= week {
			d.history[j] = expected / d.grown[(i+k-j)/week]
		}
	}
}

// Floor returns the smallest change in daily spend that is worth reporting, given the average daily total.
func Floor(dailyTotal float64) float64 { return max(0.005*dailyTotal, 0.01) }
