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
	// checked means that the schema has validated the values, so matching nothing is not an error.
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
		if name := f.Tag.Get("json"); name != "" && name != "limit" && name != "cursor" && f.Tag.Get("role") != "custom" {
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

// A recordFilter is one filter argument, with what is needed to explain a value that matches nothing.
type recordFilter struct {
	argument string
	given    op.List
	// predicate returns the condition for some of the given values.
	predicate func(op.List) func(*record) bool
	// known lists a record's values for the argument, as candidates in an error. It is nil if a value that matches nothing is no error.
	known func(*record) []string
}

// applyFilters keeps the records that pass every filter. hasDetails reports that their details had to be read for that.
func (r *Reader) applyFilters(k *kind, all []*record, f filters, complete bool, reply *op.Reply) (kept []*record, hasDetails bool, err error) {
	conditions, err := r.recordFilters(k, f)
	if err != nil {
		return nil, false, err
	}
	hasDetails = k.detailsKind != nil && len(all) > 0 && (len(f.labels) > 0 && k == Buckets.kind ||
		slices.ContainsFunc(f.fields, func(f fieldFilter) bool { return all[0].fields.named(f.name) == nil }))
	if hasDetails {
		all = r.withDetails(all)
		complete = complete && r.firstFailure() == nil
	}
	kept = all
	for _, t := range conditions {
		kept = filtered(kept, t.predicate(t.given))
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
	return kept, hasDetails, nil
}

// checkValues adds a note for each value that matches nothing. If no value matches, it returns an error that lists the values in use.
func (r *Reader) checkValues(t recordFilter, all []*record, reply *op.Reply) error {
	noun, unknown := all[0].kind.noun, ""
	for i, given := range t.given {
		if !slices.ContainsFunc(all, t.predicate(op.List{given})) && !r.canReferTo(all, t.argument, given) {
			reply.Note("Value %d of %s matches no %s here.", i+1, t.argument, noun)
			unknown = given
		}
	}
	if unknown == "" || slices.ContainsFunc(all, t.predicate(t.given)) {
		return nil
	}
	inUse := filtered(slices.Concat(mapped(all, t.known)...), func(text string) bool { return text != notVisible && text != notRead })
	return op.Invalid("no %s here has that %s", noun, t.argument).WithHint("In use: %s.", op.Candidates(unknown, inUse))
}

// canReferTo reports whether given is an existing resource of the kind that the field refers to. If so, an empty list is not an error.
func (r *Reader) canReferTo(records []*record, fieldName, given string) bool {
	for _, rec := range records {
		if f := rec.fields.named(fieldName); f != nil && len(f.values) > 0 && f.values[0].kind != nil {
			k := f.values[0].kind
			return r.may(k) && slices.ContainsFunc(slices.Collect(maps.Values(r.allByIDOf(k))), func(other *record) bool { return other.hasNameOrID(given) })
		}
	}
	return false
}

func (r *Reader) recordFilters(k *kind, f filters) ([]recordFilter, error) {
	var conditions []recordFilter
	if len(f.names) > 0 {
		conditions = append(conditions, recordFilter{"name", f.names, matchNames, func(rec *record) []string { return []string{rec.Title()} }})
	}
	if len(f.status) > 0 {
		statuses := mapped(f.status, k.canonicalStatus)
		if slices.Contains(statuses, "") {
			return nil, op.Invalid("no %s can have that status", k.noun).WithHint("Use one of: %s.", strings.Join(distinct(k.statuses), ", "))
		}
		conditions = append(conditions, recordFilter{given: statuses, predicate: matchStatuses})
	}
	if len(f.labels) > 0 {
		conditions = append(conditions, recordFilter{"label", f.labels, matchLabels, func(rec *record) []string { return labelTexts(rec.Labels) }})
	}
	for _, filter := range f.fields {
		conditions = append(conditions, r.filterByField(filter))
	}
	return conditions, nil
}

func matchNames(names op.List) func(*record) bool {
	lower := mapped(names, strings.ToLower)
	return func(rec *record) bool {
		return slices.ContainsFunc(lower, func(name string) bool {
			return rec.hasInTitle(name) || rec.hasNameOrID(name) || rec.hasIdentifier(name)
		})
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

// unhealthy is the status argument that matches everything that infra_overview reports as a problem.
const unhealthy = "unhealthy"

// statusSynonyms pairs the words that different services use for the same status.
var statusSynonyms = map[string]string{"active": "running", "running": "active", "healthy": "alive", "alive": "healthy"}

// canonicalStatus returns the kind's own spelling of a status, or "" if the kind has no such status.
func (k *kind) canonicalStatus(given string) string {
	for _, word := range []string{given, statusSynonyms[strings.ToLower(given)]} {
		if at := slices.IndexFunc(k.statuses, func(status string) bool { return op.SameWord(status, word) }); at >= 0 {
			return k.statuses[at]
		}
	}
	canFail := slices.ContainsFunc(k.statuses, func(status string) bool {
		return slices.Contains(badStatuses, status) || slices.Contains(badHealths, status)
	})
	return textIf(canFail && op.SameWord(unhealthy, given), unhealthy)
}

func matchStatuses(statuses op.List) func(*record) bool {
	return func(rec *record) bool {
		return slices.Contains(statuses, rec.Status) || slices.Contains(statuses, rec.Health) || rec.problemText() != "" && slices.Contains(statuses, unhealthy)
	}
}

func (r *Reader) filterByField(filter fieldFilter) recordFilter {
	t := recordFilter{argument: filter.name, given: filter.wanted, predicate: func(wanted op.List) func(*record) bool {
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
				return other != nil && slices.ContainsFunc(wanted, other.hasNameOrID)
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

// matchLabels requires every given key. A key given twice may have either value.
func matchLabels(labels op.List) func(*record) bool {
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
