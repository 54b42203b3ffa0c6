package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
	"yclens/internal/testenv"
)

func TestADayIsReplacedByItsNewestExport(t *testing.T) {
	s := newStore(t)
	first := exportFile("20260901.csv", 1, charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"})
	load(t, s, first, exportFile("20260902.csv", 1, charge{day: 2, folder: "a", cost: "10"}))
	before := snap(t, s)

	again := load(t, s, first).Files[0]
	if again.Outcome != Unchanged || again.SameDays != 1 || snap(t, s).Version != before.Version || storedRows(t, s, "billing_rows") != 3 {
		t.Errorf("importing a file twice changed something: %+v", again)
	}

	load(t, s, exportFile("20260901-20260930.csv", 2,
		charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"}, charge{day: 2, folder: "a", cost: "10"}))
	wantSum(t, s, by(), "=13")

	load(t, s, exportFile("20260901.csv", 3, charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"}, charge{folder: "c", cost: "4"}))
	wantSum(t, s, by(), "=17")
	shrunk := load(t, s, exportFile("copy/20260901.csv", 4, charge{folder: "a", cost: "5"})).Files[0]
	wantSum(t, s, by(), "=15")
	older := load(t, s, first).Files[0]
	wantSum(t, s, by(), "=15")
	if shrunk.ReplacedDays != 1 || older.SupersededDays != 1 || snap(t, s).Version == before.Version {
		t.Errorf("reports: %+v, %+v", shrunk, older)
	}
	flipped := load(t, s, exportFile("flipped.csv", 1, charge{day: 3, cost: "3", credit: "1"})).Files[0]
	if len(flipped.Notes) != 1 || !strings.Contains(flipped.Notes[0], "credits come to +1 RUB") {
		t.Errorf("a credit above zero is not noted: %+v", flipped)
	}
	if got := sumText(t, before, by()); got != "=13" {
		t.Errorf("an earlier snapshot now sums to %s", got)
	}
}

func TestDetailBeatsAGeneralExportOnlyWithTheSameTotals(t *testing.T) {
	s := newStore(t)
	load(t, s, exportFile("detail.csv", 1, charge{resource: "vm", cost: "3"}))
	load(t, s, exportFile("general.csv", 2, charge{cost: "4"}))
	wantSum(t, s, by(Resource), "=4")
	advance(s, time.Hour)
	check(t, s.Sweep(t.Context()))
	load(t, s, exportFile("general.csv", 3, charge{cost: "3"}))
	wantSum(t, s, by(Resource), "vm=3")
}

func TestFOCUSFileKeepsTheEarlierMonthsRows(t *testing.T) {
	const head = "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,BilledCost\n"
	s := newStore(t)
	load(t, s, textFile("september.csv", head+"1,USD,2024-09-01,2024-09-30,10\n"))
	load(t, s, textFile("october.csv", head+"1,USD,2024-10-01,2024-09-30,1\n1,USD,2024-10-01,2024-10-01,5\n"))
	q := by()
	q.Grain = Monthly
	wantSum(t, s, q, "2024-09-01=11 2024-10-01=5")
}

func TestDroppingFoldersNeedsAFlag(t *testing.T) {
	s := newStore(t)
	a, b := exportFile("a.csv", 1, charge{folder: "a", cost: "1"}), exportFile("b.csv", 2, charge{folder: "b", cost: "2"})
	_, err := s.Import(t.Context(), []export.File{b, a}, ImportOptions{})
	wantError(t, err, "b.csv: it would drop", `"a"`, "a.csv", "--parts", "--replace")
	wantSum(t, s, by(Folder), "a=1")

	_, err = s.Import(t.Context(), []export.File{exportFile("other/a.csv", 2, charge{folder: "b", cost: "2"})}, ImportOptions{})
	wantError(t, err, "it would drop")
	_, err = s.Import(t.Context(), []export.File{a, b, exportFile("copy.csv", 1, charge{folder: "a", cost: "1"})}, ImportOptions{Parts: true})
	wantError(t, err, "copy.csv: it has the same rows as a.csv")

	_, err = s.Import(t.Context(), []export.File{a, b}, ImportOptions{Parts: true})
	check(t, err)
	wantSum(t, s, by(Folder), "b=2 a=1")

	for _, step := range []struct {
		files []export.File
		want  string
	}{{[]export.File{a}, "a=1"}, {[]export.File{b, a}, "b=2"}, {[]export.File{a, b}, "b=2"}} {
		_, err = s.Import(t.Context(), step.files, ImportOptions{Replace: true})
		check(t, err)
		wantSum(t, s, by(Folder), step.want)
	}
}

func TestBadAndStrayFilesLeaveTheRestAlone(t *testing.T) {
	s, dir := newStore(t), t.TempDir()
	const head = "cost,credit,currency,date,billing_account_id\n"
	load(t, s, textFile("stored.csv", head+"1,0,RUB,2026-09-01,acc\n"))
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
	if rows := storedRows(t, s, "billing_rows"); rows != 2 {
		t.Errorf("%d rows are kept for 2 charges", rows)
	}
}

func TestRewritesDoNotPileUp(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		s := New(db)
		for hour, cost := range []string{"1", "1", "2", "2"} {
			load(t, s, exportFile("20260901.csv", hour, charge{cost: cost, team: "ml"}))
		}
		old := snap(t, s)
		if rows := storedRows(t, s, "billing_rows"); rows != 4 {
			t.Errorf("%d rows are left within the grace period", rows)
		}
		advance(s, time.Hour)
		check(t, s.Sweep(t.Context()))
		for _, table := range amountTables {
			if rows := storedRows(t, s, table.name); rows != 1 {
				t.Errorf("%s has %d rows", table.name, rows)
			}
		}
		var history []string
		for _, load := range snap(t, s).History(september, september) {
			history = append(history, load.Totals["RUB"].Cost.String())
		}
		if !slices.Equal(history, []string{"1", "2", "2"}) {
			t.Errorf("history: %v", history)
		}
		wantSum(t, s, by(Label("team")), "ml=2")
		_, err := old.Sum(t.Context(), by())
		wantError(t, err, "too long")
	})
}

// Each case is an account of its own, so that a few imports try many sets of files in many orders.
func TestOrderOfImportDoesNotMatter(t *testing.T) {
	const cases, filesPerCase = 150, 4
	anExport := rapid.Custom(func(t *rapid.T) func(account string) export.File {
		hour, detailed := rapid.IntRange(0, 2).Draw(t, "hour"), rapid.Bool().Draw(t, "detailed")
		rows := rapid.SliceOfN(rapid.IntRange(0, 3), 1, 2).Draw(t, "rows")
		return func(account string) export.File {
			var charges []charge
			for _, row := range rows {
				charges = append(charges, charge{account: account, day: 1 + row/2, cost: fmt.Sprint(1 + row%2)})
				if detailed {
					charges[len(charges)-1].resource = fmt.Sprint("vm", hour)
				}
			}
			return exportFile(fmt.Sprint(account, hour, detailed, rows), hour, charges...)
		}
	})
	var together []export.File
	var steps [2][filesPerCase][]export.File
	for seed := range cases {
		exports := rapid.SliceOfN(anExport, filesPerCase, filesPerCase).Example(seed)
		for step, other := range rapid.Permutation([]int{0, 1, 2, 3}).Example(seed) {
			account := fmt.Sprint("acc", seed)
			steps[0][step] = append(steps[0][step], exports[step](account))
			steps[1][step] = append(steps[1][step], exports[filesPerCase-1-other](account))
			together = append(together, exports[other](account))
		}
	}
	q := by(Account, Resource)
	q.Grain = Daily
	s := newStore(t)
	load(t, s, together...)
	want := sumText(t, snap(t, s), q)
	for _, order := range steps {
		s := newStore(t)
		for _, files := range order {
			advance(s, time.Hour) // so that each import sweeps what the one before replaced
			load(t, s, files...)
		}
		wantSum(t, s, q, want)
	}
}

func TestFilesOfOneMomentWithOtherTotalsAreNoted(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	part := func(name, cost string) export.File {
		return exportFile(name, 0, charge{folder: "prod", resource: "vm", cost: cost})
	}
	if report := fmt.Sprint(load(t, s, part("1.csv", "1"), part("copy.csv", "1"))); strings.Contains(report, "--parts") {
		t.Errorf("a copy is taken for a part: %s", report)
	}
	if report := fmt.Sprint(load(t, s, part("2.csv", "2"))); !strings.Contains(report, "only one counts; pass --parts") {
		t.Errorf("no note in %s", report)
	}
}

func TestPartsAndRewritesThatWouldMiscount(t *testing.T) {
	s := newStore(t)
	const head, row = "billing_account_id,date,currency,credit,cost,exported_at", "\nacc,2026-09-01,RUB,0,"
	a, b := textFile("a.csv", head+row+"1,2026-09-02T01:00:00Z"), textFile("b.csv", head+row+"2,2026-09-02T01:00:00Z")
	detailed := textFile("detailed.csv", head+",resource_id"+row+"1,2026-09-02T01:00:00Z,vm")
	_, err := s.Import(t.Context(), []export.File{a, detailed}, ImportOptions{Parts: true})
	wantError(t, err, "detailed.csv: only one of it and a.csv has a column of resource ids")

	load(t, s, a)
	shrunk := textFile("a.csv", head+row+"0.5,2026-09-02T00:00:00Z")
	shrunk.Modified = a.Modified.Add(time.Hour)
	if report := fmt.Sprint(load(t, s, shrunk)); !strings.Contains(report, "import it with --replace") {
		t.Errorf("no note in %s", report)
	}
	report, err := s.Import(t.Context(), []export.File{a, b}, ImportOptions{Parts: true})
	check(t, err)
	if notes := report.Files[0].Notes; len(notes) > 0 {
		t.Errorf("parts that replace one of themselves got the notes %q", notes)
	}
	wantSum(t, s, by(Folder), "=3")
}
