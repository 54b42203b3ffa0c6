package infra

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"yclens/internal/op"
)

// filters are the arguments of a list that choose among its resources.
type filters struct {
	folders                        int
	parents, names, status, labels op.List
	fields                         []fieldFilter
}

// A fieldFilter keeps the resources whose field has one of the wanted values, or any value if it wants none.
type fieldFilter struct {
	name   string
	wanted op.List
	// absent keeps those whose field is empty instead.
	absent bool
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
				f.parents = values
			case a.name == "name":
				f.names = values
			case a.name == "folder":
				f.folders = len(values)
			case a.name == "status":
				f.status = values
			case a.name == "label":
				f.labels = values
			default:
				absent := given.Kind() == reflect.Pointer && !given.Elem().Bool()
				f.fields = append(f.fields, fieldFilter{a.name, values, absent, a.enum})
			}
		}
		return f
	}
}

// A test is one filter, with what to say if it matches nothing known.
type test struct {
	argument string
	given    op.List
	// keeping returns the filter for some of the given values.
	keeping func(op.List) func(*record) bool
	// known lists the values that a record offers for the argument. It is nil if any value is a fair question.
	known func(*record) []string
}

// applyFilters keeps the records that pass every filter. whole says that they carry their extra fields.
func (r *Reader) applyFilters(k *kind, all []*record, f filters, complete bool, reply *op.Reply) (kept []*record, whole bool, err error) {
	tests, err := r.testsOf(k, f)
	if err != nil {
		return nil, false, err
	}
	whole = k.detailsKind != nil && len(all) > 0 && (len(f.labels) > 0 && k == Buckets.kind ||
		slices.ContainsFunc(f.fields, func(f fieldFilter) bool { return all[0].fields.named(f.name) == nil }))
	if whole {
		all = r.completed(all)
		complete = complete && r.firstFailure() == nil
	}
	kept = all
	for _, t := range tests {
		kept = filtered(kept, t.keeping(t.given))
		if complete && t.known != nil && len(all) > 0 {
			if err := r.checkValues(t, all, reply); err != nil {
				return nil, false, err
			}
		}
	}
	// Some models send false for every flag that they do not mean, so the reply says what that did.
	for _, filter := range filtered(f.fields, func(f fieldFilter) bool { return f.absent }) {
		reply.Note("%s=false keeps only those without it; leave it out for all.", filter.name)
	}
	return kept, whole, nil
}

// checkValues notes each value that matches nothing known. If the filter then keeps nothing, that is an error that lists those in use.
func (r *Reader) checkValues(t test, all []*record, reply *op.Reply) error {
	noun, unknown := all[0].kind.noun, ""
	for i, given := range t.given {
		if !slices.ContainsFunc(all, t.keeping(op.List{given})) && !r.canReferTo(all, t.argument, given) {
			reply.Note("Value %d of %s matches no %s here.", i+1, t.argument, noun)
			unknown = given
		}
	}
	if unknown == "" || slices.ContainsFunc(all, t.keeping(t.given)) {
		return nil
	}
	inUse := filtered(slices.Concat(mapped(all, t.known)...), func(text string) bool { return text != notVisible && text != notRead })
	return op.Invalid("no %s here has that %s", noun, t.argument).WithHint("In use: %s.", op.Candidates(unknown, inUse))
}

// canReferTo reports whether given is a resource that the records' field could name. Then "none does" is an answer, not a mistake.
func (r *Reader) canReferTo(records []*record, fieldName, given string) bool {
	for _, rec := range records {
		if f := rec.fields.named(fieldName); f != nil && len(f.values) > 0 && f.values[0].kind != nil {
			k := f.values[0].kind
			return r.may(k) && slices.ContainsFunc(slices.Collect(maps.Values(r.everythingOf(k))), func(other *record) bool { return other.isCalled(given) })
		}
	}
	return false
}

