package period

import (
	"fmt"
	"strings"
)

// Period is a range of days with both ends included. It is empty when To is before From.
type Period struct{ From, To Day }

// Days returns the number of days in p.
func (p Period) Days() int { return max(0, int(p.To-p.From)+1) }

// Empty reports whether p has no days.
func (p Period) Empty() bool { return p.To < p.From }

// Contains reports whether d is a day of p.
func (p Period) Contains(d Day) bool { return p.From <= d && d <= p.To }

// Through returns p without the days after last.
func (p Period) Through(last Day) Period { return Period{p.From, min(p.To, last)} }

// Within returns the days that p shares with q.
func (p Period) Within(q Period) Period { return Period{max(p.From, q.From), min(p.To, q.To)} }

// First returns at most the first n days of p.
func (p Period) First(n int) Period { return p.Through(p.From + Day(n) - 1) }

// String formats p the way Parse reads it.
func (p Period) String() string {
	if p.From == p.To {
		return p.From.String()
	}
	return p.From.String() + ".." + p.To.String()
}

// WholeMonths returns how many calendar months p consists of, or 0 if it starts or ends inside one.
func (p Period) WholeMonths() int {
	if p.Empty() || p.From != Month(p.From).From || p.To != Month(p.To).To {
		return 0
	}
	from, to := p.From.Time(), p.To.Time()
	return (to.Year()-from.Year())*12 + int(to.Month()-from.Month()) + 1
}

// Previous returns the period to compare p with. Whole months go back by as many months, the
// first days of a month (over a week of them) to the same days a month earlier, and any other run of
// days to the run of that length just before it.
func (p Period) Previous() Period {
	if n := p.WholeMonths(); n > 0 {
		return Period{AddMonths(p.From, -n), p.From - 1}
	}
	if month := Month(p.From); p.From == month.From && p.To < month.To && p.Days() > 7 {
		return Period{AddMonths(p.From, -1), AddMonths(p.To, -1)}
	}
	return Period{p.From - Day(p.Days()), p.From - 1}
}

// YearEarlier returns the same dates of the year before.
func (p Period) YearEarlier() Period {
	earlier := Period{AddMonths(p.From, -12), AddMonths(p.To, -12)}
	if p.WholeMonths() > 0 {
		earlier.To = Month(earlier.To).To
	}
	return earlier
}

// Runs joins ascending days into the fewest periods.
func Runs(days []Day) []Period {
	var runs []Period
	for _, d := range days {
		if last := len(runs) - 1; last >= 0 && runs[last].To+1 == d {
			runs[last].To = d
			continue
		}
		runs = append(runs, Period{d, d})
	}
	return runs
}

// Hull returns the shortest period that holds the days of p and of q.
func (p Period) Hull(q Period) Period {
	switch {
	case q.Empty():
		return p
	case p.Empty():
		return q
	}
	return Period{min(p.From, q.From), max(p.To, q.To)}
}

// FormatDays spells ascending days as a few periods, and a count of the rest.
func FormatDays(days []Day) string {
	const shown = 4
	var parts []string
	runs := Runs(days)
	for _, run := range runs[:min(len(runs), shown)] {
		parts = append(parts, run.String())
	}
	if len(runs) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(runs)-shown))
	}
	return strings.Join(parts, ", ")
}
