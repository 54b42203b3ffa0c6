package forecast

import (
	"math"
	"slices"

	"yclens/finops/period"
)

const (
	coverage = 0.8
	// Past forecasts are replayed from this many days, a step apart that visits every weekday.
	replays, replayStep = 30, 9
	minReplays          = 4
	// A replay that expected next to nothing misses by any multiple, which says little about a larger forecast.
	maxMiss = 2
)

// HistoryDays is how much history Project can make use of.
const HistoryDays = fitDays + replays*replayStep + 31

// Projection is the expected spend of the days after a history.
type Projection struct {
	Series []Series // one for each that was given, from the day after its last
	// Margin is the half-width of the 80% range around the sum of all that spend, or NaN if the
	// history is too short to have replayed enough forecasts.
	Margin float64
}

// MarginOf returns the part of Margin that falls on some of the days, by their spend.
func (p Projection) MarginOf(days period.Period) float64 {
	if p.Margin == 0 {
		return 0
	}
	total := Sum(p.Series)
	return p.Margin * math.Abs(total.Total(days)/sum(total.Spend))
}

// Project forecasts each series by itself through a later day. There must be at least one series,
// and all must cover the same days.
func Project(all []Series, through period.Day) Projection {
	end := len(all[0].Spend)
	days := int(through-all[0].day(end)) + 1
	expected, allowance := project(all, end, days), 1+usualSpikes(all, days)
	for _, s := range expected {
		for i := range s.Spend {
			s.Spend[i] *= allowance
		}
	}
	return Projection{expected, pastError(all, days, allowance) * math.Abs(sum(Sum(expected).Spend))}
}

// Expected forecasts one series through a later day, with no range and no allowance for spikes.
func Expected(s Series, through period.Day) Series {
	end := len(s.Spend)
	return project([]Series{s}, end, int(through-s.day(end))+1)[0]
}

// project forecasts so many days from the history before position end.
func project(all []Series, end, days int) []Series {
	expected := make([]Series, len(all))
	for i, s := range all {
		expected[i] = Series{s.day(end), make([]float64, days)}
		if history := s.window(end, fitDays); history.idleAtFirst() < len(history.Spend) {
			fit(history).addTo(expected[i].Spend)
		}
	}
	return expected
}

// usualSpikes returns the share by which spikes raised the bill in a typical past run of so many
// days. No one spike can be foreseen, but an estate that has them all the time will have more.
func usualSpikes(all []Series, days int) float64 {
	const minRuns = 5
	total := Sum(all)
	length := len(total.Spend) - MinHistory
	if days = min(days, length/minRuns); length < fitDays {
		return 0
	}
	excess := make([]float64, len(total.Spend))
	floor := Floor(total.Total(total.days()) / float64(len(total.Spend)))
	for _, s := range all {
		for _, e := range Episodes(s, floor) {
			for day := e.Days.From; day <= e.Days.To && !e.Step; day++ {
				excess[day-s.Start] += e.Actual - e.Expected
			}
		}
	}
	var shares []float64
	for end := len(excess); end-days >= MinHistory; end -= max(1, days/4) {
		spikes := sum(excess[end-days : end])
		if rest := total.Total(total.window(end, days).days()) - spikes; rest > 0 {
			shares = append(shares, spikes/rest)
		}
	}
	return median(shares)
}

// pastError replays the forecast from earlier days, and returns the relative error that four in
// five of those forecasts stayed within.
func pastError(all []Series, days int, allowance float64) float64 {
	total := Sum(all)
	length := len(total.Spend)
	horizon := min(days, (length-MinHistory)/3)
	if horizon < 1 {
		return math.NaN()
	}
	step := min(replayStep, max(1, (length-MinHistory-horizon)/replays))
	var misses []float64
	for end := length - horizon; end >= MinHistory && len(misses) < replays; end -= step {
		expected, actual := 0.0, 0.0
		for i, spend := range Sum(project(all, end, horizon)).Spend {
			if total.known(end + i) {
				expected, actual = expected+spend*allowance, actual+total.Spend[end+i]
			}
		}
		if expected > 0 {
			misses = append(misses, min(math.Abs(actual-expected)/expected, maxMiss))
		}
	}
	if len(misses) < minReplays {
		return math.NaN()
	}
	slices.Sort(misses)
	// Replays overlap, so they have seen less than their number suggests: one more rank makes up for it.
	rank := min(len(misses), int(math.Ceil(coverage*float64(len(misses)+1)))+1)
	// Beyond the horizon that could be replayed, the error is taken to grow as a random walk's does.
	return misses[rank-1] * math.Sqrt(float64(days)/float64(horizon))
}
