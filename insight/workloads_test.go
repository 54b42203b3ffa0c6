package insight_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"yclens/demo/estate"
	"yclens/finops"
	"yclens/finops/period"
	"yclens/internal/op"
)

// days are the 30 that cost_30d is about.
func (r replica) days() string {
	today := period.Today(r.NewCall().Now)
	return period.Period{From: today - 30, To: today - 1}.String()
}

// checkWorkloads is a part of TestCostsWithTheCloud, whose billing takes long to load.
func checkWorkloads(t *testing.T, c company) {
	r := c.serve(t)
	total := func(name, args string) string {
		return r.Must(t, name, fmt.Sprintf(`{"period":%q,%s}`, r.days(), args)).Facts.Get("total").String()
	}
	node := func(n int) string { return fmt.Sprintf("resource=k8s-node-%d,resource=k8s-node-%[1]d-boot", n) }
	for id, parts := range map[string]string{
		estate.ID("vm", "legacy-crm"): "resource=legacy-crm-boot,resource=legacy-crm-data,resource=legacy-crm-ip",
		estate.ID("k8s", "prod-k8s"):  strings.Join([]string{"resource=prod-k8s", node(1), node(2), node(3)}, ","),
		estate.ID("db", "orders-pg"):  "resource=" + estate.Host("orders-pg-a") + ",resource=" + estate.Host("orders-pg-b"),
	} {
		want := total("cost_summary", fmt.Sprintf(`"filter":%q`, parts))
		whole, filtered := total("cost_resource", fmt.Sprintf(`"id":%q`, id)), total("cost_summary", fmt.Sprintf(`"filter":"workload=%s"`, id))
		if want == "" || whole != want || filtered != want {
			t.Errorf("%s: its parts cost %s, the resource %s and the workload %s", id, want, whole, filtered)
		}
		r.want("infra_get", fmt.Sprintf(`{"id":%q}`, id), "cost_30d: "+want)
	}
	ranking := r.Must(t, "cost_breakdown", `{"by":"workload","period":"30d","top":40}`)
	names := ranking.Tables[0].Column("workload")
	if len(ranking.Notes) > 1 || !slices.Contains(names, "orders-pg") || slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "-boot") || strings.HasPrefix(name, "k8s-node") || strings.HasPrefix(name, "worker-") || strings.Contains(name, ".mdb.")
	}) {
		t.Errorf("a part is ranked as a workload:\n%s", ranking.Text())
	}
	r.without("vpc").want("cost_resource", `{"id":"legacy-crm"}`, "vpc", "Parts there are not joined", "!legacy-crm-ip")
}

// checkTeamRole is a part of TestCostsWithTheCloud too.
func checkTeamRole(t *testing.T, c company) {
	r := c.serve(t)
	r.config.Set(finops.Config{Dimensions: map[string]finops.DimensionConfig{"team": {From: []string{"label.team"}}}})
	own := r.Must(t, "cost_summary", fmt.Sprintf(`{"period":%q,"filter":"team=data,workload=airflow,workload=reports,workload=nightly-batch"}`, r.days()))
	r.Must(t, "compute_instances", `{"show":"cost_30d"}`) // warms the cache
	r.Dimensions = []op.DimensionLimit{{Name: "team", Values: []string{"data"}}}

	vms := r.Must(t, "compute_instances", `{"sort":"-cost_30d"}`)
	amount := func(money op.Value) decimal.Decimal { return decimal.RequireFromString(money.(op.Money)["RUB"]) }
	if amount(vms.Facts.Get("total_cost_30d")).Sub(amount(own.Facts.Get("total"))).Abs().GreaterThan(decimal.New(2, -2)) {
		t.Errorf("the team's VMs cost %s, but its list is\n%s", own.Facts.Get("total"), vms.Text())
	}
	r.want("infra_get", `{"id":"web-1"}`, "only the charges whose team is data", "!RUB")
	r.want("cost_resource", `{"id":"web-1"}`, "error: not_found")
	r.want("cost_savings", `{}`, "only_team: data", "oversized_vm|reports", "!legacy-crm", "!dev-sandbox")
	r.want("cost_budgets", `{}`, "budgets: 0", "!640000")
	r.want("cost_digest", `{}`, "only_team: data", "!ml-monthly", "!balance", "!prod", "!legacy-crm")
	r.want("cost_statement", `{"verify":true}`, "only_team: data", "!usage_api_minus_total", "!restated_since")
}
