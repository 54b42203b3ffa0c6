package op

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Code is the kind of an error. Each interface maps it once.
type Code string

const (
	InvalidArgument      Code = "invalid_argument"
	Unauthenticated      Code = "unauthenticated"
	Denied               Code = "denied"
	UpstreamDenied       Code = "upstream_denied"
	NotFound             Code = "not_found"
	ConfirmationRequired Code = "confirmation_required"
	TooLarge             Code = "too_large"
	RateLimited          Code = "rate_limited"
	Internal             Code = "internal"
	Unavailable          Code = "unavailable"
)

// Error is a failure that the caller may see. Any other error reaches the
// caller as "internal", and its text goes only to the server's log.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Hint tells a model what to do next, in one line.
	Hint         string        `json:"hint"`
	Confirmation *Confirmation `json:"confirmation,omitempty"`
	CallID       string        `json:"call_id,omitempty"`
	RetryAfter   time.Duration `json:"-"`
	// Cause is for the server's log, so it too must hold no secret.
	Cause error `json:"-"`
}

// Errorf builds an error of the given kind.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid builds an invalid_argument error.
func Invalid(format string, args ...any) *Error { return Errorf(InvalidArgument, format, args...) }

// WithHint returns a copy with the hint set.
func (e Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return &e
}

// WithCause returns a copy that wraps cause.
func (e Error) WithCause(cause error) *Error {
	e.Cause = cause
	return &e
}

// WithRetryAfter returns a copy that says when to try again.
func (e Error) WithRetryAfter(wait time.Duration) *Error {
	e.RetryAfter = max(time.Second, (wait + time.Second - 1).Truncate(time.Second))
	return e.WithHint("Retry in %s.", e.RetryAfter)
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

var defaultHints = map[Code]string{
	InvalidArgument: "Correct the arguments and call again.",
	Unauthenticated: "Send a valid token as Authorization: Bearer.",
	Denied:          "Do not retry; tell the user that an administrator decides this.",
	UpstreamDenied:  "Do not retry; an administrator can find the missing cloud role with yclens doctor.",
	NotFound:        "Check the name or id.",
	TooLarge:        "Ask for less.",
	RateLimited:     "Retry in a few seconds.",
	Internal:        "Do not guess the answer; give the call id to an administrator.",
	Unavailable:     "Retry in a few seconds; do not guess the answer.",
}

// AsError returns the caller's view of any error, as a copy that has a hint.
func AsError(err error) *Error {
	var e Error
	switch known, ok := errors.AsType[*Error](err); {
	case ok:
		e = *known
	case errors.Is(err, context.DeadlineExceeded):
		e = Error{Code: Unavailable, Message: "the call ran out of time", Cause: err}
	case errors.Is(err, context.Canceled):
		e = Error{Code: Unavailable, Message: "the call was cancelled"}
	default:
		e = Error{Code: Internal, Message: "the call failed inside the server", Cause: err}
	}
	for _, text := range []*string{&e.Message, &e.Hint} {
		// A list of candidates can be longer than a name.
		if len(*text) > 2*overlong && isOverlong(*text) {
			*text = keepEnds(*text, overlong*3/4)
		}
	}
	if e.Hint == "" {
		e.Hint = defaultHints[e.Code]
	}
	return &e
}

// CodeOf returns the kind of err, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return AsError(err).Code
}
