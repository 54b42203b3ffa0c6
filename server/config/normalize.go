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
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"yclens/internal/op"
)

// normalize checks the node at a dotted path against the type that it will fill, so that an error can name the key.
// It also rewrites unambiguous values that the decoder would refuse or misread, such as "1500" or 030.
func normalize(node *yaml.Node, into reflect.Type, path string) error {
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
		return normalizeMapping(node, into, path)
	case kind == reflect.Slice:
		return normalizeList(node, into.Elem(), path)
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

// normalizeList treats a single value as a list of one.
func normalizeList(node *yaml.Node, entry reflect.Type, path string) error {
	if node.Kind != yaml.SequenceNode {
		lone := *node
		*node = yaml.Node{Kind: yaml.SequenceNode, Line: lone.Line, Content: []*yaml.Node{&lone}}
	}
	for i, child := range node.Content {
		if i > 0 && strings.HasSuffix(path, ".shared") && isJoinedByComma(node.Content[i-1], child) {
			return fmt.Errorf("line %d: %s,%s could be one filter or two; put one in quotes, or a space after the comma between two", child.Line, node.Content[i-1].Value, child.Value)
		}
		if err := normalize(child, entry, path); err != nil {
			return err
		}
	}
	return nil
}

// isJoinedByComma reports whether two entries without quotes have nothing but a comma between them.
func isJoinedByComma(a, b *yaml.Node) bool {
	return a.Style == 0 && b.Style == 0 && a.Line == b.Line && b.Column == a.Column+utf8.RuneCountInString(a.Value)+1
}

func normalizeMapping(node *yaml.Node, into reflect.Type, path string) (err error) {
	for i := 0; i < len(node.Content) && err == nil; i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch inner := valueType(into, key.Value); {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			err = normalizeList(value, into, path)
		case key.ShortTag() == "!!merge":
			err = normalize(value, into, path)
		case inner == nil:
			err = unknownKey(key, into, path)
		case restrictingKey.MatchString(path+"."+key.Value) && isBlank(value):
			err = fmt.Errorf("line %d: %s is blank or has a blank entry; fill it in, or remove the key", key.Line, key.Value)
		default:
			err = normalize(value, inner, path+"."+key.Value)
		}
	}
	return err
}

func unknownKey(key *yaml.Node, parent reflect.Type, path string) error {
	return fmt.Errorf("line %d: unknown key %q; the nearest in %s are %s", key.Line, key.Value,
		cmp.Or(strings.TrimPrefix(path, "."), "the file"), op.Candidates(key.Value, slices.Collect(maps.Keys(keysOf(parent)))))
}

// restrictingKey matches the keys that restrict access. Left blank, as when the last entry is commented out, they would allow everything.
var restrictingKey = regexp.MustCompile(`\.(folders|published|identity\.roles|approves_for|roles\.[^.]+\.dimensions)$`)

func isBlank(node *yaml.Node) bool {
	return node.ShortTag() == "!!null" || node.Kind == yaml.ScalarNode && node.Value == "" || slices.ContainsFunc(node.Content, isBlank)
}

// valueType returns the type of a map's or a struct's value for a key, or nil if there is no such key.
func valueType(parent reflect.Type, key string) reflect.Type {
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
