package forecast

import (
	"math"
	"slices"

	"yclens/finops/period"
)

const (
	baselineWeeks = 5
	// A change is watched for this long. It is a step if it lasts for stepDays of them, which
	// outlasts the New Year holidays, or is still there after openStepDays when the data ends.
	watchDays, stepDays, openStepDays = 2 * week, 11, 5
	minChange                         = 0.2 // as a share of the usual spend
	minDeviations                     = 4.5
)

// Lookback and Lookahead are the days around a period that Episodes needs to judge all of it.
const Lookback, Lookahead = 10 * week, 5 * week

// An Episode is a run of days that cost far more or less than expected.
type Episode struct {
	// Days are those of a spike, or those of a step that were watched.
	Days period.Period
	// Step tells a new level from a spike, which returns to the old one.
	Step bool
	// Until is a step's last day before the next step, or zero if there is none.
	Until period.Day
	// Open is set when the data ends before the episode does.
	Open bool
	// Expected and Actual are a day's running spend, on average.
	Expected, Actual float64
	// ChargeDays are the days of the series' monthly charges, which are no part of any episode.
	ChargeDays []period.Day
	// MayRecur marks a spike of one day in the series' first month, which cannot be told from a monthly charge.
	MayRecur bool
}

// Episodes returns the spikes and steps of a series, oldest first, that change a day's spend by at
// least floor, which must be positive. The first MinHistory days only set the baseline. Passing
// dips, such as holidays, are not reported.
func Episodes(s Series, floor float64) []Episode {
	if len(s.Spend) <= MinHistory {
		return nil
	}
	running := splitMonthly(s)
	w := watcher{Series: running.Series, history: slices.Clone(running.Spend), noise: running.noise, growth: growth(running.Series, running.noise), floor: floor}
	var episodes []Episode
	lastStep, chargeDays, began := -1, running.chargeDays(), s.day(s.idleAtFirst())
	for i := MinHistory; i < len(s.Spend); i++ {
		// On the day of a charge, as in a gap, the running spend is only a guess.
		if !s.known(i) || running.charges[i] != 0 || math.Abs(w.Spend[i]-w.usual(i, 0)) < floor {
			continue
		}
		base := w.baseline(i)
		episode, found := w.watch(i, base)
		if !found {
			continue
		}
		episode.ChargeDays = chargeDays
		episode.MayRecur = episode.Days.Days() == 1 && period.AddMonths(episode.Days.From, -1) < began
		if episode.Step {
			w.adopt(i, episode.Days.Days(), base)
			if lastStep >= 0 {
				episodes[lastStep].Until = episode.Days.From - 1
			}
			lastStep = len(episodes)
		}
		switch last := len(episodes) - 1; {
		case !episode.Step && episode.Actual < episode.Expected:
		case !episode.Step && last >= 0 && !episodes[last].Step && episodes[last].Days.To+1 == episode.Days.From:
			episodes[last] = episodes[last].joined(episode)
		default:
			episodes = append(episodes, episode)
		}
		if !episode.Step {
			i += episode.Days.Days() - 1
		} else {
			i++ // the change may have been made over two days
		}
	}
	return episodes
}

// joined returns a spike with its tail, which was too low to be taken for a part of it.
func (e Episode) joined(tail Episode) Episode {
	weight := float64(tail.Days.Days()) / float64(e.Days.Days()+tail.Days.Days())
	e.Expected += weight * (tail.Expected - e.Expected)
	e.Actual += weight * (tail.Actual - e.Actual)
	e.Days.To, e.Open, e.MayRecur = tail.Days.To, tail.Open, false
	return e
}

type watcher struct {
	Series
	history              []float64 // Spend, with the days before each step rewritten to the new level
	noise, growth, floor float64
}

// A baseline is the expected spend of the seven days from some position.
type baseline struct {
	days  [week]float64
	mean  float64
	floor float64
}

// usual returns the expected spend of the day k after position i, from the weeks before i.
func (w watcher) usual(i, k int) float64 {
	values := make([]float64, 0, baselineWeeks)
	for j := i + k - week; j >= 0 && len(values) < baselineWeeks; j -= week {
		values = append(values, w.history[j]*w.grown(i+k-j))
	}
	return median(values)
}

// grown returns what steady growth multiplies spend by over so many days.
func (w watcher) grown(days int) float64 { return math.Exp(w.growth * float64(days)) }

