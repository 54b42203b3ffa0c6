package follow

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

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
		follower, err := New(config, s) // anew each time: what was seen is in the store
		check(t, err)
		if fault.Load() == "silent" {
			b, err := openBucket(config, time.Second)
			check(t, err)
			follower.list = b.list
		}
		_, err = follower.Sync(t.Context(), nil)
		total, stalled := state(t, s)
		if n := downloads.Swap(0); n != wantDownloads || total != wantTotal || (err != nil) != wantFailing || (stalled != "") != wantFailing {
			t.Errorf("%s: %d downloads, total %s, error %v, stalled %q", name, n, total, err, stalled)
		}
	}
	put("prod/20260902.csv", day(2, "2", 1))
	put("prod/20260903.csv", day(3, "3", 1))
	put("prod/manifest.json", "{}")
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
		_, err := follower.Sync(t.Context(), nil)
		if _, stalled := state(t, s); err == nil || strings.Contains(stalled, "failing") != scheduled {
			t.Errorf("scheduled %v: got %v, and replies say %q", scheduled, err, stalled)
		}
	}
}
