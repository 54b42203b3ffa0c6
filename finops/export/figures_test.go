package export

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestFiguresAsPeopleSaveThem(t *testing.T) {
	const months, days = "months 2026-03-01=1200000 2026-05-01=5.5", "days 2026-03-12=1200000 2026-03-14=5.5"
	for content, want := range map[string]string{
		"date,value\n2026-03,1200000\n2026-05,5.5\n":                                   months,
		"\ufeffЗаказы\r\n\r\nМесяц;Заказы\r\nмар.26;1 200 000\r\n;\r\nМай 2026 г.;5,5": months,
		"VALUE\tnote\tDate\n1,200,000\t\t01.03.2026\n5.5\tlow\t01.05.2026\n":           months,
		"date,value\rMar-26,\"1,200,000\"\r05.2026,5.5\r2026-06,\r":                    months,
		"date,value\n3/12/2026,1.2e6\ndate,value\n3/14/2026,5.5\n":                     days,
		"date|value\n12/03/2026|1200000\n14/03/2026 00:00|5.5\n":                       days,
		"date,value\n2026-03-12 00:00:00+05,1200000\n2026-03-13T21:00:00Z,5.5\n":       days,
		"date,value\n2026-03-31,1200000\n2026-05-31T00:00:00+03:00,5.5\n":              months,

		"date,value\n2026-03-02,1\n2026-03-09,1\n": "its dates are a week or more apart; give a figure for each day or each month",
		"date,value\n2026-03-01,1\n":               "its one date could be a day or a month; write a month as 2026-09",
		"date,value\n2026-03,-1\n":                 `line 2: "-1" is below zero`,
		"day,orders,returns\n2026-03-02,1,2\n":     "it has no header with the columns date and value",
		"date,value\n02/03/2026,1\n":               "its dates could start with the day or the month; write them as 2026-09-14",
		"date,value\n2026-03,1\n2026-03-02,1\n":    "it has both days and months; keep one kind",
		"date,value\n2026-03-02,1\n02.03.2026,2\n": `line 3: "02.03.2026" is there twice`,
		"date,value\n2026-03,1,200\n":              "line 2 has more fields than the header; put a number with a comma in quotes",
		"date,value\n2026-03,\"1,200\"\n":          "the mark in 1,200 could be decimal or separate thousands; save the numbers without separators",
		"date,value\n2026-03,many\n":               `line 2: "many" is not a number`,
		"date,value\n2026-03,1\nTotal,1\n":         `line 3: "Total" is not a date such as 2026-09-14 or 14.09.2026, in the years 2000 to 2099`,
		"\xe4\xe0\xf2\xe0;value\n2026-03;1\n":      "the text is not UTF-8; save it as CSV UTF-8",
	} {
		f, err := ReadFigures([]byte(content))
		got := []string{map[bool]string{true: "months", false: "days"}[f.Monthly]}
		for _, day := range slices.Sorted(maps.Keys(f.Values)) {
			got = append(got, fmt.Sprint(day, "=", f.Values[day]))
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}
