package store

import (
	"context"
	"sync"
	"time"

	"yclens/internal/clickhouse"
)

const pollTimeout = 30 * time.Second

// versionTTL is how long the store's version is cached, so that cached calls need not each ask ClickHouse.
// A writer waits that long before it reports success, so the next call sees the change on every replica.
const versionTTL = 100 * time.Millisecond

// poll is one query for the store's version: whether the manifest, the size of a table or the sync status has changed.
type poll struct {
	began    time.Time
	manifest digest
	sizes    tableSizes
	syncs    [2]SyncStatus
	err      error
	done     chan struct{}
}

// polls lets calls share polls, which run one at a time.
type polls struct {
	running  sync.Mutex
	mu       sync.Mutex
	begun    *poll // the latest
	waiting  *poll
	finished *poll // the latest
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
	if p.finished != nil && time.Since(p.finished.began) < age {
		// Beginning the next poll early spares a steady stream of calls the wait for it.
		if p.begun == p.finished && time.Since(p.finished.began) > age*3/4 {
			p.schedule(db)
		}
		return p.finished
	}
	if p.begun != nil && time.Since(p.begun.began) < age {
		return p.begun
	}
	return p.schedule(db)
}

func (p *polls) schedule(db *clickhouse.DB) *poll {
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
	one.err = one.read(ctx, db)
	p.mu.Lock()
	p.finished = one
	p.mu.Unlock()
}

func (p *poll) read(ctx context.Context, db *clickhouse.DB) error {
	const manifestRow, chargesRow, sumsRow = 2, 3, 4 // after the two ids of billing_sync
	rows, err := db.Query(ctx, `SELECT id, toUInt64(0), toUInt64(0), checked_at, changed_at, stale_after, problem FROM billing_sync
		UNION ALL SELECT 2, count(), sum(id), 0, 0, 0, '' FROM `+monthsTable+`
		UNION ALL SELECT 3, count(), 0, 0, 0, 0, '' FROM `+chargesTable+`
		UNION ALL SELECT 4, count(), 0, 0, 0, 0, '' FROM `+sumsTable)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			r syncRow
			d digest
		)
		if err := rows.Scan(&r.ID, &d.count, &d.ids, &r.CheckedAt, &r.ChangedAt, &r.StaleAfter, &r.Problem); err != nil {
			return err
		}
		switch r.ID {
		case manifestRow:
			p.manifest, p.sizes.months = d, d.count
		case chargesRow:
			p.sizes.charges = d.count
		case sumsRow:
			p.sizes.sums = d.count
		default:
			if status := r.status(); status.CheckedAt.After(p.syncs[r.ID].CheckedAt) {
				p.syncs[r.ID] = status
			}
		}
	}
	return rows.Err()
}

// awaitReaders returns once no process can be answering from a version that it cached before written.
func (s *Store) awaitReaders(written time.Time) { time.Sleep(time.Until(written.Add(s.versionTTL))) }
