package connected

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
	"yclens/toolindex"
)

const maxSchemaBytes = 32 << 10

// Arguments is what a remote tool accepts.
type Arguments struct {
	// Portable is the schema in the form that models get, and Schema is the same, decoded.
	Portable json.RawMessage
	Schema   jsonschema.Schema

	validator *jsonschema.Resolved
}

// ArgumentsOf reads a tool's input schema. Arguments are checked against its
// portable form, because the original could have circular references.
func ArgumentsOf(tool *mcp.Tool) (*Arguments, error) {
	original, err := json.Marshal(tool.InputSchema)
	if err != nil {
		return nil, err
	}
	var a Arguments
	if a.Portable, err = toolindex.Portable(original); err != nil {
		return nil, err
	}
	if len(a.Portable) > maxSchemaBytes {
		return nil, fmt.Errorf("it is larger than %d KB", maxSchemaBytes>>10)
	}
	if err := json.Unmarshal(a.Portable, &a.Schema); err != nil {
		return nil, err
	}
	dropPatterns(&a.Schema)
	a.validator, err = a.Schema.Resolve(nil)
	return &a, err
}

// dropPatterns removes the patterns. The server checks them, and its regular expressions may not be valid in Go.
func dropPatterns(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	schema.Pattern = ""
	dropPatterns(schema.Items)
	dropPatterns(schema.AdditionalProperties)
	for _, property := range schema.Properties {
		dropPatterns(property)
	}
}

// Names returns the arguments' names, sorted.
func (a *Arguments) Names() []string { return slices.Sorted(maps.Keys(a.Schema.Properties)) }

// Bind returns the arguments to send. Like a built-in operation, it accepts a
// number in quotes or a single value for a list, and refuses an unknown name.
func (a *Arguments) Bind(args json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(args, &given); err != nil {
		return nil, op.Invalid("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property, known := a.Schema.Properties[name]
		switch {
		case !known:
			return nil, op.Invalid("unknown argument %q", op.Shorten(name, 60)).WithHint("Arguments: %s.", op.Candidates(name, a.Names()))
		case string(given[name]) == "null" && !slices.Contains(a.Schema.Required, name):
			delete(given, name)
		default:
			given[name] = coerce(given[name], property)
		}
	}
	bound, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	var instance any
	if err = json.Unmarshal(bound, &instance); err == nil {
		err = a.validator.Validate(instance)
	}
	if err != nil {
		return nil, op.Invalid("the arguments do not fit the tool: %s", op.Shorten(strings.TrimPrefix(err.Error(), "validating root: "), maxErrorLength))
	}
	return bound, nil
}

func coerce(value json.RawMessage, property *jsonschema.Schema) json.RawMessage {
	var text string
	quoted := json.Unmarshal(value, &text) == nil
	switch {
	case property.Type == "array" && quoted && strings.HasPrefix(text, "[") && json.Valid([]byte(text)):
		return json.RawMessage(text)
	case property.Type == "array" && value[0] != '[':
		return slices.Concat([]byte("["), coerce(value, property.Items), []byte("]"))
	case property.Type != "string" && quoted && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return value
}
