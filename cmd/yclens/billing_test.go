package main

import (
	"strings"
	"testing"

	"yclens/internal/op"
	"yclens/internal/testenv"
)

func TestBillingCommandsReportEachFileAndFailOnARefusal(t *testing.T) {
	data, exports := t.TempDir(), t.TempDir()
	const head = "billing_account_id;date;currency;cost;credit;folder_name\n"
	writeFile(t, exports, "20260901.csv", head+"a;01.09.2026;RUB;10,50;-0,25;prod\n")
	writeFile(t, exports, "20260902.csv", head+"a;02.09.2026;RUB;2;0;\xef\xf0\xee\xe4\n")
	writeFile(t, exports, "manifest.json", "{}")

	got := try(t, data, "billing", "import", exports)
	if got.status != 1 || !strings.Contains(got.stdout, "net 10.25 RUB") || !strings.Contains(got.stdout, ": 1 loaded, 0 unchanged, 1 skipped, 1 refused\n") ||
		!strings.Contains(got.stderr, "20260902.csv: line 2, column folder_name") {
		t.Errorf("import: %+v", got)
	}

	report := decode[struct {
		Listed int
		Files  []struct{ Outcome string }
	}](t, must(t, data, "billing", "sync", exports, "--encoding", "windows-1251", "--json"))
	if report.Listed != 3 || report.Files[0].Outcome != "unchanged" || report.Files[1].Outcome != "loaded" {
		t.Errorf("sync: %+v", report)
	}
}

func TestForgetNeedsYesAndIsAudited(t *testing.T) {
	t.Parallel()
	data, exports := t.TempDir(), t.TempDir()
	file := writeFile(t, exports, "bill.csv", exportOf(1, 2, 3))
	must(t, data, "billing", "sync", exports)
	startServer(t, data, "serve")
	account := decode[op.Reply](t, must(t, data, "call", "cost_scope", "list=account", "--json")).Tables[0].Column("id")[0]
	forget := []string{"billing", "forget", "--account", account, "--period", "2024-09-02..2024-09-03"}
	total := func() string {
		return decode[op.Reply](t, must(t, data, "call", "cost_breakdown", "period=2024-09", "--json")).Facts.Get("total").String()
	}
	want := " from account " + account + ": 2 days (2024-09-02..2024-09-03), 2 rows, net 20 RUB\nloaded from " + file +
		"\nnote: the next sync of " + exports + " brings these days back, unless you first remove " + file + "\n"
	if got := try(t, data, forget...); got.status != 1 || got.stdout != "would remove"+want || total() != "30.00 RUB" {
		t.Errorf("without --yes: %+v", got)
	}
	if got := must(t, data, append(forget, "--yes")...); got != "removed"+want || total() != "10.00 RUB" {
		t.Errorf("with --yes: %s, total %s", got, total())
	}
	testenv.Eventually(t, "the audit has the command", func() bool {
		return strings.Contains(must(t, data, "audit", "--json"), "--yes=true")
	})
}
