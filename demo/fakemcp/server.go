// Package fakemcp holds MCP servers that stand in for other systems in the demo and in tests.
package fakemcp

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxCalls limits how many calls are recorded, so that a long-running demo does not grow.
const maxCalls = 1000

// Server is a real MCP server behind a bearer token. Tests change its tools through MCP.
type Server struct {
	MCP *mcp.Server

	token   string
	handler http.Handler

	mu    sync.Mutex
	calls []Call
}

// Call is a tool call as it arrived.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	Header    http.Header
}

func newServer(name, token string, options *mcp.StreamableHTTPOptions) *Server {
	s := &Server{MCP: mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, nil), token: token}
	s.MCP.AddReceivingMiddleware(s.record)
	s.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.MCP }, options)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+s.token {
		http.Error(w, "unknown token", http.StatusUnauthorized)
		return
	}
	s.handler.ServeHTTP(w, r)
}

// Calls returns the latest tool calls, oldest first.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *Server) record(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); ok {
			s.mu.Lock()
			s.calls = append(s.calls[max(0, len(s.calls)-maxCalls):], Call{call.Params.Name, call.Params.Arguments, call.Extra.Header})
			s.mu.Unlock()
		}
		return next(ctx, method, request)
	}
}

// addTool adds a tool that answers with JSON.
func addTool[In any](s *Server, name, description string, readOnly bool, answer func(In) (any, error)) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
	mcp.AddTool(s.MCP, tool, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		out, err := answer(in)
		return nil, out, err
	})
}

// mentions reports whether text has any word of the query.
func mentions(text, query string) bool {
	return slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool {
		return strings.Contains(strings.ToLower(text), word)
	})
}
