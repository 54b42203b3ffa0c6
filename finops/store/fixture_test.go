package store

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/testenv"
)

const header = "billing_account_id,date,folder_id,folder_name,service_id,sku_id,sku_name,resource_id,cost,credit,label.user_labels.team,label.user_labels.env,currency,exported_at\n"

var (
	september = period.Date(2026, 9, 1)
	epoch     = time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)
)

// charge is a row of a test file. What is left out gets a plain value.
type charge struct {
	account, folder, folderName, service, sku, skuName, resource, team, env, currency string
	day                                                                               int // of September
	cost, credit                                                                      string
}

// exportFile is a file exported so many hours after the epoch.
func exportFile(name string, hour int, charges ...charge) export.File {
	text := header
	for _, c := range charges {
		fields := []string{
			cmp.Or(c.account, "acc"), (september + Day(max(c.day, 1)-1)).String(), c.folder, c.folderName, cmp.Or(c.service, "compute"),
			cmp.Or(c.sku, "cpu"), c.skuName, c.resource, c.cost, c.credit, c.team, c.env, cmp.Or(c.currency, "RUB"),
			epoch.Add(time.Duration(hour) * time.Hour).Format(time.RFC3339),
		}
		for i, field := range fields {
			fields[i] = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
		}
		text += strings.Join(fields, ",") + "\n"
	}
	return textFile(name, text)
}

func textFile(name, text string) export.File { return export.TextFile(name, epoch, text) }

// newStore returns a store that no other reads, so its imports need not wait for leases.
func newStore(t *testing.T) *Store {
	s := New(testenv.Open(t, testenv.HTTP(t)))
	s.lease = 0
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

func load(t *testing.T, s *Store, files ...export.File) *Report {
	t.Helper()
	report, err := s.Import(t.Context(), files, ImportOptions{})
	check(t, err)
	return report
}

func snap(t *testing.T, s *Store) *Snapshot {
	t.Helper()
	snapshot, err := s.Snapshot(t.Context())
	check(t, err)
	return snapshot
}

// sumText spells the rows of a query as "key/key=net", in their order.
func sumText(t *testing.T, snapshot *Snapshot, q Query) string {
	t.Helper()
	result, err := snapshot.Sum(t.Context(), q)
	check(t, err)
	var rows []string
	for _, row := range result.Rows {
		keys := row.Keys
		if q.Grain != "" {
			keys = append([]string{row.Day.String()}, keys...)
		}
		rows = append(rows, fmt.Sprintf("%s=%s", strings.Join(keys, "/"), row.On(q.Basis)))
	}
	return strings.Join(rows, " ")
}

func by(dimensions ...Dimension) Query {
	q := allDays(Everything)
	q.By = dimensions
	return q
}

func wantSum(t *testing.T, s *Store, q Query, want string) {
	t.Helper()
	if got := sumText(t, snap(t, s), q); got != want {
		t.Errorf("by %v, filter %v: got %q, want %q", q.By, q.Filter, got, want)
	}
}

func storedRows(t *testing.T, s *Store, table string) (count uint64) {
	t.Helper()
	check(t, s.db.QueryRow(t.Context(), "SELECT count() FROM "+table).Scan(&count))
	return count
}

// advance moves the store's clock.
func advance(s *Store, d time.Duration) {
	now := s.now
	s.now = func() time.Time { return now().Add(d) }
}
