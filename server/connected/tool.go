package connected

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
)

const maxDescriptionLength = 600

// ToolStatus says whether one tool is published, and why not, for the administrator.
type ToolStatus struct {
	Tool string `json:"tool"`
	// Operation is empty if the tool is not published.
	Operation string `json:"operation,omitempty"`
	Automatic bool   `json:"automatic"`
	// Remark says why the tool is not published, or no longer automatic.
	Remark string `json:"remark,omitempty"`
	Pin    string `json:"pin,omitempty"`
	// Definition is what the pin covers.
	Definition json.RawMessage `json:"definition,omitempty"`
}

// definitionOf returns what a pin covers. It lists the fields one by one, so that a new field in the MCP library changes no pin.
func definitionOf(tool *mcp.Tool) json.RawMessage {
	hints := cmp.Or(tool.Annotations, &mcp.ToolAnnotations{})
	definition, _ := json.Marshal(struct { // it was decoded from JSON
		Name        string `json:"name"`
		Title       string `json:"title,omitempty"`
		Description string `json:"description"`
		Input       any    `json:"input_schema"`
		Output      any    `json:"output_schema,omitempty"`
		ReadOnly    bool   `json:"read_only_hint,omitempty"`
		Idempotent  bool   `json:"idempotent_hint,omitempty"`
		Destructive *bool  `json:"destructive_hint,omitempty"`
		OpenWorld   *bool  `json:"open_world_hint,omitempty"`
	}{
		tool.Name, cmp.Or(tool.Title, hints.Title), tool.Description, tool.InputSchema, tool.OutputSchema,
		hints.ReadOnlyHint, hints.IdempotentHint, hints.DestructiveHint, hints.OpenWorldHint,
	})
	return definition
}

func pinOf(definition json.RawMessage) string {
	sum := sha256.Sum256(definition)
	return fmt.Sprintf("sha256:%x", sum[:16])
}

// DeclaresWrites reports whether a tool's own annotations say that it is not read-only.
func DeclaresWrites(tool *mcp.Tool) bool {
	hints := tool.Annotations
	return hints != nil && (!hints.ReadOnlyHint || hints.DestructiveHint != nil && *hints.DestructiveHint)
}

// review decides whether to publish a tool, which is nil if the service does not list it.
func (s *service) review(name string, tool *mcp.Tool) (ToolStatus, *op.Operation) {
	status := ToolStatus{Tool: name}
	if tool == nil {
		status.Remark = "the service does not list it"
		return status, nil
	}
	status.Definition = definitionOf(tool)
	status.Pin = pinOf(status.Definition)
	switch {
	case DeclaresWrites(tool):
		status.Remark = "its own annotations say that it is not read-only"
		return status, nil
	case !slices.Contains(s.config.ReadOnly, name):
		status.Remark = "it is not in read_only"
		return status, nil
	}
	arguments, err := ArgumentsOf(tool)
	if err != nil {
		status.Remark = "its schema cannot be used: " + op.Shorten(err.Error(), maxErrorLength)
		return status, nil
	}
	status.Operation = operationName(s.prefix, name)
	if pin, promoted := s.config.Automatic[name]; pin == status.Pin {
		status.Automatic = true
	} else if promoted {
		status.Remark = changedReason
	}
	description := strings.Join(strings.Fields(cmp.Or(tool.Description, tool.Title, name)), " ")
	return status, op.External(op.ExternalDef{
		Name: status.Operation, Description: op.Shorten(description, maxDescriptionLength), Purpose: s.config.Purpose,
		Promoted: status.Automatic, Schema: arguments.Portable, Validate: arguments.Bind,
		Run: func(ctx context.Context, call *op.Call, args json.RawMessage) (*op.Reply, error) {
			return s.run(ctx, call, status, args)
		},
	})
}

const changedReason = "its definition changed since it was pinned"

// run calls a tool. It first compares the tool with the definition that the same
// session lists, so that a change made since the last refresh is noticed.
func (s *service) run(ctx context.Context, call *op.Call, decided ToolStatus, args json.RawMessage) (reply *op.Reply, err error) {
	err = s.client.With(ctx, func(ctx context.Context, session *Session) error {
		if tool := session.Tools[decided.Tool]; tool == nil || pinOf(definitionOf(tool)) != decided.Pin {
			s.updateTools(session.Tools)
			now, operation := s.review(decided.Tool, tool)
			if operation == nil {
				return op.Errorf(op.Denied, "%s is no longer published: %s", decided.Operation, now.Remark)
			}
			if decided.Automatic {
				if err := call.Confirm(ctx, changedReason); err != nil {
					return err
				}
			}
		}
		reply, err = session.Call(ctx, decided.Tool, args)
		return err
	})
	call.Saw(s.prefix+" (third party)", time.Time{})
	return reply, err
}
