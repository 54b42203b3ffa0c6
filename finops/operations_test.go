package finops

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

func TestFOCUSSample(t *testing.T) {
	t.Parallel()
	sample, err := os.ReadFile(testenv.SharedPath(t, "data", "billing", "focus_sample.csv"))
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, "2026-10-08")
	f.loadText("focus.csv", string(sample))

	const line = "cost_breakdown; period=2024-09; by=service; top=5"
	f.want(line, "total: 20.52 USD", "!note", "Amazon Elastic Compute Cloud|16.04|78.2\nAzure Kubernetes Service|1.58|7.7\n"+
		"Amazon Relational Database Service|0.75|3.7\nCOMPUTE|0.54|2.6\nAzure DB for MySQL|0.37|1.8\nother (28)|1.24|6.0")
	if tokens := o200k.Count(f.mustCall(line).Text()); tokens >= 200 {
		t.Errorf("the reply has %d tokens", tokens)
	}
	f.want("cost_allocation; period=2024-09; label=environment", "dev|18.20", "prod|2.04", "(none)|0.27", "rounding|0.01")
	f.want("cost_statement; month=2024-09", "other credits|-2.61", "vat: only if the FOCUS file has tax rows")
	f.want("cost_breakdown", "status: no data", "unknown, not zero. Data covers 2024-09-01..2024-09-30", "!total")
	f.want("cost_forecast", "No forecast: the billing data ends on 2024-09-30", "!estimated")
	for _, by := range []string{"folder", "resource", "sku,label.environment"} {
		checkSums(t, f.mustCall("cost_breakdown; period=2024-09; top=1000; by="+by))
	}
}

func TestFlatSpendHasNotChangedOnAnyDay(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-04-02", daily("2026-01-01..2026-04-02", charge{folder: "prod", cost: "100.005", quantity: "24", volume: "-7"}))
	for today := day("2026-03-01"); today <= day("2026-04-02"); today++ {
		f.on(today.String()).want("cost_summary", "change_pct: 0.0%", "!movers", "!change_from_credits")
		f.on(today.String()).want("cost_compare", "change_pct: 0.0%")
	}
	f.on("2026-03-31").want("cost_compare", "period: 2026-03-01..2026-03-28", "against: 2026-02-01..2026-02-28", "change: 0.00 RUB")
	f.on("2026-03-05").want("cost_compare; period=2026-03-01..2026-03-05", "against: 2026-02-01..2026-02-04", "change: 0.00 RUB")
	f.on("2026-03-10").want("cost_compare; against=2026-01", "against: 2026-01-01..2026-01-09", "change: 0.00 RUB")
	f.want("cost_summary; period=2026-03", "before: 2604.14 RUB", "change: 279.02 RUB", "change_for_equal_days: 0.00 RUB", "per_day_change_pct: 0.0%", "the earlier 28 are scaled to 31")
	f.want("cost_compare; period=2026-03", "change: 279.02 RUB", "per_day_change_pct: 0.0%", "days|279.02\nusage|0.00\nprice|0.00\ncredits|0.00")
	f.want("cost_compare; against=last_year", "Nothing to compare: 2025-04-01 has", "!change")
}

func TestADayExportedBeforeItEndedIsUnfinished(t *testing.T) {
	t.Parallel()
	stopped := charge{day: day("2026-10-10"), folder: "prod", cost: "40", exported: day("2026-10-10").Time().Add(7 * time.Hour)}
	f := newFixture(t, "2026-10-13", daily("2026-08-01..2026-10-09", charge{folder: "prod", cost: "100"}), []charge{stopped})
	f.want("cost_summary", "total: 940.00 RUB", "compared: 2026-10-01..2026-10-09 against 2026-09-01..2026-09-09", "change_pct: 0.0%", "estimated total: 3100.00 RUB",
		"No billing data for 2026-10-11..2026-10-13", "2026-10-10 is only partly billed")
	f.want("cost_anomalies", "anomalies: 0", "Only 2026-09-13..2026-10-09 was checked")

	f.load("later.csv", daily("2026-10-11..2026-10-12", charge{folder: "prod", cost: "100"}))
	f.want("cost_trend", "2026-10-10|40.00", "Incomplete, as last exported before the day ended: 2026-10-10.")
}

