package forecast

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"yclens/internal/lists"

	"pgregory.net/rapid"

	"yclens/finops/period"
)

var start = period.Date(2026, 1, 1)

// made returns the series of a rule over so many days from start.
func made(days int, rule func(i int, date time.Time) float64) Series {
	s := Series{start, make([]float64, days)}
	for i := range s.Spend {
		s.Spend[i] = rule(i, s.day(i).Time())
	}
	return s
}

func when(condition bool, amount float64) float64 {
	if condition {
		return amount
	}
	return 0
}

func working(date time.Time) bool {
	return date.Weekday() != time.Saturday && date.Weekday() != time.Sunday
}

// regular are rules whose every day follows from the days before.
var regular = map[string]func(int, time.Time) float64{
	"flat":                   func(int, time.Time) float64 { return 100 },
	"off at weekends":        func(_ int, date time.Time) float64 { return when(working(date), 100) },
	"a weekly job alone":     func(_ int, date time.Time) float64 { return when(date.Weekday() == time.Tuesday, 700) },
	"a fee on the 1st alone": func(_ int, date time.Time) float64 { return when(date.Day() == 1, 900) },
	"a fee on the 15th":      func(_ int, date time.Time) float64 { return 40 + when(working(date), 60) + when(date.Day() == 15, 900) },
	"a fee on the last day":  func(_ int, date time.Time) float64 { return 100 + when(date.AddDate(0, 0, 1).Day() == 1, 900) },
	"fees on two days in row": func(_ int, date time.Time) float64 {
		return 100 + when(date.Day() == 1, 900) + when(date.Day() == 2, 200)
	},
	"a monthly rebate": func(_ int, date time.Time) float64 { return 100 - when(date.Day() == 5, 400) },
	"a steady credit":  func(int, time.Time) float64 { return -20 },
	"a fee on the 30th": func(_ int, date time.Time) float64 {
		return 100 + when(period.DayOf(date) == onDay(period.DayOf(date), 30), 900)
	},
}

func TestRegularSpendIsForeseenAndNoAnomaly(t *testing.T) {
	for name, rule := range regular {
		truth := made(400, rule)
		for end := 100; end < 360; end += 3 {
			coming := period.Period{From: truth.day(end), To: truth.day(end + 39)}
			got := forecastFrom([]Series{truth}, end, coming.Days())[0].Total(coming)
			if want := truth.Total(coming); math.Abs(got-want) > 0.01 {
				t.Errorf("%s: %v is forecast at %.2f, want %.2f", name, coming, got, want)
				break
			}
			if found := Anomalies(truth.window(end, 100), 1); len(found) > 0 {
				t.Errorf("%s, through %v: found %+v", name, truth.day(end-1), found)
				break
			}
		}
	}
}

func TestForecastFollowsLevelsAndNotSpikes(t *testing.T) {
	for name, c := range map[string]struct {
		change func(i int) float64
		want   float64
	}{
		"a rise of a week":       {func(i int) float64 { return when(i >= 93, 50) }, 150},
		"a rise of two days":     {func(i int) float64 { return when(i >= 98, 300) }, 100},
		"a fall of two days":     {func(i int) float64 { return when(i >= 98, -50) }, 50},
		"a spike just over":      {func(i int) float64 { return when(i >= 94 && i < 99, 300) }, 100},
		"an end":                 {func(i int) float64 { return when(i >= 95, -100) }, 0},
		"a start":                {func(i int) float64 { return when(i < 94, -100) }, 100},
		"a gap in the last days": {func(i int) float64 { return when(i >= 95 && i < 98, math.NaN()) }, 100},
	} {
		history := made(100, func(i int, _ time.Time) float64 { return 100 + c.change(i) })
		if got := lists.Sum(Compute([]Series{history}, start+113).Series[0].Spend) / 14; !(math.Abs(got-c.want) < 0.01) {
			t.Errorf("%s: %.2f a day, want %.2f", name, got, c.want)
		}
	}
}

