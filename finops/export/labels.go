package export

import (
	"cmp"
	"slices"
	"strings"
)

// A row's labels are one string: LabelStart key LabelValue value, for each key in order, then LabelStart.
// Neither byte occurs in UTF-8, so no key or value needs escaping, and a substring search finds a label.
const (
	LabelStart = "\xff"
	LabelValue = "\xfe"
)

// DecodeLabels returns the labels in a row's LabelSet. A label with an empty value is not among them.
func DecodeLabels(set string) map[string]string {
	labels := map[string]string{}
	for label := range strings.SplitSeq(set, LabelStart) {
		if key, value, ok := strings.Cut(label, LabelValue); ok {
			labels[key] = value
		}
	}
	return labels
}

type label struct{ key, value string }

// appendLabelSet appends the set of the labels, which it reorders. Keys are trimmed and put in lower case.
// Of keys that are then equal, the one with the smallest value that is not empty is kept.
func appendLabelSet(set []byte, labels []label) []byte {
	for i, l := range labels {
		labels[i] = label{strings.ToLower(strings.TrimSpace(l.key)), strings.TrimSpace(l.value)}
	}
	slices.SortFunc(labels, func(a, b label) int { return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.value, b.value)) })
	last := ""
	for _, l := range labels {
		if l.key != last && l.value != "" {
			set = append(append(set, LabelStart...), l.key...)
			set = append(append(set, LabelValue...), l.value...)
			last = l.key
		}
	}
	if last != "" {
		set = append(set, LabelStart...)
	}
	return set
}
