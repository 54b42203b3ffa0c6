package finops

import (
	"cmp"
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

func (d Deps) breakdownOperation() *op.Operation {
	return define(d, namedReply, (*view).breakdown, op.Def[breakdownInput]{
		Name: "cost_breakdown", Risk: op.RiskRead,
		Description: "Spend split by service, folder, workload, team, label etc., largest first. By sku adds quantity and unit price. Not day by day.",
	})
}

type breakdownInput struct {
	By op.List `json:"by" default:"service" desc:"1-2 of account,cloud,folder,service,sku,resource,workload,label.KEY or a dimension; also month"`
	selectionArgs
	op.Ranking
}

func (v *view) breakdown(ctx context.Context, in breakdownInput) (renderer, error) {
	by, err := v.dimensionsOrMonth(in.By)
	if err != nil {
		return nil, err
	}
	s, err := v.selection(ctx, in.selectionArgs)
	if err != nil {
		return nil, err
	}
	if days := s.days.Within(s.span); slices.Contains(by, store.CalendarMonth) && !days.Empty() {
		in.Top *= monthsIn(days)
	}
	result, err := v.sumWithQuantity(ctx, s.ranking(s.days, in.Top, by...))
	if err != nil {
		return nil, err
	}
	longest := 0
	for _, total := range result.Totals {
		longest = max(longest, total.Groups)
	}
	head := v.replyWithSpend(s, result, by...)
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return v.fitRows(ranks.Len(), by, func(n int, names resourceNames) *op.Reply {
		reply := head.Clone()
		addBreakdown(reply, result, s.basis, v.keyColumns(by, names), ranks.From, ranks.From+n)
		return ranks.WithCursor(reply, n)
	}), nil
}

// sumWithQuantity is sum, with the quantities of the rows and of their total if they are all in one unit.
func (v *view) sumWithQuantity(ctx context.Context, q store.Query) (*store.Result, error) {
	return v.snapshot.SumWithUsage(ctx, v.withinView(q), v.dictionary)
}

// monthsIn counts the calendar months that have any of some days.
func monthsIn(days period.Period) (n int) {
	for day := days.From; day <= days.To; day = period.Month(day).To + 1 {
		n++
	}
	return n
}

// addBreakdown adds a table for each currency, with the ranks [from, to) and a row for the rest.
// It shows each row's credits if they paid for most of some row.
func addBreakdown(reply *op.Reply, result *store.Result, basis store.Basis, keys keyColumns, from, to int) {
	columns := keys.header("amount", "share")
	withUsage, credited, withoutQuantity := slices.Contains(keys.by, store.SKU), false, false
	if withUsage {
		columns = append(columns, "quantity", "unit", "unit_price")
	}
	withQuantity := !withUsage && result.Usage.Unit != ""
	if withQuantity {
		columns = append(columns, "quantity")
	}
	withCredits := slices.ContainsFunc(result.Rows, func(row store.Row) bool {
		return creditsMatter(creditOn(store.Total{Amounts: row.Amounts}, basis), row.Cost)
	})
	if withCredits {
		columns = append(columns, "credits")
	}
	if result.Usage.Unit != "" {
		reply.Fact("quantity", op.Text(formatPrecise(result.Usage.Quantity)))
		reply.Fact("unit", op.Text(result.Usage.Unit))
	}
	for _, currency := range currencies(result.Totals) {
		total := result.Totals[currency].On(basis)
		amounts, shown := NewAmountColumn(total), RankRange(rowsIn(result, currency), from, to)
		if at := slices.Index(keys.by, store.CalendarMonth); at >= 0 {
			shown = slices.SortedStableFunc(slices.Values(shown), func(a, b store.Row) int { return cmp.Compare(a.Keys[at], b.Keys[at]) })
		}
		var rows [][]string
		for _, row := range shown {
			amount := row.On(basis)
			cells := keys.row(row.Keys, amounts.Cell(amount), share(amount, total))
			if withUsage {
				cells = append(cells, usageCells(row)...)
				credited = credited || !amount.Equal(row.Cost)
				withoutQuantity = withoutQuantity || !row.Quantity.IsZero() && !row.MeteredCost.Equal(row.Cost)
			}
			if withQuantity {
				cells = append(cells, usageCells(row)[0])
			}
			if withCredits {
				cells = append(cells, FormatAmount(creditOn(store.Total{Amounts: row.Amounts}, basis)))
			}
			rows = append(rows, cells)
		}
		if name := RemainderRow(result.Totals[currency].Groups-len(shown), amounts); name != "" {
			cells := keys.remainderRow(name, FormatAmount(amounts.Remainder), share(amounts.Remainder, total))
			rows = append(rows, padded(len(columns), cells...))
		}
		reply.Table(currency, columns, rows)
	}
	if credited {
		reply.Note("unit_price is before credits.")
	}
	if withoutQuantity {
		reply.Note("unit_price leaves out charges that have no quantity.")
	}
}

func usageCells(row store.Row) []string {
	if row.Quantity.IsZero() {
		return padded(3)
	}
	return []string{formatPrecise(row.Quantity), row.Unit, formatPrecise(Divide(row.MeteredCost, row.Quantity))}
}

// formatPrecise rounds a quantity or a price to two places or five significant digits, whichever keeps more, and drops trailing zeros.
func formatPrecise(number decimal.Decimal) string {
	digitsBeforePoint := int32(number.NumDigits()) + number.Exponent()
	return number.Round(max(places, 5-digitsBeforePoint)).String()
}
