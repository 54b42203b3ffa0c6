package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"yclens/finops/export"
	"yclens/finops/period"
)

// A layout is the files of one account and what they must add up to.
type layout struct {
	files []export.File
	want  int
}

// monthToDate returns a row for each of some resources on each day.
func monthToDate(account string, days, resources, cost int) (rows []usage) {
	for day := range days {
		for resource := range resources {
			rows = append(rows, usage{account: account, day: day + 1, folder: fmt.Sprint("sub", resource%2), resource: fmt.Sprint("vm", resource), cost: fmt.Sprint(cost)})
		}
	}
	return rows
}

// chunks cuts rows at random places, so that a chunk may begin and end in the middle of a day.
func chunks(random *rand.Rand, rows []usage) (cut [][]usage) {
	for len(rows) > 0 {
		n := min(len(rows), 3+random.IntN(12))
		cut, rows = append(cut, rows[:n]), rows[n:]
	}
	return cut
}

// runs returns three month-to-date runs, each cut in its own way and dearer than the last.
func runs(account string, random *rand.Rand, name func(run, chunk int) string, modified func(run int) time.Duration) (l layout) {
	for run := range 3 {
		rows := monthToDate(account, 2+run, 6, 1+run)
		for i, chunk := range chunks(random, rows) {
			l.files = append(l.files, focusFile(account+"/"+name(run, i+1), modified(run)+time.Duration(i)*time.Millisecond, chunk...))
		}
		l.want = len(rows) * (1 + run)
	}
	return l
}

func inDays(n int) time.Duration { return time.Duration(n) * 24 * time.Hour }

var layouts = map[string]func(account string, random *rand.Rand) layout{
	"one run in chunks": func(account string, random *rand.Rand) (l layout) {
		rows := monthToDate(account, 3, 8, 1)
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for i, chunk := range chunks(random, rows) {
			l.files = append(l.files, focusFile(fmt.Sprintf("%s/bill-%05d.csv", account, i+1), 0, chunk...))
		}
		return layout{l.files, len(rows)}
	},
	"runs in folders, the oldest copied last": func(account string, random *rand.Rand) layout {
		return runs(account, random, func(run, chunk int) string { return fmt.Sprintf("2026100%d0600/part_0_%04d.csv", 1+run, chunk) },
			func(run int) time.Duration { return -inDays(run) })
	},
	"runs that only their times tell apart": func(account string, random *rand.Rand) layout {
		return runs(account, random, func(run, chunk int) string { return fmt.Sprintf("%c%d.csv", 'a'+run, chunk) }, inDays)
	},
	"a file for each few hours": func(account string, _ *rand.Rand) (l layout) {
		for i := range 4 {
			l.files = append(l.files, focusFile(fmt.Sprintf("%s/20260901T%02d00/usage.csv", account, 6*i), 0,
				usage{account: account, hour: 6 * i, hours: 3, resource: "vm", cost: "1"}, usage{account: account, hour: 6*i + 3, hours: 3, resource: "vm", cost: "1"}))
		}
		return layout{l.files, 8}
	},
	"an export for each sub-account": func(account string, _ *rand.Rand) (l layout) {
		for i := range 3 {
			for version := range 2 {
				l.files = append(l.files, focusFile(fmt.Sprintf("%s/sub%d/v%d/bill.csv", account, i, version), inDays(version),
					usage{account: account, folder: fmt.Sprint("sub", i), cost: fmt.Sprint(1 + version)}))
			}
		}
		return layout{l.files, 6}
	},
	"two downloads side by side": func(account string, _ *rand.Rand) layout {
		return layout{[]export.File{
			focusFile(account+"/bill.csv", 0, monthToDate(account, 2, 3, 1)...),
			focusFile(account+"/bill (1).csv", inDays(1), monthToDate(account, 3, 4, 2)...),
			focusFile(account+"/bill (2).csv", inDays(1), monthToDate(account, 3, 4, 2)...),
		}, 24}
	},
	"the older download copied last": func(account string, _ *rand.Rand) layout {
		return layout{[]export.File{
			focusFile(account+"/early.csv", 5*time.Second, monthToDate(account, 2, 2, 1)...), focusFile(account+"/late.csv", 0, monthToDate(account, 3, 2, 2)...),
		}, 12}
	},
	"both detail levels": func(account string, random *rand.Rand) (l layout) {
		for hour := range 4 {
			l.want = 1 + random.IntN(2)
			c := charge{account: account, cost: fmt.Sprint(l.want), resource: []string{"", "vm"}[random.IntN(2)]}
			l.files = append(l.files, exportFile(fmt.Sprint(account, "/", hour, ".csv"), hour, c))
		}
		return l
	},
}

