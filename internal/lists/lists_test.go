package lists

import (
	"slices"
	"testing"
)

func TestResultsKeepOrderAndLeaveTheInputAlone(t *testing.T) {
	values := []int{3, 1, 3, 2, 1}
	if got := Unique(values); !slices.Equal(got, []int{3, 1, 2}) {
		t.Errorf("Unique gave %v", got)
	}
	if got := Filter(values, func(n int) bool { return n < 3 }); !slices.Equal(got, []int{1, 2, 1}) {
		t.Errorf("Filter gave %v", got)
	}
	if got := Sum(Map(values, func(n int) float64 { return float64(n) / 2 })); got != 5 {
		t.Errorf("the halves add up to %v", got)
	}
	if !slices.Equal(values, []int{3, 1, 3, 2, 1}) {
		t.Errorf("the input became %v", values)
	}
}