func TestReloadsShowInTheNextCall(t *testing.T) {
	t.Parallel()
	vm, disk := charge{folder: "prod", resource: "vm", cost: "10"}, charge{folder: "prod", resource: "disk", cost: "1"}
	f := newFixture(t, "2026-10-20")
	f.cache = newCache(t)
	const line = "cost_breakdown; period=2026-09"
	for _, name := range []string{"2026-09-01", "2026-09-02"} {
		f.load(name+".csv", daily(name, vm))
	}
	f.want(line, "total: 20.00 RUB")
	f.load("download.csv", daily("2026-09-01..2026-09-02", vm))
	f.want(line, "total: 20.00 RUB")

	vm.exported, disk.exported = day("2026-11-01").Time(), day("2026-11-01").Time()
	f.load("2026-09-02.csv", daily("2026-09-02", vm, disk))
	f.want(line, "total: 21.00 RUB")
	disk.exported = disk.exported.Add(time.Hour)
	f.load("2026-09-02.csv", daily("2026-09-02", disk))
	f.want(line, "total: 11.00 RUB")
}

func TestALateFOCUSRowJoinsItsDayButTheNextInvoice(t *testing.T) {
	t.Parallel()
	const header = "BillingAccountId,BillingPeriodStart,ChargePeriodStart,BilledCost,BillingCurrency,ServiceName,ChargeCategory\n"
	f := newFixture(t, "2026-11-20")
	f.loadText("september.csv", header+"a,2026-09-01T00:00:00Z,2026-09-30T00:00:00Z,10,USD,S3,Usage")
	f.loadText("october.csv", header+"a,2026-10-01T00:00:00Z,2026-09-30T23:00:00Z,2,USD,S3,Usage\na,2026-10-01T00:00:00Z,2026-10-01T00:00:00Z,5,USD,S3,Usage")
	f.want("cost_statement; month=2026-09", "total: 10.00 USD", "restated_since: nothing", "first_loaded", "!first_complete", "goes by billing period")
	f.want("cost_statement; month=2026-10; by=service", "total: 7.00 USD", "S3|7.00")
	f.want("cost_breakdown; period=2026-09", "total: 12.00 USD")
	f.want("cost_breakdown; period=2026-10", "total: 5.00 USD")
}