// Each case is an account of its own, so that a few imports try many sets of files in many orders.
func TestPartsAreAddedAndVersionsReplacedInAnyOrder(t *testing.T) {
	t.Parallel()
	const seeds, imports = 12, 4
	var (
		all      []export.File
		steps    [2][imports][]export.File
		expected = map[string]int{}
	)
	for name, newLayout := range layouts {
		for seed := range uint64(seeds) {
			account, random := fmt.Sprint(strings.NewReplacer(" ", "-", ",", "").Replace(name), "-", seed), rand.New(rand.NewPCG(seed, 0))
			l := newLayout(account, random)
			all, expected[account] = append(all, l.files...), l.want
			for _, file := range l.files {
				for order := range steps {
					step := random.IntN(imports)
					steps[order][step] = append(steps[order][step], file)
				}
			}
		}
	}
	together := newStore(t)
	mustImport(t, together, all...)
	result, err := snap(t, together).Sum(t.Context(), by(Account))
	check(t, err)
	for _, row := range result.Rows {
		if want := expected[row.Keys[0]]; row.Cost.String() != fmt.Sprint(want) {
			t.Errorf("%s: got %s, want %d", row.Keys[0], row.Cost, want)
		}
	}
	if len(result.Rows) != len(expected) {
		t.Errorf("%d of %d accounts are loaded", len(result.Rows), len(expected))
	}
	q := daily(by(Account, Resource))
	want := strings.Fields(sumText(t, snap(t, together), q))
	for _, order := range steps {
		s := newStore(t)
		for _, files := range order {
			advance(s, 11*time.Minute) // so that each import sweeps what the one before replaced
			// A chunk that comes before the rest of its run may be held back until then.
			if report, err := tryImport(t, s, ImportOptions{}, files...); report == nil {
				t.Fatal(err)
			}
		}
		got := strings.Fields(sumText(t, snap(t, s), q))
		if differing := slices.DeleteFunc(slices.Clone(got), func(row string) bool { return slices.Contains(want, row) }); len(differing) > 0 || len(got) != len(want) {
			t.Errorf("in another order, %d rows for %d, and these differ: %v", len(got), len(want), differing)
		}
		for _, m := range slices.Concat(snap(t, s).Months, snap(t, together).Months) {
			if m.Unmatched|m.Held != 0 {
				t.Errorf("%s has the unmatched days %v and the held days %v", m.Account, m.List(m.Unmatched), m.List(m.Held))
			}
		}
	}
}

func TestChunksOverwrittenInPlaceLeaveNoStaleChunk(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	first, second := monthToDate("acc", 2, 6, 1), monthToDate("acc", 3, 6, 2)
	mustImport(t, s, focusFile("bill-00001.csv", 0, first[:4]...), focusFile("bill-00002.csv", 0, first[4:9]...), focusFile("bill-00003.csv", 0, first[9:]...))
	mustImport(t, s, focusFile("bill-00001.csv", time.Minute, second[:10]...), focusFile("bill-00002.csv", time.Minute, second[10:]...))
	wantSum(t, s, by(), "=36")
	wantFlagged(t, s, unmatched, "")
}

func TestFilesThatShareAFewChargesAreRefusedWithBothNames(t *testing.T) {
	t.Parallel()
	s, rows := newStore(t), monthToDate("acc", 1, 9, 1)
	a, b := focusFile("a.csv", 0, rows[:5]...), focusFile("b.csv", time.Minute, rows[4:]...)
	_, err := tryImport(t, s, ImportOptions{}, a, b)
	wantError(t, err, "a.csv: it and b.csv both have 2026-09-01", "b.csv: it and a.csv", "--parts", "--replace")
	wantSum(t, s, by(), "")
	wantFlagged(t, s, held, "2026-09-01")

	_, err = tryImport(t, s, ImportOptions{Parts: true}, a, b, focusFile("copy.csv", 0, rows[:5]...))
	wantError(t, err, "copy.csv: it has the same rows as a.csv", "b.csv: it is a part of one export with copy.csv")
	_, err = tryImport(t, s, ImportOptions{Parts: true}, a, textFile("general.csv", "billing_account_id,date,currency,credit,cost\nacc,2026-09-01,RUB,0,1"))
	wantError(t, err, "general.csv: only one of it and a.csv has a column of resource ids")

	_, err = tryImport(t, s, ImportOptions{Parts: true}, a, b)
	check(t, err)
	mustImport(t, s, a)
	wantSum(t, s, by(), "=10")
	wantFlagged(t, s, held, "")
}

