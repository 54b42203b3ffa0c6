package store

import (
	"context"
	"sync"
	"time"

	"yclens/internal/clickhouse"
)

const pollTimeout = 30 * time.Second

// poll is one look at whether the manifest or the sync status has changed.
type poll struct {
	digest digest
	sync   syncRow
	err    error
	done   chan struct{}
}

// polls lets concurrent calls share a poll. A call joins only one that has not
// begun, so it still sees every load that was published before it.
type polls struct {
	running sync.Mutex
	mu      sync.Mutex
	waiting *poll
}

func (p *polls) next(ctx context.Context, db *clickhouse.DB) (*poll, error) {
	p.mu.Lock()
	if p.waiting == nil {
		p.waiting = &poll{done: make(chan struct{})}
		go p.run(db, p.waiting)
	}
	joined := p.waiting
	p.mu.Unlock()
	select {
	case <-joined.done:
		return joined, joined.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *polls) run(db *clickhouse.DB, one *poll) {
	p.running.Lock()
	defer p.running.Unlock()
	defer close(one.done)
	p.mu.Lock()
	p.waiting = nil
	p.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	one.err = db.QueryRow(ctx, `SELECT sum(is_load), sum(hash), max(checked_at), argMax(changed_at, checked_at),
		argMax(stale_after, checked_at), argMax(problem, checked_at) FROM (
			SELECT 0 AS is_load, toUInt64(0) AS hash, checked_at, changed_at, stale_after, problem FROM billing_sync
			UNION ALL SELECT 1, id, 0, 0, 0, '' FROM billing_loads)`,
	).Scan(&one.digest.count, &one.digest.ids, &one.sync.CheckedAt, &one.sync.ChangedAt, &one.sync.StaleAfter, &one.sync.Problem)
}
