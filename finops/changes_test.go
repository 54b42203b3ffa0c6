package finops

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yclens/finops/period"
	"yclens/internal/op"
	"yclens/internal/op/optest"
)

// monthly repeats a charge on one day of each month, or on its last day if it is shorter.
func monthly(months string, dayOfMonth int, c charge) []charge {
	return slices.DeleteFunc(daily(months, c), func(c charge) bool { return c.day != period.Month(c.day).First(dayOfMonth).To })
}

func TestNewAndGone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-04-20",
		daily("2026-01-01..2026-04-20", charge{folder: "prod", resource: "vm", cost: "100"}),
		monthly("2026-01..2026-04", 1, charge{service: "Support", cost: "900"}),
		monthly("2026-01..2026-03", 31, charge{service: "Commitment", cost: "500"}),
		monthly("2026-01..2026-02", 3, charge{service: "Cancelled", cost: "70"}),
		daily("2026-03-25..2026-04-20", charge{folder: "prod", resource: "late-march", cost: "5"}),
		daily("2026-03-02..2026-03-30", charge{folder: "dev", resource: "deleted", cost: "2"}),
		daily("2026-04-02", charge{folder: "dev", service: "Once", resource: "job", cost: "40"}),
		daily("2026-04-10..2026-04-20", charge{folder: "prod", resource: "big", cost: "30"}, charge{folder: "prod", resource: "free", cost: "8", grant: "-8"}),
	)

	t.Run("a monthly fee is neither", func(t *testing.T) {
		f := f.in(t)
		for _, name := range []string{"cost_summary", "cost_compare"} {
			f.want(name+"; period=2026-03-30..2026-04-05", "900.00|monthly", "500.00|monthly", "monthly: billed once a month")
			f.want(name+"; period=2026-04-06..2026-04-12", "-900.00|monthly", "-500.00|monthly")
		}
		f.want("cost_compare; period=2026-03-30..2026-04-05; by=service,folder", "Once|dev|40.00|40.00|new", "Support|(none)|900.00|900.00|monthly")
		f.want("cost_compare; period=2026-03-30..2026-04-05; top=1", "new_items: 1")
		f.want("cost_compare; period=2026-03-30..2026-04-05; only=new", "new_items: 1", "total: 40.00 RUB", "!Support")
		f.want("cost_compare; period=2026-04-06..2026-04-12; only=gone", "gone_items: 1", "before: 40.00 RUB", "!Support")
		// The charge of February's last day is not due until 31 March, and one that was due on the 3rd has ended.
		f.on("2026-03-30").want("cost_compare", "Commitment|0.00|-500.00|monthly", "Cancelled|0.00|-70.00|gone")
		f.on("2026-03-10").want("cost_compare; only=gone", "gone_items: 1", "Cancelled|70.00")
	})

	t.Run("a running month is set against all of the last", func(t *testing.T) {
		f := f.in(t)
		f.want("cost_compare; only=new; by=resource", "period: 2026-04-01..2026-04-19", "against: 2026-03-01..2026-03-31", "new_items: 3", "total: 340.00 RUB",
			"[RUB] resource|amount|credits\nbig|300.00|0.00\njob|40.00|0.00\nfree|0.00|-80.00", "!late-march", "!change")
		f.want("cost_compare; only=new; by=resource; top=1", "new_items: 3", "total: 340.00 RUB", "big|300.00\nother (2)|40.00")
		f.want("cost_compare; only=gone; by=resource", "gone_items: 1", "before: 58.00 RUB", "[RUB] resource|before\ndeleted|58.00", "!total")
		f.want("cost_compare; only=new; by=folder", "new_items: 0", "total: 0.00 RUB")
		f.as("dev").want("cost_compare; only=new; by=resource", "new_items: 1", "total: 40.00 RUB")
	})

	t.Run("the greatest top lists what did not change too", func(t *testing.T) {
		f := f.in(t)
		f.want("cost_compare", "other (1)|900.00|0.00")
		f.want(fmt.Sprint("cost_compare; top=", op.MaxTop), "Support|900.00|0.00|0.0%", "!other")
	})

	t.Run("the figures of a summary agree", func(t *testing.T) {
		f := f.in(t)
		for days, showsBefore := range map[string]bool{"2026-02": true, "2026-03": true, "last_week": true, "30d": true, "yesterday": true, "mtd": false} {
			facts := f.mustCall("cost_summary; period=" + days).Facts
			amount := func(name string) string { return strings.TrimSuffix(facts.Get(name).String(), " RUB") }
			if shown := amount("before") != ""; shown != showsBefore || shown && exact(amount("before"), amount("change")).Cmp(exact(amount("total"))) != 0 {
				t.Errorf("%s: %v", days, facts)
			}
		}
	})
}

