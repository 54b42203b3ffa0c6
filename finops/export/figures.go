package export

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/text"
)

// Figures are a business's own counts, such as orders: one for each day, or one for each month.
type Figures struct {
	Monthly bool
	Values  map[period.Day]decimal.Decimal // a month is under its first day
}

var (
	dateHeaders  = []string{"date", "day", "month", "period", "дата", "день", "месяц", "период"}
	valueHeaders = []string{"value", "значение"}
	errNoFigures = errors.New("it has no header with the columns date and value")
)

// ReadFigures reads a CSV file with the columns date and value. With only two columns, the second may have any name.
func ReadFigures(content []byte) (Figures, error) {
	decoded, err := text.Decode(content)
	if err != nil {
		return Figures{}, errors.New("the text is not UTF-8; save it as CSV UTF-8")
	}
	rows, separator, err := figureRows(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded))
	if err != nil {
		return Figures{}, err
	}
	periods, err := figurePeriods(rows)
	if err != nil {
		return Figures{}, err
	}
	f := Figures{Values: map[period.Day]decimal.Decimal{}}
	if f.Monthly, err = areMonths(periods); err != nil {
		return Figures{}, err
	}
	numbers := newNumbers(separator, "")
	for i, row := range rows {
		if f.Monthly {
			periods[i] = period.Month(periods[i].From)
		}
		value, err := numbers.parse(row.value)
		if err == nil && value.Decimal().IsNegative() {
			err = errors.New("is below zero")
		}
		if _, twice := f.Values[periods[i].From]; twice {
			return Figures{}, fmt.Errorf("line %d: %q is there twice", row.line, row.date)
		}
		if err != nil {
			return Figures{}, row.invalid(row.value, err)
		}
		f.Values[periods[i].From] = value.Decimal()
	}
	if numbers.undecided() {
		return Figures{}, fmt.Errorf("the mark in %s could be decimal or separate thousands; save the numbers without separators", numbers.ambiguous)
	}
	return f, nil
}

// areMonths tells months from days. Spreadsheets and databases write a month as its first or last day.
func areMonths(periods []period.Period) (bool, error) {
	var starts []period.Day
	named, first, last := false, true, true
	for _, p := range periods {
		month := period.Month(p.From)
		named, first, last = named || p == month, first && p.From == month.From, last && p.To == month.To
		starts = append(starts, p.From)
	}
	switch monthly := first || last; {
	case named && !monthly:
		return false, errors.New("it has both days and months; keep one kind")
	case monthly && !named && len(periods) == 1:
		return false, errors.New("its one date could be a day or a month; write a month as 2026-09")
	case monthly:
		return true, nil
	}
	slices.Sort(starts)
	for i := 1; i < len(starts); i++ {
		if starts[i]-starts[i-1] < 7 {
			return false, nil
		}
	}
	if len(starts) > 1 {
		return false, errors.New("its dates are a week or more apart; give a figure for each day or each month")
	}
	return false, nil
}

// dayOf returns the day as it is written. Only a time other than midnight, in a named zone, is taken to Moscow.
func (d *dates) dayOf(text string) (period.Day, error) {
	if date, _, atMidnight := strings.Cut(strings.Replace(text, "T00:00", " 00:00", 1), " 00:00"); atMidnight {
		text = strings.TrimSuffix(date, ",")
	}
	at, err := d.parse(text)
	return at.dayIn(period.Moscow), err
}

type figureRow struct {
	line        int
	date, value string
}

// invalid leaves out the advice about flags, which only an import has.
func (r figureRow) invalid(field string, cause error) error {
	reason, _, _ := strings.Cut(cause.Error(), "; pass --")
	return fmt.Errorf("line %d: %.40q %s", r.line, field, reason)
}

// figureRows returns the rows below the header that have a value.
func figureRows(content string) (rows []figureRow, separator byte, err error) {
	for _, separator := range []byte(",;\t|") {
		reader := csv.NewReader(strings.NewReader(content))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = rune(separator), -1, true
		date, value, width := absent, absent, 0
		for {
			record, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, 0, err
			}
			line, _ := reader.FieldPos(0)
			for i := range record {
				record[i] = strings.TrimSpace(record[i])
			}
			switch {
			case value == absent:
				date, value = figureColumns(record)
				width = len(record)
			case len(record) > width && strings.Join(record[width:], "") != "":
				return nil, 0, fmt.Errorf("line %d has more fields than the header; put a number with a comma in quotes", line)
			case len(record) > max(date, value) && record[value] != "":
				if again, _ := figureColumns(record); again == absent {
					rows = append(rows, figureRow{line, record[date], record[value]})
				}
			}
		}
		if value != absent {
			return rows, separator, nil
		}
	}
	return nil, 0, errNoFigures
}

func figureColumns(header []string) (date, value int) {
	among := func(names []string) int {
		return slices.IndexFunc(header, func(name string) bool { return slices.Contains(names, strings.ToLower(name)) })
	}
	date, value = among(dateHeaders), among(valueHeaders)
	if value == absent && len(header) == 2 && date != absent {
		value = 1 - date
	}
	if date == absent || value == absent {
		return absent, absent
	}
	return date, value
}

// figurePeriods reads the dates in whichever order of day and month fits them all.
func figurePeriods(rows []figureRow) ([]period.Period, error) {
	read := func(order DateOrder) (periods []period.Period, err error) {
		days := dates{order: order}
		for _, row := range rows {
			if month, ok := parseMonth(row.date); ok {
				periods = append(periods, month)
			} else if day, err := days.dayOf(row.date); err == nil {
				periods = append(periods, period.Single(day))
			} else {
				return nil, row.invalid(row.date, err)
			}
		}
		return periods, nil
	}
	dayFirst, err := read(DayFirst)
	monthFirst, otherErr := read(MonthFirst)
	switch {
	case err != nil && otherErr == nil:
		return monthFirst, nil
	case err == nil && otherErr == nil && !slices.Equal(dayFirst, monthFirst):
		return nil, errors.New("its dates could start with the day or the month; write them as 2026-09-14")
	}
	return dayFirst, err
}

var (
	monthLayouts = []string{"2006-1", "2006/1", "2006.1", "1.2006", "1/2006", "1-2006", "Jan 2006", "January 2006", "Jan 06"}
	namedMonth   = regexp.MustCompile(`^(\pL+)[ .-]+(\d{2}|\d{4})( г\.?)?$`)
	// russianMonths are the letters that all forms of each name begin with.
	russianMonths = strings.Fields("янв фев мар апр ма июн июл авг сен окт ноя дек")
)

func parseMonth(text string) (period.Period, bool) {
	if parts := namedMonth.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		if at := slices.IndexFunc(russianMonths, func(start string) bool { return strings.HasPrefix(parts[1], start) }); at >= 0 {
			parts[1] = time.Month(at + 1).String()[:3]
		}
		text = parts[1] + " " + parts[2]
	}
	first, ok := parseFirst(monthLayouts, text)
	return period.Month(period.DayOf(first)), ok && first.Year() >= 2000
}
