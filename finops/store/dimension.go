package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"yclens/finops/export"
	"yclens/finops/period"
)

// Dimension is something that rows are grouped or filtered by. The value "" stands for rows that have none.
type Dimension string

// The dimensions that every row is stored with. Their values are ids.
const (
	Account  Dimension = "account"
	Cloud    Dimension = "cloud"
	Folder   Dimension = "folder"
	Service  Dimension = "service"
	SKU      Dimension = "sku"
	Resource Dimension = "resource"
)

// FixedDimensions are the six above.
var FixedDimensions = []Dimension{Account, Cloud, Folder, Service, SKU, Resource}

// CalendarMonth has values such as 2026-09.
const CalendarMonth Dimension = "month"

const labelPrefix = "label."

// Label is the dimension of one label key.
func Label(key string) Dimension { return Dimension(labelPrefix + key) }

// LabelKey returns the key of a label dimension.
func (d Dimension) LabelKey() (key string, ok bool) { return strings.CutPrefix(string(d), labelPrefix) }

// A Definition derives a dimension from the stored ones when a query runs, so it applies to all history at once.
type Definition interface {
	expression(definitions) string
	// inputs are the dimensions that it is derived from.
	inputs() []Dimension
	// changesDuring reports whether the same resource and labels can have two values within some days.
	changesDuring(days period.Period) bool
}

type definitions map[Dimension]Definition

// Defining returns a snapshot of the same rows with one more dimension.
func (s *Snapshot) Defining(d Dimension, definition Definition) *Snapshot {
	with := *s
	with.defined = definitions{}
	maps.Copy(with.defined, s.defined)
	with.defined[d] = definition
	return &with
}

// expression is a dimension's value in a row.
func (defs definitions) expression(d Dimension) string {
	key, isLabel := d.LabelKey()
	switch {
	case defs[d] != nil:
		return defs[d].expression(defs)
	case d == CalendarMonth:
		return "substring(toString(toStartOfMonth(day)), 1, 7)"
	case isLabel:
		// The value lies between the key, replaced here by one byte that no text has, and the next label. With
		// labels named only once, ClickHouse works this out for each distinct set and not for each row.
		return fmt.Sprintf(`substringIndex(substringIndex(replaceOne(labels, %s, '\xFD'), '\xFD', -1), %s, 1)`,
			literal(export.LabelStart+key+export.LabelValue), literal(export.LabelStart))
	}
	return string(d)
}

// withInputs returns the dimensions, and all that they are derived from.
func (defs definitions) withInputs(dimensions []Dimension) []Dimension {
	all := slices.Clone(dimensions)
	for i := 0; i < len(all); i++ {
		if definition := defs[all[i]]; definition != nil {
			all = append(all, slices.DeleteFunc(definition.inputs(), func(d Dimension) bool { return slices.Contains(all, d) })...)
		}
	}
	return all
}

// columns returns the columns that some dimensions are read from.
func (defs definitions) columns(dimensions []Dimension) (columns []string) {
	for _, d := range defs.withInputs(dimensions) {
		switch _, isLabel := d.LabelKey(); {
		case isLabel:
			columns = append(columns, "labels")
		case d == CalendarMonth:
			columns = append(columns, "day")
		case defs[d] == nil:
			columns = append(columns, string(d))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(columns)))
}

// changeDuring reports whether sums over some days would mix two values of one of the dimensions.
func (defs definitions) changeDuring(dimensions []Dimension, days period.Period) bool {
	return slices.ContainsFunc(defs.withInputs(dimensions), func(d Dimension) bool { return defs[d] != nil && defs[d].changesDuring(days) })
}

func (defs definitions) check(dimensions []Dimension) error {
	for _, d := range defs.withInputs(dimensions) {
		if _, isLabel := d.LabelKey(); !isLabel && defs[d] == nil && d != CalendarMonth && d != commitmentStatus && !slices.Contains(resourceColumns, d) && !slices.Contains(FixedDimensions, d) {
			return fmt.Errorf("unknown dimension %q", d)
		}
	}
	return nil
}

// resourceColumns are what a condition on resources reads.
var resourceColumns = []Dimension{Resource, "resource_name", "resource_key"}

// keys returns the expressions of the dimensions to group by, named key0 and so on, those names, and the columns that they use.
func (defs definitions) keys(by []Dimension) (selected, names, columns []string) {
	for i, d := range by {
		name := fmt.Sprint("key", i)
		selected, names = append(selected, defs.expression(d)+" AS "+name), append(names, name)
	}
	return selected, names, defs.columns(by)
}
