package follow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func day(n int, cost string, hour int) string {
	return fmt.Sprintf("billing_account_id,date,currency,cost,credit,exported_at\na,2026-09-%02d,RUB,%s,0,2026-10-01T%02d:00:00Z\n", n, cost, hour)
}

func state(t *testing.T, s *store.Store) (total, stalled string) {
	t.Helper()
	snapshot, err := s.Snapshot(t.Context())
	check(t, err)
	result, err := snapshot.Sum(t.Context(), store.Query{To: period.Date(2027, 1, 1), Scope: store.Everything})
	check(t, err)
	return result.Totals["RUB"].Cost.String(), snapshot.Stalled(time.Now())
}

func TestFollowsABucketThroughChangesAndFaults(t *testing.T) {
	backend := s3mem.New()
	check(t, backend.CreateBucket("bills"))
	put := func(key, text string) {
		_, err := backend.PutObject("bills", key, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)},
			strings.NewReader(text), int64(len(text)), nil)
		check(t, err)
	}
	var (
		fault     atomic.Value
		downloads atomic.Int32
	)
	fake := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isObject := strings.Contains(r.URL.Path, ".")
		if isObject {
			downloads.Add(1)
		}
		switch {
		case fault.Load() == "throttled":
			w.WriteHeader(http.StatusServiceUnavailable)
		case isObject && (fault.Load() == "cut" || fault.Load() == "silent"):
			// What does arrive is a well-formed file.
			w.Header().Set("Content-Length", "9999")
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			fmt.Fprint(w, day(2, "1000", 9))
			w.(http.Flusher).Flush()
			if fault.Load() == "silent" {
				<-r.Context().Done()
			}
		default:
			fake.ServeHTTP(w, r)
		}
	}))
	defer server.Close()

	s, config := store.New(testenv.Open(t, testenv.HTTP(t))), DefaultConfig()
	config.Source, config.Endpoint, config.AccessKeyID, config.SecretKey = "s3://bills/prod", server.URL, "id", "key"
	step := func(name string, wantDownloads int32, wantTotal string, wantFailing bool) {
		t.Helper()
		if config.Silence = 0; fault.Load() == "silent" {
			config.Silence = time.Second
		}
		follower, err := New(config, s) // anew each time: what was seen is in the store
		check(t, err)
		_, err = follower.Sync(t.Context(), SyncOptions{})
		total, stalled := state(t, s)
		if n := downloads.Swap(0); n != wantDownloads || total != wantTotal || (err != nil) != wantFailing || (stalled != "") != wantFailing {
			t.Errorf("%s: %d downloads, total %s, error %v, stalled %q", name, n, total, err, stalled)
		}
	}
	put("prod/20260902.csv", day(2, "2", 1))
	put("prod/20260903.csv", day(3, "3", 1))
	put("prod/README.txt", "notes")
	put("prod-old/20260904.csv", day(4, "1000", 1))
	step("first", 2, "5", false)
	step("no change", 0, "5", false)
	put("prod/20260903.csv", day(3, "30", 2))
	put("prod/20260901.csv", day(1, "1", 2))
	step("rewrite and backfill", 2, "33", false)
	put("prod/20260902.csv", day(2, "twenty", 3))
	step("bad file", 1, "33", true)
	put("prod/20260902.csv", day(2, "20", 4))
	for name, wantDownloads := range map[string]int32{"throttled": 0, "cut": 1, "silent": 1} {
		fault.Store(name)
		step(name, wantDownloads, "33", true)
	}
	fault.Store("")
	step("recovery", 1, "51", false)
}

