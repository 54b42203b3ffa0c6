// Package store keeps billing rows in ClickHouse and sums them exactly.
//
// Every row carries the id of its load: one version of one account's day. A load is published by one insert into
// a small manifest, and queries read only the loads in force, so that a crash or a second importer shows no mix.
package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/internal/clickhouse"
)

// Store is the billing store. It is safe for concurrent use, also by several processes.
type Store struct {
	db    *clickhouse.DB
	now   func() time.Time
	lease time.Duration

	mu     sync.Mutex
	latest *manifest

	sweeping  sync.Mutex
	discarded []uint64 // loads that this process wrote and will not publish

	polls polls
}

// New returns the store in db. It asks nothing of ClickHouse until it is used, and then creates or upgrades its tables.
func New(db *clickhouse.DB) *Store { return &Store{db: db, now: time.Now, lease: pollLease} }

func (s *Store) migrate(ctx context.Context) error {
	return s.db.Migrate(ctx, "billing", createTables)
}

// withSettings lets a statement list every load of a partner's many accounts, and a block span any number of months.
func withSettings(ctx context.Context) context.Context {
	return ch.Context(ctx, ch.WithSettings(ch.Settings{
		"max_query_size":                  64 << 20,
		"max_ast_elements":                4 << 20,
		"max_expanded_ast_elements":       16 << 20,
		"max_partitions_per_insert_block": 0,
		"optimize_on_insert":              0, // rollups arrive summed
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

// insertStructs inserts structs with `ch` tags in one block.
func insertStructs[T any](ctx context.Context, db *clickhouse.DB, table string, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := db.PrepareBatch(ctx, "INSERT INTO "+table)
	if err != nil {
		return err
	}
	defer batch.Close()
	for i := range rows {
		if err := batch.AppendStruct(&rows[i]); err != nil {
			return err
		}
	}
	return batch.Send()
}

// literal quotes any bytes as an SQL string.
func literal(s string) string {
	var b strings.Builder
	b.WriteByte('\'')
	for _, c := range []byte(s) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\x%02X`, c)
		}
	}
	b.WriteByte('\'')
	return b.String()
}

// in is the condition that an expression has one of the values.
func in[T any](expression string, values []T, spell func(T) string) string {
	if len(values) == 0 {
		return "0"
	}
	spelled := make([]string, len(values))
	for i, value := range values {
		spelled[i] = spell(value)
	}
	return expression + " IN (" + strings.Join(spelled, ",") + ")"
}

func spellID(id uint64) string { return strconv.FormatUint(id, 10) }

func spellDay(day Day) string { return "'" + day.String() + "'" }
