package finops

import "testing"

func TestOneAccountsGapIsNotZero(t *testing.T) {
	t.Parallel()
	abroad := charge{account: "abroad", currency: "USD", folder: "far", cost: "10"}
	second := charge{account: "second", folder: "lab", resource: "rig", cost: "500"}
	f := newFixture(t, "2026-10-20",
		daily("2026-06-01..2026-10-20", charge{folder: "prod", cost: "100"}),
		daily("2026-06-01..2026-09-19", second), daily("2026-10-05..2026-10-20", second),
		daily("2026-07-01..2026-09-19", abroad), daily("2026-09-25..2026-10-10", abroad),
		daily("2026-10-03", charge{account: "rare", currency: "KZT", folder: "steppe", cost: "7"}),
	)
	f.want("cost_trend; period=2026-09-19..2026-09-25", "[USD] day|amount\n2026-09-19|10.00\n2026-09-25|10.00", "No billing data in USD for 2026-09-20..2026-09-24")
	f.want("cost_trend; period=2026-06..2026-09", "[USD] month|amount|days\n2026-07|310.00|31\n2026-08|310.00|31\n2026-09|250.00|25")
	f.want("cost_summary", "change_pct: 0.0% (RUB), 0.0% (USD)", "Changes are for equal days", "KZT is not compared")
	f.want("cost_summary; period=2026-09", "change_pct: 0.0% (RUB), 0.0% (USD)", "each account's earlier days", "!movers")
	f.want("cost_summary; period=2026-09; filter=folder=lab", "change_pct: 0.0%")
	f.want("cost_compare; period=2026-07", "total: 18600.00 RUB, 310.00 USD", "before: 18000.00 RUB", "USD is not compared: it has no billing data for 2026-06-01..2026-06-30")
	f.want("cost_compare; period=2026-09", "[effects RUB] effect|change\ndays|-6100.00\nusage|0.00", "[effects USD] effect|change\ndays|-60.00\nusage|0.00")
	f.want("cost_compare; period=2026-10-12..2026-10-18", "total: 4200.00 RUB", "!gone")
	f.want("cost_forecast", "estimated total: 18600.00 RUB, 310.00 USD", "fills in 2026-10-01..2026-10-04, 2026-10-11..2026-10-19", "Too little history to forecast KZT")
	f.want("cost_anomalies; period=2026-09..2026-10; filter=service=Compute", "!step")

	f.want("cost_anomalies; period=2026-07", "anomalies: 0")

	// The account abroad has no data after 10 October, and from the export alone it may be closed or only not loaded.
	f.want("cost_forecast", "estimated total_if_closed: 100.00 USD")
	f.want("cost_breakdown; period=2026-10-18", "No data for account abroad after 2026-10-10, rare after 2026-10-03: either closed, or")
	f.want("cost_breakdown; period=2026-06", "No data for account abroad before 2026-07-01: either new, or")
	f.want("cost_trend; period=2026-09-19..2026-09-20; by=folder", "2026-09-20|100.00||100.00")
	f.want("cost_trend; period=2026-09-19..2026-09-20; filter=resource=rig", "2026-09-19|500.00", "!2026-09-20|")
	f.want("cost_compare; period=2026-09-21..2026-09-27; by=folder", "lab|0.00|-3000.00|gone or no data")
}
