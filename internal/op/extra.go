package op

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// ExtraArgs are arguments, by name, that an operation does not list but that a model sends anyway because similar
// operations take them. They are handled here and left out of the schema, where they would cost tokens in every conversation.
type ExtraArgs map[string]ExtraArg

// ExtraArg says what to do with one such argument.
type ExtraArg struct {
	// AliasOf is the operation's own argument that means the same.
	AliasOf string
	// Ignored are the values that ask for what the operation does anyway.
	Ignored []string
	// Hint goes with the error for any other value.
	Hint string
}

// resolve renames, drops or refuses the extra arguments of a call.
func (extras ExtraArgs) resolve(operation string, args json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if len(extras) == 0 || json.Unmarshal(args, &given) != nil {
		return args, nil // binding reports malformed arguments
	}
	for _, name := range slices.Sorted(maps.Keys(extras)) {
		switch extra, value := extras[name], lowerText(given[name]); {
		case value == "", slices.Contains(extra.Ignored, value):
		case extra.AliasOf == "":
			return nil, Invalid("%s does not take %s=%s", operation, name, Shorten(value, 60)).WithHint("%s", extra.Hint)
		case lowerText(given[extra.AliasOf]) == "":
			given[extra.AliasOf] = given[name]
		case strings.TrimPrefix(value, extra.AliasOf+".") != lowerText(given[extra.AliasOf]): // by=label.team agrees with label=team
			return nil, Invalid("%s and %s differ", name, extra.AliasOf).WithHint("Give only %s.", extra.AliasOf)
		}
		delete(given, name)
	}
	return json.Marshal(given)
}

// lowerText returns a single value, or a list of one, as lower-case text.
func lowerText(value json.RawMessage) string {
	if string(value) == "null" {
		return ""
	}
	return strings.ToLower(strings.Trim(string(value), `[]" `))
}
