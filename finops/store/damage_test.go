package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
)

// everyKindOfRead has a query for each table and rollup, filtered or not, with its right answer for twoMonths.
var everyKindOfRead = []struct {
	query Query
	want  string
}{
	{by(), "=610"},
	{daily(by()), "2026-09-01=300 2026-09-02=10 2026-10-01=300"},
	{by(Label("team")), "ml=600 =10"},
	{Query{To: september + 99, Scope: InFolders("prod"), By: []Dimension{Resource}}, "vm=610"},
	{Query{To: september + 99, Scope: Everything, Filter: Only(Resource, "vm"), Grain: Weekly}, "2026-08-31=310 2026-09-28=300"},
}

var twoMonths = []export.File{
	exportFile("09.csv", 0, charge{folder: "prod", resource: "vm", team: "ml", cost: "300"}, charge{day: 2, folder: "prod", resource: "vm", cost: "10"}),
	exportFile("10.csv", 0, charge{day: 31, folder: "prod", resource: "vm", team: "ml", cost: "300"}),
}

func TestADamagedFileGivesTheRightSumOrNamesTheDays(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it needs the engine")
	}
	dir := t.TempDir()
	open := func() *Store {
		db, err := clickhouse.Open(clickhouse.Config{}, dir, os.Stderr)
		check(t, err)
		s := New(db)
		s.versionTTL = 0
		return s
	}
	s := open()
	defer func() { _ = s.db.Close() }()
	mustImport(t, s, twoMonths...)
	cutInHalf := func(data []byte) []byte { return data[:len(data)/2] }
	garble := func(data []byte) []byte { return make([]byte, len(data)) }
	for _, c := range []struct {
		table, partition string
		spoil            func([]byte) []byte
		damaged          bool
	}{
		{chargesTable, "202609", cutInHalf, true}, {sumsTable, "(3,2026)", cutInHalf, true}, {chargesTable, "202609", garble, true},
		{monthsTable, "0", cutInHalf, false}, {monthsTable, "1", garble, false},
	} {
		var parts []string
		check(t, s.db.Exec(t.Context(), "SYSTEM STOP MERGES "+c.table))
		check(t, s.db.QueryRow(t.Context(), "SELECT groupArray(path) FROM system.parts WHERE rows > 0 AND table = ? AND partition = ?", c.table, c.partition).Scan(&parts))
		check(t, s.db.Close())
		for _, part := range parts {
			if data, err := os.ReadFile(filepath.Join(part, "data.bin")); err == nil { // a replaced part may be gone
				check(t, os.WriteFile(filepath.Join(part, "data.bin"), c.spoil(data), 0o600))
			}
		}
		s = open()

		failures := 0
		for _, read := range everyKindOfRead {
			if _, err := snap(t, s).Sum(t.Context(), read.query); err != nil {
				wantError(t, err, "2026-09-01..", "is damaged")
				failures++
			} else {
				wantSum(t, s, read.query, read.want)
			}
		}
		damage, err := snap(t, s).Damage(t.Context(), true)
		check(t, err)
		var want []AccountDays
		if c.damaged {
			want = []AccountDays{{"acc", []Day{september, september + 1}}}
		}
		if c.table == sumsTable { // one part has the whole year
			want = append(want, AccountDays{"acc", []Day{september + 30}})
		}
		if diff := cmp.Diff(want, damage); diff != "" || c.damaged != (failures > 0) {
			t.Errorf("%s: %d reads failed; %s", c.table, failures, diff)
		}

		if report := mustImport(t, s, twoMonths[0]).Files[0]; c.damaged && report.RepairedDays != 2 {
			t.Errorf("%s: %+v", c.table, report)
		}
		for _, read := range everyKindOfRead {
			wantSum(t, s, read.query, read.want)
		}
	}
}

func TestLostChargesStayAnErrorWhenTheirMonthChanges(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	mustImport(t, s, twoMonths...)
	check(t, s.db.Exec(t.Context(), "ALTER TABLE billing_charges DELETE WHERE day = '2026-09-02' SETTINGS mutations_sync = 1"))
	mustImport(t, s, exportFile("03.csv", 0, charge{day: 3, cost: "1"}))
	_, err := snap(t, s).Sum(t.Context(), by())
	wantError(t, err, "data of 2026-09-02 is damaged")
	wantSum(t, s, Query{From: september + 2, To: september + 99, Scope: Everything}, "=301")
	damage, err := s.Repair(t.Context(), false)
	check(t, err)
	if diff := cmp.Diff([]AccountDays{{"acc", []Day{september + 1}}}, damage); diff != "" {
		t.Error(diff)
	}
	mustImport(t, s, exportFile("download.csv", 1, charge{day: 2, folder: "prod", resource: "vm", cost: "10"}))
	wantSum(t, s, by(), "=611")
}
