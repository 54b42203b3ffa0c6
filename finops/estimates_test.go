package finops

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// office is a regular estate: quiet weekends, a fee on the first of the month, and a grant that ends on 10 October.
func office() (charges []charge) {
	for _, c := range daily("2026-05-01..2026-10-20", charge{folder: "prod", resource: "vm", cost: "100"}) {
		if weekday := c.day.Time().Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			c.cost = "40"
		}
		if c.day <= day("2026-10-10") {
			c.grant = "-30"
		}
		if charges = append(charges, c); c.day.Time().Day() == 1 {
			charges = append(charges, charge{day: c.day, service: "Support", sku: "plan", cost: "900"})
		}
	}
	return charges
}

func TestForecast(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", office())
	// October has 22 working days and 9 others; the quarter has 66 and 26.
	for _, today := range []string{"2026-10-01", "2026-10-02", "2026-10-12", "2026-10-20"} {
		f := f.on(today)
		f.want("cost_forecast", "estimated total: 3460.00 RUB", "estimated low: 3460.00 RUB", "estimated high: 3460.00 RUB")
		if summary, forecast := f.mustCall("cost_summary").Estimates[1:], f.mustCall("cost_forecast").Estimates; !cmp.Equal(summary, forecast) {
			t.Errorf("on %s the summary expects %v and the forecast %v", today, summary, forecast)
		}
	}
	f.want("cost_forecast", "estimated net_if_no_more_grants: 3160.00 RUB", "Support|900.00|900.00")
	f.want("cost_forecast; basis=net; top=1", "basis: before_grants", "estimated total: 3460.00 RUB", "other (1)|900.00|900.00")
	f.want("cost_summary", "change_from_credits: 270.00 RUB")
	f.want("cost_anomalies; basis=net", "basis: before_grants", "anomalies: 0")
	f.want("cost_forecast; until=quarter", "period: 2026-10-01..2026-12-31", "estimated total: 10340.00 RUB")
	for _, args := range []string{"period=qtd", "period=2026-Q4; until=quarter", "period=mtd; until=quarter"} {
		f.want("cost_forecast; "+args, "period: 2026-10-01..2026-12-31", "estimated total: 10340.00 RUB")
	}
	f.want("cost_forecast; period=2026-10-01..2026-10-20", "estimated total: 3460.00 RUB")
	f.want("cost_forecast; period=next_month", "period: 2026-11-01..2026-11-30", "estimated total: 3360.00 RUB", "!spent")
	f.want("cost_forecast; period=last_month", "error: invalid_argument", "cost_summary")
	f.want("cost_forecast; period=qtd; until=year", "error: invalid_argument")
	f.want("cost_forecast; period=2028", "error: invalid_argument")
	f.want("cost_forecast; until=year", "No billing data for 2026-01-01..2026-04-30")
	f.want("cost_anomalies; period=2026-06..2026-10", "anomalies: 0")
	f.on("2026-05-10").want("cost_forecast", "spent: 1620.00 RUB", "Too little history to forecast: it takes 14 finished days, not 9", "!estimated")
	f.on("2026-05-16").want("cost_forecast", "estimated total: 3400.00 RUB", "Too little history for a range", "only 15 days")
	f.on("2026-05-10").want("cost_anomalies", "Nothing was checked", "!anomalies:")
}

func TestAnomalies(t *testing.T) {
	t.Parallel()
	var spread []charge
	for i := range 4 {
		c := charge{folder: fmt.Sprint("team", i), service: "Storage", sku: "GB", resource: fmt.Sprint("bucket", i), cost: "10"}
		spread = append(spread, daily("2026-05-01..2026-09-24", c)...)
		c.cost = "15"
		spread = append(spread, daily("2026-09-25..2026-10-20", c)...)
	}
	f := newFixture(t, "2026-10-20", slices.Concat(office(), spread,
		daily("2026-10-03..2026-10-05", charge{folder: "prod", resource: "trainer", sku: "GPU", cost: "500"}),
		daily("2026-05-01..2026-10-20", charge{folder: "dev", service: "Postgres", sku: "host", resource: "db1", cost: "200"}),
		daily("2026-10-06..2026-10-20", charge{folder: "dev", service: "Postgres", sku: "host", resource: "db2", cost: "50"}),
		daily("2026-10-06..2026-10-20", charge{folder: "dev", service: "Postgres", sku: "disk", resource: "db2", cost: "30"}),
		daily("2026-10-19", charge{folder: "dev", service: "CDN", sku: "traffic", resource: "site", cost: "70"}),
	))
	f.want("cost_anomalies", "anomalies: 4",
		"spike|2026-10-03..2026-10-05|60.00|560.00|1500.00|Compute|prod|GPU|trainer|100%\n"+
			"step up|from 2026-10-06|200.00|280.00|1120.00|Postgres|dev|host|db2|100%\n"+
			"step up|from 2026-09-25|40.00|60.00|500.00|Storage|team0|GB|bucket0|25%\n"+
			"spike, not over|2026-10-19|0.00|70.00|70.00|CDN|dev|traffic|site|100%")
	f.want("cost_anomalies; top=1", "anomalies: 4", "the largest 1", "!Postgres")
	f.as("dev").want("cost_anomalies", "anomalies: 2", "!trainer")
	// The step is followed and the spikes are not: 12 more days at 280 and at 60, and 9 working days and 3 others.
	f.want("cost_forecast", "Postgres|4920.00|8280.00", "Compute|3040.00|4060.00", "Storage|1140.00|1860.00", "CDN|70.00|70.00")
	f.want("cost_forecast; by=folder", "dev|4990.00|8350.00", "prod|3040.00|4060.00", "(none)|900.00|900.00", "team3|285.00|465.00")
}

func TestAMonthlyChargeIsNotTheCauseOfAStep(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20",
		daily("2026-08-10..2026-10-20", charge{resource: "vm", cost: "100"}),
		daily("2026-10-02..2026-10-20", charge{resource: "vm2", cost: "50"}),
		daily("2026-09-05", charge{sku: "licence", cost: "900"}), daily("2026-10-05", charge{sku: "licence", cost: "900"}))
	f.want("cost_anomalies", "anomalies: 1", "step up|from 2026-10-02|100.00|150.00|900.00", "Compute|(none)|vCPU|vm2", "!monthly charge")
	f.on("2026-09-20").want("cost_anomalies", "spike|2026-09-05|100.00|1000.00|900.00", "may be a monthly charge")
}