func (r *Reader) testsOf(k *kind, f filters) ([]test, error) {
	var tests []test
	if len(f.names) > 0 {
		tests = append(tests, test{"name", f.names, nameTest, func(rec *record) []string { return []string{rec.Title()} }})
	}
	if len(f.status) > 0 {
		statuses := mapped(f.status, k.statusCalled)
		if slices.Contains(statuses, "") {
			return nil, op.Invalid("no %s can have that status", k.noun).WithHint("Use one of: %s.", strings.Join(distinct(k.statuses), ", "))
		}
		tests = append(tests, test{given: statuses, keeping: statusTest})
	}
	if len(f.labels) > 0 {
		tests = append(tests, test{"label", f.labels, labelTest, func(rec *record) []string { return labelTexts(rec.Labels) }})
	}
	for _, filter := range f.fields {
		tests = append(tests, r.fieldTest(filter))
	}
	return tests, nil
}

func nameTest(names op.List) func(*record) bool {
	lower := mapped(names, strings.ToLower)
	return func(rec *record) bool {
		return slices.ContainsFunc(lower, func(name string) bool { return rec.hasInTitle(name) || rec.isCalled(name) || rec.isKnownAs(name) })
	}
}

// hasInTitle looks for a part of the name or, given a *, for a pattern of the whole.
func (rec *record) hasInTitle(lower string) bool {
	if strings.Contains(lower, "*") {
		matched, _ := path.Match(strings.ReplaceAll(lower, "/", " "), strings.ReplaceAll(strings.TrimSuffix(rec.lowerTitle, "."), "/", " "))
		return matched
	}
	return strings.Contains(rec.lowerTitle, lower)
}

// unhealthy stands for every status and health that infra_overview counts as trouble.
const unhealthy = "unhealthy"

// statusSynonyms are what one service calls the state that another spells differently.
var statusSynonyms = map[string]string{"active": "running", "running": "active", "healthy": "alive", "alive": "healthy"}

// statusCalled returns the kind's own spelling of a status, or nothing if it has none such.
func (k *kind) statusCalled(given string) string {
	for _, word := range []string{given, statusSynonyms[strings.ToLower(given)]} {
		if at := slices.IndexFunc(k.statuses, func(status string) bool { return op.SameWord(status, word) }); at >= 0 {
			return k.statuses[at]
		}
	}
	canFail := slices.ContainsFunc(k.statuses, func(status string) bool {
		return slices.Contains(badStatuses, status) || slices.Contains(badHealths, status)
	})
	return when(canFail && op.SameWord(unhealthy, given), unhealthy)
}

func statusTest(statuses op.List) func(*record) bool {
	return func(rec *record) bool {
		return slices.Contains(statuses, rec.Status) || slices.Contains(statuses, rec.Health) || rec.trouble() != "" && slices.Contains(statuses, unhealthy)
	}
}

func (r *Reader) fieldTest(filter fieldFilter) test {
	t := test{argument: filter.name, given: filter.wanted, keeping: func(wanted op.List) func(*record) bool {
		return func(rec *record) bool {
			f := rec.fields.named(filter.name)
			switch {
			case f == nil: // it could not be read, so it is neither set nor empty
				return false
			case len(wanted) == 0:
				return (len(f.values) == 0) == filter.absent
			}
			return slices.ContainsFunc(f.values, func(v value) bool {
				if v.id == "" {
					return containsFold(wanted, v.text)
				}
				other := r.lookup(v.kind, v.id, rec.FolderID)
				return other != nil && slices.ContainsFunc(wanted, other.isCalled)
			})
		}
	}}
	if len(filter.wanted) > 0 && !filter.checked {
		t.known = func(rec *record) []string {
			return mapped(rec.fields.valuesOf(filter.name), func(v value) string { return r.valueText(v, rec.FolderID) })
		}
	}
	return t
}

// labelTest wants every key given. A key given twice may have either value.
func labelTest(labels op.List) func(*record) bool {
	wanted := map[string][]string{}
	for _, label := range labels {
		key, value, hasValue := strings.Cut(label, "=")
		if !hasValue {
			key, value, hasValue = strings.Cut(label, ":")
		}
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
