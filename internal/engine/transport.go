package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// reconnectTimeout is how long a request waits for the owner to notice a dead engine.
const reconnectTimeout = 5 * time.Second

// Transport sends each request to whichever engine is running, with its
// password, so that a connection pool outlives restarts and changes of owner.
func (s *Shared) Transport(base *http.Transport) http.RoundTripper {
	base.Proxy = nil
	base.DisableKeepAlives = true // an idle connection would delay the engine's stop by five seconds
	return &transport{engine: s, base: base}
}

type boundedKey struct{}

// Bounded makes the requests under ctx run within the memory limits for calls.
func Bounded(ctx context.Context) context.Context { return context.WithValue(ctx, boundedKey{}, true) }

type transport struct {
	base   *http.Transport
	engine *Shared
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	for began := time.Now(); ; {
		res, err := t.send(req)
		// A refused connection carried nothing, so even a write can be sent again.
		if errors.Is(err, syscall.ECONNREFUSED) && time.Since(began) < reconnectTimeout && pause(req.Context()) == nil {
			continue
		}
		if err != nil && req.Body != nil {
			_ = req.Body.Close()
		}
		return res, err
	}
}

func (t *transport) send(original *http.Request) (*http.Response, error) {
	endpoint, release, err := t.engine.Acquire(original.Context())
	if err != nil {
		return nil, err
	}
	req := original.Clone(original.Context())
	req.URL.Host, req.Host, req.URL.User = endpoint.Address, "", nil
	user := endpoint.User
	if req.Context().Value(boundedKey{}) != nil {
		user = cmp.Or(endpoint.BoundedUser, user)
	}
	req.SetBasicAuth(user, endpoint.Password)
	if req.Body != nil {
		req.Body = io.NopCloser(req.Body) // kept open for another attempt
	}
	res, err := t.base.RoundTrip(req)
	if err != nil {
		release()
		return nil, err
	}
	res.Body = &releasingBody{ReadCloser: res.Body, release: sync.OnceFunc(func() {
		release()
		if original.Body != nil {
			_ = original.Body.Close()
		}
	})}
	return res, nil
}

// releasingBody keeps the engine from being stopped until the reply has been read.
type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b *releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
