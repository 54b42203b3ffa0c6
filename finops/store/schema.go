package store

import (
	"yclens/internal/clickhouse"
)

const (
	chargesTable = "billing_charges"
	sumsTable    = "billing_sums"
	monthsTable  = "billing_months"
)

// migrations has one entry for each storage format. Format 1's tables are no longer created; format1.go converts them.
var migrations = []clickhouse.Migration{func(clickhouse.Layout) []string { return nil }, createTables}

// createTables is format 2. Stored data depends on it: change tables in a further migration.
func createTables(layout clickhouse.Layout) []string {
	const (
		text   = " LowCardinality(String), "
		number = " Decimal(38, 18), "
		shared = "currency" + text + "account" + text + "cloud" + text + "folder" + text + "service" + text + "sku" + text + "unit" + text +
			"names" + text + "labels" + text + "resource_name" + text + "resource_key UInt64, " +
			"net" + number + "credit" + number + "grant_credit" + number + "volume_credit" + number + "cud_credit" + number +
			"misc_credit" + number + "quantity" + number + "amortization" + number
		// Replaced parts go quickly, so that hourly rewrites do not pile up on the disk. A table with
		// many broken parts must still open, because the store finds and names what is lost by itself.
		// A small part is one file. A larger one has a file for each column, and so one dictionary for all its texts.
		settings = " SETTINGS old_parts_lifetime = 30, min_rows_for_wide_part = 8192, min_bytes_for_wide_part = 0, " +
			"max_suspicious_broken_parts = 1000000, max_suspicious_broken_parts_bytes = 1099511627776"
	)
	return layout.Create(
		clickhouse.Table{
			Name: chargesTable,
			Columns: "load UInt64, day Date, start UInt32, span UInt32, line_key UInt64, labels_key UInt64, " + shared + "resource" + text +
				"category" + text + "pricing_category" + text + "commitment" + text + "commitment_name" + text + "commitment_status" + text +
				"commitment_unit" + text + "list_cost" + number + "contracted_cost" + number + "commitment_quantity" + number +
				"charges UInt64 ALIAS 1, last_day Date ALIAS day",
			Clauses: "PARTITION BY toYYYYMM(day) ORDER BY (toMonday(day), resource_key, day)" + settings +
				", index_granularity = 4096",
			ShardBy: "load",
		},
		clickhouse.Table{
			Name:    sumsTable,
			Columns: "build UInt64, rollup UInt8, day Date, last_day Date, " + shared + "resource String, charges UInt64",
			// Each part that a query reads costs about as much as ten thousand rows, so a rollup's year is one partition.
			Clauses: "PARTITION BY (rollup, toYear(day)) ORDER BY (toStartOfMonth(day), resource_key, day)" + settings + ", index_granularity = 4096",
			ShardBy: "build",
		},
		clickhouse.Table{
			Name: monthsTable,
			Columns: `copy UInt8, id UInt64, replaces Array(UInt64), published_at Int64, account String, first_day Int32, format String,
				currencies Array(String), exported_at Array(Int64), downloaded_at Int64, day_sets Array(UInt32), measures UInt32,
				build UInt64, loads Array(UInt64), billed_in Array(Int32), other_loads Array(UInt64), stored_rows UInt64, summed_rows UInt64,
				spread Bool, state_hash UInt64, state String CODEC(ZSTD(1))`,
			// Each row is kept twice, in parts that are never merged, so one damaged part loses nothing.
			// The rows of one publication share a shard, so that one insert shows all of them or none.
			Clauses: "PARTITION BY copy ORDER BY id" + settings + ", index_granularity = 64", ShardBy: "bitShiftRight(id, 32)",
		},
		clickhouse.Table{
			Name: "billing_files", Engine: "ReplacingMergeTree(seen_at)",
			Columns: "origin String, name String, stamp String, accounts Array(String), first_day Int32, last_day Int32, seen_at Int64",
			Clauses: "ORDER BY (origin, name)" + settings, ShardBy: "cityHash64(name)",
		},
		clickhouse.Table{
			Name: "billing_sync", Engine: "ReplacingMergeTree(checked_at)",
			Columns: "id UInt8, checked_at Int64, changed_at Int64, stale_after Int64, problem String",
			Clauses: "ORDER BY id" + settings, ShardBy: "id",
		},
	)
}
