package billing

import (
	"io"
	"slices"
	"testing"

	"yclens/finops"
)

// Both benchmarks fail by themselves if the two sides sum differently or a call is refused.
func TestBenchmarksRunOnASmallYear(t *testing.T) {
	options := Options{Rows: 1000, Seed: 1, Log: io.Discard}
	if report, err := Import(t.Context(), options); err != nil || len(report.Tables[0].Rows) != 2 {
		t.Errorf("import: %+v, %v", report, err)
	}
	options.Repeats = 1
	if report, err := Queries(t.Context(), options); err != nil || len(report.Tables[0].Rows) != len(questions) {
		t.Errorf("queries: %+v, %v", report, err)
	}
}

func TestEveryOperationIsAsked(t *testing.T) {
	for _, operation := range finops.Operations(finops.Deps{}) {
		if !slices.ContainsFunc(questions, func(q question) bool { return q.operation == operation.Name }) {
			t.Errorf("%s is not measured", operation.Name)
		}
	}
}
