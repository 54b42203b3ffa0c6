package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/toolindex"
)

// Answer is what a tool returns: JSON for a program, or text for a model.
type Answer interface{ Text() string }

// Invoke runs a tool by the name that a model knows: an operation, search_tools
// or call_tool. Its error is always an *op.Error.
func (g *Gateway) Invoke(ctx context.Context, caller *policy.Caller, name string, args json.RawMessage) (Answer, error) {
	if name == toolindex.CallToolName {
		var err error
		if name, args, err = unwrap(args); err != nil {
			return nil, g.audited(ctx, caller, toolindex.CallToolName, args, func(context.Context, *policy.AuditRecord) error { return err })
		}
	}
	if name == toolindex.SearchToolName {
		return g.Search(ctx, caller, args)
	}
	return g.Call(ctx, caller, name, args)
}

// unwrap reads call_tool's arguments. On an error it returns them as they were.
func unwrap(args json.RawMessage) (name string, inner json.RawMessage, err error) {
	var wrapper struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	decoder := json.NewDecoder(bytes.NewReader(args))
	// An argument put beside "arguments" must not be dropped: it could be a filter.
	decoder.DisallowUnknownFields()
	if decoder.Decode(&wrapper) != nil || wrapper.Name == "" || wrapper.Name == toolindex.CallToolName {
		return "", args, op.Invalid("call_tool takes an operation's name and its arguments, and nothing else").
			WithHint(`Send {"name": "…", "arguments": {…}}.`)
	}
	// Models often send the object as a string.
	var encoded string
	if json.Unmarshal(wrapper.Arguments, &encoded) == nil {
		wrapper.Arguments = json.RawMessage(encoded)
	}
	return strings.TrimSpace(wrapper.Name), wrapper.Arguments, nil
}

// Found is the answer to a tool search.
type Found struct {
	Tools []json.RawMessage `json:"tools"`
	Note  string            `json:"note,omitempty"`

	result toolindex.Result
}

// Text implements Answer.
func (f *Found) Text() string { return f.result.Text() + "\n" }

type searchInput struct {
	Query  string `json:"query" required:"true"`
	Limit  int    `json:"limit"`
	Format string `json:"format" enum:"mcp,openai,responses,anthropic" default:"mcp"`
	Native bool   `json:"native"`
}

var bindSearch = op.Binder[searchInput]()

// Search finds one to three of the operations that the caller may use. Finding one permits nothing.
func (g *Gateway) Search(ctx context.Context, caller *policy.Caller, args json.RawMessage) (*Found, error) {
	found := &Found{}
	err := g.audited(ctx, caller, toolindex.SearchToolName, args, func(ctx context.Context, record *policy.AuditRecord) error {
		record.Decision = policy.Auto
		in, canonical, err := bindSearch(args)
		if err != nil {
			return err
		}
		record.Arguments = canonical
		if _, err := g.options.Budgets.Charge(ctx, caller, toolindex.SearchToolName, canonical); err != nil {
			return err
		}
		catalog := g.catalog.Load()
		index, err := catalog.index()
		if err != nil {
			return err
		}
		found.result = index.Search(in.Query, min(in.Limit, toolindex.MaxFound), catalog.usableBy(caller))
		found.Tools = toolindex.Found(toolindex.Format(in.Format), found.result.Tools, in.Native)
		if found.result.WantsChange {
			found.Note = toolindex.ReadOnlyNote
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}
