package clickhouse

import (
	"context"
	"net/http"

	"yclens/internal/engine"
	"yclens/internal/fair"
)

// How many queries of calls run at once. Both leave connections for imports, the audit and health checks.
var (
	embeddedSlots = fair.Limits{Shared: 3, Reserved: 3}
	serverSlots   = fair.Limits{Shared: 8, Reserved: 4}
)

// acquire waits for a slot if the query belongs to a call.
func (db *DB) acquire(ctx context.Context) (query context.Context, release func(), err error) {
	if fair.InCall(ctx) {
		ctx = context.WithValue(ctx, queuedKey{}, true)
	}
	return db.queue.Acquire(ctx)
}

// callTransport sends the queries of calls so that they stop when their connection closes, which ClickHouse
// does over HTTP only for read-only queries. On the native protocol the driver cancels a query itself.
type callTransport struct{ http.RoundTripper }

func (t callTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Context().Value(queuedKey{}) != nil {
		req = req.Clone(engine.Bounded(req.Context()))
		req.URL.RawQuery += "&cancel_http_readonly_queries_on_client_close=1&readonly=2"
	}
	return t.RoundTripper.RoundTrip(req)
}

// queuedKey marks the context of a query that has a slot.
type queuedKey struct{}
