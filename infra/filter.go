package infra

import (
	"reflect"
	"slices"
	"strings"

	"yclens/internal/op"
)

// filters are the arguments of a list that choose among its resources.
type filters struct {
	folders        int
	parent, name   string
	status, labels op.List
	fields         []fieldFilter
}

// A fieldFilter keeps the resources whose field has one of the wanted values, or any value if it wants none.
type fieldFilter struct {
	name   string
	wanted op.List
	// checked says that the schema knew the values, so finding none of them is an answer and not a mistake.
	checked bool
}

// filterReader returns the function that picks the filters out of an input.
func filterReader[In any]() func(In) filters {
	type argument struct {
		name         string
		index        []int
		parent, enum bool
	}
	var arguments []argument
	for _, f := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		if name := f.Tag.Get("json"); name != "" && name != "limit" && name != "cursor" && f.Tag.Get("role") != "own" {
			arguments = append(arguments, argument{name, f.Index, f.Tag.Get("role") == "parent", f.Tag.Get("enum") != ""})
		}
	}
	return func(in In) (f filters) {
		input := reflect.ValueOf(in)
		for _, a := range arguments {
			given := input.FieldByIndex(a.index)
			if given.IsZero() {
				continue
			}
			values, _ := reflect.TypeAssert[op.List](given)
			switch {
			case a.parent:
				f.parent = given.String()
			case a.name == "name":
				f.name = given.String()
			case a.name == "folder":
				f.folders = len(values)
			case a.name == "status":
				f.status = values
			case a.name == "label":
				f.labels = values
			default:
				f.fields = append(f.fields, fieldFilter{a.name, values, a.enum})
			}
		}
		return f
	}
}

// A test is one filter, with what to say if it matches nothing known.
type test struct {
	argument, given string
	keep            func(*record) bool
	// known lists the values that a record offers for the argument. It is nil if any value is a fair question.
	known func(*record) []string
}

// applyFilters keeps the records that pass every filter. A value that none of the records has is an error that
// lists what they do have, unless some could not be read. whole says that the kept records carry their extra fields.
func (r *Reader) applyFilters(k *kind, all []*record, f filters, complete bool) (kept []*record, whole bool, err error) {
	tests, err := r.testsOf(k, f)
	if err != nil {
		return nil, false, err
	}
	whole = k.extra != "" && len(all) > 0 && (len(f.labels) > 0 && k == buckets.kind ||
		slices.ContainsFunc(f.fields, func(f fieldFilter) bool { return all[0].fields.named(f.name) == nil }))
	if whole {
		all = r.completed(all)
		complete = complete && r.firstFailure() == nil
	}
	kept = all
	for _, t := range tests {
		kept = filtered(kept, t.keep)
		if len(kept) == 0 && complete && t.known != nil && len(all) > 0 && !slices.ContainsFunc(all, t.keep) {
			return nil, false, op.Invalid("no %s here has that %s", k.noun, t.argument).
				WithHint("In use: %s.", op.Candidates(t.given, slices.Concat(mapped(all, t.known)...)))
		}
	}
	return kept, whole, nil
}

func (r *Reader) testsOf(k *kind, f filters) ([]test, error) {
	var tests []test
	if f.name != "" {
		lower := strings.ToLower(f.name)
		tests = append(tests, test{"name", f.name,
			func(rec *record) bool {
				return strings.Contains(rec.lowerTitle, lower) || rec.ID == f.name || rec.isKnownAs(f.name)
			},
			func(rec *record) []string { return []string{rec.Title()} }})
	}
	if len(f.status) > 0 {
		for _, status := range f.status {
			if !containsFold(k.statuses, status) {
				return nil, op.Invalid("no %s can have that status", k.noun).WithHint("Use one of: %s.", strings.Join(distinct(k.statuses), ", "))
			}
		}
		tests = append(tests, test{keep: func(rec *record) bool {
			return containsFold(f.status, rec.Status) || containsFold(f.status, rec.Health)
		}})
	}
	if len(f.labels) > 0 {
		tests = append(tests, test{"label", f.labels[0], labelTest(f.labels), func(rec *record) []string { return labelTexts(rec.Labels) }})
	}
	for _, filter := range f.fields {
		tests = append(tests, r.fieldTest(filter))
	}
	return tests, nil
}

func (r *Reader) fieldTest(filter fieldFilter) test {
	values := func(rec *record) []value {
		if f := rec.fields.named(filter.name); f != nil {
			return f.values
		}
		return nil
	}
	t := test{argument: filter.name, keep: func(rec *record) bool {
		return slices.ContainsFunc(values(rec), func(v value) bool {
			shown := r.valueText(value{noun: v.noun, id: v.id}, rec.FolderID)
			if v.id == "" {
				return len(filter.wanted) == 0 || containsFold(filter.wanted, v.text)
			}
			return shown != notVisible && (containsFold(filter.wanted, shown) || slices.Contains(filter.wanted, v.id))
		})
	}}
	if len(filter.wanted) > 0 && !filter.checked {
		t.given = filter.wanted[0]
		t.known = func(rec *record) []string {
			return mapped(values(rec), func(v value) string { return r.valueText(v, rec.FolderID) })
		}
	}
	return t
}

// labelTest wants every key given. A key given twice may have either value.
func labelTest(labels op.List) func(*record) bool {
	wanted := map[string][]string{}
	for _, label := range labels {
		key, value, hasValue := strings.Cut(label, "=")
		key = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(key)), "label.") // as the cost filters spell it
		if values := wanted[key]; hasValue {
			wanted[key] = append(values, strings.TrimSpace(value))
		} else {
			wanted[key] = values
		}
	}
	return func(rec *record) bool {
		matched := 0
		for key, value := range rec.Labels {
			if values, ok := wanted[strings.ToLower(key)]; ok && (len(values) == 0 || containsFold(values, value)) {
				matched++
			}
		}
		return matched >= len(wanted)
	}
}

func labelTexts(labels map[string]string) []string {
	var texts []string
	for key, value := range labels {
		texts = append(texts, key+"="+value)
	}
	slices.Sort(texts)
	return texts
}

func containsFold(texts []string, wanted string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, wanted) })
}
