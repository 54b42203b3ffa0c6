package finops

import (
	"fmt"
	"slices"

	"yclens/finops/store"
	"yclens/internal/op"

	"github.com/shopspring/decimal"
)

// An AmountColumn formats the amounts of a table column, each rounded separately.
// Remainder is the part of the total that the cells so far do not account for.
type AmountColumn struct{ Remainder decimal.Decimal }

// NewAmountColumn starts a column that must add up to total.
func NewAmountColumn(total decimal.Decimal) *AmountColumn { return &AmountColumn{Round(total)} }

// Cell formats an amount and subtracts it from the remainder.
func (c *AmountColumn) Cell(amount decimal.Decimal) string {
	c.Remainder = c.Remainder.Sub(Round(amount))
	return FormatAmount(amount)
}

// RemainderRow names the row that makes columns add up: "other (n)" for n rows that are not shown,
// else "rounding". It returns "" if none is needed.
func RemainderRow(hidden int, columns ...*AmountColumn) string {
	switch {
	case hidden > 0:
		return fmt.Sprintf("other (%d)", hidden)
	case slices.ContainsFunc(columns, func(c *AmountColumn) bool { return !c.Remainder.IsZero() }):
		return roundingRow
	default:
		return ""
	}
}

// padded returns cells with empty ones added to make width.
func padded(width int, cells ...string) []string {
	return append(cells, make([]string, width-len(cells))...)
}

// RankRange returns the items of the ranks [from, to) that exist.
func RankRange[T any](items []T, from, to int) []T {
	return items[min(from, len(items)):min(to, len(items))]
}

// addNamedBreakdown is addBreakdown for a further table of a reply, whose name tells it from the first.
func addNamedBreakdown(reply *op.Reply, name string, result *store.Result, basis store.Basis, keys keyColumns, rows int) {
	first := len(reply.Tables)
	addBreakdown(reply, result, basis, keys, 0, rows)
	for i := first; i < len(reply.Tables); i++ {
		reply.Tables[i].Name = name + " " + reply.Tables[i].Name
	}
}