func TestBreakdown(t *testing.T) {
	t.Parallel()
	var dust []charge
	for i := range 3000 {
		dust = append(dust, charge{day: day("2026-09-03"), folder: "dust", service: "Functions", sku: "calls", resource: fmt.Sprint("fn", i), cost: "0.004"})
	}
	f := newFixture(t, "2026-10-20", dust,
		daily("2026-09-01..2026-09-15", charge{folder: "old-name", folderID: "f1", sku: "Ядро", skuID: "cpu", resource: "vm", cost: "10", quantity: "4"}),
		daily("2026-09-16..2026-09-30", charge{folder: "new-name", folderID: "f1", sku: "Core, 100%", skuID: "cpu", resource: "vm", cost: "10", quantity: "4"}),
		daily("2026-09-05",
			charge{folder: "twin", folderID: "t1", sku: "disk", cost: "7", team: "rounding"},
			charge{folder: "twin", folderID: "t2", sku: "disk", cost: "8", team: "ML"},
			charge{folderID: "deleted", sku: "disk", cost: "3"},
			charge{service: "Support", sku: "plan", cost: "100", grant: "-20", volume: "-5", commitment: "-3", otherwise: "-2"},
		),
	)
	const september = "cost_breakdown; period=last_month; "
	f.want(september+"by=folder", "total: 400.00 RUB", "new-name|300.00|75.0\n(none)|70.00|17.5\ndust|12.00|3.0\ntwin (t2)|8.00|2.0\ntwin (t1)|7.00|1.8\ndeleted|3.00|0.8", "!old-name")
	f.want(september+"basis=gross", "total: 430.00 RUB")
	f.want(september+"basis=before_grants", "total: 420.00 RUB")
	f.want(september+"by=sku", "Core, 100%|300.00|75.0|120|hour|2.5", "!Ядро")
	f.want(september+"by=resource; top=3", "vm|300.00", "(none)|88.00", "fn0|0.00", "other (2999)|12.00")
	f.want(september+"by=label.TEAM", "ML|8.00", "“rounding”|7.00")
	f.want(september+`filter=SKU="core, 100%"`, "total: 300.00 RUB")
	f.want(september+"filter=sku='Core,\u00a0 100%'", "total: 300.00 RUB")
	f.want(september+"filter=folder=t1,Folder=DUST", "total: 19.00 RUB")
	f.want(september+"filter=label.team=ml,service=compute", "total: 8.00 RUB")
	f.want(september+"filter=folder=dust,service=Support", "Nothing that matches", "!total")

	for _, by := range []string{"account", "cloud", "folder", "service", "sku", "resource", "label.team"} {
		for _, row := range f.mustCall(september + "top=6; by=" + by).Tables[0].Rows {
			if !strings.HasPrefix(row[0], "other (") {
				f.want(fmt.Sprintf(`%sfilter=%s="%s"`, september, by, row[0]), "total: "+row[1]+" RUB")
			}
		}
	}

	for filter, part := range map[string]string{
		"folder":               "cannot be read",
		"folder=":              "cannot be read",
		"folder=dust,twin":     "cannot be read",
		`folder="dust`:         "cannot be read",
		"folder!=dost":         "Nearest: dust",
		"folder=dos*":          "no billed folder matches",
		"label.team=*z*":       "no billed label.team matches",
		"resource=x*":          "no billed resource matches",
		"month=2026-09":        "use period",
		"zone=a":               "not something that spend is split or filtered by",
		"folder=dost":          "Nearest: dust",
		"folder=twin":          "Use one of: twin (t1), twin (t2)",
		"label.teams=ml":       "Nearest: team",
		"label.team=x' OR '1'": "no billed label.team",
		"resource=fn299x":      "no billed resource",
		"resource=n2999":       "Nearest: fn2999",
	} {
		f.want(september+"filter="+filter, "error: invalid_argument", part)
	}
	f.want(september+"by=folder,sku,cloud", "error: invalid_argument")
	f.want("cost_breakdown; period=soon", "error: invalid_argument", "Today is 2026-10-20")
	f.want("cost_breakdown; period=2027-01", "status: no data")
	f.on("2026-09-04").want("cost_breakdown", "period: 2026-09-01..2026-09-04", "total: 52.00 RUB", "status: provisional")

	t.Run("a cut ranking goes on at its cursor", func(t *testing.T) {
		f, seen := f.in(t), map[string]bool{}
		for cursor, pages := "0", 0; cursor != ""; pages++ {
			reply := f.mustCall(september + "by=resource; top=400; cursor=" + cursor)
			checkSums(t, reply)
			if cursor = reply.Next; pages == 0 && cursor == "" {
				t.Fatal("400 rows fit one reply")
			}
			for _, row := range reply.Tables[0].Rows[:len(reply.Tables[0].Rows)-1] {
				seen[row[0]] = true
			}
		}
		if len(seen) != 400 {
			t.Errorf("the pages hold %d resources", len(seen))
		}
	})
}

