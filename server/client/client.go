// Package client calls the REST routes of a server, running or in this process.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"yclens/internal/op"
)

// UserAgent lets the audit tell the command line from other REST clients.
const UserAgent = "yclens-cli"

// Client calls one server with one token.
type Client struct {
	URL    string
	Token  string
	Header http.Header
	HTTP   *http.Client
}

// New returns a client of a running server.
func New(url, token string) Client {
	return Client{URL: strings.TrimRight(url, "/"), Token: token, HTTP: http.DefaultClient}
}

// HasScheme reports whether a URL starts with http:// or https://.
func HasScheme(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

// InProcess returns a client that hands its requests straight to the routes.
func InProcess(routes http.Handler, token string) Client {
	return Client{URL: "http://localhost", Token: token, HTTP: &http.Client{Transport: inProcessTransport{routes}}}
}

type inProcessTransport struct{ routes http.Handler }

func (d inProcessTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	served := request.Clone(request.Context())
	if served.Body == nil {
		served.Body = http.NoBody
	}
	d.routes.ServeHTTP(response, served)
	return response.Result(), nil
}

// With returns a client that also sends a header.
func (c Client) With(name, value string) Client {
	header := http.Header{}
	maps.Copy(header, c.Header)
	header.Set(name, value)
	c.Header = header
	return c
}

// ResponseError is an error response.
type ResponseError struct {
	Status int
	Body   []byte
	// Failure is nil if the body is not the JSON of an error, as when text was asked for.
	Failure *op.Error
}

func (r *ResponseError) Error() string {
	if r.Failure != nil {
		return r.Failure.Message
	}
	return fmt.Sprintf("HTTP %d: %s", r.Status, op.Printable(op.Shorten(string(bytes.TrimSpace(r.Body)), 300)))
}

func (r *ResponseError) Unwrap() error {
	if r.Failure == nil {
		return nil
	}
	return r.Failure
}

// Send makes a request and returns the body of a successful response.
func (c Client) Send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", UserAgent)
	maps.Copy(request.Header, c.Header)
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	var failure struct{ Error *op.Error }
	_ = json.Unmarshal(answer, &failure) // a proxy's error page is reported as it is
	return nil, &ResponseError{Status: response.StatusCode, Body: answer, Failure: failure.Error}
}

// Fetch is Send for a JSON response.
func Fetch[T any](ctx context.Context, c Client, method, path string, body []byte) (T, error) {
	var value T
	answer, err := c.Send(ctx, method, path, body)
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(answer, &value)
}

// OperationPath returns the route of an operation.
func OperationPath(name string) string { return "/v1/ops/" + url.PathEscape(name) }

// Call runs an operation with a JSON object of arguments.
func (c Client) Call(ctx context.Context, name, args string) (*op.Reply, error) {
	return Fetch[*op.Reply](ctx, c, http.MethodPost, OperationPath(name), []byte(args))
}
