package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"yclens/bench"
	"yclens/internal/client"
	"yclens/policy"
	"yclens/toolindex"
)

// Model is an endpoint that speaks OpenAI's Chat Completions.
type Model struct {
	URL  string // up to /chat/completions, such as http://localhost:11434/v1
	Name string
	Key  string
}

const (
	mostTurns    = 6
	modelTimeout = 5 * time.Minute
	instructions = "You answer questions about the user's Yandex Cloud. Use the tools; do not guess, and do not ask for details."
	// benchConversation starts the ids under which the audit files a comparison's calls.
	benchConversation = "bench-compare-"
)

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type chat struct {
	Model    string            `json:"model"`
	Messages []message         `json:"messages"`
	Tools    []json.RawMessage `json:"tools"`
}

type completion struct {
	Choices []struct{ Message message }
	Usage   struct {
		PromptTokens int `json:"prompt_tokens"`
	}
	took time.Duration
}

// attempt lets the model work on a task, with its calls run by the server.
func (m Model) attempt(ctx context.Context, server client.Client, starting []toolindex.Tool, task Task) (t trial, err error) {
	server = server.With("Accept", "text/plain").With(policy.ConversationHeader, benchConversation+rand.Text())
	request := chat{
		Model: m.Name, Tools: toolindex.Found(toolindex.OpenAI, starting, false),
		Messages: []message{{Role: "system", Content: instructions}, {Role: "user", Content: task.Query}},
	}
	var chosen, reached bool
	for turn := 0; turn < mostTurns && !t.useful; turn++ {
		answer, err := m.complete(ctx, request)
		if err != nil {
			return t, err
		}
		t.Tokens, t.took = t.Tokens+answer.Usage.PromptTokens, t.took+answer.took
		said := answer.Choices[0].Message
		if len(said.ToolCalls) == 0 {
			break
		}
		request.Messages = append(request.Messages, said)
		for _, call := range said.ToolCalls {
			name, started := call.operation(), time.Now()
			text, ok, err := call.run(ctx, server)
			if err != nil {
				return t, err
			}
			if !chosen && name != toolindex.SearchToolName {
				chosen, t.Right = true, task.wants(name)
			}
			t.Calls, t.took = append(t.Calls, name), t.took+time.Since(started)
			reached = reached || task.wants(name)
			if t.useful = ok && task.wants(name); t.useful {
				break
			}
			request.Messages = append(request.Messages, message{Role: "tool", ToolCallID: call.ID, Content: text})
		}
	}
	if t.ExtraCalls = len(t.Calls); reached {
		t.ExtraCalls--
	}
	return t, nil
}

// operation is the name of what a call runs, also through call_tool.
func (c toolCall) operation() string {
	var inner struct{ Name string }
	if c.Function.Name == toolindex.CallToolName {
		_ = json.Unmarshal([]byte(c.Function.Arguments), &inner) // the server tells the model what is wrong
	}
	return cmp.Or(inner.Name, c.Function.Name)
}

// run returns what the model is to read: the reply, or the server's refusal.
func (c toolCall) run(ctx context.Context, server client.Client) (text string, ok bool, err error) {
	body, err := server.Send(ctx, http.MethodPost, client.OperationPath(c.Function.Name), []byte(c.Function.Arguments))
	if refusal, refused := errors.AsType[*client.Refusal](err); refused {
		return string(refusal.Body), false, nil
	}
	return string(body), err == nil, err
}

// complete asks the model for one turn, waiting out an endpoint that is busy.
func (m Model) complete(ctx context.Context, request chat) (completion, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return completion{}, err
	}
	base := strings.TrimSuffix(strings.TrimRight(m.URL, "/"), "/chat/completions")
	endpoint := client.Client{URL: base, Token: m.Key, HTTP: &http.Client{Timeout: modelTimeout}}
	answer, err := backoff.Retry(ctx, func() (completion, error) {
		started := time.Now()
		answer, err := client.Fetch[completion](ctx, endpoint, http.MethodPost, "/chat/completions", body)
		answer.took = time.Since(started)
		refusal, refused := errors.AsType[*client.Refusal](err)
		switch {
		case refused && (refusal.Status == http.StatusTooManyRequests || refusal.Status >= http.StatusInternalServerError):
			return answer, err
		case err == nil && len(answer.Choices) == 0:
			err = errors.New("its answer has no choices")
		}
		return answer, backoff.Permanent(err)
	}, backoff.WithMaxTries(5))
	if err != nil {
		// Not wrapped: an endpoint's error must not be shown as one of this server's.
		return answer, errors.New("model endpoint: " + err.Error())
	}
	if answer.Usage.PromptTokens == 0 {
		answer.Usage.PromptTokens = bench.Tokens(string(body))
	}
	return answer, nil
}
