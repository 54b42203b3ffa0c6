package store

import (
	"slices"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
)

// createTables is version 1 of the schema. Stored data depends on it: change tables in a further migration.
func createTables(layout clickhouse.Layout) []string {
	const (
		text  = " LowCardinality(String), "
		money = " Decimal(38, 18), "
		place = "load UInt64, day Date, currency" + text + "account" + text + "cloud" + text + "folder" + text + "service" + text
		sums  = "cost" + money + "credit" + money + "grant_credit" + money + "volume_credit" + money + "cud_credit" + money +
			"misc_credit" + money
		placeKey = "day, load, currency, account, cloud, folder, service"
		// Replaced parts go quickly, so that hourly rewrites do not pile up on the disk.
		// A new part is one file and not one for each column, each of which would be flushed to disk.
		settings = " SETTINGS old_parts_lifetime = 30, min_rows_for_wide_part = 300000"
	)
	return layout.Create(
		clickhouse.Table{
			Name: "billing_rows",
			Columns: place + "sku" + text + "unit" + text + "resource" + text + "resource_name" + text + "labels" + text + sums +
				"quantity" + money + "charges UInt64 ALIAS 1, INDEX by_resource resource TYPE bloom_filter(0.001) GRANULARITY 1",
			Clauses: RowsClauses + settings, ShardBy: "load",
		},
		clickhouse.Table{
			Name: "billing_skus", Engine: "SummingMergeTree",
			Columns: place + "sku" + text + "unit" + text + "account_name" + text + "cloud_name" + text + "folder_name" + text +
				"service_name" + text + "sku_name" + text + sums + "quantity" + money + "charges UInt64",
			Clauses: "PARTITION BY toYYYYMM(day) PRIMARY KEY day ORDER BY (" + placeKey +
				", sku, unit, account_name, cloud_name, folder_name, service_name, sku_name)" + settings,
			ShardBy: "load",
		},
		clickhouse.Table{
			Name: "billing_labels", Engine: "SummingMergeTree",
			Columns: place + "label_key" + text + "label_value" + text + sums + "charges UInt64",
			Clauses: "PARTITION BY toYear(day) PRIMARY KEY (label_key, day) ORDER BY (label_key, " + placeKey + ", label_value)" + settings,
			ShardBy: "load",
		},
		clickhouse.Table{
			Name: "billing_label_totals", Engine: "SummingMergeTree",
			Columns: "load UInt64, day Date, currency" + text + "account" + text + "label_key" + text + "label_value" + text + sums + "charges UInt64",
			Clauses: "PARTITION BY toYear(day) ORDER BY (label_key, day, load, currency, account, label_value)" + settings,
			ShardBy: "load",
		},
		clickhouse.Table{
			Name: "billing_services", Engine: "SummingMergeTree", Columns: place + sums + "charges UInt64",
			Clauses: "PARTITION BY toYear(day) PRIMARY KEY day ORDER BY (" + placeKey + ")" + settings, ShardBy: "load",
		},
		clickhouse.Table{
			Name: "billing_loads",
			Columns: `id UInt64, account String, day Int32, billing_period Int32, format String, per_resource Bool, source String,
				exported_at Int64, modified_at Int64, loaded_at Int64, generation UInt32, fingerprint UInt64, charges UInt64,
				folders Array(String), currencies Array(String), totals Array(Decimal(38, 18))`,
			// The loads of one import share a shard, so that one insert publishes all of them or none.
			Clauses: "ORDER BY id" + settings, ShardBy: "bitShiftRight(id, 32)",
		},
		clickhouse.Table{
			Name: "billing_objects", Engine: "ReplacingMergeTree(seen_at)",
			Columns: "origin String, name String, stamp String, seen_at Int64",
			Clauses: "ORDER BY (origin, name)" + settings, ShardBy: "cityHash64(name)",
		},
		clickhouse.Table{
			Name: "billing_sync", Engine: "ReplacingMergeTree(checked_at)",
			Columns: "id UInt8, checked_at Int64, changed_at Int64, stale_after Int64, problem String",
			Clauses: "ORDER BY id" + settings, ShardBy: "id",
		},
	)
}

// RowsClauses are the partition and sort keys of the table of single charges.
const RowsClauses = "PARTITION BY toYYYYMM(day) ORDER BY (folder, resource, day)"

// A rollup by label has two texts that a row of a file has not.
const (
	labelKey = export.Texts + iota
	labelValue
	texts
)

var textColumns = [texts]string{
	export.AccountID: "account", export.AccountName: "account_name", export.CloudID: "cloud", export.CloudName: "cloud_name",
	export.FolderID: "folder", export.FolderName: "folder_name", export.ServiceID: "service", export.ServiceName: "service_name",
	export.SKUID: "sku", export.SKUName: "sku_name", export.ResourceID: "resource", export.ResourceName: "resource_name",
	export.Unit: "unit", export.Currency: "currency", export.LabelSet: "labels", labelKey: "label_key", labelValue: "label_value",
}

var measureColumns = [export.Measures]string{
	export.Cost: "cost", export.Credit: "credit", export.GrantCredit: "grant_credit", export.VolumeCredit: "volume_credit",
	export.CUDCredit: "cud_credit", export.MiscCredit: "misc_credit", export.Quantity: "quantity",
}

// table is one of the tables of amounts. Each has a load, a day, its texts, its measures and a count of charges.
type table struct {
	name     string
	texts    []export.Text
	measures export.Measure // how many: quantities mean something only for a SKU
}

func placeAnd(more ...export.Text) []export.Text {
	return slices.Concat([]export.Text{export.Currency, export.AccountID, export.CloudID, export.FolderID, export.ServiceID}, more)
}

var (
	rowsTable = table{"billing_rows", placeAnd(export.SKUID, export.Unit, export.ResourceID, export.ResourceName, export.LabelSet), export.Quantity + 1}
	skusTable = table{"billing_skus", placeAnd(export.SKUID, export.Unit,
		export.AccountName, export.CloudName, export.FolderName, export.ServiceName, export.SKUName), export.Quantity + 1}
	labelsTable      = table{"billing_labels", placeAnd(labelKey, labelValue), export.Quantity}
	labelTotalsTable = table{"billing_label_totals", []export.Text{export.Currency, export.AccountID, labelKey, labelValue}, export.Quantity}
	servicesTable    = table{"billing_services", placeAnd(), export.Quantity}
)

// amountTables has the services table last, so that Sweep, which finds leftovers there, can take up an interrupted run.
var amountTables = []table{rowsTable, skusTable, labelsTable, labelTotalsTable, servicesTable}

// byLabel reports whether the table counts a charge once for each of its labels.
func (t table) byLabel() bool { return slices.Contains(t.texts, labelKey) }
