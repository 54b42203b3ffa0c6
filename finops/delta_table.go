package finops

import (
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// A deltaColumn is a column in a table of changes. One without an amount shows the percentage or the status.
type deltaColumn struct {
	name   string
	amount func(delta) decimal.Decimal
}

var (
	laterColumn       = deltaColumn{"amount", func(m delta) decimal.Decimal { return m.after }}
	earlierColumn     = deltaColumn{"before", func(m delta) decimal.Decimal { return m.before }}
	changeColumn      = deltaColumn{"change", delta.change}
	percentColumn     = deltaColumn{name: "pct"}
	fromCreditsColumn = deltaColumn{"from_credits", func(m delta) decimal.Decimal { return m.fromCredits }}
)

// withCredits adds a column of credits if some row would mislead without it.
func withCredits(columns []deltaColumn, credits deltaColumn, rowsByCurrency map[string][]delta) []deltaColumn {
	for _, rows := range rowsByCurrency {
		if slices.ContainsFunc(rows, func(m delta) bool { return creditsMatter(m.fromCredits, m.change().Sub(m.fromCredits)) }) {
			return append(columns, credits)
		}
	}
	return columns
}

func deltaHeader(keys keyColumns, columns []deltaColumn) []string {
	return keys.header(lists.Map(columns, func(c deltaColumn) string { return c.name })...)
}

func (m delta) row(keys keyColumns, columns []deltaColumn) []string {
	return keys.row(m.keys, lists.Map(columns, func(c deltaColumn) string {
		if c.amount == nil {
			return m.percent()
		}
		return FormatAmount(c.amount(m))
	})...)
}

// addDeltas adds a table of some of a number of groups, with a row for the rest that makes each column add up to total's.
func addDeltas(reply *op.Reply, name string, keys keyColumns, columns []deltaColumn, total delta, shown []delta, groups int) {
	rows := lists.Map(shown, func(m delta) []string { return m.row(keys, columns) })
	var sums []*AmountColumn
	rest := make([]string, len(columns))
	for i, c := range columns {
		if c.amount != nil {
			sum := NewAmountColumn(c.amount(total))
			for _, m := range shown {
				sum.Cell(c.amount(m))
			}
			sums, rest[i] = append(sums, sum), FormatAmount(sum.Remainder)
		}
	}
	if restName := RemainderRow(groups-len(shown), sums...); restName != "" {
		rows = append(rows, keys.remainderRow(restName, rest...))
	}
	reply.Table(name, deltaHeader(keys, columns), rows)
	noteMonthly(reply, shown)
}

func noteMonthly(reply *op.Reply, shown []delta) {
	if slices.ContainsFunc(shown, func(m delta) bool { return m.status == store.MonthlyCharge }) {
		reply.Note("monthly: billed once a month, on a day that only one of the periods has.")
	}
}
