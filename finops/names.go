package finops

import (
	"context"
	"regexp"
	"slices"

	"yclens/finops/store"
	"yclens/internal/op"
)

// The names of rows that stand for no one thing.
const (
	none     = "(none)"
	sharedBy = "(shared)"
	rounding = "rounding"
)

var reservedName = regexp.MustCompile(`^(\(none\)|\(shared\)|rounding|other \(\d+\))$`)

// plain keeps a name from passing for one of the rows that a reply adds itself.
func plain(name string) string {
	if reservedName.MatchString(name) {
		return "“" + name + "”"
	}
	return name
}

// namer returns a function that spells the ids of a dimension: by the latest name, with the id
// added where two that the caller sees share it. A filter accepts whatever it returns.
func (v *view) namer(d store.Dimension) func(id string) string {
	bearers := map[string]int{}
	for _, entry := range v.known.Entries[d] {
		bearers[folded(entry.Name)]++
	}
	return func(id string) string {
		if id == "" {
			return none
		}
		switch name := v.known.Name(d, id); {
		case name == "" || name == id:
			return plain(id)
		case bearers[folded(name)] > 1:
			return name + " (" + id + ")"
		default:
			return plain(name)
		}
	}
}

// keysNamer returns a function that spells the keys of a row grouped by these dimensions.
func (v *view) keysNamer(by []store.Dimension) func(keys []string) []string {
	namers := make([]func(string) string, len(by))
	for i, d := range by {
		namers[i] = v.namer(d)
	}
	return func(keys []string) []string {
		names := make([]string, len(keys))
		for i, key := range keys {
			names[i] = namers[i](key)
		}
		return names
	}
}

// names returns the sorted names of all that a dimension has had through today.
func (v *view) names(d store.Dimension) []string {
	var names []string
	name := v.namer(d)
	for _, entry := range v.known.Entries[d] {
		if entry.First <= v.today {
			names = append(names, name(entry.ID))
		}
	}
	slices.Sort(names)
	return names
}

func columnsOf(by []store.Dimension, more ...string) []string {
	var columns []string
	for _, d := range by {
		columns = append(columns, string(d))
	}
	return append(columns, more...)
}

// ResourceNames knows what resources are called, which Yandex Cloud's export does not say. It
// answers within the rights of the call, and with nothing when it cannot tell.
type ResourceNames interface {
	// Names maps those of the ids that it knows to their names.
	Names(ctx context.Context, call *op.Call, ids []string) map[string]string
	// IDs returns, for each resource that has a name, the one or more ids that it is billed under.
	IDs(ctx context.Context, call *op.Call, name string) [][]string
}

// withNames adds a name beside each resource id that has one. Names depend on the caller's
// rights, so they are added after the cache; they are left out if the reply would not fit.
func (d Deps) withNames(ctx context.Context, call *op.Call, reply *op.Reply) *op.Reply {
	if d.Names == nil {
		return reply
	}
	const column = string(store.Resource)
	var ids []string
	subject := reply.Facts.Get(column).String()
	if subject != "" {
		ids = append(ids, subject)
	}
	for _, table := range reply.Tables {
		ids = append(ids, table.Column(column)...)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" || reservedName.MatchString(id) })
	if len(ids) == 0 {
		return reply
	}
	names := d.Names.Names(ctx, call, ids)
	if len(names) == 0 {
		return reply
	}
	named := reply.Clone()
	if name := names[subject]; name != "" && reply.Facts.Get("name").String() == "" {
		named.Facts = slices.Insert(named.Facts, 1, op.Fact{Key: "name", Value: op.Text(name)})
	}
	for i, table := range named.Tables {
		at := slices.Index(table.Columns, column)
		if at < 0 {
			continue
		}
		table.Columns, table.Rows = slices.Insert(slices.Clone(table.Columns), at+1, "name"), slices.Clone(table.Rows)
		for j, row := range table.Rows {
			table.Rows[j] = slices.Insert(slices.Clone(row), at+1, names[row[at]])
		}
		named.Tables[i] = table
	}
	if !call.Fits(named) {
		return reply
	}
	return named
}
