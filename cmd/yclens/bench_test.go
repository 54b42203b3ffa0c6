package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"yclens/finops"
)

// The benchmarks fail by themselves if a call is refused or, where DuckDB is installed, if it has another total.
func TestBillingBenchmarksRunOnASmallYear(t *testing.T) {
	t.Parallel()
	duckDB, _ := exec.LookPath("duckdb")
	lines := strings.Split(must(t, t.TempDir(), "bench", "queries", "--rows", "1000", "--repeats", "1", "--duckdb="+duckDB), "\n")
	for _, operation := range finops.Operations(finops.Deps{}) {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, operation.Name+" ") }) {
			t.Errorf("%s is not measured", operation.Name)
		}
	}
}
