package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/server/client"
)

// Model is an endpoint that speaks OpenAI's Chat Completions.
type Model struct {
	URL  string // up to /chat/completions, such as http://localhost:11434/v1
	Name string
	Key  string
}

const modelTimeout = 5 * time.Minute

type chat struct {
	Model    string            `json:"model"`
	Messages []json.RawMessage `json:"messages"`
	Tools    []json.RawMessage `json:"tools"`
}

func (c *chat) add(role, content, callID string) {
	message, _ := json.Marshal(struct { // strings always encode
		Role       string `json:"role"`
		Content    string `json:"content"`
		ToolCallID string `json:"tool_call_id,omitempty"`
	}{role, content, callID})
	c.Messages = append(c.Messages, message)
}

type toolCall struct {
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

// arguments should come as JSON in a string, but some endpoints send the object itself.
func (c toolCall) arguments() []byte {
	var encoded string
	if json.Unmarshal(c.Function.Arguments, &encoded) == nil {
		return []byte(encoded)
	}
	return c.Function.Arguments
}

// response is one response of the model.
type response struct {
	// message goes back as it came: reasoning models refuse a history without their own fields.
	message     json.RawMessage
	calls       []toolCall
	inputTokens int
	took        time.Duration
}

// errRejected is the endpoint's refusal of one conversation: too long, filtered, or with a call that it cannot parse.
var errRejected = errors.New("model endpoint")

// complete asks the model for one response, and retries if the endpoint is busy or drops the connection.
func (m Model) complete(ctx context.Context, request chat) (response, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return response{}, err
	}
	reply, err := backoff.Retry(ctx, func() (response, error) {
		reply, err := m.ask(ctx, body)
		_, unreachable := errors.AsType[*url.Error](err)
		if status := statusOf(err); unreachable && !errors.Is(err, context.DeadlineExceeded) || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
			return reply, err
		}
		return reply, backoff.Permanent(err)
	}, backoff.WithMaxTries(5))
	// The cause is not wrapped: an endpoint's error must not be shown as one of this server's.
	switch status := statusOf(err); {
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return reply, fmt.Errorf("%w: %s", errRejected, op.Printable(err.Error()))
	case err != nil:
		return reply, errors.New("model endpoint: " + op.Printable(err.Error()))
	case reply.inputTokens == 0:
		reply.inputTokens = o200k.Count(string(body))
	}
	return reply, nil
}

func statusOf(err error) int {
	if refusal, refused := errors.AsType[*client.ResponseError](err); refused {
		return refusal.Status
	}
	return 0
}

func (m Model) ask(ctx context.Context, request []byte) (response, error) {
	base := strings.TrimSuffix(strings.TrimRight(m.URL, "/"), "/chat/completions")
	endpoint := client.Client{URL: base, Token: m.Key, HTTP: &http.Client{Timeout: modelTimeout}}
	started := time.Now()
	body, err := endpoint.Send(ctx, http.MethodPost, "/chat/completions", request)
	took := time.Since(started)
	if err != nil {
		return response{}, err
	}
	var completion struct {
		Choices []struct{ Message json.RawMessage }
		Usage   struct {
			PromptTokens int `json:"prompt_tokens"`
		}
	}
	var message struct {
		ToolCalls []toolCall `json:"tool_calls"`
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 || json.Unmarshal(completion.Choices[0].Message, &message) != nil {
		return response{}, fmt.Errorf("the answer is not a chat completion: %s", op.Shorten(string(body), 300))
	}
	return response{completion.Choices[0].Message, message.ToolCalls, completion.Usage.PromptTokens, took}, nil
}