func TestLostChargesAreNeverDroppedInSilence(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	wide := exportFile("wide.csv", 1, charge{folder: "a", cost: "1"}, charge{folder: "b", cost: "2"})
	narrow := exportFile("narrow.csv", 2, charge{folder: "a", cost: "5"})
	_, err := tryImport(t, s, ImportOptions{}, narrow, wide)
	wantError(t, err, `narrow.csv: it would drop the folders "b" of 2026-09-01, loaded from wide.csv`, "--replace")
	wantSum(t, s, by(Folder), "b=2 a=1")
	wantFlagged(t, s, held, "2026-09-01")

	_, err = tryImport(t, s, ImportOptions{Replace: true}, narrow)
	check(t, err)
	wantSum(t, s, by(Folder), "a=5")
	wantFlagged(t, s, func(m *Month) DaySet { return m.Held | m.Unmatched }, "")

	if notes := mustImport(t, s, wide).Files[0].Notes; len(notes) != 1 || !strings.Contains(notes[0], "2026-09-01 are not counted, because narrow.csv is in force") {
		t.Errorf("notes: %q", notes)
	}
	wantSum(t, s, by(Folder), "a=5")
	wantFlagged(t, s, unmatched, "2026-09-01")

	_, err = tryImport(t, s, ImportOptions{Replace: true}, wide)
	check(t, err)
	wantSum(t, s, by(Folder), "b=2 a=1")
	wantFlagged(t, s, unmatched, "")
}

func TestAHalfWrittenFileWaitsUntilItHasSettled(t *testing.T) {
	t.Parallel()
	s, rows := newStore(t), monthToDate("acc", 1, 40, 5)
	other := focusFile("other.csv", 0, usage{folder: "other", cost: "1"})
	mustImport(t, s, focusFile("day.csv", 0, rows...), other)
	half := focusFile("day.csv", time.Minute, rows[:2]...)
	for range 2 {
		report, err := tryImport(t, s, ImportOptions{}, half)
		wantError(t, err, "day.csv: it would drop 38 of the 40 rows of 2026-09-01", "half written")
		if report.Files[0].Outcome != Held {
			t.Errorf("the outcome is %s", report.Files[0].Outcome)
		}
		wantSum(t, s, by(), "=201")
		wantFlagged(t, s, held, "2026-09-01")
		advance(s, settlingTime/2)
	}
	mustImport(t, s, half)
	wantSum(t, s, by(), "=11")
	wantFlagged(t, s, unmatched, "2026-09-01")

	mustImport(t, s, focusFile("day.csv", time.Hour, rows...))
	wantFlagged(t, s, func(m *Month) DaySet { return m.Held | m.Unmatched }, "")
	_, err := tryImport(t, s, ImportOptions{Replace: true}, focusFile("day.csv", 2*time.Hour, rows[:4]...))
	check(t, err)
	wantSum(t, s, by(), "=21") // the other part stays
}

func TestAMonthFileCutShortIsHeld(t *testing.T) {
	t.Parallel()
	s, rows := newStore(t), monthToDate("acc", 3, 6, 1)
	mustImport(t, s, focusFile("month.csv", 0, rows...))
	_, err := tryImport(t, s, ImportOptions{}, focusFile("month.csv", time.Minute, rows[:11]...))
	wantError(t, err, "it would drop 1 of the 6 rows of 2026-09-02")
	wantSum(t, s, by(), "=18")
}

func TestVersionsThatCannotBeOrderedAreFlagged(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	mustImport(t, s, exportFile("1.csv", 0, charge{cost: "1"}), exportFile("copy.csv", 0, charge{cost: "1"}), exportFile("2.csv", 5, charge{day: 2, cost: "9"}))
	wantFlagged(t, s, unmatched, "")
	looksOlder := exportFile("2.csv", 4, charge{day: 2, cost: "8"})
	looksOlder.Modified = epoch.Add(time.Hour)
	mustImport(t, s, exportFile("other.csv", 0, charge{cost: "2"}), looksOlder)
	wantFlagged(t, s, unmatched, "2026-09-01..2026-09-02")
}

