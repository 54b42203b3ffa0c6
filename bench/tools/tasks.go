// Package tools measures tool search, compares assistant profiles, and advises which operations to load.
package tools

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"yclens/bench"
	"yclens/internal/client"
	"yclens/toolindex"
)

//go:embed testdata/queries.jsonl
var ownTasks []byte

// Task is a request and the tools that answer it. With none expected, nothing fits it.
type Task struct {
	Query  string `json:"query"`
	Expect names  `json:"expect"`
}

// names is a list, which a file may give as one string.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(n))
	}
	if one != "" {
		*n = names{one}
	}
	return nil
}

func (t Task) wants(name string) bool { return slices.Contains(t.Expect, name) }

func labelled(tasks []Task) []Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return len(t.Expect) == 0 })
}

// ReadTasks reads a file of JSON lines; the empty path gives the project's own set.
func ReadTasks(path string) (tasks []Task, err error) {
	content := ownTasks
	if path != "" {
		if content, err = readText(path); err != nil {
			return nil, err
		}
	}
	for i, line := range bytes.Split(content, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var task struct {
			Query  *string `json:"query"`
			Expect names   `json:"expect"`
		}
		if json.Unmarshal(line, &task) != nil || task.Query == nil {
			return nil, fmt.Errorf(`%s:%d: each line must be like {"query": "…", "expect": ["tool_name"]}`, path, i+1)
		}
		tasks = append(tasks, Task{*task.Query, task.Expect})
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s has no queries", path)
	}
	return tasks, nil
}

// Half keeps the tasks to tune on (the first, third and so on), those to report on (the others), or all.
func Half(tasks []Task, half string) ([]Task, error) {
	first := slices.Index([]string{"tune", "report"}, half)
	if half == "all" {
		return tasks, nil
	} else if first < 0 {
		return nil, fmt.Errorf("unknown half %q: use tune, report or all", half)
	}
	var kept []Task
	for i := first; i < len(tasks); i += 2 {
		kept = append(kept, tasks[i])
	}
	return kept, nil
}

func readText(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return content, err
}

// ReadTools reads a file of tool definitions.
func ReadTools(path string) ([]toolindex.Tool, error) {
	content, err := readText(path)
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
	var file struct{ Tools []definition }
	var into any = &file
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("[")) {
		into = &file.Tools
	}
	if err := json.Unmarshal(content, into); err != nil {
		return nil, err
	}
	var tools []toolindex.Tool
	for _, d := range file.Tools {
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
	list := []byte("[")
	for i, d := range toolindex.Found(toolindex.MCP, tools, false) {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, d...)
	}
	return bench.Tokens(string(list) + "]")
}

func namesOf(tools []toolindex.Tool) []string {
	all := make([]string, len(tools))
	for i, t := range tools {
		all[i] = t.Name
	}
	return all
}

// unknownNames notes expected names that are not tools, which would pass for misses.
func unknownNames(tools []toolindex.Tool, tasks []Task) []string {
	known := namesOf(tools)
	var unknown []string
	for _, task := range tasks {
		for _, name := range task.Expect {
			if !slices.Contains(known, name) && !slices.Contains(unknown, name) {
				unknown = append(unknown, name)
			}
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d expected names are not among the tools and cannot be hit, such as %q.", len(unknown), unknown[0])}
}
