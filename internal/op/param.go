package op

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Param is one argument, read from a field of type string, int, float64, bool,
// *bool (where false differs from not given) or List, with these tags:
//
//	json:"name"      the argument's name
//	desc:"…"         what a model needs to know; leave out what the name says
//	enum:"a,b"       the values allowed, matched as SameWord does
//	aka:"c=a"        other names for those values
//	default:"10"     the value when none is given
//	min:"1" max:"9"  bounds of a number; the minimum is 0 unless given
//	required:"true"
//
// Defaults and bounds stay out of the schema, to save tokens.
type Param struct {
	Name        string
	Type        string // the JSON Schema type
	Description string
	Enum        []string
	Default     string
	Required    bool

	list     bool
	aliases  []string
	min, max float64
	field    []int
}

// Help describes the argument to a person, with what the schema leaves out.
func (p Param) Help() string {
	var parts []string
	if p.Required {
		parts = append(parts, "required")
	}
	if p.Description != "" {
		parts = append(parts, strings.TrimSuffix(p.Description, "."))
	}
	if len(p.Enum) > 0 {
		parts = append(parts, "one of "+strings.Join(p.Enum, ", "))
	}
	if p.Default != "" && !strings.Contains(p.Description, "default") {
		parts = append(parts, "default "+p.Default)
	}
	if p.max != 0 && p.max != maxNumber {
		parts = append(parts, fmt.Sprint("at most ", p.max))
	}
	return strings.Join(parts, "; ")
}

// List is an argument that takes one value, comma-separated values or a JSON
// array. In a reply it is a fact with several values.
type List []string

var schemaTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean",
}

const maxNumber = 1e15

func paramsOf(input reflect.Type) []Param {
	var params []Param
	for _, field := range reflect.VisibleFields(input) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		param, err := paramOf(field)
		if err != nil {
			panic(fmt.Sprintf("%s.%s: %v", input, field.Name, err))
		}
		params = append(params, param)
	}
	return params
}

func paramOf(field reflect.StructField) (Param, error) {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	p := Param{
		Name: name, Type: schemaTypes[field.Type.Kind()], Description: field.Tag.Get("desc"),
		Default: field.Tag.Get("default"), Required: field.Tag.Get("required") == "true",
		list: field.Type == reflect.TypeFor[List](), max: maxNumber, field: field.Index,
	}
	if p.list {
		p.Type = "string"
	}
	if field.Type == reflect.TypeFor[*bool]() {
		p.Type = "boolean"
	}
	if p.Name == "" || p.Type == "" {
		return p, fmt.Errorf("needs a json name and a flat type, has %q and %s", name, field.Type)
	}
	if enum := field.Tag.Get("enum"); enum != "" {
		p.Enum, p.aliases = strings.Split(enum, ","), strings.Split(field.Tag.Get("aka"), ",")
	}
	for tag, bound := range map[string]*float64{"min": &p.min, "max": &p.max} {
		if text := field.Tag.Get(tag); text != "" {
			value, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return p, err
			}
			*bound = value
		}
	}
	return p, nil
}

// schemaOf keeps to what every model provider accepts: one type per node, and
// properties on the object even when there are none.
func schemaOf(params []Param) json.RawMessage {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, p := range params {
		property := &jsonschema.Schema{Type: p.Type, Description: p.Description}
		for _, value := range p.Enum {
			property.Enum = append(property.Enum, value)
		}
		schema.Properties[p.Name] = property
		schema.PropertyOrder = append(schema.PropertyOrder, p.Name)
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return encoded
}
