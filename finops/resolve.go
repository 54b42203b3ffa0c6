package finops

import (
	"context"
	"maps"
	"slices"
	"strings"

	"yclens/finops/store"
	"yclens/internal/op"
)

// dimension returns the dimension named by a value of by or a filter key.
func (v *view) dimension(text string) (store.Dimension, error) {
	prefix, key, hasDot := strings.Cut(text, ".")
	if hasDot && strings.EqualFold(prefix, "label") {
		return v.label(key)
	}
	if d, ok := fixedDimension(text); ok {
		return d, nil
	}
	return "", op.Invalid("%q is not something that spend is split or filtered by", op.Shorten(text, 60)).
		WithHint("Use account, cloud, folder, service, sku, resource or label.KEY. For days or months, use cost_trend.")
}

func fixedDimension(text string) (store.Dimension, bool) {
	for _, d := range store.FixedDimensions {
		if rest, ok := strings.CutPrefix(strings.ToLower(text), string(d)); ok && slices.Contains([]string{"", "s", "_id", "_name"}, rest) {
			return d, true
		}
	}
	return "", false
}

func (v *view) label(key string) (store.Dimension, error) {
	found, err := pick("label key", key, v.dictionary.LabelKeys)
	return store.Label(found), err
}

// dimensions reads the argument by.
func (v *view) dimensions(by op.List) ([]store.Dimension, error) {
	var dimensions []store.Dimension
	for _, text := range by {
		d, err := v.dimension(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(dimensions, d) {
			dimensions = append(dimensions, d)
		}
	}
	if len(dimensions) > 2 {
		return nil, op.Invalid("by takes one or two values").WithHint("Put the others in filter.")
	}
	return dimensions, nil
}

// filter turns the names in a filter into the ids that the caller may see.
func (v *view) filter(ctx context.Context, text string) (store.Filter, error) {
	terms, err := parseFilter(text)
	if err != nil {
		return nil, err
	}
	filter := store.Filter{}
	for _, t := range terms {
		d, err := v.dimension(t.Key)
		if err != nil {
			return nil, err
		}
		id, err := v.value(ctx, d, t.Value)
		if err != nil {
			return nil, err
		}
		filter[d] = append(filter[d], id)
	}
	return filter, nil
}

func (v *view) value(ctx context.Context, d store.Dimension, text string) (string, error) {
	if text == "" || text == noneRow {
		return "", nil
	}
	if key, ok := d.LabelKey(); ok {
		values, err := v.snapshot.LabelValuesNear(ctx, v.scope, key, text)
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(values, func(value string) bool { return escapeName(value) == text }); at >= 0 {
			return values[at], nil
		}
		return pick(string(d), text, values)
	}
	if d == store.Resource {
		resource, err := v.findResource(ctx, text)
		if op.CodeOf(err) == op.NotFound { // in a filter, it is the argument that is wrong
			unknown := op.AsError(err)
			unknown.Code = op.InvalidArgument
			return "", unknown
		}
		return resource.ID, err
	}
	name := v.namer(d)
	var ids, shown []string
	for _, entry := range v.dictionary.Entries[d] {
		if entry.ID == text {
			return entry.ID, nil
		}
		if sameText(entry.ID, text) || sameText(entry.Name, text) || sameText(name(entry.ID), text) {
			ids, shown = append(ids, entry.ID), append(shown, name(entry.ID))
		}
	}
	if len(ids) != 1 {
		return "", noSingleMatch(string(d), text, shown, v.names(d))
	}
	return ids[0], nil
}

// pick finds text among known values: exactly, else in another letter case.
func pick(what, text string, known []string) (string, error) {
	if slices.Contains(known, text) {
		return text, nil
	}
	matches := slices.DeleteFunc(slices.Clone(known), func(value string) bool { return !sameText(value, text) })
	if len(matches) != 1 {
		return "", noSingleMatch(what, text, matches, known)
	}
	return matches[0], nil
}

func sameText(a, b string) bool { return normaliseName(a) == normaliseName(b) }

// normaliseName removes differences of letter case and spacing, which are inconsistent in SKU names.
func normaliseName(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(text), " "))
}

func noSingleMatch(what, text string, matches, known []string) error {
	if len(matches) > 1 {
		return op.Invalid("%s %q matches %d things", what, op.Shorten(text, 60), len(matches)).
			WithHint("Use one of: %s.", op.Candidates(text, matches))
	}
	unknown := op.Invalid("no billed %s is called %q", what, op.Shorten(text, 60))
	if len(known) == 0 {
		return unknown.WithHint("The billing data has none at all; cost_scope says what is loaded.")
	}
	return unknown.WithHint("Nearest: %s.", op.Candidates(text, known))
}

// findResource finds one billed resource by its id or, where the export has them, its name.
func (v *view) findResource(ctx context.Context, text string) (store.ResourceInfo, error) {
	const limit = 20
	for _, q := range []store.ResourceQuery{{IDs: []string{text}}, {Name: text}, {Containing: text}} {
		q.Scope, q.Until, q.Limit = v.scope, v.today, limit
		found, err := v.snapshot.Resources(ctx, q)
		if err != nil {
			return store.ResourceInfo{}, err
		}
		ids := make([]string, len(found))
		for i, resource := range found {
			ids[i] = resource.ID
		}
		switch {
		case len(found) == 0:
		case q.Containing != "":
			return store.ResourceInfo{}, noResource(text).WithHint("Nearest: %s.", op.Candidates(text, ids))
		case len(found) == 1:
			return found[0], nil
		default:
			return store.ResourceInfo{}, noSingleMatch("resource", text, ids, nil)
		}
	}
	return store.ResourceInfo{}, noResource(text).WithHint("cost_breakdown with by=resource lists the ids. A managed database is billed by host, not by cluster.")
}

func noResource(text string) *op.Error {
	return op.Errorf(op.NotFound, "no billed resource is called %q", op.Shorten(text, 60))
}

// intersect returns the filter of the rows that pass both, and false if none can.
func intersect(a, b store.Filter) (store.Filter, bool) {
	both := store.Filter{}
	maps.Copy(both, a)
	for d, values := range b {
		if allowed, ok := a[d]; ok {
			values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !slices.Contains(allowed, value) })
		}
		if len(values) == 0 {
			return nil, false
		}
		both[d] = values
	}
	return both, true
}
