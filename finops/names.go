package finops

import (
	"regexp"
	"slices"

	"yclens/finops/store"
)

// The names of the rows that a reply adds itself.
const (
	noneRow     = "(none)"
	sharedRow   = "(shared)"
	roundingRow = "rounding"
)

var reservedName = regexp.MustCompile(`^(\(none\)|\(shared\)|rounding|other \(\d+\))$`)

// escapeName quotes a name that could be mistaken for one of those rows.
func escapeName(name string) string {
	if reservedName.MatchString(name) {
		return "“" + name + "”"
	}
	return name
}

// namer returns a function that gives the display name for an id of a dimension: its latest name, with the
// id added if the caller sees two with that name. A filter accepts whatever it returns.
func (v *view) namer(d store.Dimension) func(id string) string {
	idsWithName := map[string]int{}
	for _, entry := range v.dictionary.Entries[d] {
		idsWithName[normaliseName(entry.Name)]++
	}
	return func(id string) string {
		if id == "" {
			return noneRow
		}
		switch name := v.dictionary.Name(d, id); {
		case d == workload:
			return v.directory.workloadName(id)
		case name == "" || name == id:
			return escapeName(id)
		case idsWithName[normaliseName(name)] > 1:
			return name + " (" + id + ")"
		default:
			return escapeName(name)
		}
	}
}

// keyColumns are the first columns of a table, which say what each row is about.
type keyColumns struct {
	by     []store.Dimension
	namers []func(id string) string
	names  resourceNames // if there are any, a name column follows the resource column
	// withCreators adds a column after that.
	withCreators bool
}

func (v *view) keyColumns(by []store.Dimension, names resourceNames) keyColumns {
	k := keyColumns{by: by, names: names}
	for _, d := range by {
		k.namers = append(k.namers, v.namer(d))
	}
	return k
}

// header returns the titles of the key columns, followed by more.
func (k keyColumns) header(more ...string) (columns []string) {
	for _, d := range k.by {
		if columns = append(columns, string(d)); d == store.Resource && k.names != nil {
			columns = append(columns, "name")
		}
		if d == store.Resource && k.withCreators {
			columns = append(columns, "created_by")
		}
	}
	return append(columns, more...)
}

// row returns the cells for a group's keys, followed by more.
func (k keyColumns) row(keys []string, more ...string) (cells []string) {
	for i, key := range keys {
		if cells = append(cells, k.namers[i](key)); k.by[i] == store.Resource && k.names != nil {
			cells = append(cells, k.names[key].name)
		}
		if k.by[i] == store.Resource && k.withCreators {
			cells = append(cells, k.names[key].creator)
		}
	}
	return append(cells, more...)
}

// remainderRow returns the cells of an "other" or "rounding" row, followed by more.
func (k keyColumns) remainderRow(name string, more ...string) []string {
	return append(padded(len(k.header()), name), more...)
}

// names returns the sorted display names of a dimension's values that were billed by today.
func (v *view) names(d store.Dimension) []string {
	var names []string
	name := v.namer(d)
	for _, entry := range v.dictionary.Entries[d] {
		if entry.First <= v.today {
			names = append(names, name(entry.ID))
		}
	}
	slices.Sort(names)
	return names
}
