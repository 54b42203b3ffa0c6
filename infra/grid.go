package infra

import (
	"slices"

	"yclens/internal/op"
)

// maxColumns is more than any kind has.
const maxColumns = 16

// A grid builds a table cell by cell and drops the columns that stay empty.
type grid struct {
	columns []string
	used    [maxColumns]bool
	cells   []string
	row     int
	next    int // rows name their columns in one order, so this is usually the column to come
}

func newGrid(rows int) *grid {
	return &grid{columns: make([]string, 0, maxColumns), cells: make([]string, rows*maxColumns)}
}

func (g *grid) set(column, cell string) {
	at := g.next
	if at >= len(g.columns) || g.columns[at] != column {
		if at = slices.Index(g.columns, column); at < 0 {
			at, g.columns = len(g.columns), append(g.columns, column)
		}
	}
	g.cells[g.row*maxColumns+at] = cell
	g.used[at] = g.used[at] || cell != ""
	g.next = at + 1
}

func (g *grid) endRow() { g.row, g.next = g.row+1, 0 }

func (g *grid) addTo(reply *op.Reply, name string) {
	pack := func(cells []string) []string {
		packed := cells[:0]
		for i := range g.columns {
			if g.used[i] {
				packed = append(packed, cells[i])
			}
		}
		return slices.Clip(packed)
	}
	rows := make([][]string, g.row)
	for i := range rows {
		rows[i] = pack(g.cells[i*maxColumns : (i+1)*maxColumns])
	}
	reply.Table(name, pack(g.columns), rows)
}

// addRows adds a table with a row for each item, without the columns that stay empty.
func addRows[T any](reply *op.Reply, name string, columns []string, items []T, row func(T) []string) {
	table := newGrid(len(items))
	for _, item := range items {
		for i, cell := range row(item) {
			table.set(columns[i], cell)
		}
		table.endRow()
	}
	table.addTo(reply, name)
}
