// Package store keeps billing rows in ClickHouse and sums them exactly.
//
// Every charge carries the id of its load: the rows that one file has for one account's day. The manifest has a row for
// each account's month, which lists the loads in force and the sums built from them. An import writes charges and sums
// first and publishes its months by one insert, so neither a crash nor a second importer shows readers a mix.
package store

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/semaphore"

	"yclens/internal/clickhouse"
)

// Store is the billing store. It is safe for concurrent use, also by several processes.
type Store struct {
	db  *clickhouse.DB
	now func() time.Time
	// versionTTL is how long the store's version is cached.
	versionTTL time.Duration

	converting *semaphore.Weighted
	converted  atomic.Bool

	mu            sync.Mutex
	latest        *manifest
	verified      *verification
	metUnreadable atomic.Bool

	sweeping  sync.Mutex
	discarded []uint64 // ids of rows that this process wrote and will not publish

	polls polls
}

// New returns the store in db. It asks nothing of ClickHouse until it is used, and then creates or upgrades its tables.
func New(db *clickhouse.DB) *Store {
	return &Store{db: db, now: time.Now, versionTTL: versionTTL, converting: semaphore.NewWeighted(1)}
}

func (s *Store) migrate(ctx context.Context) error {
	if err := s.db.Migrate(ctx, "billing", migrations...); err != nil {
		return err
	}
	return s.convertFormat1(ctx)
}

// An idSequence numbers the loads, builds and months of one change. An id is the second when the change began,
// then 32 bits that tell it from the others.
type idSequence struct {
	began       time.Time
	first, last uint64
}

func (s *Store) newIDs() *idSequence {
	began := s.now()
	before := uint64(began.Unix())<<32 | uint64(rand.Uint32()>>1)
	return &idSequence{began: began, first: before + 1, last: before}
}

func (ids *idSequence) next() uint64 {
	ids.last++
	return ids.last
}

// withSettings lets a statement list the loads of many accounts, and a block span any number of months.
func withSettings(ctx context.Context) context.Context {
	return ch.Context(ctx, ch.WithSettings(ch.Settings{
		"max_query_size":                     64 << 20,
		"max_ast_elements":                   4 << 20,
		"max_expanded_ast_elements":          16 << 20,
		"max_partitions_per_insert_block":    0,
		"parallel_distributed_insert_select": 0,
	}))
}

// scanEach runs a query and calls scan on each row.
func (s *Store) scanEach(ctx context.Context, query string, scan func(driver.Rows) error) error {
	rows, err := s.db.Query(withSettings(ctx), query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// countByID runs a query that gives an id and a count in each row.
func (s *Store) countByID(ctx context.Context, query string) (map[uint64]uint64, error) {
	counts := map[uint64]uint64{}
	return counts, s.scanEach(ctx, query, func(rows driver.Rows) error {
		var id, count uint64
		err := rows.Scan(&id, &count)
		counts[id] = count
		return err
	})
}

// batches splits items into runs whose sizes add up to about limit. An item is never split.
func batches[T any](items []T, limit uint64, size func(T) uint64) (runs [][]T) {
	var total uint64
	for _, item := range items {
		if len(runs) == 0 || total+size(item) > limit {
			runs, total = append(runs, nil), 0
		}
		runs[len(runs)-1], total = append(runs[len(runs)-1], item), total+size(item)
	}
	return runs
}