func TestScheduleFollowsAFolderAndReportsAStall(t *testing.T) {
	s, config := store.New(testenv.Open(t, testenv.HTTP(t))), DefaultConfig()
	config.Source, config.Every = t.TempDir(), 20*time.Millisecond
	write := func(text string, modified time.Time) {
		draft := filepath.Join(t.TempDir(), "draft")
		check(t, os.WriteFile(draft, []byte(text), 0o600))
		check(t, os.Chtimes(draft, modified, modified))
		check(t, os.Rename(draft, filepath.Join(config.Source, "20260901.csv")))
	}
	write(day(1, "1", 1), time.Now().Add(-24*time.Hour))
	follower, err := New(config, s)
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { follower.Run(ctx, slog.New(slog.DiscardHandler)) })
	defer running.Wait()
	defer stop()

	testenv.Eventually(t, "the old file is loaded and called stalled", func() bool {
		total, stalled := state(t, s)
		return total == "1" && strings.Contains(stalled, "no file has changed since")
	})
	write(day(1, "2", 2), time.Now())
	testenv.Eventually(t, "the new file is loaded", func() bool {
		total, stalled := state(t, s)
		return total == "2" && stalled == ""
	})
}

func TestBucketWithoutAKeyIsRefused(t *testing.T) {
	config := DefaultConfig()
	config.Source, config.Endpoint = "s3://bills", "http://127.0.0.1:1"
	if _, err := New(config, nil); err == nil || !strings.Contains(err.Error(), "static access key") {
		t.Errorf("got %v", err)
	}
}

func TestLoadFolderReadsOnlyWhatChanged(t *testing.T) {
	s, dir := store.New(testenv.Open(t, testenv.HTTP(t))), t.TempDir()
	old := time.Now().Add(-24 * time.Hour)
	// The second version has the first one's size and time, so it is loaded only if it is read needlessly.
	for hour, version := range []struct {
		cost, want string
		modified   time.Time
	}{{"1", "1", old}, {"2", "1", old}, {"3", "3", old.Add(time.Hour)}} {
		path := filepath.Join(dir, "20260901.csv")
		check(t, os.WriteFile(path, []byte(day(1, version.cost, hour)), 0o600))
		check(t, os.Chtimes(path, version.modified, version.modified))
		check(t, LoadFolder(t.Context(), dir, s))
		if total, stalled := state(t, s); total != version.want || stalled != "" {
			t.Errorf("version %s: the total is %s, and the export is %q", version.cost, total, stalled)
		}
	}
}

func TestAMistypedSourceLeavesNoWarning(t *testing.T) {
	s, config := store.New(testenv.Open(t, testenv.HTTP(t))), DefaultConfig()
	config.Source = filepath.Join(t.TempDir(), "absent")
	follower, err := New(config, s)
	check(t, err)
	for _, scheduled := range []bool{false, true} {
		follower.scheduled = scheduled
		_, err := follower.Sync(t.Context(), SyncOptions{})
		if _, stalled := state(t, s); err == nil || strings.Contains(stalled, "failing") != scheduled {
			t.Errorf("scheduled %v: got %v, and replies say %q", scheduled, err, stalled)
		}
	}
}

// folderSync returns a store, and functions that write a file of a folder and sync that folder by hand.
func folderSync(t *testing.T) (s *store.Store, write func(name, text string), sync func(SyncOptions) (*Report, error)) {
	s, config := store.New(testenv.Open(t, testenv.HTTP(t))), DefaultConfig()
	config.Source = t.TempDir()
	follower, err := New(config, s)
	check(t, err)
	modified := time.Now()
	write = func(name, text string) {
		path := filepath.Join(config.Source, name)
		modified = modified.Add(time.Second)
		check(t, errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, modified, modified)))
	}
	return s, write, func(options SyncOptions) (*Report, error) {
		options.OneOff = true
		return follower.Sync(t.Context(), options)
	}
}

func wantState(t *testing.T, s *store.Store, wantTotal string, wantStalled bool) {
	t.Helper()
	if total, stalled := state(t, s); total != wantTotal || (stalled != "") != wantStalled {
		t.Errorf("the total is %s, want %s; replies say %q", total, wantTotal, stalled)
	}
}

