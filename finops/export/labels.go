package export

import (
	"encoding/json"
	"errors"
	"maps"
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

func appendLabel(set []byte, key, value string) []byte {
	if value == "" {
		return set
	}
	if len(set) == 0 {
		set = append(set, LabelStart...)
	}
	set = append(append(set, key...), LabelValue...)
	return append(append(set, value...), LabelStart...)
}

// tagSets turns FOCUS's JSON tags into label sets, remembering recent ones.
type tagSets struct {
	seen  map[string]string
	bytes int
}

func (t *tagSets) parse(tags string) (string, error) {
	const rememberedBytes = 8 << 20
	if set, ok := t.seen[tags]; ok || tags == "" {
		return set, nil
	}
	var raw map[string]json.RawMessage
	if json.Unmarshal([]byte(tags), &raw) != nil {
		return "", errors.New("is not a JSON object")
	}
	labels := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		var value string
		if json.Unmarshal(raw[key], &value) != nil {
			value = string(raw[key]) // true, or a number
		}
		// Nobody can type a key's stray spaces into a filter. If both spellings are there, the clean one wins.
		if clean := strings.TrimSpace(key); clean != "" && (clean == key || labels[clean] == "") {
			labels[clean] = strings.TrimSpace(value)
		}
	}
	var set []byte
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		set = appendLabel(set, key, labels[key])
	}
	if t.bytes += len(tags); t.seen == nil || t.bytes > rememberedBytes {
		t.seen, t.bytes = map[string]string{}, 0
	}
	t.seen[strings.Clone(tags)] = string(set)
	return string(set), nil
}
