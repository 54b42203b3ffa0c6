// Package bench holds what all benchmarks share: a report that is written as text, JSON or an HTML page
// with charts, and a little statistics. The benchmarks themselves are in the packages below it.
package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"yclens/internal/lists"
)

// Report is the outcome of one benchmark run.
type Report struct {
	Title   string   `json:"title"`
	Method  string   `json:"method,omitempty"` // what was measured and how, in a few sentences
	Tables  []Table  `json:"tables"`
	Notes   []string `json:"notes,omitempty"`
	Results any      `json:"results,omitempty"` // the benchmark's raw cases; in JSON only
}

// Table is a grid of cells. Its leading text cells name a row.
type Table struct {
	Title   string   `json:"title"`
	Columns []string `json:"columns"`
	Rows    [][]Cell `json:"rows"`
	Chart   []string `json:"-"` // columns that the HTML page also draws as bars, a chart each
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Cell is a text, or a number with a unit and perhaps a 95% interval.
type Cell struct {
	text     string
	numeric  bool
	value    float64
	decimals int
	unit     string
	interval *Interval
}

// Text is a cell of words.
func Text(text string) Cell { return Cell{text: text} }

// Int is a cell with a count.
func Int[N ~int | ~int64 | ~uint64](n N) Cell { return Number(float64(n), 0, "") }

// Number is a cell shown with the given number of decimals and a unit, such as " MB" or "×". NaN shows as a dash.
func Number(value float64, decimals int, unit string) Cell {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Cell{numeric: true, value: math.NaN()}
	}
	return Cell{numeric: true, value: value, decimals: decimals, unit: unit}
}

// Percent is a cell with a value from 0 to 100.
func Percent(value float64) Cell { return Number(value, 1, "%") }

// Ratio is a cell with the ratio of two figures.
func Ratio(value float64) Cell { return Number(value, 1, "×") }

// Millis is a cell with a duration in milliseconds, to about three digits.
func Millis(d time.Duration) Cell {
	ms := float64(d) / float64(time.Millisecond)
	decimals := 3
	for limit := 1.0; ms >= limit && decimals > 0; limit *= 10 {
		decimals--
	}
	return Number(ms, decimals, " ms")
}

// Share is a cell with hits as a percentage of total, and its interval.
func Share(hits, total int) Cell {
	return Percent(100 * float64(hits) / float64(total)).Within(Wilson(hits, total))
}

// Average is a cell with the mean of samples, and its interval.
func Average(samples []float64, decimals int, unit string) Cell {
	return Number(Mean(samples), decimals, unit).Within(MeanInterval(samples))
}

// Within adds an interval, in the cell's unit, unless it is empty or unknown.
func (c Cell) Within(i Interval) Cell {
	if i.Low < i.High {
		c.interval = &i
	}
	return c
}

// Value is the cell's number.
func (c Cell) Value() float64 { return c.value }

func (c Cell) digits(value float64) string { return strconv.FormatFloat(value, 'f', c.decimals, 64) }

// figure is the cell without its interval.
func (c Cell) figure() string {
	switch {
	case !c.numeric:
		return c.text
	case math.IsNaN(c.value):
		return "–"
	}
	return c.digits(c.value) + c.unit
}

func (c Cell) bounds() string {
	if c.interval == nil {
		return ""
	}
	return "(" + c.digits(c.interval.Low) + "–" + c.digits(c.interval.High) + ")"
}

func (c Cell) String() string { return strings.TrimSpace(c.figure() + " " + c.bounds()) }

// MarshalJSON writes a string, a number, null, or {"value", "low", "high"}.
func (c Cell) MarshalJSON() ([]byte, error) {
	switch {
	case !c.numeric:
		return json.Marshal(c.text)
	case math.IsNaN(c.value):
		return []byte("null"), nil
	case c.interval == nil:
		return []byte(c.digits(c.value)), nil
	}
	return fmt.Appendf(nil, `{"value":%s,"low":%s,"high":%s}`,
		c.digits(c.value), c.digits(c.interval.Low), c.digits(c.interval.High)), nil
}

// WriteJSON writes the report for programs.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the report for a terminal.
func (r Report) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	lines := []string{r.Title}
	if r.Method != "" {
		lines = append(lines, r.Method)
	}
	for _, t := range r.Tables {
		lines = append(lines, "", t.Title, strings.Join(t.Columns, "\t"))
		for _, row := range t.Rows {
			cells := lists.Map(row, func(c Cell) string { return printable(c.String()) })
			lines = append(lines, strings.Join(cells, "\t"))
		}
	}
	if len(r.Notes) > 0 {
		lines = append(append(lines, ""), r.Notes...)
	}
	if _, err := fmt.Fprintln(out, strings.Join(lines, "\n")); err != nil {
		return err
	}
	return out.Flush()
}

// printable replaces control characters, which could break a row or be run by the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
