package infra

import (
	"slices"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// A rowList is a table whose rows an operation has put together from several kinds. It takes filter, by, sort and show like a kind's list.
type rowList struct {
	// noun names one row in errors, and table the table.
	noun, table string
	// declared holds the fields of an empty row, and values those that are valid even if no row has them.
	declared fields
	values   map[string][]string
}

// newRow takes the resource that the row is about, for its folder and labels.
func newRow(about *Resource, f fields) *record { return &record{Resource: about, fields: f} }

// listRows answers with the rows that pass the filter. describe adds their totals and the notes to the reply.
func (r *Reader) listRows(l rowList, rows []*record, args queryArgs, head *op.Reply, describe func(kept []*record)) (*op.Reply, error) {
	k := &kind{kindSpec: kindSpec{noun: l.noun, scope: inResource, values: map[string][]string{
		"folder": lists.Map(r.visible, func(folder *record) string { return r.FolderName(folder.ID) }),
	}}, statuses: func() []string { return nil }}
	for name, values := range l.values {
		k.values[name] = values
	}
	columns := &columnSet{r: r, kind: k}
	columns.addDeclared(l.declared, column{})
	q, err := columns.newQuery(args, shortcuts{})
	if err != nil {
		return nil, err
	}
	if rows, err = q.keep(rows, false, r.firstFailure() == nil, head); err != nil {
		return nil, err
	}
	head.Fact("total", op.Count(len(rows)))
	describe(rows)
	if len(q.by) > 0 {
		k.noun = l.table
		return q.groupedReply(head, rows, args.Page)
	}
	rows = sorted(rows, q.order, func(rec *record, key sortKey) rank { return q.rankOf(key.column.of(rec), rec.FolderID) })
	var shown []tableColumn[*record]
	for i, c := range columns.all {
		if asked := slices.Contains(q.asked, c); asked || i < len(l.declared) && !c.detailOnly {
			shown = append(shown, tableColumn[*record]{c.name, asked, func(rec *record) string { return r.cell(c, rec, valuesInList) }})
		}
	}
	return r.call.Paginate(args.Page, len(rows), func(from, to int) *op.Reply {
		reply := head.Clone()
		addColumns(reply, l.table, shown, rows[from:to])
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// countsOf counts rows by the text of one field.
func countsOf(rows []*record, name string) (counts counter) {
	for _, row := range rows {
		for _, v := range row.fields.valuesOf(name) {
			counts.add(v.text)
		}
	}
	return counts
}