func TestMissingDaysAreNotZero(t *testing.T) {
	t.Parallel()
	main, second := charge{folder: "prod", cost: "10"}, charge{account: "second", folder: "lab", service: "GPU", cost: "1"}
	f := newFixture(t, "2026-10-20", daily("2026-08-01..2026-09-09", main, second), daily("2026-09-12..2026-10-20", main), daily("2026-09-12..2026-09-28", second))
	f.want("cost_trend; period=2026-09-08..2026-09-12", "2026-09-09|11.00\n2026-09-12|11.00", "No billing data for 2026-09-10..2026-09-11")
	f.want("cost_trend; period=2026-09-27..2026-09-29; filter=folder=lab", "2026-09-28|1.00", "!2026-09-29|", "No billing data for 2026-09-29")
	f.want("cost_trend; period=2026-09-27..2026-09-29", "2026-09-29|10.00", "No data for account second after 2026-09-28")
	f.want("cost_trend; period=2026-Q3; by=service", "[RUB] month|amount|days|Compute|GPU\n2026-08|341.00|31|310.00|31.00\n2026-09|306.00|28|280.00|26.00", "!2026-07|")
	f.want("cost_trend; period=2026-09-01..2026-09-15; step=week", "2026-09-01|66.00|6\n2026-09-07|55.00|5\n2026-09-14|22.00|2")
	f.want("cost_summary; period=2026-09; filter=account=main", "change_pct: 0.0%")
	f.want("cost_scope", "loaded: 2026-08-01..2026-10-20", "folders: lab, prod", "2026-09-10..2026-09-11")
	f.want("cost_scope; list=folder; query=LA", "count: 1", "lab|id-lab")
	f.on("2026-09-20").want("cost_forecast; filter=account=main", "spent: 170.00 RUB", "estimated total: 300.00 RUB", "fills in 2026-09-10..2026-09-11")

	f.budget = 300
	reply := f.mustCall("cost_trend; period=2026; step=day")
	checkSums(t, reply)
	f.want("cost_trend; period=2026; step=day", "2026-10-20|10.00", "Cut to fit: other holds 2026-01-01..2026-10-17")
}

func TestCompareExplainsTheChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20",
		daily("2026-08",
			charge{cost: "100", quantity: "10", grant: "-10"},
			charge{service: "Old", sku: "old", cost: "5", quantity: "1"},
			charge{service: "Refunds", sku: "refund", cost: "0", otherwise: "-1"}),
		daily("2026-09",
			charge{cost: "144", quantity: "12", grant: "-4"},
			charge{service: "New", sku: "new", cost: "2", quantity: "1"},
			charge{service: "Refunds", sku: "refund", cost: "0", otherwise: "-60"}),
	)
	// A day cost 94 and now costs 82. Usage is (20 - 5 + 2) a day, price 24 and credits (6 - 59).
	f.want("cost_compare; period=2026-09", "total: 2460.00 RUB", "before: 2914.00 RUB", "change: -454.00 RUB", "!_items",
		"days|-94.00\nusage|510.00\nprice|720.00\ncredits|-1590.00",
		"Refunds|-1800.00|-1769.00||-1769.00\nCompute|4200.00|1410.00|+50.5%|190.00\nOld|0.00|-155.00|gone|0.00\nNew|60.00|60.00|new|0.00")
	f.want("cost_compare; period=2026-09; top=3", "new_items: 1", "!gone_items", "other (1)|60.00|60.00")
	f.want("cost_compare; period=2026-09; basis=gross", "days|-105.00\nusage|510.00\nprice|720.00\ncredits|0.00")
}

func TestAllocation(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", daily("2026-09-01",
		charge{folder: "a", team: "ml", env: "prod", cost: "60"},
		charge{folder: "a", team: "web", env: "prod", cost: "30"},
		charge{folder: "b", team: "data", env: "dev", cost: "10"},
		charge{folder: "b", env: "dev", cost: "50"},
		charge{service: "Support", cost: "100"},
	))
	const byTeam = "cost_allocation; period=2026-09-01; label=team"
	f.want(byTeam, "total: 250.00 RUB", "direct: 100.00 RUB", "shared: 100.00 RUB", "unlabelled: 50.00 RUB", "coverage: 40.0% of gross",
		"ml|60.00|24.0\nweb|30.00|12.0\ndata|10.00|4.0\n(none)|50.00|20.0\n(shared)|100.00|40.0")
	f.want("cost_allocation; period=2026-09-01; by=label.team", "direct: 100.00 RUB")
	f.want(byTeam+"; by=label.env", "error: invalid_argument")
	f.want("cost_allocation; by=folder", "error: invalid_argument", "cost_breakdown with by=folder")
	f.want(byTeam+"; split=even", "ml|93.34|37.3|60.00|33.34\nweb|63.33|25.3|30.00|33.33\ndata|43.33|17.3|10.00|33.33\n(none)|50.00", "!rounding")
	f.want(byTeam+"; split=proportional; top=1", "ml|120.00|48.0|60.00|60.00", "other (2)|80.00|32.0|40.00|40.00")
	f.want(byTeam+"; split=proportional; shared=label.team=(none)", "ml|150.00", "unlabelled: 0.00 RUB")
	f.want(byTeam+"; split=even; shared=folder=b", "ml|140.00", "web|110.00", "unlabelled: 0.00 RUB", "!data|")
	f.want(byTeam+"; split=even; filter=service=Support", "(shared)|100.00", "left apart")
	f.want(byTeam+"; filter=folder=a; shared=folder=b", "total: 90.00 RUB", "direct: 90.00 RUB", "shared: 0.00 RUB")
	f.want(byTeam+"; split=even; filter=folder=b", "set shared to")
	f.want(byTeam+"; split=even; shared=label.team=data", "ml|115.00", "web|85.00", "shared: 110.00 RUB")
	f.want("cost_trend; period=2026-09-01; by=label.team; top=2", "[RUB] day|amount|(none)|ml|other (2)\n2026-09-01|250.00|150.00|60.00|40.00")
}

