package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"yclens/internal/lists"
	"yclens/internal/op"

	"yclens/bench"
	"yclens/internal/o200k"
	"yclens/server/client"
	"yclens/toolindex"
)

// ReadTools reads a file of tool definitions.
func ReadTools(path string) ([]toolindex.Tool, error) {
	content, err := bench.ReadText(path)
	if err != nil {
		return nil, err
	}
	tools, err := parseTools(content)
	if err == nil && len(tools) == 0 {
		err = errors.New("it has no tools")
	}
	if err != nil {
		return nil, fmt.Errorf(`%s must be a JSON list of tool definitions, or {"tools": […]}: %w`, path, err)
	}
	return tools, nil
}

// definition is a tool in any provider's format.
type definition struct {
	Name            string          `json:"name"`
	Description     string          `json:"description"`
	MCPSchema       json.RawMessage `json:"inputSchema"`
	AnthropicSchema json.RawMessage `json:"input_schema"`
	Parameters      json.RawMessage `json:"parameters"`
	Function        *definition     `json:"function"`
}

func parseTools(content []byte) ([]toolindex.Tool, error) {
	var file struct {
		Tools  []definition
		Result struct{ Tools []definition } // a saved answer to MCP's tools/list
	}
	var into any = &file
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("[")) {
		into = &file.Tools
	}
	if err := json.Unmarshal(content, into); err != nil {
		return nil, err
	}
	var tools []toolindex.Tool
	for _, d := range append(file.Tools, file.Result.Tools...) {
		d = *cmp.Or(d.Function, &d)
		schema := cmp.Or(string(d.MCPSchema), string(d.AnthropicSchema), string(d.Parameters))
		tools = append(tools, toolindex.Tool{Name: d.Name, Description: d.Description, Schema: json.RawMessage(schema)})
	}
	return tools, nil
}

// StartingTools asks a server what an assistant starts with. For the profile "all", that is the catalogue.
func StartingTools(ctx context.Context, server client.Client, profile string) ([]toolindex.Tool, error) {
	body, err := server.Send(ctx, http.MethodGet, "/v1/tools?assistant="+url.QueryEscape(profile), nil)
	if err != nil {
		return nil, err
	}
	return parseTools(body)
}

// definitionTokens is the size of tools as an MCP list.
func definitionTokens(tools []toolindex.Tool) int {
	return o200k.Count(string(op.CompactJSON(toolindex.Found(toolindex.MCP, tools, false))))
}

func namesOf(tools []toolindex.Tool) []string {
	return lists.Map(tools, func(t toolindex.Tool) string { return t.Name })
}
