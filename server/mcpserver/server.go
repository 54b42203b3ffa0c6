// Package mcpserver offers the gateway over MCP, by stateless HTTP or standard input.
package mcpserver

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/gateway"
	"yclens/toolindex"
)

const maxRequestBytes = 1 << 20

// Server is one MCP server for all callers. The tool list depends on the caller,
// and every call, listed or not, must reach the gateway. So the SDK knows a
// single tool, and each call is sent to it.
type Server struct {
	gateway *gateway.Gateway
	server  *mcp.Server
	http    http.Handler
}

// client says who is at the other end of a request.
type client struct {
	identify  func(action string) (*policy.Caller, error)
	assistant string
}

type (
	clientKey   struct{}
	toolNameKey struct{}
)

const dispatcher = "dispatch"

// New returns a server that reports the given version.
func New(g *gateway.Gateway, version string) *Server {
	s := &Server{gateway: g}
	s.server = mcp.NewServer(&mcp.Implementation{Name: "yclens", Version: version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	s.server.AddTool(&mcp.Tool{Name: dispatcher, InputSchema: json.RawMessage(`{"type":"object"}`)}, s.callTool)
	s.server.AddReceivingMiddleware(s.handleTools)
	s.http = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequestBytes, PropagateRequestCancellation: true,
		// The REST server checks Host and Origin on every route, and knows the proxy's names.
		DisableLocalhostProtection: true,
	})
	return s
}

// ServeHTTP answers one request of an identified caller.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request, caller *policy.Caller, assistant string) {
	c := client{assistant: assistant, identify: func(string) (*policy.Caller, error) { return caller, nil }}
	s.http.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), clientKey{}, c)))
}

// Run serves one client until it leaves. Each message is identified anew, so
// that a revoked token or a new policy applies at once.
func (s *Server) Run(ctx context.Context, transport mcp.Transport, credentials policy.Credentials, assistant string) error {
	c := client{assistant: assistant, identify: func(action string) (*policy.Caller, error) {
		return s.gateway.Identify(credentials, action)
	}}
	return s.server.Run(context.WithValue(ctx, clientKey{}, c), transport)
}

func (s *Server) handleTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch request := request.(type) {
		case *mcp.ListToolsRequest:
			return s.listTools(ctx.Value(clientKey{}).(client))
		case *mcp.CallToolRequest:
			ctx = context.WithValue(ctx, toolNameKey{}, request.Params.Name)
			request.Params.Name = dispatcher
		}
		return next(ctx, method, request)
	}
}

func (s *Server) listTools(c client) (mcp.Result, error) {
	caller, err := c.identify("tools/list")
	if err != nil {
		return nil, err
	}
	loaded, deferred, err := s.gateway.Tools(caller, c.assistant)
	if err != nil {
		return nil, err
	}
	result := &mcp.ListToolsResult{Tools: []*mcp.Tool{}}
	result.CacheScope = "private"
	for _, tool := range toolindex.Starting(loaded, deferred) {
		result.Tools = append(result.Tools, &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema})
	}
	return result, nil
}

// callTool answers in text alone: structured content would reach some models twice.
func (s *Server) callTool(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	name := ctx.Value(toolNameKey{}).(string)
	var answer gateway.Answer
	caller, err := ctx.Value(clientKey{}).(client).identify(name)
	if err == nil {
		answer, err = s.gateway.Invoke(ctx, caller, name, request.Params.Arguments)
	}
	if err != nil {
		answer = op.AsError(err)
	}
	return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: answer.Text()}}}, nil
}
