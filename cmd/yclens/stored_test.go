package main

import (
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var storeFormat = flag.String("store-format", "", "write testdata/stored/`NAME`.tar.gz in today's storage format")

// Each archive in testdata/stored is a data directory as a release left it. Never rewrite one; add another.
func TestStoredDataDirectoriesStillOpen(t *testing.T) {
	t.Parallel()
	if *storeFormat != "" {
		storeDataDirectory(t, filepath.Join("testdata", "stored", *storeFormat+".tar.gz"))
	}
	archives, err := filepath.Glob("testdata/stored/*.tar.gz")
	if err != nil || len(archives) == 0 {
		t.Fatal("no stored data directory:", err)
	}
	for _, archive := range archives {
		dir := t.TempDir()
		tar(t, "-xzf", archive, "-C", dir)
		writeFile(t, dir, "config.yaml", "audit: {retention_days: 36500}")
		startServer(t, dir, "serve")
		for want, command := range map[string]string{
			"total: 30.00 RUB": "call cost_breakdown period=2024-09 by=sku",
			"2024-09-03|10.00": "call cost_trend period=2024-09-01..2024-09-03 --text",
			"Promote":          "call docs_search query=standby",
			"kept ":            "token list",
			"42s":              "cache ttl",
			"cost_scope":       "audit operation=cost_scope",
			"docs_read":        "audit operation=docs_read",
		} {
			if got := must(t, dir, strings.Fields(command)...); !strings.Contains(got, want) {
				t.Errorf("%s: %s gave:\n%s", archive, command, got)
			}
		}
		must(t, dir, "billing", "import", writeFile(t, t.TempDir(), "later.csv", exportOf(4)))
		if got := must(t, dir, "call", "cost_breakdown", "period=2024-09"); !strings.Contains(got, "total: 40.00 RUB") {
			t.Errorf("%s after an import:\n%s", archive, got)
		}
	}
}

func storeDataDirectory(t *testing.T, archive string) {
	dir, sources := t.TempDir(), t.TempDir()
	writeFile(t, sources, "failover.md", "# Failover\n\nPromote the standby.\n")
	must(t, dir, "billing", "import", writeFile(t, sources, "export.csv", exportOf(1, 2, 3)))
	must(t, dir, "docs", "index", sources, "--name", "runbooks")
	must(t, dir, "token", "new", "kept")
	must(t, dir, "cache", "ttl", "compute", "42s")
	must(t, dir, "call", "cost_scope")
	must(t, dir, "audit")                      // ships that call's line
	try(t, dir, "call", "docs_read", "page=x") // leaves a line unshipped
	// The engine's settings are written anew at each start, and secrets stay out of the repository.
	tar(t, "-czf", archive, "-C", dir, "--owner=0", "--group=0", "clickhouse/db", "docs", "audit")
}

func tar(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command("tar", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}
