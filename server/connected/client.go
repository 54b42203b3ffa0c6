package connected

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
)

const (
	// DefaultTimeout bounds one session.
	DefaultTimeout = 20 * time.Second
	maxTools       = 1000
	maxErrorLength = 300
)

// Client reaches one MCP server. Each use is a session of its own, so callers
// share no state there, and a restart of the server needs no recovery here.
type Client struct {
	// Name identifies the server in errors, which never show its address.
	Name    string
	URL     string
	Timeout time.Duration
	// Token is called before each HTTP request, and returns its secret or "".
	Token func(context.Context) (string, error)
	// Header is the header that carries the secret. If empty, the secret is sent as Authorization: Bearer.
	Header string
}

// Session is a connection and the tools that the server lists right now.
type Session struct {
	Tools map[string]*mcp.Tool

	session   *mcp.ClientSession
	transport *transport
}

// With opens a session, runs work in it, and closes it.
func (c Client) With(ctx context.Context, work func(context.Context, *Session) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	s := &Session{Tools: map[string]*mcp.Tool{}, transport: &transport{client: c, ctx: ctx}}
	// No capabilities: the server can ask nothing of the user, the model or this machine.
	client := mcp.NewClient(&mcp.Implementation{Name: "yclens", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	var err error
	s.session, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: c.URL, HTTPClient: &http.Client{Transport: s.transport}, MaxRetries: -1, DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return s.sessionError(err)
	}
	defer s.session.Close()

	listed := 0
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return s.sessionError(err)
		}
		if listed++; listed > maxTools {
			return op.Errorf(op.Unavailable, "%s lists more than %d tools", c.Name, maxTools)
		}
		s.Tools[tool.Name] = tool
	}
	return work(ctx, s)
}

// Call sends a tool its arguments and nothing else, and returns the answer as a reply.
func (s *Session) Call(ctx context.Context, tool string, args json.RawMessage) (*op.Reply, error) {
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if rejected, ok := errors.AsType[*jsonrpc.Error](err); ok && rejected.Code == jsonrpc.CodeInvalidParams {
		return nil, s.toolError(rejected.Message)
	}
	if err != nil {
		return nil, s.sessionError(err)
	}
	text, omitted := textOf(result)
	if result.IsError {
		return nil, s.toolError(text)
	}
	reply := replyOf(s.transport.redact(text))
	if omitted > 0 {
		reply.Note("Parts of the answer left out, as they are not text: %d.", omitted)
	}
	return reply, nil
}

func (s *Session) toolError(text string) error {
	return op.Invalid("%s refused the call: %q", s.transport.client.Name, op.Shorten(s.transport.redact(text), maxErrorLength))
}

func (s *Session) sessionError(err error) error {
	if failure := s.transport.failure(); failure != nil {
		return failure
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	// Some services take a key in their address, so that stays out of the log too.
	cause := strings.ReplaceAll(s.transport.redact(err.Error()), s.transport.client.URL, "its address")
	return op.Errorf(op.Unavailable, "%s did not answer", s.transport.client.Name).WithCause(errors.New(op.Shorten(cause, maxErrorLength)))
}
