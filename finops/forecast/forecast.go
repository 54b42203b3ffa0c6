package forecast

import (
	"math"
	"slices"

	"yclens/internal/lists"

	"yclens/finops/period"
)

const (
	confidence = 0.8
	// The range comes from backtests: forecasts made from earlier days. A step of nine days covers every weekday.
	maxBacktests, backtestStep = 30, 9
	minBacktests               = 4
	// A backtest that expected almost zero can have any relative error, so errors are capped.
	maxRelativeError = 2
)

// HistoryDays is how much history Compute can make use of.
const HistoryDays = fitDays + maxBacktests*backtestStep + 31

// Result is the expected spend of the days after a history.
type Result struct {
	Series []Series // one for each that was given, from the day after its last
	// Margin is the half-width of the 80% range around the sum of all that spend, or NaN if the
	// history is too short for enough backtests.
	Margin float64
}

// MarginOf returns the share of Margin for some of the days, in proportion to their spend.
func (p Result) MarginOf(days period.Period) float64 {
	if p.Margin == 0 {
		return 0
	}
	total := Sum(p.Series)
	return p.Margin * math.Abs(total.Total(days)/lists.Sum(total.Spend))
}

// Compute forecasts each series by itself through a later day. There must be at least one series,
// and all must cover the same days.
func Compute(all []Series, through period.Day) Result {
	end := len(all[0].Spend)
	days := int(through-all[0].day(end)) + 1
	expected, allowance := forecastFrom(all, end, days), 1+spikeAllowance(all, days)
	for _, s := range expected {
		for i := range s.Spend {
			s.Spend[i] *= allowance
		}
	}
	return Result{expected, backtestError(all, days, allowance) * math.Abs(lists.Sum(Sum(expected).Spend))}
}

// Expected forecasts one series through a later day, with no range and no allowance for spikes.
func Expected(s Series, through period.Day) Series {
	end := len(s.Spend)
	return forecastFrom([]Series{s}, end, int(through-s.day(end))+1)[0]
}

// forecastFrom forecasts a number of days from the history before position end.
func forecastFrom(all []Series, end, days int) []Series {
	expected := make([]Series, len(all))
	for i, s := range all {
		expected[i] = Series{s.day(end), make([]float64, days)}
		if history := s.window(end, fitDays); !history.Idle() {
			fit(history).addTo(expected[i].Spend)
		}
	}
	return expected
}

// spikeAllowance returns the median share that spikes added to spend in past periods of the given length.
// A single spike cannot be forecast, but a bill that has frequent spikes will have more.
func spikeAllowance(all []Series, days int) float64 {
	const minRuns = 5
	total := Sum(all)
	length := len(total.Spend) - MinHistory
	if days = min(days, length/minRuns); length < fitDays {
		return 0
	}
	excess := make([]float64, len(total.Spend))
	floor := Floor(total.Total(total.days()) / float64(len(total.Spend)))
	for _, s := range all {
		for _, e := range Anomalies(s, floor) {
			for day := e.Days.From; day <= e.Days.To && !e.Step; day++ {
				excess[day-s.Start] += e.Actual - e.Expected
			}
		}
	}
	var shares []float64
	for end := len(excess); end-days >= MinHistory; end -= max(1, days/4) {
		spikes := lists.Sum(excess[end-days : end])
		if rest := total.Total(total.window(end, days).days()) - spikes; rest > 0 {
			shares = append(shares, spikes/rest)
		}
	}
	return median(shares)
}

// backtestError forecasts from earlier days, and returns the relative error that 80% of those forecasts stayed within.
func backtestError(all []Series, days int, allowance float64) float64 {
	total := Sum(all)
	length := len(total.Spend)
	horizon := min(days, (length-MinHistory)/3)
	if horizon < 1 {
		return math.NaN()
	}
	step := min(backtestStep, max(1, (length-MinHistory-horizon)/maxBacktests))
	var relativeErrors []float64
	for end := length - horizon; end >= MinHistory && len(relativeErrors) < maxBacktests; end -= step {
		expected, actual := 0.0, 0.0
		for i, spend := range Sum(forecastFrom(all, end, horizon)).Spend {
			if total.known(end + i) {
				expected, actual = expected+spend*allowance, actual+total.Spend[end+i]
			}
		}
		if expected > 0 {
			relativeErrors = append(relativeErrors, min(math.Abs(actual-expected)/expected, maxRelativeError))
		}
	}
	if len(relativeErrors) < minBacktests {
		return math.NaN()
	}
	slices.Sort(relativeErrors)
	// Backtests overlap, so they hold less information than their number suggests. Taking the next larger error compensates.
	rank := min(len(relativeErrors), int(math.Ceil(confidence*float64(len(relativeErrors)+1)))+1)
	// Beyond the horizon that could be backtested, the error is assumed to grow with the square root of time.
	return relativeErrors[rank-1] * math.Sqrt(float64(days)/float64(horizon))
}
