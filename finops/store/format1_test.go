package store

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
	"yclens/internal/parallel"
	"yclens/internal/testenv"
)

// format1Schema has the tables and columns of format 1 that the conversion reads. The command's tests open a whole data directory of that format.
func format1Schema(layout clickhouse.Layout) []string {
	const (
		text  = " LowCardinality(String), "
		money = " Decimal(38, 18), "
		place = "load UInt64, day Date, currency" + text + "account" + text + "cloud" + text + "folder" + text + "service" + text + "sku" + text
	)
	return layout.Create(
		clickhouse.Table{
			Name: "billing_rows", Clauses: "ORDER BY day", ShardBy: "load",
			Columns: place + "unit" + text + "resource" + text + "resource_name" + text + "labels" + text + "cost" + money + "credit" + money +
				"grant_credit" + money + "volume_credit" + money + "cud_credit" + money + "misc_credit" + money + "quantity Decimal(38, 18)",
		},
		clickhouse.Table{
			Name: "billing_skus", Clauses: "ORDER BY day", ShardBy: "load",
			Columns: place + "account_name" + text + "cloud_name" + text + "folder_name" + text + "service_name" + text + "sku_name LowCardinality(String)",
		},
		clickhouse.Table{
			Name: "billing_loads", Clauses: "ORDER BY id",
			Columns: `id UInt64, account String, day Int32, billing_period Int32, format String, per_resource Bool, source String,
				exported_at Int64, modified_at Int64, loaded_at Int64, generation UInt32, fingerprint UInt64, charges UInt64,
				folders Array(String), currencies Array(String), totals Array(Decimal(38, 18))`,
		},
		clickhouse.Table{Name: "billing_objects", Columns: "origin String, name String, stamp String, seen_at Int64", Clauses: "ORDER BY name"},
	)
}

func TestFormat1IsConvertedWhole(t *testing.T) {
	t.Parallel()
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		check(t, db.Migrate(t.Context(), "billing", format1Schema))
		for i, old := range []struct {
			day, hour, generation int
			cost, labels          string
			stored                bool
		}{
			{1, 0, 0, "5", "", false}, // replaced, and swept
			{2, 0, 0, "99", "", true},
			{1, 1, 0, "7", `\xFFTEAM\xFEweb\xFFTeam\xFEml\xFFenv\xFEa\xFF`, true},
			{2, -1, 1, "20", `\xFFteam\xFEml\xFF`, true}, // older, but loaded with --replace
			{31, 0, 0, "300", "", false},                 // damaged
		} {
			id, day, at := i+1, september+Day(old.day-1), epoch.Add(time.Duration(old.hour)*time.Hour).UnixNano()
			check(t, db.Exec(t.Context(), fmt.Sprintf(`INSERT INTO billing_loads VALUES (%d, 'acc', %d, %d, 'focus', true, '%d.csv', %d, %[5]d, %d, %d, %[1]d, 1, ['shop'], ['USD'], [%[8]s, -1, -1, 0, 0, 0])`,
				id, day, september, old.day, at, epoch.UnixNano()+int64(max(i, 1)), old.generation, old.cost)))
			if old.stored {
				check(t, db.Exec(t.Context(), fmt.Sprintf(`INSERT INTO billing_rows (load, day, currency, account, folder, resource, labels, cost, credit, grant_credit)
					VALUES (%d, '%s', 'USD', 'acc', 'shop', 'vm', '%s', %s, -1, -1)`, id, day, old.labels, old.cost)))
				check(t, db.Exec(t.Context(), fmt.Sprintf("INSERT INTO billing_skus (load, day, folder, folder_name) VALUES (%d, '%s', 'shop', 'Магазин')", id, day)))
			}
		}
		stores := []*Store{New(db), New(db)}
		check(t, parallel.Run(t.Context(), len(stores), len(stores), func(ctx context.Context, i int) error { return stores[i].migrate(ctx) }))
		s, month := stores[0], Query{From: september, To: september + 29, Scope: Everything}
		s.versionTTL = 0
		month.By = []Dimension{Label("team"), Label("env")}
		wantSum(t, s, month, "ml/=19 ml/a=6")
		month.By, month.Basis, month.Filter = nil, BeforeGrants, Only(Resource, "vm")
		wantSum(t, s, daily(month), "2026-09-01=7 2026-09-02=20")
		wantRestated(t, s, "2026-09-01=2 2026-09-02=-79")
		wantFlagged(t, s, func(m *Month) DaySet { return m.Converted }, "2026-09-01..2026-09-02, 2026-10-01")
		_, err := snap(t, s).Sum(t.Context(), by())
		wantError(t, err, "data of 2026-10-01 is damaged")
		dictionary, err := snap(t, s).Dictionary(t.Context(), Everything)
		check(t, err)
		left, err := s.format1TablesLeft(t.Context())
		check(t, err)
		if diff := cmp.Diff([]string{"env", "team"}, dictionary.LabelKeys); diff != "" || dictionary.Name(Folder, "shop") != "Магазин" || len(left) > 0 {
			t.Errorf("names: %+v; tables left: %v", dictionary, left)
		}

		// Format 1 kept only the last of a day's parts. Reading them all again brings the others, and amortized cost.
		var parts []export.File
		for name, hour := range map[string]int{"0.csv": 0, "1.csv": 12} {
			parts = append(parts, focusFile(name, time.Duration(hour)*5*time.Minute, usage{resource: "vm", hour: hour, hours: 1, cost: "7", effective: "4"}))
		}
		mustImport(t, s, parts...)
		month.Basis = Amortized
		wantSum(t, s, daily(month), "2026-09-01=8 2026-09-02=19")
		wantFlagged(t, s, func(m *Month) DaySet { return m.Converted | m.Unmatched }, "2026-09-02, 2026-10-01")
	})
}
