package op

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/lists"
)

const (
	maxArgumentBytes = 8 << 10
	maxListValues    = 100
)

// Binder returns the function that reads an In from a JSON object. That also
// gives the arguments' canonical form, which leaves out those at their default.
func Binder[In any]() func(args json.RawMessage) (in In, canonical json.RawMessage, err error) {
	params := paramsOf(reflect.TypeFor[In]())
	return func(args json.RawMessage) (in In, canonical json.RawMessage, err error) {
		canonical, err = bindArgs(params, args, reflect.ValueOf(&in).Elem())
		return in, canonical, err
	}
}

func bindArgs(params []Param, args json.RawMessage, target reflect.Value) (json.RawMessage, error) {
	given, err := decodeObject(args)
	if err != nil {
		return nil, err
	}
	if err := refuseUnknown(params, given); err != nil {
		return nil, err
	}
	canonical := map[string]any{}
	for i := range params {
		p := &params[i]
		values, err := p.values(given[p.Name])
		if err != nil {
			return nil, err
		}
		if len(values) == 0 {
			if p.Required {
				return nil, Invalid("%s is required", p.Name).WithHint("Arguments: %s.", paramNames(params))
			}
			if p.Default == "" {
				continue
			}
			values = []string{p.Default}
		}
		field := target.FieldByIndex(p.field)
		if err := p.set(field, values); err != nil {
			return nil, err
		}
		if strings.Join(values, ",") != p.Default {
			canonical[p.Name] = field.Interface()
		}
	}
	return json.Marshal(canonical)
}

func decodeObject(args json.RawMessage) (map[string]any, error) {
	args = bytes.TrimSpace(args)
	if len(args) == 0 || string(args) == "{}" {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	var object map[string]any
	if decoder.Decode(&object) != nil || decoder.InputOffset() != int64(len(args)) {
		return nil, Invalid("the arguments are not a JSON object").WithHint(`Send one object, such as {"name": "value"}.`)
	}
	return object, nil
}

func canonicalObject(args json.RawMessage) (json.RawMessage, error) {
	object, err := decodeObject(args)
	if err != nil || len(object) == 0 {
		return json.RawMessage("{}"), err
	}
	return json.Marshal(object)
}

// refuseUnknown exists because a misspelt filter would answer another question.
func refuseUnknown(params []Param, given map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) {
			return Invalid("unknown argument %q", Shorten(name, 60)).WithHint("Arguments: %s.", paramNames(params))
		}
	}
	return nil
}

func paramNames(params []Param) string {
	if len(params) == 0 {
		return "none"
	}
	return strings.Join(lists.Map(params, func(p Param) string { return p.Name }), ", ")
}

// values flattens what a model sent to text. Null and "" mean "not given",
// since some providers make a model send every argument.
func (p *Param) values(given any) ([]string, error) {
	items, isArray := given.([]any)
	if !isArray {
		items = []any{given}
	}
	var values []string
	size := 0
	for _, item := range items {
		var text string
		switch item := item.(type) {
		case nil:
		case string:
			text = strings.TrimSpace(item)
		case json.Number:
			text = item.String()
		case bool:
			text = strconv.FormatBool(item)
		default:
			return nil, Invalid("%s takes a %s, not a nested value", p.Name, p.Type).WithHint("%s", p.usage())
		}
		if size += len(text); size > maxArgumentBytes {
			return nil, Errorf(TooLarge, "%s is longer than %d bytes", p.Name, maxArgumentBytes).WithHint("Shorten it.")
		}
		if text != "" {
			values = append(values, text)
		}
	}
	return values, nil
}

func (p *Param) set(field reflect.Value, values []string) error {
	text := strings.Join(values, ",")
	switch {
	case p.list:
		return p.setList(field, text)
	case p.Type == "string":
		value, err := p.matchEnum(text)
		field.SetString(value)
		return err
	case p.Type == "boolean":
		value, err := strconv.ParseBool(strings.ToLower(text))
		if err != nil {
			return Invalid("%s must be true or false, not %q", p.Name, Shorten(text, 60)).WithHint("%s", p.usage())
		}
		if field.Kind() == reflect.Pointer {
			field.Set(reflect.ValueOf(&value))
		} else {
			field.SetBool(value)
		}
		return nil
	}
	return p.setNumber(field, text)
}

func (p *Param) setList(field reflect.Value, text string) error {
	var list List
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		value, err := p.matchEnum(item)
		if err != nil {
			return err
		}
		list = append(list, value)
	}
	if len(list) == 0 || len(list) > maxListValues {
		return Invalid("%s takes 1 to %d values", p.Name, maxListValues).WithHint("%s", p.usage())
	}
	field.Set(reflect.ValueOf(list))
	return nil
}

func (p *Param) setNumber(field reflect.Value, text string) error {
	number, err := strconv.ParseFloat(text, 64)
	whole := p.Type == "integer"
	switch {
	case err != nil || math.IsNaN(number):
		return Invalid("%s must be a number, not %q", p.Name, Shorten(text, 60)).WithHint("%s", p.usage())
	case whole && number != math.Trunc(number):
		return Invalid("%s must be a whole number", p.Name).WithHint("%s", p.usage())
	case number < p.min:
		return Invalid("%s must be at least %v", p.Name, p.min).WithHint("%s", p.usage())
	case number > p.max:
		return Invalid("%s must be at most %v", p.Name, p.max).WithHint("%s", p.usage())
	case whole:
		field.SetInt(int64(number))
	default:
		field.SetFloat(number)
	}
	return nil
}

func (p *Param) matchEnum(text string) (string, error) {
	if p.Enum == nil {
		return text, nil
	}
	for _, value := range p.Enum {
		if SameWord(value, text) || slices.Contains(p.aliases, strings.ToLower(text)+"="+value) {
			return value, nil
		}
	}
	return "", Invalid("%s cannot be %q", p.Name, Shorten(text, 60)).WithHint("Use one of: %s.", strings.Join(p.Enum, ", "))
}

func (p *Param) usage() string {
	if p.Description == "" {
		return "Correct " + p.Name + ", or leave it out."
	}
	return p.Name + ": " + p.Description
}
