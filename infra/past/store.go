// Package past keeps the remembered estate in ClickHouse: each change of each resource, and when each listing was last read.
// It knows nothing of kinds or rights. Package infra decides what is stored and who sees it.
package past

import (
	"context"
	"errors"
	"sync"
	"time"

	"yclens/internal/clickhouse"
)

// Config says how the estate is remembered. Start from DefaultConfig.
type Config struct {
	// Every is how often a server reads the whole estate. Zero turns that off.
	Every time.Duration `yaml:"every"`
	// RateShare is the part of the cloud's request rates that this reading may take.
	RateShare float64 `yaml:"rate_share"`
	// RetentionDays is how long changes and audit trail events are kept.
	RetentionDays int `yaml:"retention_days"`
}

// DefaultConfig keeps enough to compare a month with the same month a year before.
func DefaultConfig() Config { return Config{Every: time.Hour, RateShare: 0.1, RetentionDays: 400} }

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	switch {
	case c.Every != 0 && c.Every < time.Second:
		return errors.New("every must be at least 1s, or 0s to remember nothing new")
	case !(c.RateShare > 0 && c.RateShare <= 1):
		return errors.New("rate_share must be above 0 and at most 1")
	case c.RetentionDays < 1 || c.RetentionDays > 36500:
		return errors.New("retention_days must be from 1 to 36500")
	}
	return nil
}

// Cutoff is the start of the oldest day that is kept at now.
func (c Config) Cutoff(now time.Time) time.Time {
	return now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -c.RetentionDays)
}

// Store is the remembered estate. Several processes may use one at once.
type Store struct {
	db *clickhouse.DB

	mu                  sync.Mutex
	state               *State
	polledAt, writtenAt time.Time
}

// New dials nothing.
func New(db *clickhouse.DB) *Store { return &Store{db: db} }

const changesTable, stateTable = "estate_changes", "estate_state"

func (s *Store) migrate(ctx context.Context) error { return s.db.Migrate(ctx, "estate", createTables) }

func createTables(l clickhouse.Layout) []string {
	return l.Create(
		clickhouse.Table{
			Name: changesTable,
			Columns: `folder LowCardinality(String), kind LowCardinality(String), source LowCardinality(String), parent String, parent_name String,
				key String, name String, created DateTime64(3, 'UTC'), last_read DateTime64(3, 'UTC'), at DateTime64(3, 'UTC'),
				before String CODEC(ZSTD), after String CODEC(ZSTD), reshaped Bool`,
			Engine:  "ReplacingMergeTree",
			Clauses: "ORDER BY (folder, kind, source, parent, key, at)",
			ShardBy: "cityHash64(key)",
		},
		clickhouse.Table{
			Name:    stateTable,
			Columns: "key String, value String CODEC(ZSTD), at DateTime64(6, 'UTC') DEFAULT now64(6)",
			Engine:  "ReplacingMergeTree(at)",
			Clauses: "ORDER BY key",
			ShardBy: "cityHash64(key)",
		})
}

// Rows counts the rows of the store's tables.
func (s *Store) Rows(ctx context.Context) (rows uint64, err error) {
	if err := s.migrate(ctx); err != nil {
		return 0, err
	}
	err = s.db.QueryRow(ctx, "SELECT count() FROM (SELECT 1 FROM "+changesTable+" UNION ALL SELECT 1 FROM "+stateTable+")").Scan(&rows)
	return rows, err
}
