package commitments

import (
	"math"
	"testing"

	"yclens/finops/commitment"
)

func TestSavingsAreCountedByTheHour(t *testing.T) {
	b := newBacktest(product{offers: computeOffers, vms: []vm{{cores: 4, to: allDays * 24, hours: 24}, {cores: 8, to: allDays * 24, hours: 12}}})
	const best, byDay = 4 * 0.15 * 8760, 4 * (0.5 - 0.85) * 8760
	for name, c := range map[string][2]float64{
		"hindsight": {b.hindsight(), best}, "advice": {b.saving(advice([]backtest{b}, true)[0]), best}, "the lowest day": {b.saving(b.lowestDay()), best + byDay},
		"six months": {b.saving([]commitment.Purchase{{Offer: computeOffers[0], Quantity: 2}}), 2 * 0.1 * 4380},
	} {
		if math.Abs(c[0]-c[1]) > 1e-6 {
			t.Errorf("%s saves %v, want %v", name, c[0], c[1])
		}
	}
}

func TestARunIsRepeatableAndBeatsTheLowestDay(t *testing.T) {
	first, err := Run(t.Context(), 7, 3)
	again, _ := Run(t.Context(), 7, 3)
	if err != nil {
		t.Fatal(err)
	}
	if ours, plain := first.Tables[0].Rows[0][2].Value(), first.Tables[0].Rows[2][2].Value(); ours != again.Tables[0].Rows[0][2].Value() || ours <= plain {
		t.Errorf("%v%% of hindsight's saving, then %v; the lowest day gets %v%%", ours, again.Tables[0].Rows[0][2].Value(), plain)
	}
}
