package connected

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"yclens/internal/lists"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
)

// Past these limits a part of an answer stays JSON, in one cell.
const (
	maxDepth   = 4
	maxColumns = 20
	maxTables  = 6
)

// textOf returns a result's text, or its structured content if it has none, and how many parts are neither.
func textOf(result *mcp.CallToolResult) (text string, omitted int) {
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ResourceLink:
			parts = append(parts, content.Name+" "+content.URI)
		case *mcp.EmbeddedResource:
			if content.Resource == nil || content.Resource.Text == "" {
				omitted++
				continue
			}
			parts = append(parts, content.Resource.Text)
		default:
			omitted++
		}
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		return cell(result.StructuredContent), omitted
	}
	return strings.TrimSpace(strings.Join(parts, "\n")), omitted
}

// replyOf lays JSON out as tables, which take far fewer tokens, and passes other text on as a quotation.
// The answer's keys never become facts, so it cannot imitate this server's own output.
func replyOf(text string) *op.Reply {
	var layout layout
	switch value := decode(text).(type) {
	case map[string]any, []any:
		layout.add("", value, 0)
	default:
		layout.reply.Fact("answer", op.Text(text))
	}
	layout.reply.Table("fields", []string{"field", "value"}, layout.fields)
	if len(layout.reply.Facts)+len(layout.reply.Tables) == 0 {
		layout.reply.Note("The answer is empty.")
	}
	return &layout.reply
}

// decode keeps numbers as they are written. It returns nil for text that is not JSON.
func decode(text string) (value any) {
	if json.Valid([]byte(text)) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value)
	}
	return value
}

type layout struct {
	reply  op.Reply
	fields [][]string
}

func (l *layout) add(path string, value any, depth int) {
	object, isObject := value.(map[string]any)
	list, _ := value.([]any)
	switch {
	case value == nil:
	case isObject && depth < maxDepth:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			l.add(strings.TrimPrefix(path+"."+op.Shorten(key, 60), "."), object[key], depth+1)
		}
	case len(list) == 1 && depth < maxDepth && hasListField(list[0]):
		l.add(path, list[0], depth+1)
	case !l.addTable(path, list):
		l.fields = append(l.fields, []string{path, cell(value)})
	}
}

// hasListField reports whether a record has a list, which gets a table of its own.
func hasListField(record any) bool {
	object, _ := record.(map[string]any)
	for _, value := range object {
		if _, isList := value.([]any); isList {
			return true
		}
	}
	return false
}

// addTable adds a list of objects as a table, and reports whether it could.
func (l *layout) addTable(path string, list []any) bool {
	if len(list) == 0 || len(l.reply.Tables) == maxTables {
		return false
	}
	keys := map[string]bool{}
	for _, item := range list {
		record, ok := item.(map[string]any)
		for key := range record {
			keys[key] = true
		}
		if !ok || len(keys) > maxColumns {
			return false
		}
	}
	if len(keys) == 0 {
		return false
	}
	columns := slices.Sorted(maps.Keys(keys))
	rows := lists.Map(list, func(item any) []string {
		return lists.Map(columns, func(column string) string { return cell(item.(map[string]any)[column]) })
	})
	l.reply.Table(nameSeparators.ReplaceAllString(strings.ToLower(cmp.Or(path, "items")), "_"), columns, rows)
	return true
}

func cell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	return string(op.CompactJSON(value))
}
