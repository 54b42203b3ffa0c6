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

const largestAnswer = 4 << 20

// wire carries one session's HTTP requests. It adds the secret, bounds time and
// size, and remembers a failure whose kind the MCP library would lose.
type wire struct {
	client Client
	ctx    context.Context

	mu      sync.Mutex
	secrets []string
	failed  error
}

func (w *wire) RoundTrip(original *http.Request) (*http.Response, error) {
	// The library detaches some requests from the session's deadline.
	ctx, cancel := context.WithCancel(original.Context())
	context.AfterFunc(w.ctx, cancel)
	req := original.Clone(ctx)
	if err := w.authorize(req); err != nil {
		return nil, w.fail(err)
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if err := w.refusalOf(res.StatusCode); err != nil {
		_ = res.Body.Close()
		return nil, w.fail(err)
	}
	res.Body = boundedBody{http.MaxBytesReader(nil, res.Body, largestAnswer), w}
	return res, nil
}

func (w *wire) authorize(req *http.Request) error {
	token, err := w.client.Token(w.ctx)
	if err != nil || token == "" {
		return err
	}
	if w.client.Header == "" {
		req.Header.Set("Authorization", "Bearer "+token)
	} else {
		req.Header.Set(w.client.Header, token)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.secrets, token) {
		w.secrets = append(w.secrets, token)
	}
	return nil
}

func (w *wire) refusalOf(status int) error {
	name := w.client.Name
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

func (w *wire) fail(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failed = err
	return err
}

func (w *wire) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failed
}

// redact removes the secret from what a server echoed.
func (w *wire) redact(text string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, secret := range w.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

type boundedBody struct {
	io.ReadCloser
	wire *wire
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = b.wire.fail(op.Errorf(op.TooLarge, "the answer of %s is larger than %d MB", b.wire.client.Name, largestAnswer>>20))
	}
	return n, err
}