func TestCreditsAreShownWhereTheyChangeThePicture(t *testing.T) {
	t.Parallel()
	gpu := charge{folder: "ml", service: "GPU", resource: "trainer", cost: "1000", grant: "-1000"}
	disk := charge{folder: "ml", service: "Disks", resource: "data", cost: "200", grant: "-200"}
	unpaid := func(c charge, grant string) charge { c.grant = grant; return c }
	f := newFixture(t, "2026-10-20",
		daily("2026-08-01..2026-10-20",
			charge{folder: "prod", resource: "vm", cost: "100"},
			charge{folder: "prod", service: "GPU", resource: "chat", cost: "10", grant: "-4"},
			charge{folder: "prod", service: "Reserved", resource: "reserved", cost: "50", commitment: "-50"}),
		daily("2026-08-01..2026-10-08", gpu, disk), daily("2026-10-09", unpaid(gpu, "-300"), unpaid(disk, "")), daily("2026-10-10..2026-10-20", unpaid(gpu, ""), unpaid(disk, "")),
		daily("2026-08-01..2026-09-10", charge{folder: "lab", resource: "removed", cost: "70", grant: "-70"}),
	)
	const ended = "A grant ended on 2026-10-09. It had paid 1200.00 RUB a day"
	f.want("cost_summary", ended, "change_from_credits: 13600.00 RUB", "GPU|10700.00|+9386.0%|10700.00")
	f.want("cost_summary; period=7d; basis=gross", ended, "!paid_by_grants")
	f.on("2026-10-11").want("cost_summary; period=yesterday", ended)
	f.as("ml").want("cost_summary; filter=service=Disks", "A grant ended on 2026-10-08. It had paid 200.00 RUB a day")
	// One grant goes on, and the usage that another paid for was removed.
	f.as("prod").want("cost_summary", "!A grant ended")
	f.want("cost_summary; period=last_month", "!A grant ended")
	f.want("cost_summary; period=yesterday", "!A grant ended")
	f.on("2026-10-10").want("cost_summary; filter=resource=trainer", "!A grant ended")

	digest, err := f.deps.Digest(t.Context(), optest.Caller{Now: f.now}.NewCall(), "cost_digest", DigestRequest{"2026-10", "service=GPU"})
	if err != nil || len(digest.Actions) == 0 || digest.Actions[0].What != "A grant ended on 2026-10-09. It had paid 1000.00 RUB a day, and that usage is now billed." {
		t.Errorf("the digest has %v, %v", digest.Actions, err)
	}

	f.want("cost_summary; period=last_month; filter=folder=ml", "total: 0.00 RUB", "paid_by_grants: 36000.00 RUB")
	f.want("cost_compare; period=last_month; filter=folder=ml", "total: 0.00 RUB", "paid_by_grants: 36000.00 RUB", "paid_by_grants_before: 37200.00 RUB")
	f.want("cost_compare; by=folder", "[RUB] folder|amount|change|pct|from_credits\nml|12900.00|12900.00||12900.00")
	f.want("cost_compare; by=folder; basis=before_grants", "!from_credits", "!paid_by_grants")
	f.want("cost_breakdown; period=last_month; by=folder", "[RUB] folder|amount|share|credits", "ml|0.00|0.0|-36000.00")
	f.want("cost_breakdown; period=last_month; by=folder; basis=gross", "!credits")
	f.want("cost_trend; period=last_month; filter=service=Reserved", "total: 0.00 RUB", "credits: -1500.00 RUB")
}