func (w watcher) baseline(i int) baseline {
	base := baseline{floor: w.floor}
	for k := range base.days {
		base.days[k] = w.usual(i, k)
	}
	base.mean = sum(base.days[:]) / week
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
	gathered := 0.0
	for k := range spend {
		if gathered += b.change(k, spend[k])/size - 0.5; gathered < 0 {
			return true
		}
	}
	return false
}

// watch returns the episode that starts at position i, if one does.
func (w watcher) watch(i int, base baseline) (Episode, bool) {
	ahead := w.Spend[i:min(i+watchDays, len(w.Spend))]
	first := base.change(0, ahead[0])
	if math.Abs(first) < minChange {
		return Episode{}, false
	}
	// The episode ends where it has gathered the most change above 40% of its first day's. No
	// day counts for more than the first, so a later spike does not draw it out.
	days, gathered, most := 0, 0.0, 0.0
	for k, spend := range ahead {
		if spend != 0 || base.days[k%week] != 0 {
			gathered += min(base.change(k, spend)/first, 1) - 0.4
		}
		if gathered > most || gathered == most && k == len(ahead)-1 {
			days, most = k+1, gathered
		}
	}
	e := Episode{Open: i+days == len(w.Spend)}
	e.Step = days >= stepDays || e.Open && days >= openStepDays
	if e.Step {
		days = len(ahead)
	}
	if math.Abs(first) < minDeviations*w.noise && base.beginsLater(ahead[:days], e.Step) {
		return Episode{}, false
	}
	e.Days = period.Period{From: w.day(i), To: w.day(i + days - 1)}
	e.Expected, e.Actual = w.averages(base, ahead[:days], e.Step)
	chance := minDeviations * w.noise / math.Sqrt(float64(min(days, 4)))
	least := max(w.floor, max(minChange, chance)*math.Abs(e.Expected))
	if e.Expected < w.floor && !e.Step {
		least = max(least, 2*w.usualBurst(i))
	}
	return e, math.Abs(e.Actual-e.Expected) >= least
}

// averages returns a day's expected and actual spend over an episode. Those of a step leave out its
// first day, which is often only part of one, and any spike on top of it.
func (w watcher) averages(base baseline, days []float64, step bool) (expected, actual float64) {
	typical, counted := base.typicalChange(days), 0.0
	for k, spend := range days {
		if step && (k == 0 || base.change(k, spend)-typical > max(math.Abs(typical), 3*w.noise) && spend != 0) {
			continue
		}
		expected, actual, counted = expected+base.days[k%week], actual+spend, counted+1
	}
	return expected / counted, actual / counted
}

// usualBurst returns the third largest rise over a week before position i. For a series that is
// idle on most days and used at random, that is the size of an ordinary use.
func (w watcher) usualBurst(i int) float64 {
	var rises []float64
	for j := max(week, i-Lookback); j < i; j++ {
		rises = append(rises, w.Spend[j]-w.Spend[j-week])
	}
	slices.Sort(rises)
	return rises[len(rises)-3]
}

// adopt makes the level that starts at position i, and was watched for so many days, the baseline.
func (w watcher) adopt(i, days int, old baseline) {
	var rises, ratios []float64
	for k, spend := range w.Spend[i : i+days] {
		rises = append(rises, spend-old.days[k%week])
		if old.days[k%week] > 0 {
			ratios = append(ratios, spend/old.days[k%week])
		}
	}
	rise, ratio := median(rises), median(ratios)
	for k := range min(week, days) {
		var seen []float64
		for j := k; j < days; j += week {
			seen = append(seen, w.Spend[i+j])
		}
		// A step adds to the old pattern, multiplies it, or does some of each. That outvotes a spike in one of the weeks seen.
		added, multiplied, average := old.days[k]+rise, old.days[k]*ratio, sum(seen)/float64(len(seen))
		expected := added
		if len(ratios) > 0 {
			expected = median([]float64{added, multiplied, average})
		}
		if len(seen) > 1 || len(ratios) == 0 { // new spend has no old pattern, so even one week of its own counts
			expected = median(append(seen, expected))
		}
		for j := i + k - week; j >= max(0, i-baselineWeeks*week); j -= week {
			w.history[j] = expected / w.grown(i+k-j)
		}
	}
}

// Floor returns the least change in a day's spend that is worth reporting, given an average day's whole bill.
func Floor(dailyTotal float64) float64 { return max(0.005*dailyTotal, 0.01) }
