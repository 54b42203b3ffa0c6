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

// newStore returns a store that no other reads, so its imports need not wait for readers.
func newStore(t *testing.T) *Store {
	s := New(testenv.Open(t, testenv.HTTP(t)))
	s.versionTTL = 0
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

func mustImport(t *testing.T, s *Store, files ...export.File) *Report {
	t.Helper()
	report, err := tryImport(t, s, ImportOptions{}, files...)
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

const focusHeader = "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,ChargePeriodEnd,SubAccountId,ResourceId,ChargeCategory,BilledCost,EffectiveCost\n"

// usage is a row of a FOCUS file. What is left out gets a plain value.
type usage struct {
	account, folder, resource, category string
	day, hour, hours                    int // it starts on a day of September, and by default lasts a day
	invoice                             time.Month
	cost, effective                     string
}

// focusFile is a FOCUS file that was last modified some time after the epoch.
func focusFile(name string, modified time.Duration, rows ...usage) export.File {
	text := focusHeader
	for _, u := range rows {
		start := time.Date(2026, 9, max(u.day, 1), u.hour, 0, 0, 0, time.UTC)
		text += strings.Join([]string{
			cmp.Or(u.account, "acc"), "USD", period.Date(2026, cmp.Or(u.invoice, 9), 1).String(), start.Format(time.RFC3339),
			start.Add(time.Duration(cmp.Or(u.hours, 24)) * time.Hour).Format(time.RFC3339),
			cmp.Or(u.folder, "shop"), u.resource, cmp.Or(u.category, "Usage"), u.cost, cmp.Or(u.effective, u.cost),
		}, ",") + "\n"
	}
	return export.TextFile(name, epoch.Add(modified), text)
}

// tryImport imports files as the command does.
func tryImport(t *testing.T, s *Store, options ImportOptions, files ...export.File) (*Report, error) {
	return s.Import(t.Context(), export.Prepare(t.Context(), files, nil), options)
}

// flagged spells the days that a set of each month has.
func flagged(t *testing.T, s *Store, set func(*Month) DaySet) string {
	t.Helper()
	var days []Day
	for _, m := range snap(t, s).Months {
		days = append(days, m.List(set(m))...)
	}
	return period.FormatDays(days)
}

func unmatched(m *Month) DaySet { return m.Unmatched }
func held(m *Month) DaySet      { return m.Held }

func wantFlagged(t *testing.T, s *Store, set func(*Month) DaySet, want string) {
	t.Helper()
	if got := flagged(t, s, set); got != want {
		t.Errorf("the days %q are flagged, want %q", got, want)
	}
}

func daily(q Query) Query {
	q.Grain = Daily
	return q
}
