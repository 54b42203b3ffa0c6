package infra

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// Arguments of a list. Embed one of these in an input and add to it. A text argument filters by the field of the same name,
// a *bool keeps the resources with or without that field, and the argument tagged role:"parent" picks the parent.
type (
	globalArgs struct {
		Name op.List `json:"name"`
		queryArgs
	}
	nameArgs struct {
		folderArgs
		Name op.List `json:"name"`
		queryArgs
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

func (globalArgs) folders() op.List { return nil }

type listInput interface {
	folderInput
	query() queryArgs
}

// A customFilter is an input with its own filter function, which runs last. The arguments that it handles are tagged role:"custom".
type customFilter interface {
	filter(r *Reader, records []*record, reply *op.Reply) ([]*record, error)
}

// A listOperation is the description of the operation that lists a kind. In holds its arguments.
type listOperation[In listInput] string

// listDefiner keeps a declaration from depending on the code that lists it, which would be an initialization cycle.
type listDefiner interface {
	define(e *Estate, k *kind) *op.Operation
}

func (description listOperation[In]) define(e *Estate, k *kind) *op.Operation {
	shortcutsOf := shortcutReader[In]()
	operation := define(e, k.op, k.lifetime, string(description), func(r *Reader, in In) (*op.Reply, error) {
		custom, _ := any(in).(customFilter)
		return r.list(k, in.query(), shortcutsOf(in), custom)
	})
	operation.WholeCloud = k.isCloudWide()
	return operation
}

func (r *Reader) list(k *kind, args queryArgs, given shortcuts, custom customFilter) (*op.Reply, error) {
	q, err := r.columnsOf(k, given.parentArgument).newQuery(args, given)
	if err != nil {
		return nil, err
	}
	deciding, head := q.deciding(), &op.Reply{}
	hasDetails := slices.ContainsFunc(deciding, func(c *column) bool { return c.inDetails })
	records, err := q.matches(given, custom, hasDetails, head)
	if err != nil {
		return nil, err
	}
	if !hasDetails && len(records) <= args.Limit && len(q.by) == 0 {
		records, hasDetails = r.withDetails(records), true
	}
	totals, oneStatus := totalsOf(records, len(records) <= min(args.Limit, maxRowsWithoutCounts))
	head.Facts = append(totals, head.Facts...)
	q.addTotals(records, head)
	if k.note != "" {
		head.Note("%s", k.note)
	}
	if len(q.by) > 0 {
		return q.groupedReply(head, records, args.Page)
	}
	if k.order != nil {
		records = slices.SortedStableFunc(slices.Values(records), k.order)
	}
	records = sorted(records, q.order, func(rec *record, key sortKey) rank { return q.rankOf(key.column.of(rec), rec.FolderID) })
	oneParent := len(given.parents) == 1 && !slices.ContainsFunc(records, func(rec *record) bool { return rec.parent.ID != records[0].parent.ID })
	shape := tableShape{status: !oneStatus, ids: len(given.names) > 0, folder: given.folders != 1 && len(given.parents) == 0, parent: !oneParent}
	onlyShown := lists.Filter(joinsFor(q.asked), func(j *join) bool { return !slices.Contains(joinsFor(deciding), j) })
	var page []*record
	return r.call.Paginate(args.Page, len(records), func(from, to int) *op.Reply {
		// What is only shown is read for the page alone. The longest page is built first.
		if len(page) < to-from {
			if page = r.withJoins(records[from:to], onlyShown, head); !hasDetails {
				page = r.withDetails(page)
			}
		}
		reply := head.Clone()
		q.addTable(reply, page[:to-from], shape)
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// matches returns the resources that pass every condition, with the joined fields that the query needs of all of them.
// Joins come last, since they cost requests or money for each resource.
func (q *query) matches(given shortcuts, custom customFilter, withDetails bool, reply *op.Reply) ([]*record, error) {
	if err := q.narrowFolders(); err != nil {
		return nil, err
	}
	r := q.r
	records, complete, err := r.candidates(q.kind, given.parentArgument, given.parents)
	if err != nil {
		return nil, err
	}
	if withDetails {
		records = r.withDetails(records)
		complete = complete && r.firstFailure() == nil
	}
	if withDetails || q.kind != Buckets.kind {
		q.noteUnusedLabels(records, reply)
	}
	if records, err = q.keep(records, false, complete, reply); err != nil {
		return nil, err
	}
	// Some models send false for every flag that they do not mean, so the reply says what that did.
	for _, f := range lists.Filter(given.fields, func(f fieldShortcut) bool { return f.isFlag && f.values[0] == flagOff }) {
		reply.Note("%s=false keeps only those without it; leave it out for all.", f.name)
	}
	if custom != nil {
		if records, err = custom.filter(r, records, reply); err != nil {
			return nil, err
		}
	}
	records = r.withJoins(records, joinsFor(q.deciding()), reply)
	return q.keep(records, true, r.firstFailure() == nil, reply)
}

// candidates returns the kind's resources under the given parents, or under all. If it could read none, that is an error, not an empty list.
func (r *Reader) candidates(k *kind, argument string, parentNames op.List) (records []*record, complete bool, err error) {
	if k == folders.kind {
		return r.chosen, !r.foldersMissing, nil
	}
	if k.gather != nil {
		return k.gather(r), r.firstFailure() == nil, r.Err()
	}
	parents, complete := r.parents(k)
	if err := r.Err(); err != nil && len(parents) == 0 {
		return nil, false, err
	}
	if len(parentNames) > 0 {
		if k.selectParents != nil {
			parents, err = k.selectParents(r, parentNames, parents)
		} else {
			parents, err = r.resolveEach(argument, k.parent.noun, parentNames, parents)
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
	return strings.Join(lists.Map(t, valueCount.String), ", ")
}

func (c valueCount) String() string { return strconv.Itoa(c.count) + " " + c.text }
