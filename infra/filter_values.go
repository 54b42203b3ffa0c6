package infra

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/filter"
	"yclens/internal/op"
)

// wanted is one value of a condition.
type wanted struct {
	term    filter.Term
	matches func(*record, *field) bool
	// wellFormed is set for a value that is valid whether or not anything has it, such as a number.
	wellFormed bool
}

var (
	truths        = map[string]bool{"yes": true, "true": true, "on": true, "no": false, "false": false, "off": false}
	amountPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(b|kb|mb|gb|tb|pb)?$`)
	datePattern   = regexp.MustCompile(`^(\d{4}(?:-\d\d){0,2})-?\*?$`)
)

// want reads a term's value as its column's type requires.
func (q *query) want(c *column, t filter.Term) (wanted, error) {
	wellFormed := func(matches func(*record, *field) bool) (wanted, error) { return wanted{t, matches, true}, nil }
	lower := strings.ToLower(t.Value)
	truth, isTruth := truths[lower]
	amount, isAmount := parseAmount(lower, c.scale)
	switch day := datePattern.FindStringSubmatch(lower); {
	case lower == "" || lower == none, t.Pattern && lower == "*":
		return wellFormed(func(_ *record, f *field) bool { return f.isEmpty() != t.Pattern })
	case isTruth && c.off == flagOff:
		return wellFormed(func(_ *record, f *field) bool { return f.isEmpty() != truth })
	case c.scale == flagScale:
		return wanted{}, op.Invalid("%s is a flag", c.name).WithHint("Write %[1]s=yes or %[1]s=no.", c.name)
	case (c.name == "status" || c.name == "health") && !t.Pattern && len(q.kind.statuses()) > 0:
		status := q.kind.canonicalStatus(t.Value)
		if status == "" {
			return wanted{}, op.Invalid("no %s can have that %s", q.kind.noun, c.name).WithHint("Use one of: %s.", strings.Join(distinct(q.kind.statuses()), ", "))
		}
		return wellFormed(func(rec *record, _ *field) bool {
			return rec.Status == status || rec.Health == status || status == unhealthy && rec.problemText() != ""
		})
	case isAmount:
		return wellFormed(func(_ *record, f *field) bool {
			return f.hasAmount() && f.amount == amount || len(f.values) > 0 && strings.EqualFold(f.values[0].text, t.Value)
		})
	case c.scale == timeScale && day != nil:
		return wellFormed(func(_ *record, f *field) bool { return f.amount != 0 && strings.HasPrefix(dateText(f.time()), day[1]) })
	}
	return wanted{term: t, matches: q.matchText(c, t)}, nil
}

// parseAmount reads a number or a size. A size without a unit is in GB.
func parseAmount(lower string, s scale) (amount float64, ok bool) {
	match := amountPattern.FindStringSubmatch(lower)
	if match == nil || s != numberScale && s != sizeScale {
		return 0, false
	}
	unit := strings.ToUpper(match[2])
	if unit == "" && s == sizeScale {
		unit = "GB"
	}
	amount, err := strconv.ParseFloat(match[1], 64)
	return amount * float64(int64(1)<<(10*max(slices.Index(sizeUnits, unit), 0))), err == nil
}

// matchText compares what a value shows, and the name and id of a resource that it refers to.
func (q *query) matchText(c *column, t filter.Term) func(*record, *field) bool {
	isValue := t.Matcher()
	matches := func(text string) bool { // a domain may be written without its last dot
		return isValue(text) || strings.HasSuffix(text, ".") && isValue(text[:len(text)-1])
	}
	return func(rec *record, f *field) bool {
		return c.name == "name" && matches(rec.ID) || slices.ContainsFunc(f.values, func(v value) bool {
			if other := q.r.referent(v, rec.FolderID); other != nil {
				return matches(other.Title()) || matches(other.ID) || v.text != "" && matches(v.text+other.Title())
			}
			return matches(q.r.valueText(v, rec.FolderID))
		})
	}
}

// wantName is a value of the name argument: a part of a name, a pattern, an id or an address.
func wantName(given string) wanted {
	lower := strings.ToLower(given)
	return wanted{term: filter.Term{Value: given}, matches: func(rec *record, _ *field) bool {
		return rec.hasInTitle(lower) || rec.hasNameOrID(lower) || rec.hasIdentifier(lower)
	}}
}

// wantLabel is a value of the label argument.
func wantLabel(label string) wanted {
	_, value, hasValue := splitLabel(label)
	hasLabel := matchLabels(op.List{label})
	return wanted{filter.Term{Value: value}, func(rec *record, _ *field) bool { return hasLabel(rec) }, !hasValue}
}

// splitLabel reads key, key=value or key:value. The key comes back in lower case.
func splitLabel(label string) (key, value string, hasValue bool) {
	if key, value, hasValue = strings.Cut(label, "="); !hasValue {
		key, value, hasValue = strings.Cut(label, ":")
	}
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(key)), labelPrefix), strings.TrimSpace(value), hasValue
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
		if at := slices.IndexFunc(k.statuses(), func(status string) bool { return op.SameWord(status, word) }); at >= 0 {
			return k.statuses()[at]
		}
	}
	canFail := slices.ContainsFunc(k.statuses(), func(status string) bool {
		return slices.Contains(badStatuses, status) || slices.Contains(badHealths, status)
	})
	return textIf(canFail && op.SameWord(unhealthy, given), unhealthy)
}

// matchLabels requires every given key. A key given twice may have either value.
func matchLabels(labels op.List) func(*record) bool {
	byKey := map[string][]string{}
	for _, label := range labels {
		key, value, hasValue := splitLabel(label)
		if values := byKey[key]; hasValue {
			byKey[key] = append(values, value)
		} else {
			byKey[key] = values
		}
	}
	return func(rec *record) bool {
		matched := 0
		for key, value := range rec.Labels {
			if values, ok := byKey[strings.ToLower(key)]; ok && (len(values) == 0 || containsFold(values, value)) {
				matched++
			}
		}
		return matched >= len(byKey)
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

func containsFold(texts []string, given string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, given) })
}
