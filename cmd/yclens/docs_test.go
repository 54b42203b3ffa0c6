package main

import (
	"strings"
	"testing"
)

func TestDocsAreIndexedUnderARunningServer(t *testing.T) {
	t.Parallel()
	dir, runbooks := t.TempDir(), t.TempDir()
	writeFile(t, runbooks, "failover.md", "# Failover\n\n## Promote\n\nPromote the replica.")
	writeFile(t, runbooks, "broken.md", "{% include [x](missing.md) %}")
	s := startServer(t, dir, "serve")

	out := must(t, dir, "docs", "index", runbooks, "--name", "runbooks")
	if !strings.Contains(out, "broken.md: skipped") || !strings.Contains(out, ": 1 page, 1 indexed, 0 unchanged, 0 removed\n") {
		t.Errorf("docs index said:\n%s", out)
	}
	if text := call(t, s.as("assistant"), "docs_search", `{"query":"promote a replica"}`).Text(); !strings.Contains(text, "failover.md#promote") {
		t.Errorf("the server answers:\n%s", text)
	}
	must(t, dir, "docs", "remove", "runbooks")
	if out := must(t, dir, "docs", "list"); !strings.Contains(out, "Nothing is indexed") {
		t.Errorf("docs list said:\n%s", out)
	}
}