// described returns a FOCUS file of one resource and day whose SKU has only a description.
func described(name string, modified time.Duration, description, cost string) export.File {
	return export.TextFile(name, epoch.Add(modified), "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,ResourceId,ChargeDescription,BilledCost\n"+
		"acc,USD,2026-09-01,2026-09-01,vm,"+description+","+cost+"\n")
}

// Each case is imported in one step, and then forgotten, so that they share a store.
func TestFilesThatAreHardToTellApart(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	vm := func(day int, cost string) usage { return usage{day: day, resource: "vm", cost: cost} }
	tax := func(cost string) usage { return usage{folder: "NULL", category: "Tax", cost: cost} }
	month := usage{resource: "vm", hours: 30 * 24, cost: "90"}
	for _, c := range []struct {
		name           string
		files          []export.File
		total, refusal string
		doubtful       string
	}{
		{name: "another language", files: []export.File{described("en.csv", 0, "Cores", "4"), described("ru.csv", inDays(1), "Ядра", "4")}, total: "=4"},
		{name: "another language, at once", files: []export.File{described("en.csv", 0, "Cores", "4"), described("ru.csv", 0, "Ядра", "4")},
			refusal: "en.csv: it and ru.csv", doubtful: "2026-09-01"},
		{name: "a second download that shares nothing", files: []export.File{described("a.csv", 0, "Cores", "4"), described("a (1).csv", inDays(1), "Reserved", "3")},
			refusal: "a.csv: it and a (1).csv", doubtful: "2026-09-01"},
		{name: "a resource billed again under another SKU", files: []export.File{described("a.csv", 0, "Cores", "4"), described("b.csv", inDays(1), "Reserved", "3")},
			refusal: "a.csv: it and b.csv", doubtful: "2026-09-01"},
		{name: "an older month to date, copied a day later", total: "=4", doubtful: "2026-09-02", files: []export.File{
			focusFile("a.csv", inDays(1), vm(1, "1"), vm(2, "1")), focusFile("b.csv", 0, vm(1, "1"), vm(2, "2"), vm(3, "2"))}},
		{name: "a resource in another letter case", files: []export.File{focusFile("a.csv", 0, vm(1, "1")), focusFile("b.csv", inDays(1), usage{resource: "VM", cost: "2"})}, total: "=2"},
		{name: "a summary beside the detail", files: []export.File{focusFile("a.csv", 0, monthToDate("acc", 1, 1, 5)...), focusFile("b.csv", inDays(1), usage{folder: "sub0", cost: "5"})}, total: "=5"},
		{name: "a part with only the tax", files: []export.File{focusFile("a.csv", 0, vm(1, "5")), focusFile("b.csv", 0, tax("1"))}, total: "=6"},
		{name: "sub-accounts with their own tax", total: "=33", files: []export.File{
			focusFile("a.csv", 0, usage{folder: "a", resource: "x", cost: "10"}, tax("1")), focusFile("b.csv", 0, usage{folder: "b", resource: "y", cost: "20"}, tax("2"))}},
		{name: "equal chunks of a known run", total: "=6", files: []export.File{
			focusFile("202609050600/part_0_0001.csv", 0, vm(1, "3")), focusFile("202609050600/part_1_0001.csv", 0, vm(1, "3"))}},
		{name: "equal chunks with no run", files: []export.File{focusFile("bill-00001.csv", 0, vm(1, "3")), focusFile("bill-00002.csv", 0, vm(1, "3"))},
			refusal: "bill-00001.csv: it and bill-00002.csv", doubtful: "2026-09-01"},
		{name: "one moment, other amounts", files: []export.File{focusFile("a.csv", 0, vm(1, "3")), focusFile("b.csv", time.Second, vm(1, "4"))}, total: "=4", doubtful: "2026-09-01"},
		{name: "one late row in the next file", refusal: "1.csv: it and 2.csv", doubtful: "2026-09-01..2026-09-02", files: []export.File{
			focusFile("1.csv", 0, monthToDate("acc", 1, 6, 1)...), focusFile("2.csv", inDays(1), usage{folder: "sub0", resource: "vm0", cost: "9"}, vm(2, "1"))}},
		{name: "monthly and daily, the same total", files: []export.File{focusFile("m.csv", inDays(1), month), focusFile("d.csv", 0, vm(1, "40"), vm(2, "50"))}, total: "=90"},
		{name: "monthly and some later days", files: []export.File{focusFile("m.csv", 0, month), focusFile("d.csv", inDays(1), vm(11, "3"))},
			total: "=3", refusal: "m.csv: it and d.csv bill the same things", doubtful: "2026-09-01"},
		{name: "a day that a newer run has emptied", total: "=2", doubtful: "2026-09-02", files: []export.File{
			focusFile("202609050600/part_0_0001.csv", 0, vm(1, "1"), vm(2, "70")), focusFile("202609060600/part_0_0001.csv", 0, vm(1, "1"), vm(3, "1"))}},
		{name: "a last day that a newer run lacks", total: "=71", doubtful: "2026-09-02", files: []export.File{
			focusFile("202609050600/part_0_0001.csv", 0, vm(1, "1"), vm(2, "70")), focusFile("202609060600/part_0_0001.csv", 0, vm(1, "1"))}},
	} {
		_, err := tryImport(t, s, ImportOptions{}, c.files...)
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.refusal)
		}
		total, doubtful := sumText(t, snap(t, s), by()), flagged(t, s, func(m *Month) DaySet { return m.Held | m.Unmatched | m.Outdated })
		if total != c.total || doubtful != c.doubtful {
			t.Errorf("%s: the total is %q, want %q; the doubtful days are %q, want %q", c.name, total, c.total, doubtful, c.doubtful)
		}
		_, err = s.Forget(t.Context(), Unwanted{Account: "acc", Days: period.Month(september)}, false)
		check(t, err)
	}
}

