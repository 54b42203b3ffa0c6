package infra

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/op"
)

// Arguments of a list. Embed one of these in an input and add to it. A text argument filters by the field of the same name,
// a *bool keeps the resources with or without that field, and the argument tagged role:"parent" picks the parent.
type (
	pageArgs   struct{ op.Page }
	globalArgs struct {
		Name op.List `json:"name"`
		pageArgs
	}
	nameArgs struct {
		folderArgs
		Name op.List `json:"name"`
		pageArgs
	}
	labelArgs struct {
		nameArgs
		Label op.List `json:"label" desc:"key or key=value"`
	}
	statusArgs struct {
		labelArgs
		Status op.List `json:"status"`
	}
)

func (in pageArgs) page() op.Page   { return in.Page }
func (globalArgs) folders() op.List { return nil }

type listInput interface {
	folderInput
	page() op.Page
}

// A customFilter is an input with its own filter function, which runs last. The arguments that it handles are tagged role:"custom".
type customFilter interface {
	filter(r *Reader, records []*record, reply *op.Reply) ([]*record, error)
}

var errWholeCloud = op.Errorf(op.Denied, "this is about a whole cloud or organization, and the role is limited to some folders")

// A listOperation is the description of the operation that lists a kind. In holds its arguments.
type listOperation[In listInput] string

// listDefiner keeps a declaration from depending on the code that lists it, which would be an initialization cycle.
type listDefiner interface {
	define(e *Estate, k *kind) *op.Operation
}

func (description listOperation[In]) define(e *Estate, k *kind) *op.Operation {
	filtersOf := filterReader[In]()
	return define(e, k.op, k.lifetime, string(description), func(r *Reader, in In) (*op.Reply, error) {
		custom, _ := any(in).(customFilter)
		return r.list(k, filtersOf(in), custom, in.page())
	})
}

