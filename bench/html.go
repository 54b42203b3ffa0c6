package bench

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"yclens/internal/lists"
)

//go:embed report.html
var pageSource string

// WriteHTML writes the report as one page that needs no other file and no script.
func (r Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"charts": charts,
		"figure": Cell.figure,
		"bounds": Cell.bounds,
		"numeric": func(t Table, column int) bool {
			return len(t.Rows) > 0 && column < len(t.Rows[0]) && t.Rows[0][column].numeric
		},
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

type chart struct {
	Title string
	Bars  []bar
}

// bar is drawn in percent of the chart's width.
type bar struct {
	Label, Figure       string
	Width, Low, Whisker float64
}

func charts(t Table) []chart {
	var all []chart
	for column, title := range t.Columns {
		if slices.Contains(t.Chart, title) {
			all = append(all, chart{title, bars(t.Rows, column)})
		}
	}
	return all
}

func bars(rows [][]Cell, column int) []bar {
	rows = lists.Filter(rows, func(row []Cell) bool {
		return column < len(row) && row[column].numeric && !math.IsNaN(row[column].value)
	})
	longest := math.SmallestNonzeroFloat64
	for _, row := range rows {
		c := row[column]
		longest = max(longest, c.value)
		if c.interval != nil {
			longest = max(longest, c.interval.High)
		}
	}
	scale := func(value float64) float64 { return math.Round(1000*max(value, 0)/longest) / 10 }
	var all []bar
	for _, row := range rows {
		c := row[column]
		b := bar{Label: label(row), Figure: c.figure(), Width: scale(c.value)}
		if c.interval != nil {
			b.Low, b.Whisker = scale(c.interval.Low), scale(c.interval.High)-scale(c.interval.Low)
		}
		all = append(all, b)
	}
	return all
}

func label(row []Cell) string {
	var names []string
	for _, c := range row {
		if c.numeric {
			break
		}
		names = append(names, c.text)
	}
	return strings.Join(names, ", ")
}
