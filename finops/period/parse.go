package period

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxDays is the length of the longest period that Parse accepts: about ten years.
const MaxDays = 3660

// Dates outside these years are typing mistakes; the store's date type ends in 2149.
const firstYear, lastYear = 2000, 2099

var (
	lastDays = regexp.MustCompile(`^(?:last_)?(\d{1,6})_?d(?:ays?)?$`)
	quarter  = regexp.MustCompile(`^(\d{4})_?q([1-4])$`)
	spacing  = strings.NewReplacer(" ", "_", "-", "_")

	errSyntax = errors.New("not a period")
)

// Parse reads a period: a word such as mtd or last_month, a number of finished days such as 30d,
// a year, quarter, month or day, or two of those joined by "..". An empty text means mtd.
//
// A running week, month, quarter or year is returned whole, so that it can still be recognised
// as one; the caller cuts it at today with Through.
func Parse(text string, today Day) (Period, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return Month(today), nil
	}
	first, last, isRange := strings.Cut(text, "..")
	p, err := parseOne(strings.TrimSpace(first), today)
	if err == nil && isRange {
		var end Period
		end, err = parseOne(strings.TrimSpace(last), today)
		p.To = end.To
	}
	switch {
	case err != nil:
		return Period{}, err
	case p.Empty():
		return Period{}, errors.New("it ends before it starts")
	case p.Days() > MaxDays:
		return Period{}, fmt.Errorf("it is longer than %d days", MaxDays)
	case p.From < Date(firstYear, 1, 1) || p.To > Date(lastYear, 12, 31):
		return Period{}, fmt.Errorf("it is outside the years %d to %d", firstYear, lastYear)
	}
	return p, nil
}

func parseOne(text string, today Day) (Period, error) {
	word := spacing.Replace(text)
	if p, ok := relative(word, today); ok {
		return p, nil
	}
	if m := lastDays.FindStringSubmatch(word); m != nil {
		n, _ := strconv.Atoi(m[1]) // the pattern admits only digits
		return Period{today - Day(n), today - 1}, nil
	}
	if m := quarter.FindStringSubmatch(word); m != nil {
		year, _ := strconv.Atoi(m[1])
		n, _ := strconv.Atoi(m[2])
		return Quarter(Date(year, time.Month(3*n), 1)), nil
	}
	for _, form := range dateForms {
		if t, err := time.Parse(form.layout, text); err == nil {
			return form.span(DayOf(t)), nil
		}
	}
	return Period{}, errSyntax
}

var dateForms = []struct {
	layout string
	span   func(Day) Period
}{
	{"2006-1-2", Single},
	{"2.1.2006", Single},
	{"2006-1", Month},
	{"1.2006", Month},
	{"January 2006", Month},
	{"Jan 2006", Month},
	{"2006", Year},
}

func relative(word string, today Day) (Period, bool) {
	switch word {
	case "today":
		return Single(today), true
	case "yesterday":
		return Single(today - 1), true
	case "wtd", "this_week":
		return Week(today), true
	case "mtd", "this_month":
		return Month(today), true
	case "qtd", "this_quarter":
		return Quarter(today), true
	case "ytd", "this_year":
		return Year(today), true
	case "next_month":
		return Month(Month(today).To + 1), true
	case "last_week":
		return Week(today - 7), true
	case "last_month":
		return Month(today).Previous(), true
	case "last_quarter":
		return Quarter(today).Previous(), true
	case "last_year":
		return Year(today).Previous(), true
	}
	return Period{}, false
}
