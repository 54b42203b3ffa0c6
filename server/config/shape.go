package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"yclens/internal/op"
)

// conform checks the node at a dotted path against the type that it will fill, so that a mistake is named by its key.
// It rewrites what the decoder would refuse or misread though its meaning is plain, such as "1500" or 030.
func conform(node *yaml.Node, into reflect.Type, path string) error {
	if node.Kind == yaml.AliasNode {
		*node = *node.Alias
	}
	if node.ShortTag() == "!!null" {
		return nil
	}
	wrong := func(want string) error {
		return fmt.Errorf("line %d: %s must be %s", node.Line, strings.TrimPrefix(path, "."), want)
	}
	switch kind := into.Kind(); {
	case kind == reflect.Struct || kind == reflect.Map:
		if node.Kind != yaml.MappingNode && path == "" {
			return fmt.Errorf(`line %d: the file must be lines of "key: value"`, node.Line)
		} else if node.Kind != yaml.MappingNode {
			return wrong(`indented lines of "key: value"`)
		}
		return conformMapping(node, into, path)
	case kind == reflect.Slice:
		return conformList(node, into.Elem(), path)
	case node.Kind != yaml.ScalarNode:
		return wrong("a single value")
	case into == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(node.Value)
		if err != nil {
			return wrong("a duration in ms, s, m or h, such as 30s or 24h")
		}
		node.SetString(duration.String())
	case kind == reflect.Int || kind == reflect.Int64:
		number, err := strconv.ParseInt(strings.ReplaceAll(node.Value, "_", ""), 10, 64)
		if err != nil {
			return wrong("a whole number, such as 1500")
		}
		node.Tag, node.Value = "!!int", strconv.FormatInt(number, 10)
	case kind == reflect.Float64:
		number, err := strconv.ParseFloat(node.Value, 64)
		if err != nil {
			return wrong("a number, such as 12.5")
		}
		node.Tag, node.Value = "!!float", strconv.FormatFloat(number, 'e', -1, 64)
	case kind == reflect.Bool:
		node.Tag, node.Style, node.Value = "", 0, strings.ToLower(node.Value)
		if node.Decode(new(bool)) != nil {
			return wrong("true or false")
		}
	}
	return nil
}

// conformList takes a lone value for a list of one.
func conformList(node *yaml.Node, entry reflect.Type, path string) error {
	if node.Kind != yaml.SequenceNode {
		lone := *node
		*node = yaml.Node{Kind: yaml.SequenceNode, Line: lone.Line, Content: []*yaml.Node{&lone}}
	}
	for _, child := range node.Content {
		if err := conform(child, entry, path); err != nil {
			return err
		}
	}
	return nil
}

func conformMapping(node *yaml.Node, into reflect.Type, path string) (err error) {
	for i := 0; i < len(node.Content) && err == nil; i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch inner := typeUnder(into, key.Value); {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			err = conformList(value, into, path)
		case key.ShortTag() == "!!merge":
			err = conform(value, into, path)
		case inner == nil:
			err = unknownKey(key, into, path)
		case widensIfBlank.MatchString(path+"."+key.Value) && isBlank(value):
			err = fmt.Errorf("line %d: %s is blank or has a blank entry; fill it in, or remove the key", key.Line, key.Value)
		default:
			err = conform(value, inner, path+"."+key.Value)
		}
	}
	return err
}

func unknownKey(key *yaml.Node, parent reflect.Type, path string) error {
	return fmt.Errorf("line %d: unknown key %q; the nearest in %s are %s", key.Line, key.Value,
		cmp.Or(strings.TrimPrefix(path, "."), "the file"), op.Candidates(key.Value, slices.Collect(maps.Keys(keysOf(parent)))))
}

// widensIfBlank matches the limits that would read as "no limit" once their last entry is commented out.
var widensIfBlank = regexp.MustCompile(`\.(folders|published|identity\.roles|approves_for)$`)

func isBlank(node *yaml.Node) bool {
	return node.ShortTag() == "!!null" || node.Kind == yaml.ScalarNode && node.Value == "" || slices.ContainsFunc(node.Content, isBlank)
}

// typeUnder returns the type of a map's or a struct's value for a key, or nil if there is no such key.
func typeUnder(parent reflect.Type, key string) reflect.Type {
	if parent.Kind() == reflect.Map {
		return parent.Elem()
	}
	return keysOf(parent)[key]
}

func keysOf(section reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range section.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			maps.Copy(keys, keysOf(field.Type))
		} else if name != "-" && name != "" {
			keys[name] = field.Type
		}
	}
	return keys
}
