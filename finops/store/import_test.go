package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/clickhouse"
	"yclens/internal/testenv"
)

func TestADayIsReplacedByItsNewestExport(t *testing.T) {
	s := newStore(t)
	first := exportFile("20260901.csv", 1, charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"})
	mustImport(t, s, first, exportFile("20260902.csv", 1, charge{day: 2, folder: "a", cost: "10"}))
	before := snap(t, s)

	again := mustImport(t, s, first).Files[0]
	if again.Outcome != Unchanged || again.SameDays != 1 || snap(t, s).Version != before.Version || storedRows(t, s, chargesTable) != 3 {
		t.Errorf("importing a file twice changed something: %+v", again)
	}

	mustImport(t, s, exportFile("20260901-20260930.csv", 2,
		charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"}, charge{day: 2, folder: "a", cost: "10"}))
	wantSum(t, s, by(), "=13")

	mustImport(t, s, exportFile("20260901.csv", 3, charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"}, charge{folder: "c", cost: "4"}))
	wantSum(t, s, by(), "=17")
	lower := exportFile("copy/20260901.csv", 4, charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"}, charge{folder: "c", cost: "2"})
	shrunk := mustImport(t, s, lower).Files[0]
	wantSum(t, s, by(), "=15")
	older := mustImport(t, s, first).Files[0]
	wantSum(t, s, by(), "=15")
	if shrunk.ReplacedDays != 1 || older.SupersededDays != 1 || snap(t, s).Version == before.Version {
		t.Errorf("reports: %+v, %+v", shrunk, older)
	}
	flipped := mustImport(t, s, exportFile("flipped.csv", 1, charge{day: 3, cost: "3", credit: "1"})).Files[0]
	if len(flipped.Notes) != 1 || !strings.Contains(flipped.Notes[0], "credits come to +1 RUB") {
		t.Errorf("a credit above zero is not noted: %+v", flipped)
	}
	if got := sumText(t, before, by()); got != "=13" {
		t.Errorf("an earlier snapshot now sums to %s", got)
	}
}

func TestDetailBeatsAGeneralExportOnlyWithTheSameTotals(t *testing.T) {
	s := newStore(t)
	mustImport(t, s, exportFile("detail.csv", 1, charge{resource: "vm", cost: "3"}))
	mustImport(t, s, exportFile("general.csv", 2, charge{cost: "4"}))
	wantSum(t, s, by(Resource), "=4")
	advance(s, time.Hour)
	check(t, s.Sweep(t.Context()))
	mustImport(t, s, exportFile("general.csv", 3, charge{cost: "3"}))
	wantSum(t, s, by(Resource), "vm=3")
}

func TestFOCUSFileKeepsTheEarlierMonthsRows(t *testing.T) {
	const head = "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,BilledCost\n"
	s := newStore(t)
	mustImport(t, s, textFile("september.csv", head+"1,USD,2024-09-01,2024-09-30,10\n"))
	mustImport(t, s, textFile("october.csv", head+"1,USD,2024-10-01,2024-09-30,1\n1,USD,2024-10-01,2024-10-01,5\n"))
	q := by()
	q.Grain = Monthly
	wantSum(t, s, q, "2024-09-01=11 2024-10-01=5")
}

func TestBadAndStrayFilesLeaveTheRestAlone(t *testing.T) {
	s, dir := newStore(t), t.TempDir()
	const head = "cost,credit,currency,date,billing_account_id\n"
	mustImport(t, s, textFile("stored.csv", head+"1,0,RUB,2026-09-01,acc\n"))
	for name, text := range map[string]string{
		"bad.csv":       head + "100,0,RUB,2026-09-01,acc\nten,0,RUB,2026-09-01,acc\n",
		"good.csv":      head + "2,0,RUB,2026-09-02,acc\n",
		"good.csv.part": head + "100,0,RUB,2026-09-03,acc\n",
		"huge.csv":      head + strings.Repeat("999999999999999,0,RUB,2026-09-04,acc\n", 20),
		"index.csv":     "file,size\ngood.csv,12\n",
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	files, err := export.FilesAt(dir, filepath.Join(dir, "good.csv"))
	check(t, err)
	report, err := s.Import(t.Context(), files, ImportOptions{})
	wantError(t, err, `bad.csv: line 3, column cost: "ten" is not a number`, "cannot be summed exactly")
	var outcomes []Outcome
	for _, file := range report.Files {
		outcomes = append(outcomes, file.Outcome)
	}
	if diff := cmp.Diff([]Outcome{Refused, Loaded, Skipped, Refused, Skipped}, outcomes); diff != "" {
		t.Error(diff)
	}
	wantSum(t, s, by(), "=3")
	if rows := storedRows(t, s, chargesTable); rows != 2 {
		t.Errorf("%d rows are kept for 2 charges", rows)
	}
}

func TestRewritesDoNotPileUp(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		s := New(db)
		s.versionTTL = 0
		for hour, cost := range []string{"1", "1", "2", "3"} {
			mustImport(t, s, exportFile("20260901.csv", hour, charge{cost: cost, team: "ml"}))
		}
		old := snap(t, s)
		if rows := storedRows(t, s, chargesTable); rows != 3 {
			t.Errorf("%d rows are left within the grace period", rows)
		}
		advance(s, time.Hour)
		check(t, s.Sweep(t.Context()))
		for table, want := range map[string]int{chargesTable: 1, sumsTable: len(rollups), monthsTable: manifestCopies} {
			if rows := storedRows(t, s, table); int(rows) != want {
				t.Errorf("%s has %d rows, want %d", table, rows, want)
			}
		}
		wantRestated(t, s, "2026-09-01=2")
		wantSum(t, s, by(Label("team")), "ml=3")
		_, err := old.Sum(t.Context(), by())
		wantError(t, err, "changed while it was being read")
	})
}

func wantRestated(t *testing.T, s *Store, want string) {
	t.Helper()
	restated, err := snap(t, s).Restatements(t.Context(), period.Month(september), nil)
	check(t, err)
	var got []string
	for _, byDay := range restated.Changes {
		for day, change := range byDay {
			if !change.IsZero() {
				got = append(got, day.String()+"="+change.String())
			}
		}
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		t.Errorf("restated %q, want %q", got, want)
	}
}

func TestAStatementGoesByBillingPeriod(t *testing.T) {
	s := newStore(t)
	mustImport(t, s, focusFile("09.csv", 0, usage{day: 30, resource: "vm", cost: "80"}))
	advance(s, time.Minute)
	mustImport(t, s, focusFile("10.csv", time.Hour, usage{day: 31, invoice: 10, resource: "vm", cost: "45"}, usage{day: 30, invoice: 10, resource: "vm", cost: "-25"}))
	monthly, invoice := by(), by()
	monthly.Grain = Monthly
	wantSum(t, s, monthly, "2026-09-01=55 2026-10-01=45")
	for first, want := range map[Day]string{september: "=80", september + 30: "=20", september - 31: ""} {
		invoice.Invoice = first
		wantSum(t, s, invoice, want)
	}
	wantRestated(t, s, "")
}

func TestALongRowIsSpreadOverTheDaysSoFar(t *testing.T) {
	s := newStore(t)
	month := func(modified time.Duration, days int, tax string) export.File {
		rows := []usage{{category: "Tax", hours: 30 * 24, cost: tax}, {category: "Purchase", resource: "plan", hours: 365 * 24, cost: "500", effective: "0"}}
		for day := range days {
			rows = append(rows, usage{day: day + 1, resource: "vm", cost: "10", effective: "12"})
		}
		return focusFile("09.csv", modified, rows...)
	}
	mustImport(t, s, month(0, 2, "4"))
	wantSum(t, s, daily(by()), "2026-09-01=512 2026-09-02=12")
	mustImport(t, s, month(time.Hour, 3, "1"))
	wantSum(t, s, daily(by(Resource)), "2026-09-01/plan=500 2026-09-01/vm=10 2026-09-01/=0.333333333333333333 "+
		"2026-09-02/vm=10 2026-09-02/=0.333333333333333333 2026-09-03/vm=10 2026-09-03/=0.333333333333333334")
	wantSum(t, s, by(), "=531")
	amortized := by(Resource)
	amortized.Basis = Amortized
	wantSum(t, s, amortized, "vm=36 =1 plan=0")
	wantFlagged(t, s, func(m *Month) DaySet { return m.Loaded }, "2026-09-01..2026-09-03")
}

func TestForgottenDaysLeaveNoTrace(t *testing.T) {
	s := newStore(t)
	mustImport(t, s, exportFile("ours.csv", 0, charge{cost: "1"}, charge{day: 2, cost: "2"}), exportFile("theirs.csv", 0, charge{account: "wrong", cost: "70"}))
	mustImport(t, s, exportFile("ours.csv", 1, charge{cost: "1"}, charge{day: 2, cost: "3"}))
	always := period.Period{To: september + 1000}
	preview, err := s.Forget(t.Context(), Unwanted{Account: "wrong", Days: always}, true)
	check(t, err)
	want := &Forgotten{Account: "wrong", Days: []Day{september}, Rows: 1, Totals: map[string]string{"RUB": "70"}, Files: []string{"theirs.csv"}, Synced: map[string][]string{}}
	if diff := cmp.Diff(want, preview); diff != "" {
		t.Error(diff)
	}
	wantSum(t, s, by(Account), "wrong=70 acc=4")
	wantRestated(t, s, "2026-09-02=1")

	for account, days := range map[string]period.Period{"wrong": always, "acc": period.Single(september + 1)} {
		_, err = s.Forget(t.Context(), Unwanted{Account: account, Days: days}, false)
		check(t, err)
	}
	wantSum(t, s, daily(by(Account)), "2026-09-01/acc=1")
	wantRestated(t, s, "")
	if months := snap(t, s).Months; len(months) != 1 {
		t.Errorf("%d months are left", len(months))
	}
	_, err = s.Forget(t.Context(), Unwanted{Account: "wrong", Days: always}, false)
	wantError(t, err, `no loaded account has the id "wrong"`, "acc")

	for range 2 { // a forgotten month goes a sweep after the rows that it hides
		advance(s, time.Hour)
		check(t, s.Sweep(t.Context()))
	}
	if charges, months := storedRows(t, s, chargesTable), storedRows(t, s, monthsTable); charges != 1 || months != manifestCopies {
		t.Errorf("%d charges and %d rows of the manifest are left", charges, months)
	}
}
