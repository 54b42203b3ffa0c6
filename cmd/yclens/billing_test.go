package main

import (
	"strings"
	"testing"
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
