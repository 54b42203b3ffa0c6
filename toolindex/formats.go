package toolindex

import (
	"encoding/json"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// Format is a model provider's way to write a tool definition.
type Format string

// The formats. OpenAI is Chat Completions, which most other providers imitate.
const (
	MCP       Format = "mcp"
	OpenAI    Format = "openai"
	Responses Format = "responses"
	Anthropic Format = "anthropic"
)

// Definitions returns what an assistant starts with: the loaded tools and, if any are deferred, the
// means to find and call those. With native, Anthropic and Responses get their own kind of deferral
// in place of call_tool; the other formats have none.
func Definitions(format Format, loaded, deferred []Tool, native bool) []json.RawMessage {
	if native && len(deferred) > 0 {
		definitions, search := format.define(loaded, false), SearchTool(deferred)
		if format == Anthropic {
			return slices.Concat(definitions, format.define([]Tool{search}, false), format.define(deferred, true))
		}
		if format == Responses {
			return append(definitions, op.CompactJSON(definition{
				Type: "tool_search", Execution: "client", Description: search.Description, Parameters: search.Schema,
			}))
		}
	}
	return format.define(Starting(loaded, deferred), false)
}

// Starting returns the loaded tools and, if any are deferred, search_tools and call_tool.
func Starting(loaded, deferred []Tool) []Tool {
	if len(deferred) == 0 {
		return loaded
	}
	return slices.Concat(loaded, []Tool{SearchTool(deferred), CallTool()})
}

// Found returns the definitions of a search's tools. With native, those for Responses are ready for a
// tool_search_output item, and those for Anthropic are tool_reference blocks for a tool_result.
func Found(format Format, tools []Tool, native bool) []json.RawMessage {
	if !native || format != Anthropic {
		return format.define(tools, native && format == Responses)
	}
	return lists.Map(tools, func(t Tool) json.RawMessage {
		return op.CompactJSON(definition{Type: "tool_reference", ToolName: t.Name})
	})
}

// Text is a search's result as a model reads it: two lines a tool.
func (r Result) Text() string {
	var lines []string
	if r.WantsChange {
		lines = append(lines, ReadOnlyNote)
	}
	if len(r.Tools) == 0 {
		lines = append(lines, "No tool fits. Search again in other words, naming the kind of resource or fact.")
	}
	for _, t := range r.Tools {
		// On one line, a description cannot pass for another tool.
		lines = append(lines, strings.Join(strings.Fields(t.Name+": "+t.Description), " "), string(op.CompactJSON(t.schema())))
	}
	return strings.Join(lines, "\n")
}

// definition has the fields of all formats.
type definition struct {
	Type            string          `json:"type,omitempty"`
	Execution       string          `json:"execution,omitempty"`
	Function        *definition     `json:"function,omitempty"`
	ToolName        string          `json:"tool_name,omitempty"`
	Name            string          `json:"name,omitempty"`
	Description     string          `json:"description,omitempty"`
	MCPSchema       json.RawMessage `json:"inputSchema,omitempty"`
	AnthropicSchema json.RawMessage `json:"input_schema,omitempty"`
	Parameters      json.RawMessage `json:"parameters,omitempty"`
	Strict          *bool           `json:"strict,omitempty"`
	DeferLoading    bool            `json:"defer_loading,omitempty"`
}

func (f Format) define(tools []Tool, deferLoading bool) []json.RawMessage {
	definitions := make([]json.RawMessage, len(tools))
	for i, t := range tools {
		d := definition{Name: t.Name, Description: t.Description, DeferLoading: deferLoading}
		switch f {
		case Anthropic:
			d.AnthropicSchema = t.schema()
		case OpenAI:
			d = definition{Type: "function", Function: &definition{Name: t.Name, Description: t.Description, Parameters: t.schema()}}
		case Responses:
			// The API defaults to strict, which makes every optional argument required.
			d.Type, d.Parameters, d.Strict = "function", t.schema(), new(false)
		default:
			d.MCPSchema = t.schema()
		}
		definitions[i] = op.CompactJSON(d)
	}
	return definitions
}

func (t Tool) schema() json.RawMessage {
	if len(t.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Schema
}
