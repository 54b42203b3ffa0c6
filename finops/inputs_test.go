package finops

import (
	"testing"
	"time"

	"yclens/finops/store"
	"yclens/internal/op"
)

func TestAViewIsAnInputThatEndsWithAnImportOrAFailedSync(t *testing.T) {
	f := newFixture(t, "2026-09-10", daily("2026-09-01", charge{cost: "1"}))
	for name, change := range map[string]func(){
		"an import": func() { f.load("more.csv", daily("2026-09-02", charge{cost: "1"})) },
		"a failed sync": func() {
			if err := f.store.SetSyncStatus(t.Context(), store.SyncStatus{CheckedAt: time.Now(), StaleAfter: time.Hour, Problem: "denied"}); err != nil {
				t.Fatal(err)
			}
		},
	} {
		call := &op.Call{Now: f.now, Started: f.now}
		if _, err := f.deps.openView(t.Context(), call, mentions{}); err != nil {
			t.Fatal(err)
		}
		inputs, _ := call.Inputs()
		before := inputs.Current(t.Context())
		change()
		if after := inputs.Current(t.Context()); !before || after {
			t.Errorf("current before %s: %t; after it: %t", name, before, after)
		}
	}
}
