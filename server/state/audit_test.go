package state_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/policy"
	"yclens/server/state"
)

var noon = time.Now().UTC().Truncate(24 * time.Hour).Add(12 * time.Hour)

func record(n int) *policy.AuditRecord {
	return &policy.AuditRecord{
		CallID: fmt.Sprint(n), Time: noon.Add(time.Duration(n) * time.Microsecond), Token: "chat", TokenID: "0123456789abcdef",
		User: "дежурный", Conversation: fmt.Sprint("c", n%2), Via: "mcp", Operation: "cost_trend",
		Arguments: json.RawMessage(`{"filter":"'); DROP TABLE audit; --\n?"}`), Decision: policy.Confirm, ApprovedBy: "admin",
		Outcome: policy.OutcomeOK, Cache: op.CacheHit, Micros: 42,
	}
}

func newAudit(t testing.TB, db *clickhouse.DB) (*state.Audit, *policy.AuditLog) {
	log := &policy.AuditLog{Dir: filepath.Join(t.TempDir(), "audit [1]")}
	return state.NewAudit(db, log, state.DefaultAuditConfig()), log
}

func wantCalls(t *testing.T, audit *state.Audit, filter state.AuditFilter, want string) {
	t.Helper()
	records, err := audit.Find(t.Context(), filter)
	check(t, err)
	got := ""
	for _, r := range records {
		got += r.CallID
	}
	if got != want {
		t.Errorf("%+v found the calls %q, want %q", filter, got, want)
	}
}

func files(t *testing.T, log *policy.AuditLog) []os.DirEntry {
	entries, err := os.ReadDir(log.Dir)
	check(t, err)
	return entries
}

func TestRecordsAreReadOnceHoweverOftenShipped(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		audit, log := newAudit(t, db)
		refused := &policy.AuditRecord{CallID: "5", Time: record(5).Time, Operation: `x'\`, Decision: policy.Deny, Outcome: "denied", Error: "no"}
		for range 2 { // as after a crash between the insert and the removal
			for _, r := range []*policy.AuditRecord{record(1), record(2), record(3), record(4), refused} {
				check(t, log.Append(r))
			}
			check(t, audit.Ship(t.Context()))
		}
		if left := files(t, log); len(left) > 0 {
			t.Errorf("shipped files were left: %v", left)
		}
		for _, want := range []*policy.AuditRecord{record(2), refused} {
			got, err := audit.Find(t.Context(), state.AuditFilter{CallID: want.CallID})
			if diff := cmp.Diff([]policy.AuditRecord{*want}, got); diff != "" {
				t.Error(err, diff)
			}
		}
		wantCalls(t, audit, state.AuditFilter{}, "54321")
		wantCalls(t, audit, state.AuditFilter{Limit: 2}, "54")
		wantCalls(t, audit, state.AuditFilter{Conversation: "c1", User: "дежурный"}, "31")
		wantCalls(t, audit, state.AuditFilter{Before: record(4).Time}, "321")
		wantCalls(t, audit, state.AuditFilter{Operation: `x'\`}, "5")
		wantCalls(t, audit, state.AuditFilter{Token: "' OR 1 --"}, "")

		count, err := audit.Count(t.Context(), state.AuditFilter{Operation: "cost_trend", Outcome: policy.OutcomeOK})
		if count != 4 {
			t.Errorf("counted %d answered calls, want 4: %v", count, err)
		}
	})
}

func TestFilesOfOtherProcesses(t *testing.T) {
	audit, log := newAudit(t, testenv.Open(t, testenv.HTTP(t)))
	live := &policy.AuditLog{Dir: log.Dir}
	check(t, live.Append(record(1)))
	whole, err := json.Marshal(record(2))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(log.Dir, "dead.jsonl"), fmt.Appendf(nil, "damaged\n%s\n%s", whole, whole[:30]), 0o600))
	wantCalls(t, audit, state.AuditFilter{}, "2")

	check(t, live.Append(record(3)))
	check(t, live.Rotate())
	wantCalls(t, audit, state.AuditFilter{}, "321")
}

func TestALookupWaitsForAnotherReplicaToShip(t *testing.T) {
	db := testenv.Open(t, testenv.HTTP(t))
	asked, _ := newAudit(t, db)
	other, log := newAudit(t, db)
	asked.WaitForShipping(time.Hour)
	wantCalls(t, asked, state.AuditFilter{}, "")
	check(t, log.Append(record(2)))
	background(t, other.Run)
	wantCalls(t, asked, state.AuditFilter{CallID: "2"}, "2")
}

func TestAnOutageLosesNothing(t *testing.T) {
	server := testenv.NewCluster(t, 1)
	audit, log := newAudit(t, testenv.Open(t, server.Config(t)))
	wantCalls(t, audit, state.AuditFilter{}, "")
	server.Kill(0)
	for n := range 5 {
		check(t, log.Append(record(n)))
		if err := audit.Ship(t.Context()); !clickhouse.IsOutage(err) {
			t.Fatalf("ship: %v", err)
		}
	}
	if got := len(files(t, log)); got != 2 {
		t.Errorf("%d files piled up, want 2", got)
	}
	server.Restart(t, 0)
	wantCalls(t, audit, state.AuditFilter{}, "43210")
}

func TestRetention(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		audit, log := newAudit(t, db)
		for n, days := range []int{400, 92, 89, 0} {
			r := record(n)
			r.Time = r.Time.AddDate(0, 0, -days)
			check(t, log.Append(r))
		}
		wantCalls(t, audit, state.AuditFilter{}, "3210")
		check(t, audit.Expire(t.Context()))
		wantCalls(t, audit, state.AuditFilter{}, "32")
	})
}

func BenchmarkShipTenThousandRecords(b *testing.B) {
	audit, log := newAudit(b, testenv.Open(b, clickhouse.Config{}))
	_, err := audit.Count(b.Context(), state.AuditFilter{})
	check(b, err)
	for n := 0; b.Loop(); {
		b.StopTimer()
		for range 10_000 {
			n++
			check(b, log.Append(record(n)))
		}
		b.StartTimer()
		check(b, audit.Ship(b.Context()))
	}
}
