package finops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/commitment"
	"yclens/finops/period"
	"yclens/internal/op"
)

const (
	iceCPU, iceRAM, zenCPU = "Ice Lake 100% vCPU", "Ice Lake RAM", "Zen 4 100% vCPU"
	halfYear, wholeYear    = ", CVoS for 6 months", ", CVoS for 1 year"
)

// billed is a day of so many units for so many hours, of which a share is credited.
func billed(account, team, resource, sku string, units, hours int64, price, credited string) charge {
	quantity := decimal.NewFromInt(units * hours)
	c := charge{account: account, folder: team, team: team, resource: resource, sku: sku, unit: cpuUnit, quantity: quantity.String()}
	if strings.Contains(sku, "RAM") {
		c.unit = "gbyte*hour"
	}
	cost := quantity.Mul(decimal.RequireFromString(price))
	c.cost, c.commitment = cost.String(), cost.Mul(decimal.RequireFromString(credited)).Neg().String()
	return c
}

// committedEstate has the same story in three accounts, one for each spelling: 100 vCPU at 1.08 in place of 1.20 for six months from
// 10 July. The team ml uses 80. The team web uses 40, half of them covered, and leaves after August.
func committedEstate() []charge {
	const before, both, alone, term = "2026-07-01..2026-07-09", "2026-07-10..2026-08-31", "2026-09-01..2026-10-19", "2026-07-10..2026-10-19"
	var all [][]charge
	for _, account := range []string{"fee", "direct", "discount"} {
		all = append(all, daily(before, billed(account, "ml", "ml-1", iceCPU, 80, 24, "1.2", "0")))
	}
	return slices.Concat(append(all,
		daily(term, billed("fee", "", "", iceCPU+halfYear, 100, 24, "1.08", "0"), billed("fee", "ml", "ml-1", iceCPU, 80, 24, "1.2", "1")),
		daily(both, billed("fee", "web", "web-1", iceCPU, 40, 24, "1.2", "0.5")),

		daily(term, billed("direct", "ml", "ml-1", iceCPU+halfYear, 80, 24, "1.08", "0")),
		daily(both, billed("direct", "web", "web-1", iceCPU+halfYear, 20, 24, "1.08", "0"), billed("direct", "web", "web-1", iceCPU, 20, 24, "1.2", "0")),
		daily(alone, billed("direct", "", "", iceCPU+halfYear, 20, 24, "1.08", "0")),

		daily(term, billed("discount", "ml", "ml-1", iceCPU, 80, 24, "1.2", "0.1")),
		daily(both, billed("discount", "web", "web-1", iceCPU, 40, 24, "1.2", "0.05")),
		daily("2026-09-30", billed("discount", "", "", iceCPU+halfYear, 20, 720, "1.08", "0")),

		// Only app-1 runs all day. The inventory knows that office-1 has eight cores.
		daily("2026-07-01..2026-10-19",
			billed("plain", "app", "app-1", zenCPU, 16, 24, "1", "0"), billed("plain", "app", "app-1", iceRAM, 64, 24, "0.3", "0"),
			billed("plain", "app", "office-1", zenCPU, 8, 12, "1", "0"), billed("plain", "app", "office-1", iceRAM, 32, 12, "0.3", "0"),
			billed("plain", "app", "ci-1", zenCPU, 32, 10, "1", "0"), billed("plain", "app", "ci-1", iceRAM, 96, 10, "0.3", "0"),
			billed("silent", "", "", zenCPU+wholeYear, 10, 24, "0.85", "0"), billed("silent", "app", "app-2", zenCPU, 4, 24, "1", "0")),
	)...)
}

// focusCommitments follows the FOCUS specification's examples: hours in which a commitment of 1.00 is used in full, not at all, by three quarters, and exceeded.
func focusCommitments() string {
	text := "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,ChargePeriodEnd,ChargeCategory,ServiceName,ResourceId," +
		"BilledCost,EffectiveCost,CommitmentDiscountId,CommitmentDiscountStatus\n" +
		"f,USD,2026-09-01,2026-09-01T00:00:00Z,2027-09-01T00:00:00Z,Purchase,Compute,plan,8760,0,plan,\n" +
		"f,USD,2026-09-01,2026-09-01T00:00:00Z,2026-10-01T00:00:00Z,Tax,Tax,,30,30,,\n"
	for _, row := range []string{
		"1 vm,0,1,plan,Used", "2 plan,0,1,plan,Unused", "3 vm,0,0.75,plan,Used", "3 plan,0,0.25,plan,Unused", "4 vm,0,1,plan,Used", "4 vm,0.5,0.5,,",
	} {
		text += fmt.Sprintf("f,USD,2026-09-01,2026-09-0%[1]sT00:00:00Z,2026-09-0%[1]sT01:00:00Z,Usage,Compute,%s\n", row[:1], row[2:])
	}
	return text
}

