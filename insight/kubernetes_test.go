package insight_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/finops"
	"yclens/finops/period"
	"yclens/infra/monitoring"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// checkKubernetes is a part of TestCostsWithTheCloud. Days that were read stay in the company's store, so each step takes days of its own.
func checkKubernetes(t *testing.T, c company) {
	r := c.serve(t)
	today := period.Today(c.estate.Anchor)
	days := func(from, to period.Day) string { return period.Period{From: today - from, To: today - to}.String() }
	args := func(from, to period.Day, more ...string) string {
		return "{" + strings.Join(append(more, fmt.Sprintf(`"period":%q,"basis":"gross"`, days(from, to))), ",") + "}"
	}
	reads := func() int { defer r.cloud.ResetCalls(); return len(r.cloud.Calls("data/read")) }

	// A day of nodes is 12 vCPUs at 1.24 and 48 GB at 0.33 an hour. search is charged for its request, and ingress for its use.
	second := c.replicaOn(t, r.cloud, nil, monitoring.DefaultConfig())
	parallel.Each(2, func(i int) {
		[]replica{r, second}[i].want("cost_kubernetes", args(10, 9), "cluster: prod-k8s", "search|491.52", "4.00|0.40|16.0|3.0", "ingress|75.36", "0.20|1.00|0.5|1.0", "!(no metrics)")
	})
	if n := reads(); n != 7 {
		t.Errorf("two replicas made %d reads of seven metrics", n)
	}
	second.want("cost_kubernetes", args(10, 9, `"cluster":"PROD-K8S"`), "search|491.52")
	if n := reads(); n != 0 {
		t.Errorf("stored days took %d reads", n)
	}
	r.want("cost_kubernetes", args(10, 9, `"by":"controller"`), "search|indexer|491.52", "shop|storefront|228.96", "shop|cart-cache|46.56", "monitoring|node-exporter|5.95")

	gap := period.Day(estate.MetricsGapDaysAgo)
	r.want("cost_kubernetes", args(gap, gap-1), "(no metrics)|737.28", days(gap, gap)+" (the cloud has none)", "!complete")
	r.want("cost_kubernetes", args(31, 31), "forgets deleted pods", "(idle)|0.00", "search|245.76")
	r.cloud.ResetCalls()
	r.without("monitoring").want("cost_kubernetes", args(10, 9), "(no metrics)|1474.56", "closed to this role", "!search")
	r.without("k8s").want("cost_kubernetes", args(10, 9), "error: denied")
	r.only("dev").want("cost_kubernetes", args(10, 9), "error: not_found", "!prod-k8s")
	r.want("cost_kubernetes", `{"cluster":"prod-k9s"}`, "error: not_found", "prod-k8s")
	r.want("cost_kubernetes", `{"cluster":"staging-k8s","period":"30d"}`, "Nothing that matches was billed")
	c.replicaOn(t, r.cloud, nil, monitoring.Config{DailyValues: 1000}).
		want("cost_kubernetes", args(11, 10), "complete: false", days(11, 11)+" (not read)", "today's cap", "search|245.76", "(no metrics)|737.28")
	if n := reads(); n != 0 {
		t.Errorf("%d reads that a role or the cap forbids", n)
	}
	down := c.serve(t)
	down.cloud.Inject(fakecloud.Fault{Method: "data/read", Code: codes.Unavailable})
	down.want("cost_kubernetes", args(15, 14, `"by":"controller"`), "complete: false", "(no metrics)||737.28", "search|(unknown)|245.76")
	// The failure was not stored, and a cap that is too small for three days at once still allows them one by one.
	small := c.replicaOn(t, r.cloud, nil, monitoring.Config{DailyValues: 25_000})
	small.want("cost_kubernetes", args(35, 35), "today's cap") // old days get only half of it
	small.want("cost_kubernetes", args(14, 12), "search|737.28", "!complete")

	for _, q := range [][2]string{
		{fmt.Sprintf(`{"period":%q`, days(3, 0)), `}`}, {fmt.Sprintf(`{"period":%q,"basis":"gross"`, days(gap, gap-1)), `,"top":2}`},
		{fmt.Sprintf(`{"period":%q`, days(10, 9)), `,"by":"controller"}`},
	} {
		reply, sum := r.Must(t, "cost_kubernetes", q[0]+q[1]), decimal.Zero
		for _, amount := range reply.Tables[0].Column("amount") {
			sum = sum.Add(decimal.RequireFromString(amount))
		}
		whole := r.Must(t, "cost_resource", q[0]+`,"id":"prod-k8s"}`).Facts.Get("total")
		if whole.String() != reply.Facts.Get("total").String() || whole.String() != sum.StringFixed(2)+" RUB" {
			t.Errorf("the cluster costs %s, and the rows add up to %s:\n%s", whole, sum, reply.Text())
		}
	}

	r.config.Set(finops.Config{Dimensions: map[string]finops.DimensionConfig{"team": {From: []string{"label.team"}}}})
	r.Dimensions = []op.DimensionLimit{{Name: "team", Values: []string{"data"}}}
	r.want("cost_kubernetes", args(10, 9), "only_team: data", "Nothing that matches was billed", "!search")

	// One read returns at most 500 series. The two large namespaces pass that together, and one does alone.
	usual := c.estate.Controllers
	defer func() { c.estate.Controllers = usual }()
	c.estate.Controllers = append(slices.Clone(usual),
		estate.Controller{Namespace: "ci", Name: "runner", Kind: "StatefulSet", Pods: 501, CPU: [2]float64{0, 0.001}},
		estate.Controller{Namespace: "queue", Name: "broker", Kind: "StatefulSet", Pods: 1, VolumeGB: 50})
	c.serve(t).want("cost_kubernetes", args(20, 20, `"by":"controller"`, `"top":20`), "ci|(unknown)|14.91", "queue|(volumes)|23.88", "search|indexer|245.76", "!complete")
}
