package store

import (
	"fmt"
	"slices"
	"strings"

	"yclens/internal/lists"
)

// A Filter keeps the rows that meet all its conditions.
type Filter []Condition

// A Condition keeps the rows whose value in a dimension is one of Values or fits one of Patterns. With Exclude, it keeps all others.
type Condition struct {
	Dimension Dimension
	Values    []string // exact ids or label values
	Patterns  []Pattern
	Exclude   bool
}

// A Pattern is texts in any letter case, with any run of characters between each two. The empty value fits none.
// A resource fits by its id, or by the name that the export gives it.
type Pattern []string

// Containing is the pattern of the values that have a text in them.
func Containing(text string) Pattern { return Pattern{"", text, ""} }

// Only is the filter of the rows that have one of some values.
func Only(d Dimension, values ...string) Filter { return Filter{{Dimension: d, Values: values}} }

// Without returns the filter less its conditions on a dimension.
func (f Filter) Without(d Dimension) Filter {
	return slices.DeleteFunc(slices.Clone(f), func(c Condition) bool { return c.Dimension == d })
}

// UsesOnly reports whether every condition is on one of the dimensions.
func (f Filter) UsesOnly(dimensions ...Dimension) bool {
	return !slices.ContainsFunc(f, func(c Condition) bool { return !slices.Contains(dimensions, c.Dimension) })
}

// And returns the filter of the rows that pass both.
func (f Filter) And(other Filter) Filter { return slices.Concat(f, other) }

// Uses reports whether the filter has a condition on a dimension.
func (f Filter) Uses(d Dimension) bool { return slices.Contains(f.Dimensions(), d) }

// Dimensions returns the dimension of each condition.
func (f Filter) Dimensions() []Dimension {
	return lists.Map(f, func(c Condition) Dimension { return c.Dimension })
}

// MayKeep reports whether rows with a value can pass, as far as Values tell.
func (f Filter) MayKeep(d Dimension, value string) bool {
	return !slices.ContainsFunc(f, func(c Condition) bool {
		listed := slices.Contains(c.Values, value)
		return c.Dimension == d && (c.Exclude && listed || !c.Exclude && !listed && len(c.Patterns) == 0)
	})
}

// Scope limits what a caller may see: every row, or those that pass a filter. The zero Scope sees nothing.
type Scope struct {
	All    bool
	Filter Filter
}

// Everything is the scope of an unrestricted caller.
var Everything = Scope{All: true}

// InFolders is the scope of the rows of some folders. It has no row that lacks a folder.
func InFolders(ids ...string) Scope {
	return Scope{Filter: Only(Folder, lists.Filter(ids, func(id string) bool { return id != "" })...)}
}

// rows returns the filter of the rows in the scope.
func (s Scope) rows() Filter {
	switch {
	case s.All:
		return nil
	case len(s.Filter) == 0:
		return Only(Account)
	}
	return s.Filter
}

// where is the SQL condition of a filter.
func (defs definitions) where(f Filter) string {
	if len(f) == 0 {
		return "1"
	}
	return strings.Join(lists.Map(f, defs.condition), " AND ")
}

func (defs definitions) condition(c Condition) string {
	var ways []string
	if len(c.Values) > 0 {
		ways = append(ways, defs.hasValue(c.Dimension, c.Values))
	}
	if len(c.Patterns) > 0 {
		ways = append(ways, fitsAny(defs.expression(c.Dimension), c.Patterns))
	}
	if len(c.Patterns) > 0 && c.Dimension == Resource {
		ways = append(ways, fitsAny("resource_name", c.Patterns))
	}
	if len(ways) == 0 {
		ways = []string{"0"}
	}
	if c.Exclude {
		return "NOT (" + strings.Join(ways, " OR ") + ")"
	}
	return "(" + strings.Join(ways, " OR ") + ")"
}

func (defs definitions) hasValue(d Dimension, values []string) string {
	if workloads, ok := defs[d].(*Workloads); ok {
		return workloads.isOneOf(values)
	}
	if d == Resource {
		return isResource(values)
	}
	return in(defs.expression(d), values, literal)
}

// isResource also names the resources' keys, by which the tables are ordered.
func isResource(ids []string) string {
	return in("resource", ids, literal) + " AND " + in("resource_key", ids, func(id string) string { return formatID(resourceKey(id)) })
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func fitsAny(expression string, patterns []Pattern) string {
	return strings.Join(lists.Map(patterns, func(p Pattern) string {
		like := strings.Join(lists.Map(p, likeEscaper.Replace), "%")
		if strings.Join(p, "") == "" {
			like = "_" + like
		}
		return fmt.Sprintf("ilike(%s, %s)", expression, literal(like))
	}), " OR ")
}
