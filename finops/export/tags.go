package export

import (
	"encoding/json"
	"errors"
	"strings"
)

var errNotTags = errors.New("is not a JSON object or a list of keys and values")

// tagSets turns FOCUS tags into label sets, and remembers recent ones.
type tagSets struct {
	seen  map[string]tagSet
	bytes int
}

type tagSet struct {
	set string
	err error
}

func (t *tagSets) parse(tags string) (string, error) {
	const rememberedBytes, entryBytes = 8 << 20, 64
	if len(tags) > MaxFieldBytes {
		return "", errLongField
	}
	parsed, ok := t.seen[tags]
	if ok || tags == "" {
		return parsed.set, parsed.err
	}
	labels, err := parseTags(tags)
	parsed = tagSet{string(appendLabelSet(nil, labels)), err}
	if t.bytes += len(tags) + entryBytes; t.seen == nil || t.bytes > rememberedBytes {
		t.seen, t.bytes = map[string]tagSet{}, 0
	}
	t.seen[strings.Clone(tags)] = parsed
	return parsed.set, parsed.err
}

// parseTags reads a JSON object, with or without its braces, or a list of keys and values. Either may be inside a JSON string.
func parseTags(tags string) ([]label, error) {
	switch tags = strings.TrimSpace(jsonText([]byte(tags))); {
	case strings.HasPrefix(tags, "["):
		return parseTagList(tags)
	case !strings.HasPrefix(tags, "{"):
		tags = "{" + tags + "}"
	}
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(tags), &object) != nil {
		return nil, errNotTags
	}
	labels := make([]label, 0, len(object))
	for key, value := range object {
		labels = append(labels, label{key, jsonText(value)})
	}
	return labels, nil
}

func parseTagList(tags string) ([]label, error) {
	var list []struct {
		Key   string
		Value json.RawMessage
	}
	if json.Unmarshal([]byte(tags), &list) != nil {
		return nil, errNotTags
	}
	labels := make([]label, len(list))
	for i, tag := range list {
		if tag.Key == "" {
			return nil, errNotTags
		}
		labels[i] = label{tag.Key, jsonText(tag.Value)}
	}
	return labels, nil
}

// jsonText returns the text of a JSON string, "" for null, and anything else as it is written.
func jsonText(value []byte) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
