package export

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"yclens/finops/period"
)

// dates reads the dates of one file, and learns from them whether 01/02/2026 starts with the day or the month.
type dates struct {
	order DateOrder
	seen  map[string]timestamp
}

// timestamp is a parsed date or time. One written without a zone is held as UTC.
type timestamp struct {
	time.Time
	zoned bool
}

// dayIn returns the day in a zone, or as written if the text named no zone.
func (m timestamp) dayIn(zone *time.Location) period.Day {
	if m.zoned {
		return period.DayOf(m.In(zone))
	}
	return period.DayOf(m.Time)
}

var (
	errNotDate    = errors.New("is not a date such as 2026-09-14 or 14.09.2026, in the years 2000 to 2099")
	errDayOrMonth = errors.New("is ambiguous: it could start with the day or the month; pass --date-order dmy or --date-order mdy")
	errDayNumber  = errors.New("is a spreadsheet's day number; format the column as dates and save the file again")

	dayNumber    = regexp.MustCompile(`^[0-9]{5}([.,][0-9]+)?$`)
	dateAndClock = regexp.MustCompile(`^(.+?)(?:(?:T|,? +)([0-9]{1,2}:[0-9:.,]+(?: ?[AP]M)?) ?(Z|UTC|[+-][0-9:]+)?)?$`)
	yearLast     = regexp.MustCompile(`^([0-9]{1,2})[/-]([0-9]{1,2})[/-]([0-9]{4}|[0-9]{2})$`)
	unixTime     = regexp.MustCompile(`^([0-9]{10})(?:[.,][0-9]+)?$`)

	dateLayouts = []string{
		"2006-1-2", "2.1.2006", "2.1.06", "2006/1/2", "2006.1.2", "20060102",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "2 January 2006", "January 2, 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"Z07:00", "Z0700", "Z07", "UTC"}
)

func (d *dates) parse(s string) (timestamp, error) {
	const remembered, longest = 1 << 14, 64
	if m, ok := d.seen[s]; ok {
		return m, nil
	}
	if len(s) > longest {
		return timestamp{}, errNotDate
	}
	m, err := d.parseUncached(s)
	if err != nil {
		return m, err
	}
	if m.Year() < 2000 || m.Year() > 2099 {
		return m, errNotDate
	}
	if d.seen == nil || len(d.seen) == remembered {
		d.seen = map[string]timestamp{}
	}
	d.seen[strings.Clone(s)] = m
	return m, nil
}

func (d *dates) parseUncached(s string) (timestamp, error) {
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return timestamp{t, true}, nil
	}
	if parts := unixTime.FindStringSubmatch(s); parts != nil {
		seconds, err := strconv.ParseInt(parts[1], 10, 64)
		return timestamp{time.Unix(seconds, 0), true}, err
	}
	if dayNumber.MatchString(s) {
		return timestamp{}, errDayNumber
	}
	parts := dateAndClock.FindStringSubmatch(strings.ToUpper(s))
	if parts == nil {
		return timestamp{}, errNotDate
	}
	date, err := d.asDotted(parts[1])
	if err != nil {
		return timestamp{}, err
	}
	day, dayOK := parseFirst(dateLayouts, date)
	clock, clockOK := parseFirst(clockLayouts, parts[2])
	zone, zoneOK := parseFirst(zoneLayouts, parts[3])
	if !dayOK || !clockOK || !zoneOK {
		return timestamp{}, errNotDate
	}
	_, offset := zone.Zone()
	t := time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second()-offset, clock.Nanosecond(), time.UTC)
	return timestamp{t, parts[3] != ""}, nil
}

// asDotted rewrites 14/09/2026 and 9/14/2026 as 14.09.2026, and leaves other dates alone.
func (d *dates) asDotted(date string) (string, error) {
	parts := yearLast.FindStringSubmatch(date)
	if parts == nil {
		return date, nil
	}
	first, _ := leadingDigits(parts[1])
	second, _ := leadingDigits(parts[2])
	switch {
	case d.order != "" || first == second:
	case first > 12:
		d.order = DayFirst
	case second > 12:
		d.order = MonthFirst
	default:
		return "", errDayOrMonth
	}
	if d.order == MonthFirst {
		return parts[2] + "." + parts[1] + "." + parts[3], nil
	}
	return strings.Join(parts[1:], "."), nil
}

// parseFirst parses s by the first layout that fits. An empty s is the zero time.
func parseFirst(layouts []string, s string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, s, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, s == ""
}
