package engine_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"yclens/internal/clickhouse"
	"yclens/internal/engine"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

// ownerEnv makes the test binary a process that owns the engine of a directory until its input closes.
const ownerEnv = "TEST_ENGINE_OWNER"

func TestMain(m *testing.M) {
	dir := os.Getenv(ownerEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	db, err := clickhouse.Open(clickhouse.Config{}, dir, os.Stderr)
	if err == nil {
		err = migrate(db)
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = db.Close()
}

func migrate(db *clickhouse.DB) error {
	return db.Migrate(context.Background(), "test", func(l clickhouse.Layout) []string {
		return l.Create(clickhouse.Table{Name: "marks", Columns: "n UInt64", Clauses: "ORDER BY n"})
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *clickhouse.DB {
	testenv.SkipIfShort(t)
	db, err := clickhouse.Open(clickhouse.Config{}, dir, os.Stderr)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	check(t, migrate(db))
	return db
}

func startOwner(t *testing.T, dir string) (owner *exec.Cmd, input io.Closer) {
	testenv.SkipIfShort(t)
	owner = exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = append(os.Environ(), ownerEnv+"="+dir, "GORACE=atexit_sleep_ms=0")
	input, err := owner.StdinPipe()
	check(t, err)
	output, err := owner.StdoutPipe()
	check(t, err)
	check(t, owner.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the owner said %q", line)
	}
	return owner, input
}

func endpoint(t *testing.T, dir string) (e engine.Endpoint) {
	text, err := os.ReadFile(filepath.Join(dir, "endpoint.json"))
	check(t, err)
	check(t, json.Unmarshal(text, &e))
	return e
}

func count(t *testing.T, db *clickhouse.DB, query string) (n uint64) {
	t.Helper()
	check(t, db.QueryRow(t.Context(), query).Scan(&n))
	return n
}

func TestOnlyThePasswordAdmits(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "данные & <co>")
	open(t, dir)
	e := endpoint(t, dir)
	for _, login := range []struct {
		user, password string
		admitted       bool
	}{{"", "", false}, {"default", "", false}, {e.User, "", false}, {e.User, "guess", false}, {e.User, e.Password, true}} {
		req, err := http.NewRequest(http.MethodPost, "http://"+e.Address, strings.NewReader("SELECT 1"))
		check(t, err)
		if req.Close = true; login.user != "" {
			req.SetBasicAuth(login.user, login.password)
		}
		res, err := http.DefaultClient.Do(req)
		check(t, err)
		check(t, res.Body.Close())
		if (res.StatusCode == http.StatusOK) != login.admitted {
			t.Errorf("%+v got %s", login, res.Status)
		}
	}
	for _, name := range []string{"", "endpoint.json", "users.xml", "config.xml"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q is open to others, or missing: %v", name, err)
		}
	}
}

func TestADeadEngineIsRestartedUnderALivePool(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	check(t, db.Exec(t.Context(), "INSERT INTO marks SELECT number FROM numbers(1000)"))
	first := endpoint(t, dir)
	check(t, syscall.Kill(first.PID, syscall.SIGKILL))
	if n := count(t, db, "SELECT count() FROM marks"); n != 1000 || endpoint(t, dir).Password == first.Password {
		t.Errorf("%d rows, or the old password", n)
	}
}

func TestTheEngineEndsWithAKilledOwnerAndAnotherTakesOver(t *testing.T) {
	dir := t.TempDir()
	owner, _ := startOwner(t, dir)
	first := endpoint(t, dir)
	db := open(t, dir)
	check(t, db.Exec(t.Context(), "INSERT INTO marks VALUES (1)"))
	if endpoint(t, dir) != first {
		t.Fatal("a second engine was started")
	}

	check(t, owner.Process.Kill())
	_ = owner.Wait()
	data := flock.New(filepath.Join(dir, "data.lock"))
	testenv.Eventually(t, "the orphan ends", func() bool {
		free, _ := data.TryLock()
		return free
	})
	check(t, data.Close())

	check(t, db.Exec(t.Context(), "INSERT INTO marks VALUES (2)"))
	if n := count(t, db, "SELECT count() FROM marks"); n != 2 {
		t.Errorf("%d rows", n)
	}
}

func TestALeavingOwnerFailsNoStatement(t *testing.T) {
	dir := t.TempDir()
	owner, input := startOwner(t, dir)
	first := endpoint(t, dir)
	var (
		writers  sync.WaitGroup
		inserted atomic.Uint64
		left     atomic.Bool
	)
	for range 2 {
		db := open(t, dir)
		writers.Go(func() {
			for last := false; !last; inserted.Add(1) {
				last = left.Load()
				batch, err := db.PrepareBatch(t.Context(), "INSERT INTO marks")
				if err == nil {
					err = errors.Join(batch.Append(uint64(1)), batch.Send())
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	db := open(t, dir)
	var slowDone atomic.Bool
	writers.Go(func() {
		defer slowDone.Store(true)
		if err := db.Exec(t.Context(), "INSERT INTO marks SELECT sleep(0.7)"); err != nil {
			t.Error(err)
		}
		inserted.Add(1)
	})
	testenv.Eventually(t, "the slow insert runs", func() bool {
		return slowDone.Load() || count(t, db, "SELECT count() FROM system.processes WHERE query LIKE 'INSERT%sleep%'") > 0
	})

	check(t, errors.Join(input.Close(), owner.Wait()))
	left.Store(true)
	writers.Wait()
	if n := count(t, db, "SELECT count() FROM marks"); n != inserted.Load() || endpoint(t, dir) == first {
		t.Errorf("%d rows after %d inserts, or the same engine", n, inserted.Load())
	}
}

func TestAFailedStartSaysWhyAndIsTriedAgain(t *testing.T) {
	testenv.SkipIfShort(t)
	library, err := engine.FindLibrary(t.Context(), os.Stderr)
	check(t, err)
	db := testenv.Open(t, clickhouse.Config{})
	for path, want := range map[string]string{t.TempDir(): "there is no libchdb.so", "engine.go": "load the engine library"} {
		t.Setenv("CHDB_LIB_PATH", path)
		if err := migrate(db); op.CodeOf(err) != op.Unavailable || clickhouse.IsOutage(err) || !strings.Contains(op.AsError(err).Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Setenv("CHDB_LIB_PATH", library)
	check(t, migrate(db))
}