func TestStatement(t *testing.T) {
	t.Parallel()
	usual := charge{folder: "prod", cost: "100", grant: "-10", volume: "-5", commitment: "-2.5", otherwise: "-1"}
	partial := charge{day: day("2026-09-30"), folder: "prod", cost: "30", exported: day("2026-09-30").Time().Add(5 * time.Hour)}
	f := newFixture(t, "2026-10-07", daily("2026-09-01..2026-09-29", usual), []charge{partial})
	f.want("cost_statement", "only partly billed", "!restated")
	f.load("all.csv", daily("2026-09", usual))
	f.want("cost_statement", "status: provisional", "total: 2445.00 RUB", "vat: included", "first_complete", "restated_since: nothing", "can change through 2026-10-07",
		"gross|3000.00\ngrants|-300.00\nvolume discounts|-150.00\ncommitment discounts|-75.00\nother credits|-30.00")

	usual.cost, usual.exported = "112.34", day("2026-12-01").Time()
	f.load("20260914.csv", daily("2026-09-14", usual))
	f = f.on("2026-10-08")
	f.want("cost_statement", "status: final", "total: 2457.34 RUB", "restated_since: 12.34 RUB", "2026-09-14|12.34")
	f.as("prod").want("cost_statement", "total: 2457.34 RUB", "!restated_since", "!12.34|")
	f.want("cost_statement; invoice_total=2 457,34", "invoice_minus_total: 0.00 RUB")
	f.want("cost_statement; invoice_total=3,012.34 rub", "invoice_minus_total: 555.00 RUB", "equals the gross amount")
	f.want("cost_statement; invoice_total=2,457", "error: invalid_argument")
	f.want("cost_statement; basis=net; by=folder", "gross|3012.34", "[split RUB] folder|amount|share\nprod|2457.34")
	f.want("cost_statement; month=2026-Q3", "error: invalid_argument")
	f.on("2026-12-20").want("cost_statement; period=2026-09", "total: 2457.34 RUB")
	f.want("cost_statement; month=2026-09; period=2026-08", "error: invalid_argument")

	f.want("cost_statement; verify=true", "Not verified: the usage API is not connected")
	f.deps.Billing = usageAPI{payable: map[string]string{"id-main " + period.Month(day("2026-09")).String(): "2460"}}
	f.want("cost_statement; verify=true", "usage_api_minus_total: 2.66 RUB")
	f.as("prod").want("cost_statement; verify=true", "Not verified", "!usage_api")

	f.load("august.csv", daily("2026-08", charge{cost: "1", exported: day("2026-09-02").Time()}))
	f.want("cost_statement; month=2026-08", "The export is of 2026-09-02, before the month closed")

	f.load("usd.csv", daily("2026-09", charge{account: "abroad", currency: "USD", cost: "1"}))
	f.want("cost_statement", "total: 2457.34 RUB, 30.00 USD", "vat: included (RUB), not included (USD)")
	f.want("cost_statement; invoice_total=30", "error: invalid_argument")
	f.want("cost_statement; invoice_total=31; filter=account=abroad", "invoice_minus_total: 1.00 USD", "restated_since: nothing")
	f.want("cost_statement; verify=true", "Not verified: no such account", "total: 2457.34 RUB, 30.00 USD")
}

