package finops

import (
	"strconv"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

// A trendTable is the trend of one currency. Its amounts add up down the table, and a row's series add up to its amount.
type trendTable struct {
	currency      string
	coverage      *coverage
	grain         store.Grain
	series, names []string
	groups        int // the number of all groups; series holds the largest
	amounts       map[cell]decimal.Decimal
	units         *figures // nil without per
}

// addTo adds the table to a reply, with the steps [from, to) and one row for the rest.
func (t trendTable) addTo(reply *op.Reply, total decimal.Decimal, steps []step, from, to int) {
	columns := []string{string(t.grain), "amount"}
	if t.grain != store.Daily {
		columns = append(columns, "days")
	}
	if t.units != nil {
		columns = append(columns, "units", "per_unit")
	}
	columns = append(columns, t.names...)
	down, rest := NewAmountColumn(total), ""
	var rows [][]string
	hidden := 0
	for i, step := range steps {
		days := t.coverage.count(step.days)
		if days == 0 {
			continue
		}
		if i < from || i >= to {
			hidden++
			continue
		}
		amount := t.amounts[cell{t.currency, "", step.start}]
		cells, across := []string{step.label, down.Cell(amount)}, NewAmountColumn(amount)
		if t.grain != store.Daily {
			cells = append(cells, strconv.Itoa(days))
		}
		if t.units != nil {
			cells = append(cells, t.units.perUnitCells(t.coverage, step.days, amount)...)
		}
		partial := len(t.series) > 0 && t.coverage.lacksAnAccount(t.currency, step.days)
		for _, series := range t.series {
			part, billed := t.amounts[cell{t.currency, series, step.start}]
			if !billed && partial {
				cells = append(cells, "") // unknown: the series may belong to the missing account
			} else {
				cells = append(cells, across.Cell(part))
			}
		}
		if len(t.series) > 0 && rest == "" {
			rest = RemainderRow(t.groups-len(t.series), across)
		}
		rows = append(rows, append(cells, FormatAmount(across.Remainder)))
	}
	if rest != "" {
		columns = append(columns, rest)
	}
	for i := range rows {
		rows[i] = rows[i][:len(columns)]
	}
	if name := RemainderRow(hidden, down); name != "" {
		rows = append(rows, padded(len(columns), name, FormatAmount(down.Remainder)))
	}
	reply.Table(t.currency, columns, rows)
}
