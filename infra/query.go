package infra

import (
	"reflect"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// queryArgs are the arguments that every list takes.
type queryArgs struct {
	Filter string  `json:"filter" desc:"any field: a=x*,label.k!=y"`
	By     op.List `json:"by" desc:"count and sum by fields"`
	Sort   op.List `json:"sort" desc:"-field descends"`
	Show   op.List `json:"show" desc:"more fields"`
	op.Page
}

func (in queryArgs) query() queryArgs { return in }

// shortcuts are a list's own arguments that choose among its resources.
type shortcuts struct {
	folders                        int
	parentArgument                 string
	parents, names, status, labels op.List
	fields                         []fieldShortcut
}

// A fieldShortcut is an argument that is named after a field. A flag's value is yes or no.
type fieldShortcut struct {
	name   string
	values op.List
	isFlag bool
}

// shortcutReader returns the function that picks the shortcuts out of an input.
func shortcutReader[In any]() func(In) shortcuts {
	var arguments []reflect.StructField
	var parentArgument string
	for _, f := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		if _, shared := reflect.TypeFor[queryArgs]().FieldByName(f.Name); !shared && !f.Anonymous && f.Tag.Get("role") != "custom" {
			arguments = append(arguments, f)
		}
		if f.Tag.Get("role") == "parent" {
			parentArgument = f.Tag.Get("json")
		}
	}
	return func(in In) shortcuts {
		input, s := reflect.ValueOf(in), shortcuts{parentArgument: parentArgument}
		for _, a := range arguments {
			given := input.FieldByIndex(a.Index)
			if given.IsZero() {
				continue
			}
			values, isList := reflect.TypeAssert[op.List](given)
			switch name := a.Tag.Get("json"); name {
			case parentArgument:
				s.parents = values
			case "name":
				s.names = values
			case "folder":
				s.folders = len(values)
			case "status":
				s.status = values
			case "label":
				s.labels = values
			default:
				if !isList {
					values = op.List{yesOrNo(given.Elem().Bool())}
				}
				s.fields = append(s.fields, fieldShortcut{name, values, !isList})
			}
		}
		return s
	}
}

// A query is a list's arguments, with their fields resolved.
type query struct {
	*columnSet
	conditions []*condition
	by         []*column
	order      []sortKey
	// asked holds the columns of show and sort, which stay in the table even if they are empty.
	asked []*column
}

// A sortKey without a column is the count of a group.
type sortKey struct {
	column     *column
	descending bool
}

const (
	countColumn = "count"
	maxGroupBy  = 2
	maxSortKeys = 3
)

func (s *columnSet) newQuery(args queryArgs, given shortcuts) (*query, error) {
	q := &query{columnSet: s}
	if err := q.addShortcuts(given); err != nil {
		return nil, err
	}
	if err := q.addFilter(args.Filter); err != nil {
		return nil, err
	}
	for _, name := range args.By {
		c, err := q.named("by", name)
		if err != nil {
			return nil, err
		}
		q.by = appendNew(q.by, c)
	}
	if len(q.by) > maxGroupBy {
		return nil, op.Invalid("by takes one or two fields").WithHint("Put the others in filter.")
	}
	if len(args.Sort) > maxSortKeys {
		return nil, op.Invalid("sort takes at most %d fields", maxSortKeys)
	}
	for _, text := range args.Sort {
		name, descending := strings.CutPrefix(text, "-")
		c, err := q.ask("sort", name)
		if err != nil {
			return nil, err
		}
		q.order = append(q.order, sortKey{c, descending})
	}
	for _, name := range args.Show {
		if _, err := q.ask("show", name); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// ask adds a column to the table. For the count of a group, which is always there, it returns nil.
func (q *query) ask(argument, name string) (*column, error) {
	if len(q.by) > 0 && strings.EqualFold(name, countColumn) {
		return nil, nil
	}
	c, err := q.named(argument, name)
	if err != nil {
		return nil, err
	}
	if len(q.by) > 0 && !c.summed && !slices.Contains(q.by, c) {
		sums := lists.Map(lists.Filter(q.all, func(c *column) bool { return c.summed }), func(c *column) string { return c.name })
		return nil, op.Invalid("%s cannot take %s together with by, as it does not add up", argument, c.name).
			WithHint("Use a field of by, or one of: %s.", strings.Join(append([]string{countColumn}, sums...), ", "))
	}
	q.asked = appendNew(q.asked, c)
	return c, nil
}

// sums returns the columns that are added up: those asked for and, in groups, also those that need no join.
func (q *query) sums() []*column {
	return lists.Filter(q.all, func(c *column) bool {
		return c.summed && !slices.Contains(q.by, c) && (slices.Contains(q.asked, c) || len(q.by) > 0 && c.join == nil)
	})
}

// deciding returns the columns that are needed of every match, and not only of those on the page.
func (q *query) deciding() []*column {
	columns := slices.Concat(q.by, q.sums(), lists.Map(q.conditions, func(c *condition) *column { return c.column }),
		lists.Map(q.order, func(key sortKey) *column { return key.column }))
	return lists.Filter(columns, func(c *column) bool { return c != nil })
}

// noteUnusedLabels points out a label key that nothing has, which may be misspelt: every resource then counts as being without it.
func (q *query) noteUnusedLabels(records []*record, reply *op.Reply) {
	for _, c := range q.all {
		key, isLabel := strings.CutPrefix(c.name, labelPrefix)
		if !isLabel || len(records) == 0 || slices.ContainsFunc(records, func(rec *record) bool { f := c.of(rec); return f == nil || !f.isEmpty() }) {
			continue
		}
		var keys []string
		for _, rec := range records {
			for other := range rec.Labels {
				keys = append(keys, other)
			}
		}
		reply.Note("No %s here has the label %q. Keys in use: %s.", q.kind.noun, op.Shorten(key, 60), op.Candidates(key, keys))
	}
}
