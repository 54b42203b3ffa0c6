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
	mostTools      = 1000
	longestRefusal = 300
)

// Client reaches one MCP server. Each use is a session of its own, so callers
// share no state there, and a restart of the server needs no recovery here.
type Client struct {
	// Name stands for the server in errors, which never show its address.
	Name    string
	URL     string
	Timeout time.Duration
	// Token is called before each HTTP request, and returns its secret or "".
	Token func(context.Context) (string, error)
	// Header carries the bare secret. If empty, it goes as Authorization: Bearer.
	Header string
}

// Session is a connection and the tools that the server lists right now.
type Session struct {
	Tools map[string]*mcp.Tool

	session *mcp.ClientSession
	wire    *wire
}

// With opens a session for work.
func (c Client) With(ctx context.Context, work func(context.Context, *Session) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	s := &Session{Tools: map[string]*mcp.Tool{}, wire: &wire{client: c, ctx: ctx}}
	// No capabilities: the server can ask nothing of the user, the model or this machine.
	client := mcp.NewClient(&mcp.Implementation{Name: "yclens", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	var err error
	s.session, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: c.URL, HTTPClient: &http.Client{Transport: s.wire}, MaxRetries: -1, DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return s.describe(err)
	}
	defer s.session.Close()

	listed := 0
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return s.describe(err)
		}
		if listed++; listed > mostTools {
			return op.Errorf(op.Unavailable, "%s lists more than %d tools", c.Name, mostTools)
		}
		s.Tools[tool.Name] = tool
	}
	return work(ctx, s)
}

// Call sends a tool its arguments and nothing else, and returns the answer as a reply.
func (s *Session) Call(ctx context.Context, tool string, args json.RawMessage) (*op.Reply, error) {
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if rejected, ok := errors.AsType[*jsonrpc.Error](err); ok && rejected.Code == jsonrpc.CodeInvalidParams {
		return nil, s.refusal(rejected.Message)
	}
	if err != nil {
		return nil, s.describe(err)
	}
	text, omitted := textOf(result)
	if result.IsError {
		return nil, s.refusal(text)
	}
	reply := replyOf(s.wire.redact(text))
	if omitted > 0 {
		reply.Note("Parts of the answer left out, as they are not text: %d.", omitted)
	}
	return reply, nil
}

func (s *Session) refusal(text string) error {
	return op.Invalid("%s refused the call: %q", s.wire.client.Name, op.Shorten(s.wire.redact(text), longestRefusal))
}

func (s *Session) describe(err error) error {
	if failure := s.wire.failure(); failure != nil {
		return failure
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	// Some services take a key in their address, so that stays out of the log too.
	cause := strings.ReplaceAll(s.wire.redact(err.Error()), s.wire.client.URL, "its address")
	return op.Errorf(op.Unavailable, "%s did not answer", s.wire.client.Name).WithCause(errors.New(op.Shorten(cause, longestRefusal)))
}
