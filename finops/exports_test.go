package finops

import (
	"fmt"
	"strings"
	"testing"

	"yclens/finops/export"
	"yclens/finops/store"
)

const focusHeader = "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,ChargePeriodEnd,ChargeCategory,ServiceName,ResourceId,BilledCost,EffectiveCost,Tags\n"

// focusRow is a row that lasts some days, and is billed in the month of its first.
func focusRow(first string, days int, category, resource, billed, effective, tags string) string {
	return fmt.Sprintf("a,USD,%s-01,%s,%s,%s,Compute,%s,%s,%s,\"%s\"\n", first[:7], first, day(first).Time().AddDate(0, 0, days).Format("2006-01-02"),
		category, resource, billed, effective, strings.ReplaceAll(tags, `"`, `""`))
}

func TestAmortizedCostChargesACommitmentToItsUsers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", daily("2026-08-20", charge{cost: "7"}))
	f.loadText("focus.csv", focusHeader+focusRow("2026-09-01", 365, "Purchase", "plan", "730", "0", "")+
		focusRow("2026-09-01", 1, "Usage", "web", "0", "2", `{"Team":"shop"}`)+focusRow("2026-09-02", 1, "Usage", "web", "1", "3", `{"TEAM":"shop"}`))
	f.want("cost_resource; id=web; period=2026-09", "total: 1.00 USD", "total_if_basis_amortized: 5.00 USD")
	f.want("cost_resource; id=web; period=2026-09; basis=amortized", "total: 5.00 USD", "!total_if_basis_amortized", "!no amortized cost")
	f.want("cost_allocation; label=Team; period=2026-09; basis=amortized", "direct: 5.00 USD", "shop|5.00")
	f.want("cost_compare; period=2026-09-02; basis=amortized", "change: 1.00 USD", "usage|-729.00", "credits|0.00", "amortization|730.00", "!rounding")
	f.want("cost_breakdown; period=2026-08; basis=amortized", "total: 7.00 RUB", "Yandex Cloud's export has no amortized cost")
}

func TestAMonthLongRowDistortsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-09-13")
	for month, days := range map[string]int{"2026-06": 30, "2026-07": 31, "2026-08": 31, "2026-09": 12} {
		text := focusHeader + focusRow(month+"-01", max(days, 30), "Tax", "", fmt.Sprint(5*days), "", "")
		for n := range days {
			text += focusRow(fmt.Sprintf("%s-%02d", month, n+1), 1, "Usage", "web", "50", "", "")
		}
		f.loadText(month+".csv", text)
	}
	f.want("cost_summary", "total: 660.00 USD", "change: 0.00 USD", "estimated total: 1650.00 USD")
	f.want("cost_anomalies", "anomalies: 0")
	f.want("cost_statement; month=2026-08", "total: 1705.00 USD")
}

func TestUsageThatAGrantPaidIsNotShownAsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", daily("2026-09-01..2026-09-02", charge{folder: "prod", resource: "vm", team: "ml", cost: "40", grant: "-40"}))
	for _, call := range []string{"cost_breakdown", "cost_trend", "cost_resource; id=vm", "cost_allocation; label=team"} {
		f.want(call+"; period=2026-09", "total: 0.00 RUB", "paid_by_grants: 80.00 RUB")
	}
	f.want("cost_breakdown; period=2026-09; basis=before_grants", "total: 80.00 RUB", "!paid_by_grants")
}

func TestEveryReplySaysWhichImportedRowsDoNotCount(t *testing.T) {
	t.Parallel()
	kept, dropped := charge{folder: "prod", resource: "vm", team: "ml", cost: "1"}, charge{folder: "prod", resource: "disk", cost: "2"}
	f := newFixture(t, "2026-09-21", daily("2026-08-01..2026-09-20", kept, dropped), daily("2026-09-04", charge{folder: "lab", cost: "3"}))
	later := func(name, days string) export.File {
		rows := daily(days, kept)
		rows[0].exported = (rows[0].day + 50).Time()
		return export.TextFile(name, f.now, exportText(rows))
	}
	if _, err := f.store.Import(t.Context(), []export.File{later("03.csv", "2026-09-03"), later("04.csv", "2026-09-04")}, store.ImportOptions{}); err == nil {
		t.Fatal("a file that drops a folder was accepted")
	}
	for _, operation := range Operations(f.deps) {
		args := map[string]string{"cost_resource": "; id=vm", "cost_allocation": "; label=team", "cost_statement": "; month=mtd"}[operation.Name]
		f.want(operation.Name+args, "Some charges of 2026-09-03 are not counted", "Another export of 2026-09-04 is held back")
	}
	f.want("cost_breakdown; period=2026-08", "!not counted", "!held back")
}

func TestALabelWithManyValuesIsRankedInTheEngine(t *testing.T) {
	t.Parallel()
	const nodes = maxOwners + 500
	var text strings.Builder
	text.WriteString("billing_account_id,currency,folder_id,date,cost,credit,label.user_labels.node,exported_at\n")
	row := func(folder, day string, cost int, node string) {
		fmt.Fprintf(&text, "a,RUB,%s,%s,%d,0,%s,2026-12-01\n", folder, day, cost, node)
	}
	for n := range nodes {
		row("prod", "2026-09-20", 2+n/(nodes-1)*98, fmt.Sprint("node-", n))
	}
	row("prod", "2026-09-20", 1, "")
	row("", "2026-09-20", nodes, "")
	for n := range 19 {
		row("prod", fmt.Sprintf("2026-09-%02d", n+1), 1, "node-0")
	}
	f := newFixture(t, "2026-09-21")
	f.loadText("nodes.csv", text.String())
	f.want("cost_breakdown; period=yesterday; by=label.node; top=2", "total: 31599.00 RUB", "(none)|10501.00", "node-10499|100.00", "other (10499)|20998.00")
	f.want("cost_compare; period=yesterday; by=label.node; top=1", "change: 31598.00 RUB", "new_items: 10500", "other (10500)|21098.00|21097.00")
	f.want("cost_allocation; period=yesterday; label=node; split=even; top=1",
		"direct: 21098.00 RUB", "shared: 10500.00 RUB", "unlabelled: 1.00 RUB", "node-10499|101.00", "other (10499)|31497.00")
	f.want("cost_breakdown; period=yesterday; filter=label.node=NODE-9999", "total: 2.00 RUB")
	f.want("cost_breakdown; filter=label.node=nod-10499", "invalid_argument", "node-10499")
	f.want("cost_scope; list=label.node; query=-1049", "count: 11")
	f.want("cost_forecast; by=label.node", "too_large", "at most 10000 groups")
}