type listedPrices struct{ BillingAPI }

func (listedPrices) Prices(context.Context, *op.Call, string) (prices []Price, err error) {
	for name, price := range map[string]string{zenCPU: "1", zenCPU + halfYear: "0.9", zenCPU + wholeYear: "0.85", iceCPU: "1.2", iceCPU + wholeYear: "1.02"} {
		prices = append(prices, Price{ID: "id-" + name, Name: name, Versions: []PriceVersion{{Tiers: []Tier{{Price: decimal.RequireFromString(price)}}}}})
	}
	return prices, nil
}

func TestCommitments(t *testing.T) {
	t.Parallel()
	all := newFixture(t, "2026-10-20", committedEstate())
	all.loadText("focus.csv", focusCommitments())
	all.deps.Billing = listedPrices{}
	all.deps.Inventory = stubInventory{sizes: map[string]commitment.Size{"app-1": {Cores: 16}, "office-1": {Cores: 8}}}

	t.Run("every spelling gives the same answer", func(t *testing.T) {
		f := all.in(t)
		for account, ends := range map[string]string{"fee": "2027-01-09", "direct": "2027-01-09", "discount": "by 2027-01-09"} {
			f.want("cost_commitments; period=2026-09; filter=account="+account,
				"committed: 77760.00 RUB", "used: 62208.00 RUB", "unused: 15552.00 RUB", "utilization: 80.0%", "coverage: 100.0%", "80.0%|100.0%|"+ends, "!commit to")
			f.want("cost_commitments; period=2026-08; filter=account="+account, "used: 80352.00 RUB", "unused: 0.00 RUB", "coverage: 83.3%")
			f.want("cost_breakdown; basis=amortized; by=label.team; period=2026-08; filter=account="+account, "ml|64281.60", "web|33926.40", "!unused_commitments")
			f.want("cost_allocation; basis=amortized; label=team; period=2026-09; filter=account="+account,
				"total: 77760.00 RUB", "unused_commitments: 15552.00 RUB", "ml|62208.00", "(shared)|15552.00")
		}
		f.on("2026-08-31").want("cost_commitments; period=2026-08; filter=account=discount", "used: 80352.00 RUB", "only as a discount", "!utilization:")
		f.want("cost_breakdown; by=label.team; period=2026-09; filter=account=fee", "ml|0.00", "basis=amortized")
	})

	t.Run("a fee with no trace of its use is not called waste", func(t *testing.T) {
		all.in(t).want("cost_commitments; period=2026-09; filter=account=silent", "use_unknown: 6120.00 RUB", "unused: 0.00 RUB", "by 2027-06-30", "!utilization:", "!commit to")
		all.in(t).want("cost_summary; basis=amortized; period=2026-09; filter=account=silent", "6120.00 RUB of commitment fees is charged to no one", "!unused_commitments")
	})

	t.Run("FOCUS", func(t *testing.T) {
		f := all.in(t)
		for day, wants := range map[string][]string{
			"01": {"used: 1.00 USD", "utilization: 100.0%", "2027-08-31"}, "02": {"unused: 1.00 USD", "utilization: 0.0%"},
			"03": {"used: 0.75 USD", "unused: 0.25 USD", "utilization: 75.0%"}, "04": {"utilization: 100.0%", "coverage: 66.7%"},
		} {
			f.want("cost_commitments; filter=account=f; period=2026-09-"+day, wants...)
		}
		f.want("cost_breakdown; period=2026-09; filter=account=f", "total: 8790.50 USD")
		f.want("cost_breakdown; period=2026-09; filter=account=f; basis=amortized", "total: 34.50 USD", "unused_commitments: 1.25 USD")
	})

	t.Run("amortizing changes no total", func(t *testing.T) {
		f := all.in(t)
		for _, line := range []string{
			"cost_summary", "cost_breakdown; by=sku,resource", "cost_breakdown; by=workload,month", "cost_trend; by=folder", "cost_compare; by=resource",
			"cost_allocation; label=team; split=proportional",
		} {
			line += "; period=2026-07-05..2026-09-17; filter=account=fee"
			amortized := f.mustCall(line + "; basis=amortized")
			if checkSums(t, amortized); amortized.Facts.Get("total").String() != f.mustCall(line).Facts.Get("total").String() {
				t.Errorf("%s changed the total:\n%s", line, amortized.Text())
			}
		}
		f.want("cost_resource; id=ml-1; period=2026-09; basis=amortized; filter=account=fee", "total: 62208.00 RUB")
		f.want("cost_forecast; basis=amortized; filter=account=fee,folder=ml", "total: 64281.60 RUB")
		f.want("cost_anomalies; basis=amortized; period=2026-08-20..2026-09-20; filter=account=fee", "web-1")
	})

	t.Run("a limited role sees only its own use", func(t *testing.T) {
		for _, f := range []fixture{all.in(t).as("web"), all.in(t).with("{team: {from: [label.team]}}").limitedTo("team", "web")} {
			f.want("cost_commitments; period=2026-08; filter=account=fee", "used: 16070.40 RUB", "coverage: 50.0%", "!committed", "!unused", "!utilization", "!2027-01-09")
			f.want("cost_breakdown; period=2026-08; basis=amortized; filter=account=fee", "total: 33926.40 RUB", "!CVoS")
		}
		all.in(t).as("ml").want("cost_summary; period=2026-09; basis=amortized; filter=account=fee", "total: 62208.00 RUB", "!unused_commitments")
		all.in(t).want("cost_commitments; period=2026-08; filter=account=fee,folder=web", "used: 16070.40 RUB", "!unused:", "100|80352.00|0.00", "whole commitments")
	})

	t.Run("advice is for what runs around the clock", func(t *testing.T) {
		f := all.in(t)
		f.want("cost_commitments; filter=account=plain", "total: 1728.00 RUB", zenCPU+" (plain)|16|1 year|1728.00|85.0%", "2 resources", "64 of "+iceRAM, "!did not confirm")
		f.on("2026-08-25").want("cost_commitments; filter=account=fee", iceCPU+" (fee)|20|1 year|2592.00|85.0%")
		f.on("2026-08-25").want("cost_commitments; filter=account=direct", iceCPU+" (direct)|20|1 year|2592.00|85.0%")
		f.on("2026-07-20").want("cost_commitments; filter=account=plain", "needs 28 recent days", "!commit to")
		f.deps.Inventory = nil
		f.want("cost_commitments; filter=account=plain", "did not confirm the size of 2 VMs")
		f.deps.Billing = nil
		f.want("cost_commitments; filter=account=plain", "not priced (no cloud is connected)", "!total")
	})

	t.Run("for other operations", func(t *testing.T) {
		call := func(now time.Time, folders ...string) *op.Call {
			return &op.Call{Now: now, Started: now, Budget: op.DefaultBudget, Scope: op.Scope{Folders: folders}}
		}
		for _, c := range []struct {
			removed Removed
			want    string
		}{{Removed{}, "16"}, {Removed{Resources: []string{"app-1"}}, ""}, {Removed{PerHour: map[string]decimal.Decimal{"id-" + zenCPU: decimalOf(6)}}, "10"}} {
			advice, err := all.deps.CommitmentAdvice(t.Context(), call(all.now), "account=plain", c.removed)
			got := ""
			for _, p := range advice.Purchases {
				got += fmt.Sprint(p.Quantity)
			}
			if err != nil || got != c.want {
				t.Errorf("without %v: %q, %v; want %q", c.removed, got, err, c.want)
			}
		}
		const name = `[The commitment "` + iceCPU + halfYear + ` (fee)" `
		for _, c := range []struct {
			call        *op.Call
			month, want string
		}{
			{call(all.now), "2026-08", "[]"},
			{call(all.now, "ml"), "2026-09", "[]"},
			{call(all.now), "2026-09", name + "was 80.0% used, which wasted 15552.00 RUB.]"},
			{call(all.on("2026-12-20").now), "2026-08", name + "ends on 2027-01-09.]"},
		} {
			alerts, err := all.deps.CommitmentAlerts(t.Context(), c.call, period.Month(day(c.month)), "account=fee")
			if got := fmt.Sprint(alerts); err != nil || got != c.want {
				t.Errorf("alerts of %s: %s, %v; want %s", c.month, got, err, c.want)
			}
		}
	})
}