func TestDaysWithoutResourceDetailAreNoted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20")
	f.loadText("general.csv", "billing_account_id,date,folder_id,service_id,sku_id,currency,cost,credit\nother,2026-10-01,f,s,k,RUB,7,0")
	f.want("cost_resource; id=vm", "error: not_found", "per-resource detail")
	f.load("detailed.csv", daily("2026-10-01", charge{folder: "prod", resource: "vm", cost: "3"}))
	f.want("cost_resource; id=vm", "total: 3.00 RUB", "!names no resources")
	f.want("cost_breakdown; by=resource", "(none)|7.00", "vm|3.00", "1 of these days names no resources")
}

func TestResource(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20",
		daily("2026-09-10..2026-09-30", charge{folder: "prod", resource: "epd1", team: "web", cost: "10"}),
		daily("2026-10-01..2026-10-20",
			charge{folder: "prod", resource: "epd1", team: "ml", env: "prod", cost: "24", quantity: "48"},
			charge{folder: "prod", resource: "epd1", team: "ml", env: "prod", sku: "RAM", cost: "6"}),
		daily("2026-09-10..2026-09-12", charge{folder: "dev", resource: "gone", cost: "3"}),
	)
	f.want("cost_resource; id=EPD1", "resource: epd1", "labels: env=prod, team=ml", "first_day: 2026-09-10", "last_day: 2026-10-20",
		"total: 600.00 RUB", "daily_rate: 30.00 RUB", "vCPU|480.00|80.0|960|hour|0.5\nRAM|120.00")
	f.want("cost_resource; id=epd1; period=2026; filter=sku=vCPU; by=label.team; top=1", "total: 690.00 RUB", "ml|480.00|69.6|960\nother (1)|210.00")
	f.want("cost_resource; id=gone", "last_day: 2026-09-12", "daily_rate: 3.00 RUB", "Nothing that matches")
	f.on("2026-09-20").want("cost_resource; id=epd1", "labels: team=web", "last_day: 2026-09-20", "daily_rate: 10.00 RUB")
	f.on("2026-09-20").want("cost_breakdown; period=2026-10", "status: no data", "!total")
	f.want("cost_resource; id=trainer", "error: not_found")
}

func TestACostWithNoQuantityIsNoPrice(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20",
		daily("2026-09-01..2026-09-02", charge{resource: "vm", quantity: "10", cost: "20"}),
		daily("2026-09-02", charge{resource: "vm", cost: "70"}, charge{resource: "vm", quantity: "0", cost: "30"}))
	for _, filter := range []string{"", "; filter=resource=vm"} {
		f.want("cost_breakdown; period=2026-09; by=sku"+filter, "vCPU|140.00|100.0|20|hour|2", "leaves out charges that have no quantity")
	}
	f.want("cost_compare; period=2026-09-02; against=2026-09-01", "usage|100.00", "price|0.00")
}

func TestAPanicInOneQueryFailsOnlyTheCall(t *testing.T) {
	t.Parallel()
	v := &view{scope: store.Everything, today: day("2026-10-20")} // without a snapshot, each query panics
	q := store.Query{From: v.today - 9, To: v.today}
	if _, err := v.sums(t.Context(), q, q, q); op.CodeOf(err) != op.Internal {
		t.Errorf("got %v, want an internal error", err)
	}
}

func TestLimitedRolesDoNotShareCachedReplies(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", daily("2026-10-01", charge{folder: "prod", cost: "30"}, charge{folder: "dev", cost: "1"}))
	f.cache = newCache(t)
	f.as("prod").want("cost_breakdown", "total: 30.00 RUB")
	f.as("dev").want("cost_breakdown", "total: 1.00 RUB")
}
