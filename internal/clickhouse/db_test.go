package clickhouse_test

import (
	"strings"
	"sync"
	"testing"

	"yclens/internal/clickhouse"
	"yclens/internal/testenv"
)

func createNumbers(l clickhouse.Layout) []string {
	return l.Create(clickhouse.Table{Name: "amounts", Columns: "n UInt64", Clauses: "ORDER BY n", ShardBy: "n"})
}

func createNames(l clickhouse.Layout) []string {
	return l.Create(clickhouse.Table{Name: "names", Columns: "name String", Engine: "ReplacingMergeTree", Clauses: "ORDER BY name"})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

// fill stores the numbers from 1 to 100.
func fill(t *testing.T, db *clickhouse.DB) {
	t.Helper()
	check(t, db.Migrate(t.Context(), "test", createNumbers))
	batch, err := db.PrepareBatch(t.Context(), "INSERT INTO amounts")
	check(t, err)
	for n := range uint64(100) {
		check(t, batch.Append(n+1))
	}
	check(t, batch.Send())
}

func sum(t *testing.T, db *clickhouse.DB) (total uint64, err error) {
	err = db.QueryRow(t.Context(), "SELECT sum(n) FROM amounts").Scan(&total)
	return total, err
}

func wantSum(t *testing.T, db *clickhouse.DB, want uint64) {
	t.Helper()
	if got, err := sum(t, db); err != nil || got != want {
		t.Fatalf("sum = %d, %v; want %d", got, err, want)
	}
}

func TestOneDeclarationServesEveryLayout(t *testing.T) {
	test := func(t *testing.T, db *clickhouse.DB) {
		fill(t, db)
		wantSum(t, db, 5050)
		check(t, db.ExecEach(t.Context(), "DELETE FROM "+db.Local("amounts")+" WHERE n > ?", 10))
		wantSum(t, db, 55)
		if err := db.Exec(t.Context(), "SELECT nonsense"); err == nil || clickhouse.IsOutage(err) {
			t.Errorf("a bad statement gave %v", err)
		}
	}
	testenv.EachClickHouse(t, test)
	t.Run("embedded", func(t *testing.T) { test(t, testenv.Open(t, clickhouse.Config{})) })
}

func TestRacingMigrationsAgree(t *testing.T) {
	for _, config := range []clickhouse.Config{testenv.HTTP(t), testenv.Sharded(t)} {
		identities := make([]string, 4)
		var racers sync.WaitGroup
		for i := range identities {
			db := testenv.Open(t, config)
			racers.Go(func() {
				if err := db.Migrate(t.Context(), "test", createNumbers, createNames); err != nil {
					t.Error(err)
				}
				identities[i] = db.Identity()
			})
		}
		racers.Wait()
		other := testenv.Open(t, testenv.HTTP(t))
		check(t, other.Migrate(t.Context(), "test", createNumbers))
		for _, identity := range identities {
			if identity != identities[0] || identity == other.Identity() {
				t.Errorf("one store has the identities %q, and another has %q", identities, other.Identity())
			}
		}
	}
}

func TestUpgradeKeepsDataAndOlderProgramIsRefused(t *testing.T) {
	config := testenv.HTTP(t)
	old := testenv.Open(t, config)
	fill(t, old)

	upgraded := testenv.Open(t, config)
	mustNotRun := func(clickhouse.Layout) []string { return []string{"DROP TABLE amounts"} }
	check(t, upgraded.Migrate(t.Context(), "test", mustNotRun, createNames))
	check(t, upgraded.Exec(t.Context(), "INSERT INTO names VALUES ('a')"))
	wantSum(t, upgraded, 5050)
	if upgraded.Identity() != old.Identity() {
		t.Error("the upgrade changed the store's identity")
	}
	wantError(t, testenv.Open(t, config).Migrate(t.Context(), "test", createNumbers), "upgrade yclens")
}

func TestClusterSettingsThatWouldLoseRowsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*clickhouse.Config){
		"knows no cluster":        func(c *clickhouse.Config) { c.Cluster = "other" },
		"does not match replicas": func(c *clickhouse.Config) { c.Replicas = 2 },
		"set cluster":             func(c *clickhouse.Config) { c.Cluster = "" },
		"list them all": func(c *clickhouse.Config) {
			c.DSN = c.DSN[:strings.Index(c.DSN, ",")] + c.DSN[strings.LastIndex(c.DSN, "/"):]
		},
	} {
		config := testenv.Sharded(t)
		spoil(&config)
		wantError(t, testenv.Open(t, config).Migrate(t.Context(), "test", createNumbers), want)
	}

	config := testenv.Sharded(t)
	fill(t, testenv.Open(t, config))
	config.Cluster = ""
	wantError(t, testenv.Open(t, config).Migrate(t.Context(), "test", createNumbers), "restore the settings")
}

func TestShardDownIsAnErrorNotASmallerSum(t *testing.T) {
	cluster := testenv.NewCluster(t, 2)
	config := cluster.Config(t)
	config.DSN += "?skip_unavailable_shards=1"
	db := testenv.Open(t, config)
	fill(t, db)
	for shard := range 2 {
		cluster.Kill(shard)
		if got, err := sum(t, db); !clickhouse.IsOutage(err) {
			t.Errorf("without shard %d: sum = %d, %v", shard, got, err)
		}
		if err := db.Exec(t.Context(), "INSERT INTO amounts VALUES (?)", 1000+shard); !clickhouse.IsOutage(err) {
			t.Errorf("an insert for the dead shard %d gave %v", shard, err)
		}
		cluster.Restart(t, shard)
		wantSum(t, db, 5050)
	}
}
