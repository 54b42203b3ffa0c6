package state

import (
	"context"

	"yclens/internal/clickhouse"
)

func migrate(ctx context.Context, db *clickhouse.DB) error {
	return db.Migrate(ctx, "state", createTables)
}

func createTables(l clickhouse.Layout) []string {
	return l.Create(
		clickhouse.Table{
			Name:    "state_settings",
			Columns: "kind LowCardinality(String), key String, value String, at DateTime64(6, 'UTC')",
			Engine:  "ReplacingMergeTree(at)",
			Clauses: "ORDER BY (kind, key)",
			ShardBy: "cityHash64(key)",
		},
		// A file can be shipped twice, so equal records must go to one shard, where they are merged.
		clickhouse.Table{
			Name: "audit",
			Columns: `call_id String, time DateTime64(6, 'UTC') CODEC(Delta, ZSTD),
				token LowCardinality(String), token_id LowCardinality(String), user String, conversation String,
				via LowCardinality(String), operation String, arguments String CODEC(ZSTD),
				decision LowCardinality(String), approved_by String, outcome LowCardinality(String), error String,
				cache LowCardinality(String), micros Int64,
				INDEX by_call_id call_id TYPE bloom_filter(0.001) GRANULARITY 1`,
			Engine:  "ReplacingMergeTree",
			Clauses: "PARTITION BY toYYYYMMDD(time) ORDER BY (time, call_id)",
			ShardBy: "cityHash64(call_id)",
		})
}
