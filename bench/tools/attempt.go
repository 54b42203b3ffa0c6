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

	"yclens/policy"
	"yclens/server/client"
	"yclens/toolindex"
)

const (
	maxRequests  = 6
	instructions = "You answer questions about the user's Yandex Cloud. Use the tools; do not guess, and do not ask for details."
	// benchConversation is the prefix of the conversation ids that a comparison's calls have in the audit.
	benchConversation = "bench-compare-"
)

// attempt lets the model work on a task, with its calls run by the server. On an error, the trial holds what was measured before it.
func (m Model) attempt(ctx context.Context, server client.Client, starting []toolindex.Tool, task Task) (t trial, err error) {
	server = server.With("Accept", "text/plain").With(policy.ConversationHeader, benchConversation+rand.Text())
	request := chat{Model: m.Name, Tools: toolindex.Found(toolindex.OpenAI, starting, false)}
	request.add("system", instructions, "")
	request.add("user", task.Query, "")
	for range maxRequests {
		reply, err := m.complete(ctx, request)
		t.Tokens, t.took = t.Tokens+reply.inputTokens, t.took+reply.took
		if err != nil || len(reply.calls) == 0 {
			return t, err
		}
		request.Messages = append(request.Messages, reply.message)
		for _, call := range reply.calls {
			started := time.Now()
			text, ok, err := call.run(ctx, server)
			t.took += time.Since(started)
			t.record(task, call.operation(), text, ok)
			if err != nil || t.useful {
				return t, err
			}
			request.add("tool", text, call.ID)
		}
	}
	return t, nil
}

// record scores one more call, which was answered with text.
func (t *trial) record(task Task, name, text string, ok bool) {
	if !t.chosen && name != toolindex.SearchToolName {
		t.chosen, t.Right = true, task.wants(name)
	}
	t.Calls = append(t.Calls, name)
	if !task.wants(name) || t.reached {
		t.ExtraCalls++
	}
	if task.wants(name) {
		t.reached, t.useful, t.Failure = true, ok, ""
		if !ok {
			t.Failure, _, _ = strings.Cut(name+": "+text, "\n")
		}
	}
}

// operation is the name of what a call runs, also through call_tool.
func (c toolCall) operation() string {
	var inner struct{ Name string }
	if c.Function.Name == toolindex.CallToolName {
		_ = json.Unmarshal(c.arguments(), &inner) // the server tells the model what is wrong
	}
	return cmp.Or(strings.TrimSpace(inner.Name), c.Function.Name)
}

// run returns what the model is to read: the reply, or the server's refusal.
func (c toolCall) run(ctx context.Context, server client.Client) (text string, ok bool, err error) {
	body, err := server.Send(ctx, http.MethodPost, client.OperationPath(c.Function.Name), c.arguments())
	if refusal, refused := errors.AsType[*client.ResponseError](err); refused {
		return string(refusal.Body), false, nil
	}
	return string(body), err == nil, err
}