func TestAnAnomalyShowsInEveryPeriodThatHoldsIt(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	var charges []charge
	for i := range 6 {
		level := 20 * float64(i*i*i+1)
		for _, c := range daily("2026-04-01..2026-10-19", charge{service: fmt.Sprint("service", i/2), folder: fmt.Sprint("folder", i%2)}) {
			if random.IntN(60) == 0 {
				level *= 0.6 + random.Float64()
			}
			// Many events are close to what is large enough to report.
			cost := level * (1 + random.NormFloat64()/25)
			if random.IntN(12) == 0 {
				cost *= 1.2 + random.Float64()
			}
			c.cost = fmt.Sprintf("%.2f", cost)
			charges = append(charges, c)
		}
	}
	f := newFixture(t, "2026-10-20", charges)
	f.budget = 100_000
	type found struct {
		days period.Period
		text string
	}
	anomalies := func(days period.Period) (all []found) {
		for cursor := "0"; cursor != ""; {
			reply := f.mustCall(fmt.Sprintf("cost_anomalies; top=1000; period=%s; cursor=%s", days, cursor))
			cursor = reply.Next
			for _, table := range reply.Tables {
				for _, row := range table.Rows {
					own, _ := period.Parse(strings.TrimPrefix(row[1], "from "), 0)
					if strings.HasPrefix(row[0], "step") {
						own.To = own.From
					}
					all = append(all, found{own, fmt.Sprint(own, row[0], row[2:4], row[5:])})
				}
			}
		}
		return all
	}
	whole := period.Period{From: day("2026-04-01"), To: day("2026-10-19")}
	all := anomalies(whole)
	if len(all) <= anomaliesInPage {
		t.Fatalf("only %d anomalies", len(all))
	}
	rapid.Check(t, func(t *rapid.T) {
		from := period.Day(rapid.IntRange(int(whole.From), int(whole.To)).Draw(t, "from"))
		days := period.Period{From: from, To: whole.To}.First(rapid.SampledFrom([]int{1, 2, 7, 30}).Draw(t, "days"))
		got, want := anomalies(days), slices.DeleteFunc(slices.Clone(all), func(a found) bool { return a.days.Within(days).Empty() })
		if len(got) != len(want) || slices.ContainsFunc(want, func(a found) bool { return !slices.Contains(got, a) }) {
			t.Fatalf("%s has %v, but the whole history has %v on those days", days, got, want)
		}
	})
}

func TestASelectionWithOneUnitHasAQuantity(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20")
	text := "billing_account_id,date,folder_id,service_id,sku_id,resource_id,currency,pricing_quantity,pricing_unit,cost,credit\n"
	for _, date := range []string{"2026-09-10", "2026-09-11", "2026-10-01"} {
		for _, row := range []string{"vpc,egress,vm,RUB,10.5,gbyte,21", "vpc,egress,balancer,RUB,4,gbyte,8", "vpc,nat,vm,RUB,1,gbyte,3", "vpc,fee,,RUB,0,month,1", "compute,cpu,vm,RUB,48,core*hour,2"} {
			text += "a," + date + ",f," + row + ",0\n"
		}
	}
	f.loadText("usage.csv", text)
	f.want("cost_breakdown; period=2026-09; filter=sku=egress; by=resource", "quantity: 29", "unit: gbyte", "resource|amount|share|quantity\nvm|42.00|72.4|21\nbalancer|16.00|27.6|8")
	f.want("cost_breakdown; period=2026-09-11..2026-10-20; filter=service=vpc; by=resource; top=1", "quantity: 31", "unit: gbyte", "vm|48.00|72.7|23")
	f.want("cost_breakdown; period=2026-09; filter=service=vpc; by=sku; top=1", "quantity: 31", "egress|58.00|87.9|29|gbyte|2")
	f.want("cost_breakdown; period=2026-09; filter=service=vpc; by=resource,sku; top=1", "quantity: 31", "unit: gbyte")
	f.want("cost_breakdown; period=2026-09; filter=service=compute; by=folder", "quantity: 96", "unit: core*hour")
	f.want("cost_resource; id=balancer; period=2026-09", "quantity: 8", "unit: gbyte")
	for _, line := range []string{"cost_breakdown", "cost_breakdown; by=resource,sku; top=1", "cost_breakdown; filter=folder=f", "cost_breakdown; filter=folder=f; by=sku; top=1", "cost_resource; id=vm"} {
		f.want(line+"; period=2026-09", "!quantity:", "!unit:")
	}
}

func TestACutTrendGoesBackAtItsCursor(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", daily("2026-08-01..2026-10-20", charge{cost: "10"}))
	f.budget = 400
	var days []string
	for cursor := "0"; cursor != ""; {
		reply := f.mustCall("cost_trend; period=2026-08..2026-10; step=day; cursor=" + cursor)
		checkSums(t, reply)
		shown := reply.Tables[0].Column("day")
		days, cursor = append(shown[:len(shown)-1], days...), reply.Next
	}
	if len(slices.Compact(days)) != 81 || !slices.IsSorted(days) {
		t.Errorf("the pages hold %v", days)
	}
}
