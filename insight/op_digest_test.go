package insight

import (
	"slices"
	"testing"

	"yclens/finops"
	"yclens/internal/lists"
)

func TestADigestThatIsCutKeepsEveryKindAndWhatHasHappened(t *testing.T) {
	actions := byUrgency([]finops.Action{
		{Kind: "budget", What: "at risk", Expected: true}, {Kind: "grant", What: "ending", Expected: true},
		{Kind: "budget", What: "passed"}, {Kind: "budget", What: "passed too"}, {Kind: "anomaly", What: "spike"},
	})
	if got := lists.Map(actions, func(a finops.Action) string { return a.What }); !slices.Equal(got, []string{"passed", "spike", "ending", "passed too", "at risk"}) {
		t.Errorf("got %q", got)
	}
	if got := countByKind(actions).String(); got != "3 budgets, 1 anomaly, 1 grant" {
		t.Errorf("got %q", got)
	}
}