func TestReplaceAndForgetLeaveTheOtherPartsOfADay(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	rows := []usage{{folder: "a", resource: "x", cost: "1"}, {folder: "a", resource: "y", cost: "2"}}
	mustImport(t, s, focusFile("a.csv", 0, rows...), focusFile("b.csv", 0, usage{folder: "b", cost: "20"}), focusFile("mistake.csv", 0, usage{folder: "c", cost: "300"}))
	for range 2 {
		_, err := tryImport(t, s, ImportOptions{Replace: true}, focusFile("a (1).csv", -time.Hour, rows[0]))
		check(t, err)
		wantSum(t, s, by(Folder), "c=300 b=20 a=1")
	}
	_, err := s.Forget(t.Context(), Unwanted{"acc", period.Month(september), "mistake.csv"}, false)
	check(t, err)
	wantSum(t, s, by(Folder), "b=20 a=1")

	report, err := tryImport(t, s, ImportOptions{Replace: true}, focusFile("whole.csv", 0, usage{folder: "d", cost: "4"}))
	check(t, err)
	wantSum(t, s, by(Folder), "d=4")
	if notes := report.Files[0].Notes; len(notes) != 2 {
		t.Errorf("the replaced files are not named: %q", notes)
	}
}

func TestARewriteCutInsideItsLastAmountIsHeld(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	const whole = "billing_account_id,date,currency,credit,cost\nacc,2026-09-01,RUB,0,1234\n"
	mustImport(t, s, textFile("a.csv", whole))
	_, err := tryImport(t, s, ImportOptions{}, export.TextFile("a.csv", epoch.Add(time.Hour), strings.TrimSuffix(whole, "34\n")))
	wantError(t, err, "it would drop a part of the amount of 2026-09-01")
	wantSum(t, s, by(), "=1234")
}

func TestAChunkReadBeforeItsManifestJoinsItsRun(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	chunk := func(n int, run string, modified time.Duration, cost string) export.File {
		file := focusFile(fmt.Sprintf("bill-0000%d.csv", n), modified+time.Duration(n), usage{resource: fmt.Sprint("vm", n), cost: cost})
		file.Run = export.Run{ID: run, Certain: true, Series: "bill"}
		return file
	}
	for _, step := range []struct {
		run      string
		modified time.Duration
		cost     string
	}{{"first", 0, "1"}, {"first", inDays(1), "2"}, {"second", inDays(1), "2"}} {
		_, err := s.Import(t.Context(), []export.File{chunk(1, step.run, step.modified, step.cost), chunk(2, step.run, step.modified, step.cost)}, ImportOptions{})
		check(t, err)
	}
	wantSum(t, s, by(), "=4")
}
