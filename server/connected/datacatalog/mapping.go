package datacatalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
	"yclens/server/connected"
)

// argument is an argument of our operations, with the names that it may have on the server,
// whose schemas are unpublished. Names are compared without letter case and underscores.
type argument struct {
	name     string
	remote   string
	optional bool
}

var (
	catalogArgument   = argument{name: "catalog", remote: "catalogid datacatalogid"}
	queryArgument     = argument{name: "query", remote: "query textquery searchquery searchtext text"}
	urnArgument       = argument{name: "urn", remote: "urn urns asseturn asseturns"}
	typeArgument      = argument{name: "type", remote: "type types resourcetype resourcetypes assettype assettypes", optional: true}
	limitArgument     = argument{name: "limit", remote: "limit pagesize maxresults", optional: true}
	directionArgument = argument{name: "direction", remote: "direction lineagedirection", optional: true}
)

type value struct {
	argument
	text string
	// droppable marks a value that is not a filter, and so may be left out if the server does not take it.
	droppable bool
}

func (a argument) exactly(text string) value { return value{argument: a, text: text} }
func (a argument) ifAccepted(text string) value {
	return value{argument: a, text: text, droppable: true}
}

// remoteArguments builds a tool's arguments from what the server lists. It never drops
// the catalog or a filter, as the answer would be to a wider question.
func remoteArguments(tool *mcp.Tool, name string, values []value) (json.RawMessage, error) {
	if tool == nil {
		return nil, mismatch("it has no tool %s", name)
	}
	if connected.DeclaresWrites(tool) {
		return nil, mismatch("its tool %s says that it is not read-only", name)
	}
	accepted, err := connected.ArgumentsOf(tool)
	if err != nil {
		return nil, mismatch("the schema of its tool %s cannot be used", name)
	}
	args := map[string]string{}
	for _, v := range values {
		if v.text == "" {
			continue
		}
		remote, text, err := v.toRemote(accepted, name)
		if err == nil {
			args[remote] = text
		} else if !v.droppable {
			return nil, err
		}
	}
	for _, required := range accepted.Schema.Required {
		if _, given := args[required]; !given {
			return nil, mismatch("its tool %s needs %q", name, op.Shorten(required, 60))
		}
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	return accepted.Bind(encoded)
}

// toRemote returns the argument's name and value as the server spells them.
func (v value) toRemote(accepted *connected.Arguments, tool string) (remote, text string, err error) {
	names := accepted.Names()
	for candidate := range strings.FieldsSeq(v.remote) {
		if at := slices.IndexFunc(names, func(name string) bool { return fold(name) == candidate }); at >= 0 {
			text, err := v.enumValue(accepted.Schema.Properties[names[at]])
			return names[at], text, err
		}
	}
	if v.optional {
		return "", "", op.Invalid("the Data Catalog server takes no %s", v.name).WithHint("Call again without %s.", v.name)
	}
	return "", "", mismatch("its tool %s takes no %s, only %s", tool, v.name, op.Candidates(v.name, names))
}

// enumValue finds the value in an enumeration, where "table" may be RESOURCE_TYPE_TABLE.
func (v value) enumValue(property *jsonschema.Schema) (string, error) {
	if property.Type == "array" {
		property = property.Items
	}
	if len(property.Enum) == 0 {
		return v.text, nil
	}
	var choices, matches []string
	for _, choice := range property.Enum {
		choice, _ := choice.(string)
		if fold(choice) == fold(v.text) {
			return choice, nil
		}
		if choices = append(choices, choice); strings.HasSuffix(strings.ToLower(choice), "_"+strings.ToLower(v.text)) {
			matches = append(matches, choice)
		}
	}
	if len(matches) != 1 {
		return "", op.Invalid("the Data Catalog server knows no %s %q", v.name, op.Shorten(v.text, 60)).WithHint("Use one of: %s.", op.Candidates(v.text, choices))
	}
	return matches[0], nil
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func mismatch(format string, args ...any) error {
	return op.Errorf(op.Internal, "the Data Catalog server does not match this version of yclens: "+format, args...).
		WithHint("Do not retry; an administrator must upgrade yclens.")
}
