package forecast

import (
	"math"
	"math/rand/v2"
	"time"

	"yclens/finops/period"
)

// An estate is the made-up daily spend of one customer, with the events that were planted in it.
type estate struct {
	days     period.Period
	services []service
	// hasMonthlyCharges marks the estates on which a run rate is known to do badly.
	hasMonthlyCharges bool
}

type service struct {
	spend  []float64
	events []event
	// expect returns the oracle's forecast for position i, made with the generator's state before
	// position now. It lacks only noise, spikes and the level shifts still to come.
	expect  func(now, i int) float64
	monthly []float64 // the expected part of the monthly charges, by position
}

// An event is a planted spike or level shift.
type event struct {
	first, last int // positions in the series
	step        bool
	perDay      float64 // the change in a day's spend, averaged over the event or a step's first week
	usual       float64 // a day's spend without it, over the same days
}

const estateDays = 14 * 30

func blankService() service {
	return service{
		spend: make([]float64, estateDays), monthly: make([]float64, estateDays),
		expect: func(int, int) float64 { return 0 },
	}
}

type generator struct{ *rand.Rand }

func (g generator) between(low, high float64) float64 { return low + g.Float64()*(high-low) }

// logUniform draws uniformly on a logarithmic scale, so small values are more common.
func (g generator) logUniform(low, high float64) float64 {
	return math.Exp(g.between(math.Log(low), math.Log(high)))
}

func (g generator) chance(p float64) bool { return g.Float64() < p }

// newEstate makes 6 to 12 services whose sizes fall off as real bills do: the largest is about 40%.
func newEstate(seed, number uint64) estate {
	g := generator{rand.New(rand.NewPCG(seed, number))}
	start := period.Date(2024, 1, 1) + period.Day(g.IntN(365))
	e := estate{days: period.Period{From: start, To: start + estateDays - 1}}
	largest, daily := g.logUniform(2_000, 200_000), 0.0
	for rank := range 6 + g.IntN(7) {
		level := largest / math.Pow(float64(rank+1), 1.2)
		daily += level
		e.services = append(e.services, g.service(e.days, level))
	}
	if g.chance(0.5) { // a support plan or a subscription, billed alone on the first
		e.services = append(e.services, blankService())
		g.addMonthly(&e, len(e.services)-1, 1, 30*daily*g.between(0.02, 0.08), 0)
	}
	if g.chance(0.35) { // a licence, billed within a service on the day it was bought
		g.addMonthly(&e, g.IntN(4), 1+g.IntN(31), 30*daily*g.between(0.01, 0.06), 0)
	}
	if g.chance(0.25) { // an unused commitment, settled on the last day and never twice the same
		g.addMonthly(&e, 0, 31, 30*daily*g.between(0.01, 0.04), 0.25)
	}
	return e
}

func (g generator) addMonthly(e *estate, service, dayOfMonth int, amount, variation float64) {
	e.hasMonthlyCharges = true
	for month := period.Month(e.days.From); month.From <= e.days.To; month = period.Month(month.To + 1) {
		if g.chance(1.0 / 12) {
			amount *= g.between(1.05, 1.2) // a new price
		}
		if day := month.First(dayOfMonth).To; e.days.Contains(day) {
			e.services[service].monthly[day-e.days.From] += amount
			e.services[service].spend[day-e.days.From] += amount * max(0.2, 1+variation*g.NormFloat64())
		}
	}
}

// A spendPattern is how a service's spend varies between events.
type spendPattern struct {
	week            [7]float64 // by time.Weekday
	holidays        bool       // public holidays are spent like Sundays
	noise           float64    // standard deviation, as a share of the level
	autocorrelation float64    // the correlation of a day's noise with the previous day's
	growth          float64    // per day
}

func (g generator) spendPattern() spendPattern {
	h := spendPattern{week: [7]float64{1, 1, 1, 1, 1, 1, 1}, autocorrelation: g.between(0, 0.6)}
	switch kind := g.Float64(); {
	case kind < 0.4: // provisioned: machines and databases that run all the time
		h.noise = g.logUniform(0.003, 0.03)
	case kind < 0.85: // follows the working week
		weekend := g.between(0.35, 0.9)
		h.week[time.Saturday], h.week[time.Sunday], h.week[time.Friday] = weekend*g.between(1, 1.1), weekend, g.between(0.9, 1)
		h.noise, h.holidays = g.logUniform(0.02, 0.1), g.chance(0.5)
	default: // a weekly batch job
		h.week[g.IntN(7)] = g.between(1.5, 3)
		h.noise = g.logUniform(0.02, 0.1)
	}
	if g.chance(0.5) {
		h.growth = g.between(-0.02, 0.06) / 30
	}
	return h
}

func (h spendPattern) factor(day period.Day) float64 {
	date := day.Time()
	if h.holidays && isHoliday(date) {
		return h.week[time.Sunday]
	}
	return h.week[date.Weekday()]
}

// isHoliday knows Russia's fixed public holidays. The methods under test do not.
func isHoliday(date time.Time) bool {
	switch date.Format("01-02") {
	case "02-23", "03-08", "05-01", "05-09", "06-12", "11-04":
		return true
	}
	return date.YearDay() <= 8
}

// service has a level shift about every five months and a spike about every three, of any size
// from barely visible to several times the usual spend.
func (g generator) service(days period.Period, level float64) service {
	h, s := g.spendPattern(), blankService()
	var levels, extras [estateDays]float64
	s.expect = func(now, i int) float64 {
		return levels[now-1]*math.Pow(1+h.growth, float64(i-now+1))*h.factor(days.From+period.Day(i)) + extras[now-1]
	}
	var alwaysOn, noise float64 // alwaysOn is spend that was added later and ignores the week
	usual := func(first, n int) float64 {
		sum := 0.0
		for i := range n {
			sum += level*h.factor(days.From+period.Day(first+i)) + alwaysOn
		}
		return sum / float64(n)
	}
	spike := event{last: -1}
	for i := range s.spend {
		level *= 1 + h.growth
		if g.chance(1.0 / 150) {
			before, size := usual(i, 7), g.logUniform(0.08, 0.8)
			switch kind := g.Float64(); {
			case kind < 0.3:
				alwaysOn += size * before
			case kind < 0.6:
				level, alwaysOn = level*(1+size), alwaysOn*(1+size)
			default:
				level, alwaysOn = level/(1+size), alwaysOn/(1+size)
			}
			s.events = append(s.events, event{first: i, last: i, step: true, perDay: usual(i, 7) - before, usual: before})
		}
		if i > spike.last && g.chance(1.0/90) {
			length := []int{1, 1, 1, 2, 2, 3, 5}[g.IntN(7)]
			spike = event{first: i, last: i + length - 1, perDay: usual(i, 7) * g.logUniform(0.3, 4), usual: usual(i, length)}
			s.events = append(s.events, spike)
		}
		levels[i], extras[i] = level, alwaysOn
		noise = h.autocorrelation*noise + math.Sqrt(1-h.autocorrelation*h.autocorrelation)*h.noise*g.NormFloat64()
		s.spend[i] = usual(i, 1) * math.Exp(noise)
		if i <= spike.last {
			s.spend[i] += spike.perDay * g.between(0.8, 1.2)
		}
	}
	return s
}
