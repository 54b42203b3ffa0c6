package rest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"yclens/internal/op"
)

const maxBodyBytes = 1 << 20

var statuses = map[op.Code]int{
	op.InvalidArgument:      http.StatusBadRequest,
	op.Unauthenticated:      http.StatusUnauthorized,
	op.Denied:               http.StatusForbidden,
	op.UpstreamDenied:       http.StatusForbidden,
	op.NotFound:             http.StatusNotFound,
	op.ConfirmationRequired: http.StatusConflict,
	op.TooLarge:             http.StatusRequestEntityTooLarge,
	op.RateLimited:          http.StatusTooManyRequests,
	op.Internal:             http.StatusInternalServerError,
	op.Unavailable:          http.StatusServiceUnavailable,
}

// Failure is the body of every error response.
type Failure struct {
	Error *op.Error `json:"error"`
}

func respondError(c *gin.Context, err error) {
	failure := op.AsError(err)
	if failure.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(int(failure.RetryAfter.Seconds())))
	}
	if failure.Code == op.Unauthenticated {
		c.Header("WWW-Authenticate", "Bearer")
	}
	if wantsText(c) {
		respondText(c, statuses[failure.Code], failure.Text())
		return
	}
	c.JSON(statuses[failure.Code], Failure{failure})
}

// wantsText takes only a first choice of text: HTTP libraries list it as a fallback by default.
func wantsText(c *gin.Context) bool { return strings.HasPrefix(c.GetHeader("Accept"), "text/plain") }

func respondText(c *gin.Context, status int, text string) {
	c.Header("X-Content-Type-Options", "nosniff")
	c.Data(status, "text/plain; charset=utf-8", []byte(text))
}

func respond(c *gin.Context, body any) error {
	c.PureJSON(http.StatusOK, body)
	return nil
}

func readBody(c *gin.Context) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, op.Errorf(op.TooLarge, "the request is larger than %d bytes", maxBodyBytes)
	}
	if err != nil {
		return nil, op.Invalid("the request's body broke off")
	}
	return body, nil
}

// bind reads a body like an operation's arguments.
func bind[In any](c *gin.Context) (in In, canonical json.RawMessage, err error) {
	body, err := readBody(c)
	if err != nil {
		return in, nil, err
	}
	return op.Binder[In]()(body)
}

// bindQuery reads the query string like an operation's arguments.
func bindQuery[In any](c *gin.Context) (In, error) {
	in, _, err := op.Binder[In]()(op.CompactJSON(c.Request.URL.Query()))
	return in, err
}