func TestEpisodes(t *testing.T) {
	for name, c := range map[string]struct {
		change func(i int) float64
		want   string
	}{
		"a spike of three days": {func(i int) float64 { return when(i >= 60 && i < 63, 200) }, "60+3 step=false;"},
		"a step and a spike":    {func(i int) float64 { return when(i >= 40, 80) + when(i == 45, 500) }, "40+14 step=true;45+1 step=false;"},
		"a spike with a tail":   {func(i int) float64 { return when(i == 60, 900) + when(i == 61, 100) }, "60+2 step=false;"},
		"two spikes":            {func(i int) float64 { return when(i == 60, 100) + when(i == 66, 900) }, "60+1 step=false;66+1 step=false;"},
		"up and back":           {func(i int) float64 { return when(i >= 30 && i < 70, 80) }, "30+14 step=true;70+14 step=true;"},
		"a recent step":         {func(i int) float64 { return when(i >= 94, 80) }, "94+6 step=true;"},
		"a holiday":             {func(i int) float64 { return when(i >= 60 && i < 68, -35) }, ""},
		"a small change":        {func(i int) float64 { return when(i >= 60, 5) }, ""},
		"missing days":          {func(i int) float64 { return when(i >= 60 && i < 75, math.NaN()) }, ""},
	} {
		got := ""
		for _, e := range Anomalies(made(100, func(i int, date time.Time) float64 { return 40 + when(working(date), 60) + c.change(i) }), 1) {
			got += fmt.Sprintf("%d+%d step=%t;", e.Days.From-start, e.Days.Days(), e.Step)
		}
		if got != c.want {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func TestNewSpendIsForecastFromItsFirstFullWeek(t *testing.T) {
	for _, name := range []string{"flat", "off at weekends"} {
		for age := week + 1; age <= 3*week; age++ {
			truth := made(128, func(i int, date time.Time) float64 { return when(i >= 100-age, regular[name](i, date)) })
			coming := period.Period{From: truth.day(100), To: truth.day(127)}
			if got, want := Expected(truth.window(100, 100), coming.To).Total(coming), truth.Total(coming); truth.leadingZeroDays() <= 100-week && math.Abs(got-want) > 0.01 {
				t.Errorf("%s, %d days old: %.2f, want %.2f", name, age, got, want)
			}
		}
	}
}

func TestAStepIsOneEpisodeOnItsOwnDay(t *testing.T) {
	for _, name := range []string{"flat", "off at weekends", "a fee on the 15th", "a fee on the last day"} {
		for _, factor := range []float64{0, 0.5, 2} {
			for at := 75; at < 110; at++ {
				s := made(at+12, regular[name])
				if s.Spend[at] != 100 {
					continue // not a working day, or that of a fee
				}
				for i := at; i < len(s.Spend); i++ {
					s.Spend[i] += (factor - 1) * math.Mod(s.Spend[i], 900)
				}
				if found := Anomalies(s, 1); len(found) != 1 || !found[0].Step || found[0].Days.From != s.day(at) {
					t.Errorf("%s, times %v from %v: found %+v", name, factor, s.day(at), found)
				}
			}
		}
	}
}

func TestAStepHasTheLevelOfItsOwnDays(t *testing.T) {
	for name, other := range map[string]func(i int, date time.Time) float64{
		"a fee":           func(_ int, date time.Time) float64 { return when(date.Day() == 20, 900) },
		"a gap":           func(i int, _ time.Time) float64 { return when(i == 77, math.NaN()) },
		"a step back":     func(i int, _ time.Time) float64 { return when(i >= 87, -50) },
		"a further step":  func(i int, _ time.Time) float64 { return when(i >= 85, 45) },
		"a spike upon it": func(i int, _ time.Time) float64 { return when(i == 80, 500) },
	} {
		found := Anomalies(made(110, func(i int, date time.Time) float64 { return 100 + when(i >= 75, 50) + other(i, date) }), 1)
		if len(found) == 0 || found[0].Expected != 100 || found[0].Actual != 150 {
			t.Errorf("with %s: found %+v", name, found)
		}
	}
}

func TestAFeeEndsWithItsService(t *testing.T) {
	const today, first = 145, 120 // 26 May and 1 May
	for name, c := range map[string]struct {
		running func(i int, date time.Time) float64
		want    float64
	}{
		"ended after its fee":         {func(i int, _ time.Time) float64 { return when(i < first+10, 100) }, 0},
		"ended on the day of it":      {func(i int, _ time.Time) float64 { return when(i <= first, 100) }, 0},
		"ended three days ago":        {func(i int, _ time.Time) float64 { return when(i < today-3, 100) }, 0},
		"ended, of working days":      {func(i int, date time.Time) float64 { return when(i < first+10 && working(date), 100) }, 0},
		"a fee came after the end":    {func(i int, _ time.Time) float64 { return when(i < first-3, 100) }, 900},
		"a fee with one other charge": {func(i int, _ time.Time) float64 { return when(i == first+10, 100) }, 900},
	} {
		history := made(today, func(i int, date time.Time) float64 { return c.running(i, date) + when(date.Day() == 1, 900) })
		// Beside a change of level, a part of a fee is taken for that day's running spend.
		if got := lists.Sum(Expected(history, start+today+20).Spend); math.Abs(got-c.want) > c.want/10 {
			t.Errorf("%s: %.2f, want %.2f", name, got, c.want)
		}
	}
}

func TestMedianIsThatOfTheSortedValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Map(rapid.IntRange(-20, 20), func(n int) float64 { return float64(n) }), 1, 100).Draw(t, "values")
		sorted := slices.Sorted(slices.Values(values))
		if got, want := median(values), (sorted[(len(values)-1)/2]+sorted[len(values)/2])/2; got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestASpikeInNewSpendIsNotItsUsualLevel(t *testing.T) {
	found := Anomalies(made(90, func(i int, _ time.Time) float64 { return when(i >= 50, 100) + when(i == 60, 900) }), 1)
	if len(found) != 2 || found[1].Expected != 100 || found[1].Actual != 1000 {
		t.Errorf("found %+v", found)
	}
}

func TestNoiseBeforeASpikeIsNoPartOfIt(t *testing.T) {
	s := made(80, func(i int, _ time.Time) float64 {
		return 100 + 8*math.Sin(float64(i)*2.2) + when(i >= 60 && i < 64, 22) + when(i == 64, 400)
	})
	if found := Anomalies(s, 1); len(found) != 1 || found[0].Days != (period.Period{From: s.day(64), To: s.day(64)}) {
		t.Errorf("found %+v", found)
	}
}

func TestAnySeriesGivesFiniteNumbers(t *testing.T) {
	spend := rapid.OneOf(rapid.Just(0.0), rapid.Just(math.NaN()), rapid.Just(100.0), rapid.Map(rapid.Int64Range(-1e9, 1e12), func(n int64) float64 { return float64(n) / 1e3 }))
	rapid.Check(t, func(t *rapid.T) {
		s := Series{start, rapid.SliceOfN(spend, MinHistory, 120).Draw(t, "spend")}
		result := Compute([]Series{s}, s.day(len(s.Spend)+rapid.IntRange(0, 365).Draw(t, "days")))
		numbers := append(result.Series[0].Spend, s.Unknown(period.Year(start)))
		for _, e := range Anomalies(s, 0.01) {
			numbers = append(numbers, e.Expected, e.Actual)
		}
		if total := lists.Sum(numbers); math.IsNaN(total) || math.IsInf(total, 0) || math.IsInf(result.Margin, 0) || result.Margin < 0 {
			t.Fatalf("got %v with a margin of %v", numbers, result.Margin)
		}
	})
}

func TestANearlyIdlePastDoesNotBlowUpTheRange(t *testing.T) {
	history := made(26, func(i int, _ time.Time) float64 { return 0.001 + when(i >= 18, 100) })
	if margin := Compute([]Series{history}, start+28).Margin; !(margin > 0 && margin < 1000) {
		t.Errorf("the margin around 300 is %v", margin)
	}
}
