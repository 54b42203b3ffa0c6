package op

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// AppendJSON writes the reply as its field tags say. Reflection would take a
// quarter of a cached call; a test holds the two forms equal.
func (r *Reply) AppendJSON(out []byte) []byte {
	out = appendString(append(out, `{"op":`...), r.Op)
	if len(r.Facts) > 0 {
		out = r.Facts.appendJSON(append(out, `,"facts":`...))
	}
	if len(r.Estimates) > 0 {
		out = r.Estimates.appendJSON(append(out, `,"estimates":`...))
	}
	if len(r.Tables) > 0 {
		out = appendEach(append(out, `,"tables":`...), "[]", r.Tables, appendTable)
	}
	if len(r.Notes) > 0 {
		out = appendStrings(append(out, `,"notes":`...), r.Notes)
	}
	if r.Next != "" {
		out = appendString(append(out, `,"next":`...), r.Next)
	}
	out = appendString(append(out, `,"meta":{"call_id":`...), r.Meta.CallID)
	if r.Meta.Source != "" {
		out = appendString(append(out, `,"source":`...), r.Meta.Source)
	}
	out = r.Meta.AsOf.AppendFormat(append(out, `,"as_of":"`...), time.RFC3339Nano)
	return append(appendString(append(out, `","cache":`...), string(r.Meta.Cache)), "}}"...)
}

// MarshalJSON implements json.Marshaler.
func (f Facts) MarshalJSON() ([]byte, error) { return f.appendJSON(nil), nil }

func (f Facts) appendJSON(out []byte) []byte { return appendEach(out, "{}", f, appendFact) }

func appendFact(out []byte, fact Fact) []byte {
	out = append(appendString(out, fact.Key), ':')
	switch value := fact.Value.(type) {
	case Count, Flag:
		return append(out, value.String()...)
	case List:
		return appendStrings(out, value)
	case Money:
		return appendEach(out, "{}", slices.Sorted(maps.Keys(value)), func(out []byte, currency string) []byte {
			return appendString(append(appendString(out, currency), ':'), value[currency])
		})
	}
	return appendString(out, fact.Value.String())
}

func appendTable(out []byte, table Table) []byte {
	out = appendString(append(out, `{"name":`...), table.Name)
	out = appendStrings(append(out, `,"columns":`...), table.Columns)
	return append(appendEach(append(out, `,"rows":`...), "[]", table.Rows, appendStrings), '}')
}

func appendStrings(out []byte, texts []string) []byte {
	return appendEach(out, "[]", texts, appendString)
}

func appendEach[T any](out []byte, brackets string, items []T, appendItem func([]byte, T) []byte) []byte {
	out = append(out, brackets[0])
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, item)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always encodes
			return append(out, quoted...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
