package forecast

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	method "yclens/finops/forecast"
	"yclens/finops/period"
)

func TestARunIsRepeatableAndBeatsTheRunRate(t *testing.T) {
	ratio := func(seed uint64) float64 {
		report, err := Run(t.Context(), seed, 3)
		if err != nil {
			t.Fatal(err)
		}
		return report.Tables[0].Rows[0][4].Value()
	}
	if first, again, other := ratio(7), ratio(7), ratio(8); first != again || first == other || first >= 1 {
		t.Errorf("the ratio to the run rate is %v, then %v, and %v with another seed", first, again, other)
	}
}

func TestScoringCountsMissesAndRepeats(t *testing.T) {
	events := []event{
		{first: 10, last: 12, perDay: 100, usual: 100},
		{first: 20, last: 20, step: true, perDay: -50, usual: 100},
		{first: 25, last: 25, perDay: 10, usual: 100},
	}
	up := func(day period.Day) method.Anomaly {
		return method.Anomaly{Days: period.Single(day), Expected: 100, Actual: 200}
	}
	var got detection
	got.score(0, period.Period{From: 0, To: 29}, 1, events, []method.Anomaly{up(10), up(12), up(20)})
	want := detection{reported: 3, real: 1, large: 2, found: 1, planted: 3, seen: 1, ended: 1, classified: 1}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(detection{})); diff != "" {
		t.Error(diff)
	}
}
