package finops

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"
)

// A tally spells the amounts of a column, each rounded alone, and keeps what they leave of its total.
type tally struct{ left decimal.Decimal }

func tallyOf(total decimal.Decimal) *tally { return &tally{rounded(total)} }

func (t *tally) take(amount decimal.Decimal) string {
	t.left = t.left.Sub(rounded(amount))
	return spell(amount)
}

// restRow names the row that makes columns add up: "other (n)" for n rows that are not shown,
// else "rounding". It returns "" if none is needed.
func restRow(hidden int, columns ...*tally) string {
	switch {
	case hidden > 0:
		return fmt.Sprintf("other (%d)", hidden)
	case slices.ContainsFunc(columns, func(t *tally) bool { return !t.left.IsZero() }):
		return rounding
	default:
		return ""
	}
}

// padded returns cells with empty ones added to make width.
func padded(width int, cells ...string) []string {
	return append(cells, make([]string, width-len(cells))...)
}
