// Package period handles billing days and ranges of them, and parses names such as last_month.
package period

import "time"

// Today returns the billing day that is running at the instant now.
func Today(now time.Time) Day { return DayOf(now.In(Moscow)) }

// End returns the instant at which a billing day is over.
func End(d Day) time.Time {
	year, month, day := d.Time().Date()
	return time.Date(year, month, day+1, 0, 0, 0, 0, Moscow)
}

// Single returns the period of one day.
func Single(d Day) Period { return Period{d, d} }

// Week returns the week, Monday to Sunday, that holds d.
func Week(d Day) Period {
	monday := d - Day((d.Time().Weekday()+6)%7)
	return Period{monday, monday + 6}
}

// Month returns the calendar month that holds d.
func Month(d Day) Period { return months(d, 1) }

// Quarter returns the calendar quarter that holds d.
func Quarter(d Day) Period { return months(d, 3) }

// Year returns the calendar year that holds d.
func Year(d Day) Period { return months(d, 12) }

func months(d Day, n time.Month) Period {
	year, month, _ := d.Time().Date()
	first := (month-1)/n*n + 1
	return Period{Date(year, first, 1), Date(year, first+n, 0)}
}

// AddMonths returns the same day of another month, or that month's last day if it is shorter.
func AddMonths(d Day, n int) Day {
	year, month, day := d.Time().Date()
	month += time.Month(n)
	return min(Date(year, month, day), Date(year, month+1, 0))
}
