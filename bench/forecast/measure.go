// Package forecast measures the month-end forecast and the anomaly detector on synthetic estates.
package forecast

import (
	"math"

	"yclens/internal/lists"

	method "yclens/finops/forecast"
	"yclens/finops/period"
)

// monthEnd gathers the errors of month-end forecasts, each as a share of the month's true total.
type monthEnd struct {
	forecasts, covered int
	ours, runRate      float64
	oracle, width      float64
}

func (m *monthEnd) add(other monthEnd) {
	m.forecasts += other.forecasts
	m.covered += other.covered
	m.ours += other.ours
	m.runRate += other.runRate
	m.oracle += other.oracle
	m.width += other.width
}

// before returns the estate's series as they were known on the morning of a day.
func (e estate) before(today period.Day) []method.Series {
	return lists.Map(e.services, func(s service) method.Series {
		return method.Series{Start: e.days.From, Spend: s.spend[:today-e.days.From]}
	})
}

func (e estate) total(days period.Period) float64 {
	total := 0.0
	for _, s := range e.services {
		total += lists.Sum(s.spend[days.From-e.days.From : days.To-e.days.From+1])
	}
	return total
}

// expected returns an oracle's forecast, which shows how much of an error no history could prevent.
func (e estate) expected(today, last period.Day) float64 {
	total, now := 0.0, int(today-e.days.From)
	for _, s := range e.services {
		for i := now; i <= int(last-e.days.From); i++ {
			total += s.expect(now, i) + s.monthly[i]
		}
	}
	return total
}

// measureMonthEnd forecasts the estate's last whole month on every third morning of it. The run
// rate needs one finished day, so the earliest forecast is made on the 2nd.
func measureMonthEnd(e estate, offset int) monthEnd {
	var m monthEnd
	month := period.Month(e.days.To).Previous()
	truth := e.total(month)
	for today := month.From + 1 + period.Day(offset%3); today <= month.To; today += 3 {
		past := month.Through(today - 1)
		spent := e.total(past)
		forecast := method.Compute(e.before(today), month.To)
		miss := spent + method.Sum(forecast.Series).Total(month) - truth
		m.forecasts++
		m.ours += math.Abs(miss) / truth
		m.runRate += math.Abs(spent/float64(past.Days())*float64(month.Days())-truth) / truth
		m.oracle += math.Abs(spent+e.expected(today, month.To)-truth) / truth
		m.width += forecast.Margin / truth
		if math.Abs(miss) <= forecast.Margin {
			m.covered++
		}
	}
	return m
}

// A planted event must be found if it changes its service's spend by this share, and the estate's by the floor.
const largeEventShare = 0.3

// detection counts what was reported against what was planted.
type detection struct {
	reported, real    int // episodes, and those that match a planted event of any size
	large, found      int // planted events that must be found, and those that were
	planted, seen     int // planted events of any size, and those that were found
	ended, classified int // found events that have ended, and those correctly classified as a spike or a step
}

// measure asks for the last 30 days' anomalies every 30 days, with no data from later days.
func (d *detection) measure(e estate) {
	for today := e.days.To + 1; today-30-method.Lookback >= e.days.From; today -= 30 {
		asked := period.Period{From: today - 30, To: today - 1}
		floor := method.Floor(e.total(asked) / float64(asked.Days()))
		for _, s := range e.services {
			start := asked.From - method.Lookback
			series := method.Series{Start: start, Spend: s.spend[start-e.days.From : today-e.days.From]}
			d.score(e.days.From, asked, floor, s.events, method.Anomalies(series, floor))
		}
	}
}

func (d *detection) score(origin period.Day, asked period.Period, floor float64, events []event, episodes []method.Anomaly) {
	// An event matches one episode only, so reporting it twice lowers precision.
	matches := make(map[int]method.Anomaly)
	for _, episode := range episodes {
		matched := false
		for i, planted := range events {
			if _, taken := matches[i]; !taken && !matched && planted.matches(origin, episode) {
				matches[i], matched = episode, true
			}
		}
		if asked.Contains(episode.Days.From) {
			d.reported++
			d.real += count(matched)
		}
	}
	for i, planted := range events {
		if !asked.Contains(origin + period.Day(planted.first)) {
			continue
		}
		episode, found := matches[i]
		large := math.Abs(planted.perDay) >= max(floor, largeEventShare*planted.usual)
		d.planted++
		d.seen += count(found)
		d.large += count(large)
		d.found += count(large && found)
		d.ended += count(found && !episode.Open)
		d.classified += count(found && !episode.Open && episode.Step == planted.step)
	}
}

// matches reports whether an episode goes the event's way and starts during it, or within three days of a step.
func (e event) matches(origin period.Day, episode method.Anomaly) bool {
	start, slack := int(episode.Days.From-origin), 0
	if e.step {
		slack = 3
	}
	return e.first-1 <= start && start <= e.last+slack && (e.perDay > 0) == (episode.Actual > episode.Expected)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
