package op

import "slices"

// CompactTable adds a table as Table does, without the columns that are empty in every row.
func (r *Reply) CompactTable(name string, columns []string, rows [][]string) {
	var filled []int
	for at := range columns {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[at] != "" }) {
			filled = append(filled, at)
		}
	}
	cells := make([]string, 0, len(filled)*(len(rows)+1))
	keepFilled := func(row []string) []string {
		for _, at := range filled {
			cells = append(cells, row[at])
		}
		return slices.Clip(cells[len(cells)-len(filled):])
	}
	compact := make([][]string, len(rows))
	for i, row := range rows {
		compact[i] = keepFilled(row)
	}
	r.Table(name, keepFilled(columns), compact)
}
