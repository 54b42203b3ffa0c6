package connected

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"yclens/internal/op"
)

const maxResponseBytes = 4 << 20

// transport carries one session's HTTP requests. It adds the secret, bounds time and
// size, and keeps the last failure, whose error code the MCP library would lose.
type transport struct {
	client Client
	ctx    context.Context

	mu      sync.Mutex
	secrets []string
	failed  error
}

func (t *transport) RoundTrip(original *http.Request) (*http.Response, error) {
	// The library detaches some requests from the session's deadline.
	ctx, cancel := context.WithCancel(original.Context())
	context.AfterFunc(t.ctx, cancel)
	req := original.Clone(ctx)
	if err := t.authorize(req); err != nil {
		return nil, t.fail(err)
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if err := t.statusError(res.StatusCode); err != nil {
		_ = res.Body.Close()
		return nil, t.fail(err)
	}
	res.Body = boundedBody{http.MaxBytesReader(nil, res.Body, maxResponseBytes), t}
	return res, nil
}

func (t *transport) authorize(req *http.Request) error {
	token, err := t.client.Token(t.ctx)
	if err != nil || token == "" {
		return err
	}
	if t.client.Header == "" {
		req.Header.Set("Authorization", "Bearer "+token)
	} else {
		req.Header.Set(t.client.Header, token)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.secrets, token) {
		t.secrets = append(t.secrets, token)
	}
	return nil
}

func (t *transport) statusError(status int) error {
	name := t.client.Name
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return op.Errorf(op.UpstreamDenied, "%s refused this server's credential", name).
			WithHint("Do not retry; an administrator must check the credential and its rights.")
	case status == http.StatusTooManyRequests:
		return op.Errorf(op.RateLimited, "%s is limiting calls", name)
	case status/100 == 3: // following it would hand the secret and the arguments to another address
		return op.Errorf(op.Unavailable, "%s redirects elsewhere, which is never followed", name).
			WithHint("Do not retry; an administrator must correct its url.")
	}
	return nil
}

func (t *transport) fail(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failed = err
	return err
}

func (t *transport) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed
}

// redact removes the secret from what a server echoed.
func (t *transport) redact(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, secret := range t.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

type boundedBody struct {
	io.ReadCloser
	transport *transport
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = b.transport.fail(op.Errorf(op.TooLarge, "the answer of %s is larger than %d MB", b.transport.client.Name, maxResponseBytes>>20))
	}
	return n, err
}
