package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
	"yclens/internal/testenv"
)

// bigRows have such long resource ids that they fill a block and a little more.
const (
	bigIDBytes = 60_000
	bigRows    = blockTextBytes/bigIDBytes + 20
)

// bigFile costs one a row. It calls midway, once, when a block has been handed over and the file has not ended.
func bigFile(midway func()) export.File {
	var once sync.Once
	return export.File{Name: "20260901.csv", Modified: epoch.Add(time.Hour), Open: func(context.Context) (export.Content, error) {
		r, w := io.Pipe()
		go func() {
			fmt.Fprintln(w, "billing_account_id,date,currency,cost,credit,resource_id")
			for row := range bigRows {
				if row == bigRows-1 {
					once.Do(midway)
				}
				fmt.Fprintf(w, "acc,2026-09-01,RUB,1,0,%d%s\n", row, strings.Repeat("x", bigIDBytes))
			}
			_ = w.Close()
		}()
		return struct {
			io.ReadCloser
			io.ReaderAt
		}{ReadCloser: r}, nil
	}}
}

var bigSum = fmt.Sprint("=", bigRows)

const importerDSN = "TEST_IMPORTER_DSN"

func TestKilledImporterLeavesNothingVisible(t *testing.T) {
	if dsn := os.Getenv(importerDSN); dsn != "" {
		mustImport(t, New(testenv.Open(t, clickhouse.Config{DSN: dsn})), bigFile(func() {
			fmt.Println("midway")
			_, _ = io.ReadAll(os.Stdin)
		}))
		return
	}
	config := testenv.HTTP(t)
	s := New(testenv.Open(t, config))
	mustImport(t, s, exportFile("20260901.csv", 0, charge{resource: "0" + strings.Repeat("x", bigIDBytes), cost: "5"}))

	importer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	importer.Env = append(os.Environ(), importerDSN+"="+config.DSN)
	_, err := importer.StdinPipe()
	check(t, err)
	output, err := importer.StdoutPipe()
	check(t, err)
	check(t, importer.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "midway\n" {
		t.Fatalf("the importer said %q", line)
	}
	testenv.Eventually(t, "a block is stored", func() bool { return storedRows(t, s, chargesTable) > 1 })

	advance(s, time.Hour)
	check(t, s.Sweep(t.Context()))
	if storedRows(t, s, chargesTable) == 1 {
		t.Error("a load in progress was swept")
	}
	check(t, importer.Process.Kill())
	_ = importer.Wait()
	wantSum(t, s, by(Folder), "=5")

	advance(s, abandonedAfter)
	check(t, s.Sweep(t.Context()))
	if rows := storedRows(t, s, chargesTable); rows != 1 {
		t.Errorf("%d rows are left after the sweep", rows)
	}
}

func TestReadersSeeNoMixOfTwoImporters(t *testing.T) {
	config := testenv.HTTP(t)
	reader := New(testenv.Open(t, config))
	version := func(n int) export.File {
		cost := fmt.Sprint(n)
		return exportFile("a.csv", n, charge{day: 1, folder: "a", cost: cost}, charge{day: 1, folder: "b", cost: cost}, charge{day: 2, folder: "c", cost: cost})
	}
	mustImport(t, reader, version(1))
	finished := make(chan error)
	for _, versions := range [][]int{{2, 5, 6}, {3, 7, 4}} {
		s := New(testenv.Open(t, config))
		go func() {
			var err error
			for i := 0; i < len(versions) && err == nil; i++ {
				_, err = s.Import(t.Context(), []export.File{version(versions[i])}, ImportOptions{})
			}
			finished <- err
		}()
	}
	for running := 2; running > 0; {
		select {
		case err := <-finished:
			check(t, err)
			running--
		default:
			if got := sumText(t, snap(t, reader), by(Folder)); got != fmt.Sprintf("a=%c b=%[1]c c=%[1]c", got[2]) {
				t.Fatalf("a reader saw %s", got)
			}
		}
	}
	wantSum(t, reader, by(), "=21")
}

func TestImportOutlivesTheEnginesOwner(t *testing.T) {
	dir := t.TempDir()
	open := func() *Store {
		db, err := clickhouse.Open(clickhouse.Config{}, dir, os.Stderr)
		check(t, err)
		s := New(db)
		snap(t, s)
		return s
	}
	owner, guest := open(), open()
	defer guest.db.Close()
	mustImport(t, guest, bigFile(func() { _ = owner.db.Close() }))
	wantSum(t, guest, by(), bigSum)
}

func TestClusterFailsRatherThanShowLess(t *testing.T) {
	cluster := testenv.NewCluster(t, 2)
	s := New(testenv.Open(t, cluster.Config(t)))
	mustImport(t, s, exportFile("a.csv", 0, charge{day: 2, folder: "a", cost: "1"}, charge{day: 3, folder: "a", cost: "2"}))
	snapshot, q := snap(t, s), by()
	q.Scope = InFolders("a")
	cluster.Kill(1)
	if result, err := snapshot.Sum(t.Context(), q); !clickhouse.IsOutage(err) {
		t.Errorf("with a shard down: %+v, %v", result, err)
	}
	cluster.Restart(t, 1)
	wantSum(t, s, q, "=3")

	// The import is cut off by a crash, and starts again by itself. Both shards crash, because a test
	// engine can end when a peer dies in the middle of an insert.
	mustImport(t, s, bigFile(func() { cluster.Kill(0); cluster.Kill(1); cluster.Restart(t, 0); cluster.Restart(t, 1) }))
	wantSum(t, s, by(), fmt.Sprint("=", bigRows+3))
}

func TestLoadIsPublishedOnlyOnceItsRowsAreSeen(t *testing.T) {
	s := newStore(t)
	snap(t, s)
	check(t, s.db.Exec(t.Context(), "RENAME TABLE billing_charges TO model"))
	check(t, s.db.Exec(t.Context(), "CREATE TABLE billing_charges AS model ENGINE = Null"))
	_, err := s.Import(t.Context(), []export.File{exportFile("a.csv", 0, estate...)}, ImportOptions{})
	wantError(t, err, "does not show all the rows that were written for 2026-09-01..2026-09-30")
	wantSum(t, s, by(), "")
}

func TestImportsThatPublishAtOnceAreMerged(t *testing.T) {
	config := testenv.HTTP(t)
	first, second := New(testenv.Open(t, config)), New(testenv.Open(t, config))
	first.versionTTL, second.versionTTL = 0, 0
	mustImport(t, first, exportFile("1.csv", 0, charge{day: 1, cost: "1"}), exportFile("2.csv", 0, charge{day: 2, cost: "2"}))
	// The second import publishes after the first has read the month, and the first is then killed before it can merge.
	_, err := first.update(t.Context(), first.newIDs(), []monthKey{{september, "acc"}}, func(r *revision) {
		mustImport(t, second, exportFile("2.csv", 1, charge{day: 2, cost: "20"}), exportFile("3.csv", 0, charge{day: 3, cost: "300"}))
		r.state.Sources[0].Name = "renamed.csv"
	})
	check(t, err)
	wantSum(t, second, by(), "=321")
	wantSum(t, first, daily(by(Resource)), "2026-09-01/=1 2026-09-02/=20 2026-09-03/=300")
}
