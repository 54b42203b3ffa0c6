package toolindex

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/lists"

	"yclens/internal/op"
)

// node is a JSON Schema object. Foreign schemas come in every draft, so no struct would hold them.
type node = map[string]any

// A few references can expand into millions of nodes, so expansion has limits.
const (
	maxSchemaDepth = 16
	maxSchemaNodes = 5000
)

// keywords are those that every provider takes; Portable drops the rest.
var keywords = strings.Fields(`description default format pattern minimum maximum
	minLength maxLength minItems maxItems`)

// Portable rewrites a foreign schema so that every provider accepts it: one type a node, items on arrays,
// properties on objects, and no references, combinators or bare true. Of a choice between
// types it keeps the first, and a recursive part becomes a free-form object.
func Portable(schema json.RawMessage) (json.RawMessage, error) {
	var root any
	if len(schema) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(schema))
		decoder.UseNumber()
		if err := decoder.Decode(&root); err != nil {
			return nil, fmt.Errorf("read schema: %w", err)
		}
	}
	r := rewriter{root: root}
	out := r.rewrite(root, "object", []string{"#"}, 0)
	switch {
	case r.nodes > maxSchemaNodes:
		return nil, fmt.Errorf("schema has more than %d nodes once its references are unfolded", maxSchemaNodes)
	case out["type"] != "object":
		return nil, errors.New("a tool's schema must describe an object")
	}
	return op.CompactJSON(out), nil
}

type rewriter struct {
	root  any
	nodes int
}

// rewrite returns the portable form of a schema; open lists the references that are being expanded around it.
func (r *rewriter) rewrite(schema any, untyped string, open []string, depth int) node {
	in, open := r.flatten(schema, open, depth)
	out := node{"type": typeOf(in, untyped)}
	for _, key := range keywords {
		if in[key] != nil {
			out[key] = in[key]
		}
	}
	if values := enumOf(in, out["type"]); len(values) > 0 {
		out["enum"] = values
	}
	switch out["type"] {
	case "array":
		items := in["items"]
		if tuple := append(list(items), list(in["prefixItems"])...); len(tuple) > 0 {
			items = tuple[0]
		}
		out["items"] = r.rewrite(items, "string", open, depth+1)
	case "object":
		r.rewriteObject(in, out, open, depth)
	}
	return out
}

func (r *rewriter) rewriteObject(in, out node, open []string, depth int) {
	properties := node{}
	var required []string
	for name, property := range object(in["properties"]) {
		if property == false {
			continue
		}
		properties[name] = r.rewrite(property, "string", open, depth+1)
		if slices.Contains(list(in["required"]), any(name)) {
			required = append(required, name)
		}
	}
	out["properties"] = properties
	if len(required) > 0 {
		slices.Sort(required)
		out["required"] = required
	}
	if extra := in["additionalProperties"]; extra == false {
		out["additionalProperties"] = false
	} else if len(object(extra)) > 0 {
		out["additionalProperties"] = r.rewrite(extra, "string", open, depth+1)
	}
}

// flatten folds a node's reference and combinators into it.
func (r *rewriter) flatten(schema any, open []string, depth int) (node, []string) {
	if r.nodes++; r.nodes > maxSchemaNodes || depth > maxSchemaDepth {
		return node{"type": "object"}, open
	}
	flat, around := node{}, open
	maps.Copy(flat, object(schema))
	parts := slices.Clone(list(flat["allOf"]))
	if ref, ok := flat["$ref"].(string); ok && slices.Contains(open, ref) {
		parts = append(parts, node{"type": "object"})
	} else if ok {
		around = append(slices.Clone(open), ref)
		parts = append(parts, r.resolve(ref))
	}
	open = around
	inner := func(part any) node {
		flatPart, opened := r.flatten(part, around, depth+1)
		open = slices.Concat(open, opened[len(around):])
		return flatPart
	}
	for _, part := range parts {
		mergeAll(flat, inner(part))
	}
	var choice node
	for _, part := range slices.Concat(list(flat["anyOf"]), list(flat["oneOf"])) {
		choice = mergeEither(choice, inner(part))
	}
	mergeAll(flat, choice)
	for _, key := range []string{"$ref", "allOf", "anyOf", "oneOf"} {
		delete(flat, key)
	}
	return flat, open
}

// resolve follows a pointer within the schema. Any other reference gives nil, which allows anything.
func (r *rewriter) resolve(ref string) any {
	path, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	at := r.root
	for step := range strings.SplitSeq(path, "/") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list(at)) {
			at = list(at)[i]
		} else {
			at = object(at)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return at
}

// mergeAll adds the constraints of from to into, as allOf does.
func mergeAll(into, from node) {
	for key, value := range from {
		switch {
		case into[key] == nil:
			into[key] = value
		case key == "required":
			into[key] = slices.Concat(list(into[key]), list(value))
		case key == "properties":
			into[key] = union(object(into[key]), object(value))
		}
	}
}

// mergeEither widens first to accept what other accepts too, as far as one type allows.
func mergeEither(first, other node) node {
	switch {
	case other["type"] == "null":
		return first
	case first == nil:
		return other
	case typeOf(first, "object") != typeOf(other, "object"):
		return first
	}
	either := node{"type": typeOf(first, "object"), "description": first["description"], "items": first["items"]}
	if a, b := allowedValues(first), allowedValues(other); a != nil && b != nil {
		either["enum"] = slices.Concat(a, b)
	}
	properties := union(object(first["properties"]), object(other["properties"]))
	for name, property := range object(other["properties"]) {
		if earlier, ok := object(first["properties"])[name]; ok {
			properties[name] = node{"anyOf": []any{earlier, property}}
		}
	}
	either["properties"] = properties
	either["required"] = slices.DeleteFunc(slices.Clone(list(first["required"])), func(name any) bool {
		text, _ := name.(string)
		return !slices.Contains(list(other["required"]), any(text))
	})
	return either
}

func typeOf(n node, untyped string) string {
	for _, t := range append([]any{n["type"]}, list(n["type"])...) {
		switch t {
		case "string", "number", "integer", "boolean", "array", "object":
			return t.(string)
		}
	}
	switch {
	case n["properties"] != nil:
		return "object"
	case n["items"] != nil || n["prefixItems"] != nil:
		return "array"
	}
	for _, value := range allowedValues(n) {
		if t := scalarType(value); t != "" {
			return t
		}
	}
	return untyped
}

// enumOf lists once each allowed value that the kept type can hold. Validators refuse an enum that is empty or repeats itself.
func enumOf(n node, kept any) []any {
	if kept == "integer" {
		kept = "number"
	}
	return lists.Unique(lists.Filter(allowedValues(n), func(value any) bool { return scalarType(value) == kept }))
}

func scalarType(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	}
	return ""
}

func allowedValues(n node) []any {
	if value, ok := n["const"]; ok {
		return []any{value}
	}
	return list(n["enum"])
}

// union returns the entries of both nodes; first wins where they differ.
func union(first, second node) node {
	both := node{}
	maps.Copy(both, second)
	maps.Copy(both, first)
	return both
}

func object(value any) node {
	n, _ := value.(node)
	return n
}

func list(value any) []any {
	l, _ := value.([]any)
	return l
}
