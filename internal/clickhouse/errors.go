package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/cenkalti/backoff/v5"

	"yclens/internal/op"
)

// retryLimit is how long Retry waits for an outage to end: enough for a restart.
const retryLimit = 30 * time.Second

// outageCodes are the server's errors that mean it is unavailable, not that the statement is wrong.
var outageCodes = []proto.Error{
	proto.ErrAttemptToReadAfterEOF,
	proto.ErrAllConnectionTriesFailed,
	proto.ErrNetworkError,
	proto.ErrSocketTimeout,
	proto.ErrTooManySimultaneousQueries,
	proto.ErrTableIsReadOnly,
	proto.ErrTooFewLiveReplicas,
	proto.ErrUnknownStatusOfInsert,
	proto.ErrKeeperException,
	proto.ErrAborted,
}

// outage carries the caller's view, which names no host, and the cause for the log.
type outage struct{ cause error }

func (o outage) Error() string { return "ClickHouse is unavailable: " + o.reason().Error() }

func (o outage) reason() error {
	if request, ok := errors.AsType[*url.Error](o.cause); ok {
		return request.Err // the URL holds the statement's parameters
	}
	return o.cause
}

func (o outage) Unwrap() []error {
	return []error{op.Errorf(op.Unavailable, "ClickHouse is unavailable").WithCause(o.reason()), o.cause}
}

// IsOutage reports whether err means that ClickHouse, or a shard of it, could not be reached.
// Such an error reaches a caller as op.Unavailable.
func IsOutage(err error) bool { return errors.As(err, new(outage)) }

// classifyIn tells a statement that its own context ended from an outage, which looks the same on the connection.
func classifyIn(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	// A connection's deadline can pass a moment before the context notices.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return errTimeout
	}
	return cmp.Or(ctx.Err(), classify(err))
}

var errTimeout = op.Errorf(op.Unavailable, "the query ran out of time").
	WithHint("Ask for a shorter period or a narrower filter, or retry later; do not guess the answer.").WithCause(context.DeadlineExceeded)

// memoryError tells a query that is too large by itself from one that was stopped because of the others.
func memoryError(exception *ch.Exception) error {
	if strings.Contains(exception.Message, "Query memory limit") || strings.Contains(exception.Message, "(for query)") {
		return op.Errorf(op.TooLarge, "the query needs more memory than one query may use").
			WithHint("Ask for a shorter period, a narrower filter or a grouping with fewer values.").WithCause(exception)
	}
	return op.Errorf(op.RateLimited, "ClickHouse has no memory to spare at the moment").WithRetryAfter(5 * time.Second).WithCause(exception)
}

func classify(err error) error {
	if err == nil || IsOutage(err) || errors.Is(err, context.Canceled) {
		return err
	}
	var (
		exception *ch.Exception
		status    *ch.HTTPError
	)
	switch {
	case errors.As(err, &exception):
		switch code := proto.Error(exception.Code); {
		case code == proto.ErrMemoryLimitExceeded:
			return memoryError(exception)
		case code == proto.ErrTimeoutExceeded:
			return errTimeout.WithCause(exception)
		case !slices.Contains(outageCodes, code):
			return err
		}
	case errors.As(err, &status):
		if status.StatusCode < http.StatusInternalServerError {
			return err
		}
	case !errors.As(err, new(net.Error)) && !errors.Is(err, ch.ErrAcquireConnTimeout) && !isBrokenConnection(err):
		return err
	}
	return outage{err}
}

func isBrokenConnection(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func hasCode(err error, code proto.Error) bool {
	var exception *ch.Exception
	return errors.As(err, &exception) && proto.Error(exception.Code) == code
}

// read gives a statement that changes nothing a second try on a new connection.
func (db *DB) read(ctx context.Context, statement func() error) error {
	err := classifyIn(ctx, statement())
	if IsOutage(err) && (isBrokenConnection(err) || db.Embedded()) {
		err = classifyIn(ctx, statement())
	}
	return err
}

// Retry runs work again while it fails with an outage, for up to half a minute.
// A write that failed may still have been applied, so work must be harmless to repeat.
func Retry(ctx context.Context, work func() error) error {
	wait := backoff.NewExponentialBackOff()
	wait.InitialInterval, wait.MaxInterval = 50*time.Millisecond, 2*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := work()
		if err != nil && !IsOutage(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(wait), backoff.WithMaxElapsedTime(retryLimit))
	return err
}
