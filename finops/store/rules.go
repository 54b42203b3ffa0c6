package store

import (
	"fmt"
	"maps"
	"slices"

	"yclens/finops/period"
	"yclens/internal/lists"
)

// Rules define a dimension. A row gets the value of the first of Labels that it has, and else that of the first rule that it passes.
type Rules struct {
	Labels []Dimension
	// Spellings maps a label's value, in any letter case, to the value that it stands for. Other values are put in lower case.
	Spellings map[string]string
	Rules     []Rule
}

// A Rule gives a value to the rows that pass a filter.
type Rule struct {
	Filter Filter
	Value  string
}

func (r *Rules) expression(defs definitions) string {
	var cases []string
	for _, label := range r.Labels {
		value := "lowerUTF8(trimBoth(" + defs.expression(label) + "))"
		cases = append(cases, value+" != ''", r.respelled(value))
	}
	for _, rule := range r.Rules {
		cases = append(cases, defs.where(rule.Filter), literal(rule.Value))
	}
	if len(cases) == 0 {
		return "materialize('')"
	}
	return "CAST(multiIf(" + commas(cases) + ", '') AS String)"
}

func (r *Rules) respelled(value string) string {
	if len(r.Spellings) == 0 {
		return value
	}
	// The engine lowers both sides, as its idea of lower case differs from Go's for a few letters.
	spellings := slices.Sorted(maps.Keys(r.Spellings))
	return fmt.Sprintf("transform(%s, [%s], [%s])", value, commas(each("lowerUTF8(%s)", lists.Map(spellings, literal))),
		list(spellings, func(spelling string) string { return literal(r.Spellings[spelling]) }))
}

func (r *Rules) inputs() []Dimension {
	inputs := slices.Clone(r.Labels)
	for _, rule := range r.Rules {
		inputs = append(inputs, rule.Filter.Dimensions()...)
	}
	if slices.Contains(inputs, Resource) {
		inputs = append(inputs, resourceColumns...)
	}
	return lists.Unique(inputs)
}

func (*Rules) changesDuring(period.Period) bool { return false }
