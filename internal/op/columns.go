package op

import (
	"slices"

	"yclens/internal/lists"
)

// CompactTable adds a table as Table does, without the columns that are empty in every row.
func (r *Reply) CompactTable(name string, columns []string, rows [][]string) {
	var filled []int
	for at := range columns {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[at] != "" }) {
			filled = append(filled, at)
		}
	}
	keepFilled := func(row []string) []string { return lists.Map(filled, func(at int) string { return row[at] }) }
	r.Table(name, keepFilled(columns), lists.Map(rows, keepFilled))
}
