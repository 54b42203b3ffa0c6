package infra

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"yclens/internal/op"
)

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
				other := r.lookup(kinds[v.noun], v.id, rec.FolderID)
				return other != nil && slices.ContainsFunc(wanted, other.isCalled)
			})
		}
	}}
	if len(filter.wanted) > 0 && !filter.checked {
		t.known = func(rec *record) []string {
			f := cmp.Or(rec.fields.named(filter.name), &field{})
			return mapped(f.values, func(v value) string { return r.valueText(v, rec.FolderID) })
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
