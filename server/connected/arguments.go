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

const largestSchema = 32 << 10

// Arguments is what a foreign tool accepts.
type Arguments struct {
	// Portable is the schema in the form that models get, and Shape is the same, decoded.
	Portable json.RawMessage
	Shape    jsonschema.Schema

	checker *jsonschema.Resolved
}

// ArgumentsOf reads a tool's input schema. Arguments are checked against its
// portable form, as the foreign one could refer to itself without end.
func ArgumentsOf(tool *mcp.Tool) (*Arguments, error) {
	foreign, err := json.Marshal(tool.InputSchema)
	if err != nil {
		return nil, err
	}
	var a Arguments
	if a.Portable, err = toolindex.Portable(foreign); err != nil {
		return nil, err
	}
	if len(a.Portable) > largestSchema {
		return nil, fmt.Errorf("it is larger than %d KB", largestSchema>>10)
	}
	if err := json.Unmarshal(a.Portable, &a.Shape); err != nil {
		return nil, err
	}
	dropPatterns(&a.Shape)
	a.checker, err = a.Shape.Resolve(nil)
	return &a, err
}

// dropPatterns leaves patterns to the server, whose regular expressions are not Go's.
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
func (a *Arguments) Names() []string { return slices.Sorted(maps.Keys(a.Shape.Properties)) }

// Bind returns the arguments to send. Like a built-in operation, it forgives a
// number in quotes or a single value for a list, and refuses an unknown name.
func (a *Arguments) Bind(args json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(args, &given); err != nil {
		return nil, op.Invalid("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property, known := a.Shape.Properties[name]
		switch {
		case !known:
			return nil, op.Invalid("unknown argument %q", op.Shorten(name, 60)).WithHint("Arguments: %s.", op.Candidates(name, a.Names()))
		case string(given[name]) == "null" && !slices.Contains(a.Shape.Required, name):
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
		err = a.checker.Validate(instance)
	}
	if err != nil {
		return nil, op.Invalid("the arguments do not fit the tool: %s", op.Shorten(strings.TrimPrefix(err.Error(), "validating root: "), longestRefusal))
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
