package store

import (
	"context"
	"sync"
	"time"

	"yclens/internal/clickhouse"
)

const pollTimeout = 30 * time.Second

// pollLease is how long one poll answers for the store, so that cached calls need not each ask ClickHouse.
// A writer outlasts it before it reports success, so the next call sees the change on every replica.
const pollLease = 100 * time.Millisecond

// poll is one look at whether the manifest or the sync status has changed.
type poll struct {
	began  time.Time
	digest digest
	sync   syncRow
	err    error
	done   chan struct{}
}

// polls lets calls share polls, which run one at a time.
type polls struct {
	running sync.Mutex
	mu      sync.Mutex
	begun   *poll // the latest
	waiting *poll
}

// within returns a poll that began less than age ago, or later.
func (p *polls) within(ctx context.Context, db *clickhouse.DB, age time.Duration) (*poll, error) {
	joined := p.join(db, age)
	select {
	case <-joined.done:
		return joined, joined.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *polls) join(db *clickhouse.DB, age time.Duration) *poll {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.begun != nil && time.Since(p.begun.began) < age {
		return p.begun
	}
	if p.waiting == nil {
		p.waiting = &poll{done: make(chan struct{})}
		go p.run(db, p.waiting)
	}
	return p.waiting
}

func (p *polls) run(db *clickhouse.DB, one *poll) {
	p.running.Lock()
	defer p.running.Unlock()
	defer close(one.done)
	p.mu.Lock()
	one.began, p.begun, p.waiting = time.Now(), one, nil
	p.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	one.err = db.QueryRow(ctx, `SELECT sum(is_load), sum(hash), max(checked_at), argMax(changed_at, checked_at),
		argMax(stale_after, checked_at), argMax(problem, checked_at) FROM (
			SELECT 0 AS is_load, toUInt64(0) AS hash, checked_at, changed_at, stale_after, problem FROM billing_sync
			UNION ALL SELECT 1, id, 0, 0, 0, '' FROM billing_loads)`,
	).Scan(&one.digest.count, &one.digest.ids, &one.sync.CheckedAt, &one.sync.ChangedAt, &one.sync.StaleAfter, &one.sync.Problem)
}

// outlastLeases returns once no process can be answering from a poll that began before written.
func (s *Store) outlastLeases(written time.Time) { time.Sleep(time.Until(written.Add(s.lease))) }
