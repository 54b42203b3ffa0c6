package period

import "time"

// Day is a calendar day with no time zone, counted from 1970-01-01, so that day+1 is the next day.
type Day int32

const secondsPerDay = 24 * 60 * 60

// Moscow is the zone of Yandex Cloud's billing days. It has had no daylight saving since 2014.
var Moscow = time.FixedZone("MSK", 3*60*60)

// Date returns a calendar day. Out-of-range months and days roll over as in time.Date.
func Date(year int, month time.Month, day int) Day {
	return Day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// DayOf returns the day that t falls on in its own location.
func DayOf(t time.Time) Day { return Date(t.Date()) }

// Time returns the day's midnight in UTC.
func (d Day) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Day) String() string { return d.Time().Format(time.DateOnly) }

// MarshalText formats the day as 2026-09-14.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Day) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	*d = DayOf(t)
	return err
}
