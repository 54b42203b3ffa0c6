package finops

import (
	"context"
	"slices"
	"strings"

	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

func isNone(text string) bool { return text == "" || text == noneRow }

// values returns what one name in a filter stands for: one value, or the hosts of a database cluster.
func (v *view) values(ctx context.Context, d store.Dimension, text string) ([]string, error) {
	if isNone(text) {
		return []string{""}, nil
	}
	if d != store.Resource && d != workload {
		value, err := v.value(ctx, d, text)
		return []string{value}, err
	}
	r, err := v.findResource(ctx, d, text)
	if op.CodeOf(err) == op.NotFound { // in a filter, it is the argument that is wrong
		unknown := op.AsError(err)
		unknown.Code = op.InvalidArgument
		return nil, unknown
	}
	if err == nil && d == workload {
		err = v.checkIsWorkload(ctx, r)
	}
	return r.idsIn(d), err
}

func (v *view) value(ctx context.Context, d store.Dimension, text string) (string, error) {
	dimension, isDerived := v.derived[d]
	if _, isLabel := d.LabelKey(); !isLabel && !isDerived {
		return v.entry(d, text)
	}
	values, err := v.valuesNear(ctx, d, text)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(values, func(value string) bool { return escapeName(value) == text }); at >= 0 {
		return values[at], nil
	}
	if isDerived && slices.Contains(values, dimension.canonical(text)) {
		return dimension.canonical(text), nil
	}
	return pick(string(d), text, values)
}

func (v *view) valuesNear(ctx context.Context, d store.Dimension, text string) ([]string, error) {
	if dimension, isDerived := v.derived[d]; isDerived {
		return v.derivedValues(ctx, d, dimension.canonical(text))
	}
	return v.snapshot.ValuesNear(ctx, v.scope, d, text)
}

// entry finds the one id of the dictionary that a text names.
func (v *view) entry(d store.Dimension, text string) (string, error) {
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
	return withNearest(op.Invalid("no billed %s is called %q", what, op.Shorten(text, 60)), text, known)
}

func withNearest(unknown *op.Error, text string, known []string) error {
	if len(known) == 0 {
		return unknown.WithHint("The billing data has none at all; cost_scope says what is loaded.")
	}
	return unknown.WithHint("Nearest: %s.", op.Candidates(text, known))
}

func (v *view) resources(ctx context.Context, q store.ResourceQuery) ([]store.ResourceInfo, error) {
	q.Scope, q.Until = v.scope, v.today
	return v.snapshot.Resources(ctx, q)
}

// findResource finds the one resource that a text names, in the inventory or in the billing rows.
// Unless d is resource, a whole is preferred to a part with the same name, such as a VM to its disk.
func (v *view) findResource(ctx context.Context, d store.Dimension, text string) (Resource, error) {
	const limit = 20
	found := v.directory.called(text)
	if wholes := slices.DeleteFunc(slices.Clone(found), v.directory.isPart); d != store.Resource && len(wholes) > 0 {
		found = wholes
	}
	if len(found) == 1 {
		return *found[0], nil
	}
	if len(found) > 1 {
		return Resource{}, noSingleMatch("resource", text, lists.Map(found, func(r *Resource) string {
			if r.Deleted {
				return r.ID + " (deleted)"
			}
			return r.ID
		}), nil)
	}
	var ids []string
	for i, q := range []store.ResourceQuery{{Filter: store.Only(d, text)}, {Fitting: store.Pattern{text}}, {Fitting: store.Containing(text)}} {
		q.Limit = limit
		billed, err := v.resources(ctx, q)
		switch ids = lists.Map(billed, func(r store.ResourceInfo) string { return r.ID }); {
		case err != nil:
			return Resource{}, err
		case i == 0 && len(ids) > 0:
			return Resource{ID: text}, nil
		case i == 1 && len(ids) == 1:
			return Resource{ID: ids[0]}, nil
		case i == 1 && len(ids) > 1:
			return Resource{}, noSingleMatch("resource", text, ids, nil)
		}
	}
	return Resource{}, v.unknownResource(d, text, slices.Concat(ids, op.Near(text, v.directory.names(d))))
}

func (v *view) unknownResource(d store.Dimension, text string, near []string) error {
	hint := "cost_breakdown with by=" + string(d) + " lists them."
	if len(near) > 0 {
		hint = "Nearest: " + op.Candidates(text, near) + "."
	}
	if v.directory != nil && len(v.directory.Gaps) > 0 {
		hint += " Some names are not known: " + v.directory.Gaps[0]
	}
	return noResource(text).WithHint("%s", hint)
}

func noResource(text string) *op.Error {
	return op.Errorf(op.NotFound, "no billed resource is called %q", op.Shorten(text, 60))
}

// checkIsWorkload refuses a resource that is only ever a part, because as a workload it would seem to cost nothing.
func (v *view) checkIsWorkload(ctx context.Context, r Resource) error {
	in, isPart := v.directory.partOf(r.ID)
	if !isPart && v.directory.byID[r.ID] == nil {
		own, err := v.resources(ctx, store.ResourceQuery{Filter: store.Only(workload, r.ID), Limit: 1})
		if err != nil || len(own) > 0 {
			return err
		}
		billed, err := v.resources(ctx, store.ResourceQuery{Filter: store.Only(store.Resource, r.ID)})
		if err != nil || len(billed) == 0 {
			return err
		}
		in = yc.ClusterOf(billed[0].Labels)
	}
	if in == "" {
		return nil
	}
	return op.Invalid("%q is a part of the workload %s", op.Shorten(v.directory.workloadName(r.ID), 60), v.directory.workloadName(in)).
		WithHint("Filter by that workload, or use cost_resource for this part.")
}