func (r *Reader) list(k *kind, filters filters, custom customFilter, page op.Page) (*op.Reply, error) {
	if r.call.Scope.Restricted() && k.isCloudWide() {
		return nil, errWholeCloud
	}
	records, complete, err := r.candidates(k, filters.parents)
	if err != nil {
		return nil, err
	}
	head := &op.Reply{}
	records, hasDetails, err := r.applyFilters(k, records, filters, complete, head)
	if err != nil {
		return nil, err
	}
	if custom != nil {
		if records, err = custom.filter(r, records, head); err != nil {
			return nil, err
		}
	}
	if k.order != nil {
		records = slices.SortedStableFunc(slices.Values(records), k.order)
	}
	if !hasDetails && len(records) <= page.Limit {
		records, hasDetails = r.withDetails(records), true
	}
	totals, oneStatus := totalsOf(records, len(records) <= min(page.Limit, maxRowsWithoutCounts))
	oneParent := len(filters.parents) == 1 && !slices.ContainsFunc(records, func(rec *record) bool { return rec.parent.ID != records[0].parent.ID })
	shape := tableShape{status: !oneStatus, ids: len(filters.names) > 0, folder: filters.folders != 1 && len(filters.parents) == 0, parent: !oneParent}
	return r.call.Paginate(page, len(records), func(from, to int) *op.Reply {
		reply := head.Clone()
		reply.Facts = append(slices.Clip(totals), reply.Facts...)
		shown := records[from:to]
		if !hasDetails {
			shown = r.withDetails(shown)
		}
		r.addTable(reply, k, shown, shape)
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// candidates returns the kind's resources under the given parents, or under all. If it could read none, that is an error, not an empty list.
func (r *Reader) candidates(k *kind, parentNames op.List) (records []*record, complete bool, err error) {
	if k == folders.kind {
		return r.chosen, !r.foldersMissing, nil
	}
	parents, complete := r.parents(k)
	if err := r.Err(); err != nil && len(parents) == 0 {
		return nil, false, err
	}
	if len(parentNames) > 0 {
		if k.selectParents != nil {
			parents, err = k.selectParents(r, parentNames, parents)
		} else {
			parents, err = r.resolveEach(k.parent.noun, parentNames, parents)
		}
		if err != nil {
			return nil, false, err
		}
		complete = true
	}
	r.requireReadsIn(parents)
	records, allRead := r.recordsIn(k, parents)
	return records, complete && allRead, r.Err()
}

// maxRowsWithoutCounts is the size up to which a list has no counts by status, which would only repeat its rows.
const maxRowsWithoutCounts = 3

// totalsOf counts all matches, whatever part of them is shown. If they have one status, it is said once.
func totalsOf(records []*record, few bool) (totals op.Facts, oneStatus bool) {
	var statuses, healths counter
	var bytes int64
	for _, rec := range records {
		if !few {
			statuses.add(rec.Status)
			healths.add(rec.Health)
		}
		bytes += rec.bytes
	}
	totals = append(make(op.Facts, 0, 4), op.Fact{Key: "total", Value: op.Count(len(records))})
	if oneStatus = len(statuses) == 1 && statuses[0].count == len(records); oneStatus || len(statuses) > 1 {
		totals = append(totals, op.Fact{Key: "by_status", Value: op.Text(statuses.String())})
	}
	if len(healths) > 1 {
		totals = append(totals, op.Fact{Key: "by_health", Value: op.Text(healths.String())})
	}
	if bytes > 0 && len(records) > 1 {
		totals = append(totals, op.Fact{Key: "total_size", Value: op.Text(SizeText(bytes))})
	}
	return totals, oneStatus
}

// A counter counts how often each of a few texts occurs.
type counter []valueCount

type valueCount struct {
	text  string
	count int
}

func (t *counter) add(text string) {
	for i := range *t {
		if (*t)[i].text == text {
			(*t)[i].count++
			return
		}
	}
	if text != "" {
		*t = append(*t, valueCount{text, 1})
	}
}

// String gives the commonest first: "12 running, 2 stopped".
func (t counter) String() string {
	slices.SortStableFunc(t, func(a, b valueCount) int { return cmp.Compare(b.count, a.count) })
	return strings.Join(mapped(t, valueCount.String), ", ")
}

func (c valueCount) String() string { return strconv.Itoa(c.count) + " " + c.text }

// tableShape says which optional columns to show. Those that the arguments or the totals already give are left out.
type tableShape struct{ ids, folder, parent, status bool }

// Lists show this many values of a field; a list of one resource, and infra_get, show more.
const (
	valuesInList   = 6
	valuesInDetail = 100
)

// addTable shows records of one kind, without the columns that are empty in all of them.
// An id costs as many tokens as the rest of a row, so it appears only when a name was asked for.
func (r *Reader) addTable(reply *op.Reply, k *kind, records []*record, shape tableShape) {
	limit := valuesInList
	if len(records) == 1 {
		limit = valuesInDetail
	}
	title := "id"
	if slices.ContainsFunc(records, func(rec *record) bool { return rec.Name != "" }) {
		title = "name"
	}
	columns := []string{title, "id", "folder", "status", "health"}
	showParent := shape.parent && k.parent != nil
	if showParent {
		columns[2] = k.parent.noun
	}
	fixed := len(columns)
	for _, rec := range records { // records differ in their fields if the details of some were not read
		for i := range rec.fields {
			if f := &rec.fields[i]; !f.detailOnly && !slices.Contains(columns[fixed:], f.name) && (f.name != "id" || !shape.ids) {
				columns = append(columns, f.name)
			}
		}
	}
	addRows(reply, k.noun, columns, records, func(rec *record) []string {
		showID := shape.ids && rec.Name != "" && rec.Name != rec.ID || k == folders.kind || k == clouds.kind
		row := append(make([]string, 0, len(columns)), rec.Title(), textIf(showID && title != "id", rec.ID), "", textIf(shape.status, rec.Status), rec.Health)
		if showParent {
			row[2] = rec.parent.Title()
		} else if shape.folder && k != folders.kind {
			row[2] = r.FolderName(rec.FolderID)
		}
		for _, name := range columns[fixed:] {
			row = append(row, r.valuesText(rec.fields.valuesOf(name), rec.FolderID, limit))
		}
		return row
	})
}

// addRows adds a table with a row for each item, without the columns that stay empty.
func addRows[T any](reply *op.Reply, name string, columns []string, items []T, row func(T) []string) {
	reply.CompactTable(name, columns, mapped(items, row))
}
