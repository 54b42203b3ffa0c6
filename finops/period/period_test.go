package period

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	today := Date(2026, 10, 8) // a Thursday
	for text, want := range map[string]string{
		"":                         "2026-10-01..2026-10-31",
		" MTD ":                    "2026-10-01..2026-10-31",
		"last_month":               "2026-09-01..2026-09-30",
		"Last month":               "2026-09-01..2026-09-30",
		"last-quarter":             "2026-07-01..2026-09-30",
		"last_year":                "2025-01-01..2025-12-31",
		"last_week":                "2026-09-28..2026-10-04",
		"yesterday":                "2026-10-07",
		"30d":                      "2026-09-08..2026-10-07",
		"last 7 days":              "2026-10-01..2026-10-07",
		"2026":                     "2026-01-01..2026-12-31",
		"2024-02":                  "2024-02-01..2024-02-29",
		"september 2026":           "2026-09-01..2026-09-30",
		"2026-Q3":                  "2026-07-01..2026-09-30",
		"2026-09-14":               "2026-09-14",
		"14.09.2026":               "2026-09-14",
		"2026-09-01 .. 2026-09-15": "2026-09-01..2026-09-15",
		"2026-07..2026-08":         "2026-07-01..2026-08-31",
		"2026-09-20..yesterday":    "2026-09-20..2026-10-07",
	} {
		if got, err := Parse(text, today); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"soon", "0d", "-3d", "99999d", "2026-13", "2026-02-30", "2026-Q5", "09/10/2026", "1969", "9999",
		"2026-09-15..2026-09-01", "2026-09-01..", "..2026-09-01", "2001..2026", "2026..2026..2026",
	} {
		if got, err := Parse(text, today); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
}

func TestTodayIsMoscowsWhateverTheZoneOfTheClock(t *testing.T) {
	midnight := time.Date(2026, 9, 30, 21, 0, 0, 0, time.UTC)
	for _, hours := range []int{-11, 0, 3, 13} {
		now := midnight.In(time.FixedZone("", hours*3600))
		if before, after := Today(now.Add(-time.Second)), Today(now); before != Date(2026, 9, 30) || after != before+1 {
			t.Errorf("UTC%+d: the day turns from %v to %v", hours, before, after)
		}
	}
	if end := End(Date(2026, 9, 30)); !end.Equal(midnight) {
		t.Errorf("the day ends at %v", end)
	}
}

func TestPeriodsToCompareWith(t *testing.T) {
	for _, c := range []struct{ text, previous, yearEarlier string }{
		{"2025-03", "2025-02-01..2025-02-28", "2024-03-01..2024-03-31"},
		{"2025-02", "2025-01-01..2025-01-31", "2024-02-01..2024-02-29"},
		{"2026-Q1", "2025-10-01..2025-12-31", "2025-01-01..2025-03-31"},
		{"2026-09-01..2026-09-15", "2026-08-01..2026-08-15", "2025-09-01..2025-09-15"},
		{"2026-09-01..2026-09-07", "2026-08-25..2026-08-31", "2025-09-01..2025-09-07"},
		{"2026-09-10..2026-09-19", "2026-08-31..2026-09-09", "2025-09-10..2025-09-19"},
		{"2024-02-29", "2024-02-28", "2023-02-28"},
	} {
		p, _ := Parse(c.text, 0)
		if p.Previous().String() != c.previous || p.YearEarlier().String() != c.yearEarlier {
			t.Errorf("%s: previous %v, a year earlier %v", c.text, p.Previous(), p.YearEarlier())
		}
	}
}

func TestCalendarProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := Day(rapid.IntRange(int(Date(2012, 1, 1)), int(Date(2080, 1, 1))).Draw(t, "day"))
		for _, span := range []func(Day) Period{Week, Month, Quarter, Year} {
			p := span(d)
			if !p.Contains(d) || span(p.From) != p || span(p.To) != p || span(p.To+1).From != p.To+1 {
				t.Fatalf("%v does not tile the calendar around %v", p, d)
			}
			if p.Previous() != span(p.From-1) {
				t.Fatalf("before %v comes %v", p, p.Previous())
			}
		}
		p := Period{d, d + Day(rapid.IntRange(0, MaxDays-1).Draw(t, "length"))}
		if again, err := Parse(p.String(), 0); err != nil || again != p {
			t.Fatalf("%v is read back as %v, %v", p, again, err)
		}
		if before := p.Previous(); before.Empty() || before.To >= p.From {
			t.Fatalf("%v is not before %v", before, p)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"mtd", "30d", "2026-Q3", "14.09.2026", "2026-09-01..2026-09-15", "..", "0000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse(text, Date(2026, 10, 8))
		if err != nil {
			return
		}
		if again, err := Parse(p.String(), 0); err != nil || again != p {
			t.Fatalf("%q gave %v, which is read back as %v, %v", text, p, again, err)
		}
	})
}
