package op

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Value is one of Text, Count, Flag, List and Money.
type Value interface {
	// String returns the value as it reads in a reply's text, before escaping.
	String() string
}

type (
	// Text with line breaks, such as a page of documentation, is shown to a model as a quotation.
	Text  string
	Count int
	Flag  bool
	// Money maps a currency to a decimal string.
	Money map[string]string
)

func (t Text) String() string  { return string(t) }
func (c Count) String() string { return strconv.Itoa(int(c)) }
func (f Flag) String() string  { return strconv.FormatBool(bool(f)) }
func (l List) String() string  { return strings.Join(l, ", ") }

func (m Money) String() string {
	amounts := slices.Sorted(maps.Keys(m))
	for i, currency := range amounts {
		amounts[i] = m[currency] + " " + currency
	}
	return strings.Join(amounts, ", ")
}

// Fact is a named value.
type Fact struct {
	Key   string
	Value Value
}

// Facts is a JSON object that keeps its order.
type Facts []Fact

// Get returns the value under key, or empty Text.
func (f Facts) Get(key string) Value {
	if at := f.index(key); at >= 0 {
		return f[at].Value
	}
	return Text("")
}

func (f Facts) index(key string) int {
	return slices.IndexFunc(f, func(fact Fact) bool { return fact.Key == key })
}

func (f Facts) with(key string, value Value) Facts {
	if value.String() == "" {
		return f
	}
	if at := f.index(key); at >= 0 {
		f[at].Value = value
		return f
	}
	return append(f, Fact{key, value})
}

// MarshalJSON implements json.Marshaler.
func (f Facts) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(f))
	for i, fact := range f {
		key, _ := json.Marshal(fact.Key) // a string always encodes
		value, err := json.Marshal(fact.Value)
		if err != nil {
			return nil, err
		}
		members[i] = slices.Concat(key, []byte(":"), value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Facts) UnmarshalJSON(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		var encoded json.RawMessage
		if err := decoder.Decode(&encoded); err != nil {
			return err
		}
		value, err := decodeValue(encoded)
		if err != nil {
			return err
		}
		key, _ := token.(string)
		*f = append(*f, Fact{key, value})
	}
	return nil
}

func decodeValue(encoded json.RawMessage) (Value, error) {
	decode := decodeAs[Count]
	switch encoded[0] {
	case '"':
		decode = decodeAs[Text]
	case '[':
		decode = decodeAs[List]
	case '{':
		decode = decodeAs[Money]
	case 't', 'f':
		decode = decodeAs[Flag]
	}
	value, err := decode(encoded)
	return value.(Value), err
}
