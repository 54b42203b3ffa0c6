package insight

import (
	"context"
	"slices"
	"testing"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/internal/op"
	"yclens/internal/op/optest"
)

var amountOf = decimal.RequireFromString

// stubCosts maps resource ids to their daily cost in roubles, and has a price list of one SKU.
type stubCosts map[string]string

func (c stubCosts) charges() finops.RecentCharges {
	recent := finops.RecentCharges{Covered: true, ByResource: map[string]finops.RecentCharge{}}
	for id, amount := range c {
		recent.ByResource[id] = finops.RecentCharge{Currency: "RUB", Lines: []finops.Line{{Amount: amountOf(amount)}}}
	}
	return recent
}

func (stubCosts) Prices(context.Context, *op.Call, string) ([]finops.Price, error) {
	return []finops.Price{{ID: "ssd", Versions: []finops.PriceVersion{{Tiers: []finops.Tier{{Price: amountOf("0.0199")}}}}}}, nil
}

func TestFindingsArePricedOnceAndByTheBillFirst(t *testing.T) {
	costs := stubCosts{"resized": "9", "address": "1.0001", "disk": "2.0001"}
	list := []finops.Usage{{SKU: "ssd", Count: amountOf("100")}}
	found := []finding{
		{Kind: "stopped_vm", Name: "vm", Parts: []part{{Resource: "disk", List: list}, {Resource: "address"}}},
		{Kind: "address", Name: "counted-already", Parts: []part{{Resource: "address"}}},
		{Kind: "disk", Name: "contract", Parts: []part{{Resource: "resized", List: list}}},
		{Kind: "disk", Name: "unbilled", Parts: []part{{Resource: "new", List: list}}},
		{Kind: "stopped_cluster", Name: "unknown", Parts: []part{{Resource: "host"}}},
	}
	call := optest.Caller{}.NewCall()
	priced := func(needsRows bool) *advice {
		p := newPricer(costs, call, costs.charges(), needsRows)
		result := &advice{head: &op.Reply{}, savings: p.priceAll(t.Context(), found)}
		p.addNotes(result)
		result.sort()
		return result
	}
	if filtered := priced(true); len(filtered.savings) != 2 || !slices.Equal(filtered.unchecked, []string{"Left out: 2 findings with no billed rows to match the filter against."}) {
		t.Errorf("under a filter: %+v", filtered)
	}
	top := priced(false).top(1)
	if len(top.Largest) != 1 || top.Largest[0].Name != "unbilled" || top.Priced != 3 || top.Unpriced != 1 || top.Totals["RUB"].String() != "1792.806" {
		t.Errorf("the largest: %+v", top)
	}
	for top, wants := range map[int][]string{
		20: {
			"findings: 4", "estimated total: 1792.81 RUB", "!counted-already", "disk|unbilled|1432.80|list\ndisk|contract|270.00|billed\nstopped_vm|vm|90.01|billed",
			"[unpriced] kind|name\nstopped_cluster|unknown", "leaves out 1",
		},
		1: {"estimated total: 1792.81 RUB", "other (2)||360.01|"},
	} {
		reply, err := priced(false).reply(call, op.Ranking{Top: top})
		if err != nil {
			t.Fatal(err)
		}
		if mismatches := optest.Mismatches(reply.Text(), wants...); len(mismatches) > 0 {
			t.Errorf("top=%d: want %q in:\n%s", top, mismatches, reply.Text())
		}
	}
}
