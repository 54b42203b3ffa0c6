package infra

import (
	"slices"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// tableShape says which optional columns to show. Those that the arguments or the totals already give are left out.
type tableShape struct{ ids, folder, parent, status bool }

// Lists show this many values of a field; a list of one resource, and infra_get, show more.
const (
	valuesInList   = 6
	valuesInDetail = 100
)

type tableColumn[Row any] struct {
	name      string
	keepEmpty bool
	cell      func(Row) string
}

// addTable shows records: the kind's usual columns, then those that the filter leaves open, then those that were asked for.
func (q *query) addTable(reply *op.Reply, records []*record, shape tableShape) {
	limit := valuesInList
	if len(records) == 1 {
		limit = valuesInDetail
	}
	columns := q.usualColumns(records, shape, limit)
	put := func(c *column, keepEmpty bool) {
		shown := tableColumn[*record]{c.name, keepEmpty, func(rec *record) string { return q.r.cell(c, rec, limit) }}
		if at := slices.IndexFunc(columns, func(other tableColumn[*record]) bool { return other.name == c.name }); at >= 0 {
			columns[at] = shown
		} else {
			columns = append(columns, shown)
		}
	}
	for _, c := range lists.Filter(q.conditions, (*condition).isOpen) {
		put(c.column, false)
	}
	for _, c := range q.asked {
		put(c, true)
	}
	addColumns(reply, q.kind.noun, columns, records)
}

// usualColumns has ids only when a name was asked for, because an id costs as many tokens as the rest of a row.
func (q *query) usualColumns(records []*record, shape tableShape, limit int) (columns []tableColumn[*record]) {
	add := func(name string, cell func(*record) string) {
		if !slices.ContainsFunc(columns, func(c tableColumn[*record]) bool { return c.name == name }) {
			columns = append(columns, tableColumn[*record]{name: name, cell: cell})
		}
	}
	k := q.kind
	if slices.ContainsFunc(records, func(rec *record) bool { return rec.Name != "" }) {
		add("name", (*record).Title)
	} else {
		add("id", (*record).Title)
	}
	if shape.ids || k == folders.kind || k == clouds.kind {
		add("id", func(rec *record) string { return textIf(rec.Name != "" && rec.Name != rec.ID, rec.ID) })
	}
	if shape.parent && k.parent != nil {
		add(k.parent.noun, func(rec *record) string { return rec.parent.Title() })
	} else if shape.folder && k != folders.kind {
		add("folder", func(rec *record) string { return q.r.FolderName(rec.FolderID) })
	}
	if shape.status {
		add("status", func(rec *record) string { return rec.Status })
	}
	add("health", func(rec *record) string { return rec.Health })
	for _, rec := range records { // records differ in their fields if the details of some were not read
		for i := range rec.fields {
			if name := rec.fields[i].name; !rec.fields[i].detailOnly {
				add(name, func(rec *record) string { return q.r.valuesText(rec.fields.valuesOf(name), rec.FolderID, limit) })
			}
		}
	}
	return columns
}

// addColumns adds a table without the columns that are empty in every row, unless they are to be kept.
func addColumns[Row any](reply *op.Reply, name string, columns []tableColumn[Row], rows []Row) {
	columns = lists.Filter(columns, func(c tableColumn[Row]) bool {
		return c.keepEmpty || slices.ContainsFunc(rows, func(row Row) bool { return c.cell(row) != "" })
	})
	reply.Table(name, lists.Map(columns, func(c tableColumn[Row]) string { return c.name }), lists.Map(rows, func(row Row) []string {
		return lists.Map(columns, func(c tableColumn[Row]) string { return c.cell(row) })
	}))
}

// addRows adds a table with a row for each item, without the columns that stay empty.
func addRows[T any](reply *op.Reply, name string, columns []string, items []T, row func(T) []string) {
	reply.CompactTable(name, columns, lists.Map(items, row))
}
