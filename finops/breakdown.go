package finops

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

const breakdownDescription = "Spend split by service, folder, resource, label etc., largest first. By sku adds quantity and unit price. Not over time."

type breakdownInput struct {
	By op.List `json:"by" default:"service" desc:"1-2 of account,cloud,folder,service,sku,resource,label.KEY"`
	selectionArgs
	rankArgs
}

func (v *view) breakdown(ctx context.Context, in breakdownInput) (*op.Reply, error) {
	s, by, err := v.grouped(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	q := s.query(s.days, by...)
	q.Top = in.Top
	result, err := v.sum(ctx, q)
	if err != nil {
		return nil, err
	}
	longest := 0
	for _, total := range result.Totals {
		longest = max(longest, total.Groups)
	}
	head := v.totalled(s, result, by...)
	return v.ranked(in.rankArgs, longest, by, func(from, to int) *op.Reply {
		reply := head.Clone()
		v.addBreakdown(reply, result, s.basis, by, from, to)
		return reply
	})
}

// addBreakdown adds a table for each currency, with the ranks [from, to) and a row for the rest.
func (v *view) addBreakdown(reply *op.Reply, result *store.Result, basis store.Basis, by []store.Dimension, from, to int) {
	columns, names := columnsOf(by, "amount", "share"), v.keysNamer(by)
	withUsage, credited, unmetered := slices.Contains(by, store.SKU), false, false
	if withUsage {
		columns = append(columns, "quantity", "unit", "unit_price")
	}
	for _, currency := range currencies(result.Totals) {
		total := result.Totals[currency].On(basis)
		amounts, shown := tallyOf(total), ranks(rowsIn(result, currency), from, to)
		var rows [][]string
		for _, row := range shown {
			amount := row.On(basis)
			cells := append(names(row.Keys), amounts.take(amount), share(amount, total))
			if withUsage {
				cells = append(cells, usageCells(row)...)
				credited = credited || !amount.Equal(row.Cost)
				unmetered = unmetered || !row.Quantity.IsZero() && !row.MeteredCost.Equal(row.Cost)
			}
			rows = append(rows, cells)
		}
		if name := restRow(result.Totals[currency].Groups-len(shown), amounts); name != "" {
			cells := append(padded(len(by), name), spell(amounts.left), share(amounts.left, total))
			rows = append(rows, padded(len(columns), cells...))
		}
		reply.Table(currency, columns, rows)
	}
	if credited {
		reply.Note("unit_price is before credits.")
	}
	if unmetered {
		reply.Note("unit_price leaves out charges that have no quantity.")
	}
}

func usageCells(row store.Row) []string {
	if row.Quantity.IsZero() {
		return padded(3)
	}
	return []string{precise(row.Quantity), row.Unit, precise(divide(row.MeteredCost, row.Quantity))}
}

// precise spells a quantity or a price to at least two places and five significant digits, without trailing zeros.
func precise(number decimal.Decimal) string {
	digitsBeforePoint := int32(number.NumDigits()) + number.Exponent()
	return number.Round(max(places, 5-digitsBeforePoint)).String()
}