func TestASyncThatReadsNothingFailsAndLeavesNoLastingNote(t *testing.T) {
	t.Parallel()
	s, write, sync := folderSync(t)
	write("bill.xlsx", "PK")
	for range 2 {
		if _, err := sync(SyncOptions{}); !errors.Is(err, errNoExport) {
			t.Errorf("got %v", err)
		}
	}
	wantState(t, s, "0", false)
	write("1.csv", day(1, "1", 1))
	write("2.csv", day(2, "two", 1))
	if _, err := sync(SyncOptions{}); err == nil {
		t.Error("a bad file did not fail the sync")
	}
	wantState(t, s, "1", true)
	snapshot, err := s.Snapshot(t.Context())
	check(t, err)
	if stalled := snapshot.Stalled(time.Now().Add(DefaultConfig().StaleAfter + time.Minute)); stalled != "" {
		t.Errorf("much later, replies still say %q", stalled)
	}
	_, err = s.Import(t.Context(), []export.File{export.TextFile("mended.csv", time.Now(), day(2, "2", 1))}, store.ImportOptions{})
	check(t, err)
	wantState(t, s, "3", false)
}

func TestSyncAddsPartsHoldsHalfWrittenFilesAndBringsBackForgottenDays(t *testing.T) {
	t.Parallel()
	s, write, sync := folderSync(t)
	chunk := func(from, to int) string {
		text := "billing_account_id,date,currency,cost,credit,resource_id\n"
		for n := from; n < to; n++ {
			text += fmt.Sprintf("a,2026-09-01,RUB,1,0,vm%d\n", n)
		}
		return text
	}
	step := func(options SyncOptions, wantTotal string, wantFailing bool) {
		t.Helper()
		if _, err := sync(options); (err != nil) != wantFailing {
			t.Errorf("got %v", err)
		}
		wantState(t, s, wantTotal, wantFailing)
	}
	write("bill-00001.csv", chunk(0, 10))
	step(SyncOptions{}, "10", false)
	write("bill-00002.csv", chunk(10, 30))
	step(SyncOptions{}, "30", false)
	write("bill-00001.csv", chunk(0, 2))
	step(SyncOptions{}, "30", true)
	step(SyncOptions{Replace: true}, "22", false)

	forgotten, err := s.Forget(t.Context(), store.Unwanted{Account: "a", Days: period.Month(period.Date(2026, 9, 1))}, false)
	check(t, err)
	if files := slices.Concat(slices.Collect(maps.Values(forgotten.Synced))...); len(files) != 2 {
		t.Errorf("the files that will bring the day back are %q", files)
	}
	wantState(t, s, "0", false)
	step(SyncOptions{}, "22", false)
}

func TestSyncRepairsDamagedDays(t *testing.T) {
	t.Parallel()
	db, config := testenv.Open(t, testenv.HTTP(t)), DefaultConfig()
	s := store.New(db)
	config.Source = t.TempDir()
	for n := 1; n <= 2; n++ {
		check(t, os.WriteFile(filepath.Join(config.Source, fmt.Sprint(n, ".csv")), []byte(day(n, "5", 1)), 0o600))
	}
	follower, err := New(config, s)
	check(t, err)
	for _, c := range []struct {
		loss     string
		wantRead int
	}{{"billing_sums DELETE WHERE 0", 2}, {"billing_sums DELETE WHERE day = '2026-09-02'", 0}, {"billing_charges DELETE WHERE day = '2026-09-02'", 1}} {
		state(t, s)
		check(t, db.Exec(t.Context(), "ALTER TABLE "+c.loss+" SETTINGS mutations_sync = 1"))
		report, err := follower.Sync(t.Context(), SyncOptions{})
		if check(t, err); len(report.Files) != c.wantRead {
			t.Errorf("after %s, %d files were read", c.loss, len(report.Files))
		}
		wantState(t, s, "10", false)
	}
}
