package insight_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/finops"
	"yclens/infra/monitoring"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/internal/testenv"
	"yclens/internal/yc"
)

// planted is all the waste in the demo, worked out from the price list for 720 hours. All else there is a near miss or in use.
var planted = map[string]string{
	"idle_gpu gpu-train":                  "144936.00", // 174.5 + 8 × 1.31 + 48 × 0.34
	"oversized_namespace prod-k8s/search": "5355.50",   // 3.3 × 1.24 less the nodes' 15% discount + 12 × 0.33
	"oversized_vm reports":                "10713.60",  // 12 vCPU × 1.24
	"stopped_cluster staging-pg":          "7214.40",   // 2 × 1.88 + 8 × 0.51 + 100 × 0.0218
	"disk old-export":                     "7164.00",   // 500 × 0.0199
	"idle_vm dev-sandbox":                 "5472.00",   // 4 × 1.24 + 8 × 0.33
	"balancer promo-alb":                  "3976.93",   // 2 × 2.63 + 0.26352
	"stopped_vm legacy-crm":               "2533.61",   // 50 × 0.0199 + 400 × 0.0048 + 0.6039
	"snapshot shop-before-migration":      "2276.64",   // 620 × 0.0051
	"stopped_cluster dev-mongo":           "784.80",    // 50 × 0.0218
	"disk dev-scratch":                    "691.20",    // 200 × 0.0048
	"balancer staging-nlb":                "434.81",    // 0.26352 + 0.34038
	"address old-demo-ip":                 "434.81",
	"snapshot <b>dev-snapshot</b>":        "293.76", // 80 × 0.0051
	"image shop-base-old":                 "91.80",  // 25 × 0.0051
}

func savingsIn(t *testing.T, reply *op.Reply, pricedBy string) map[string]string {
	found, table := map[string]string{}, reply.Tables[0]
	for i, kind := range table.Column("kind") {
		if kind != "rounding" && kind != "commitment" {
			found[kind+" "+table.Column("name")[i]] = table.Column("amount")[i]
			if got := table.Column("priced_by")[i]; got != pricedBy {
				t.Errorf("%v is priced by %s", table.Rows[i], got)
			}
			if table.Column("action")[i] == "" {
				t.Errorf("%v does not say what to do", table.Rows[i])
			}
		}
	}
	return found
}

func TestWithoutBillingSavingsTakeListPrices(t *testing.T) {
	t.Parallel()
	r := unbilledCompany(t).serve(t)
	want := maps.Clone(planted)
	delete(want, "stopped_cluster staging-pg")
	delete(want, "stopped_cluster dev-mongo")
	delete(want, "oversized_namespace prod-k8s/search")
	want["stopped_vm qa-nightly"] = "429.84" // nothing tells that it runs at night
	if diff := cmp.Diff(want, savingsIn(t, r.Must(t, "cost_savings", `{}`), "list")); diff != "" {
		t.Error(diff)
	}
	r.want("cost_savings", `{}`, "[unpriced] kind|name", "stopped_cluster|staging-pg", "leaves out 3", "only have been stopped for the night")
	r.want("cost_savings", `{"filter":"folder=dev"}`, "disk|dev-scratch", "!old-export")
	r.want("cost_budgets", `{}`, "No billing data is loaded", "!balance:")
}

func TestCostsWithTheCloud(t *testing.T) {
	t.Parallel()
	c := billedCompany(t)

	t.Run("lists show costs and metrics", func(t *testing.T) { checkListColumns(t, c) })

	t.Run("a commitment outlived its VM", func(t *testing.T) {
		r := c.serve(t)
		r.want("cost_commitments", `{"period":"30d"}`, "unused: 9620.64 RUB", "[commit to RUB] sku|quantity|term", "1 resource", "!did not confirm")
	})

	t.Run("each planted saving and no near miss", func(t *testing.T) {
		r := c.serve(t)
		reply := r.Must(t, "cost_savings", `{}`)
		if diff := cmp.Diff(planted, savingsIn(t, reply, "billed")); diff != "" {
			t.Error(diff)
		}
		r.want("cost_savings", `{}`, "estimated total: 215612.01 RUB", "commitment|9 commitments", "memory use is unknown", "oversized_vm|reports|data|analytics", "cut 16 vCPU to 4")
		byKind := map[string]string{}
		for finding := range planted {
			kind, _, _ := strings.Cut(finding, " ")
			maps.Copy(byKind, savingsIn(t, r.Must(t, "cost_savings", `{"kind":"`+kind+`"}`), "billed"))
		}
		if diff := cmp.Diff(planted, byKind); diff != "" {
			t.Error("asked kind by kind:", diff)
		}
		r.want("cost_savings", `{"folder":"dev"}`, "findings: 5", "estimated total: 7676.57 RUB", "!complete")
		r.want("cost_savings", `{"filter":"folder=dev"}`, "findings: 5")
		for _, args := range []string{`{"filter":"service=Nothing"}`, `{"filter":"folder=nowhere"}`, `{"filter":"folder=dev","folder":"prod"}`, `{"filter":"dev"}`} {
			r.want("cost_savings", args, "error: invalid_argument")
		}
		r.want("cost_savings", `{"filter":"folder=d*,folder!=data"}`, "findings: 5")
		r.want("cost_savings", `{"period":"mtd","basis":"before_grants","by":"resource","folder":"dev"}`, "findings: 5")
		r.want("cost_savings", `{"basis":"gross"}`, "cost_savings does not take basis=gross", "savings are before grants")
	})

	t.Run("savings take any filter", func(t *testing.T) { checkSavingsFilters(t, c) })

	t.Run("savings say what was not checked", func(t *testing.T) {
		r := c.serve(t)
		r.without("monitoring").want("cost_savings", `{}`, "Idle and oversized VMs were not checked", "!reports")
		if reads := r.cloud.Calls("monitoring"); len(reads) > 0 {
			t.Errorf("metrics were read: %v", reads)
		}
		r.without("vpc").want("cost_savings", `{}`, "Not checked", "stopped_vm|legacy-crm|prod|crm|stopped, keeps 450GB of disks|2098.80")
		r.without("compute_instance_groups").want("cost_savings", `{}`, "may be one that a group manages")
		r.without("lb_targets").want("cost_savings", `{}`, "Not checked", "!promo-alb", "!devices-nlb", "!shop-alb")
		r = c.serve(t)
		r.cloud.Inject(fakecloud.Fault{Method: "DiskService/List", ID: estate.ID("folder", "data"), Code: codes.PermissionDenied})
		r.cloud.Inject(fakecloud.Fault{Method: "data/read", ID: estate.ID("folder", "dev"), Code: codes.Unavailable})
		r.want("cost_savings", `{}`, "complete: false", "disk in data", "CPU metrics in dev", "!old-export", "!dev-sandbox", "disk|dev-scratch", "!"+estate.Canary)
		capped := c.replicaOn(t, c.serve(t).cloud, nil, monitoring.Config{})
		capped.want("cost_savings", `{}`, "cap on billed metric reads", "disk|old-export", "!reports")
		// Judging the two VMs of dev books 676 values, which would leave too few for a question.
		capped = c.replicaOn(t, c.serve(t).cloud, nil, monitoring.Config{DailyValues: 700})
		capped.want("cost_savings", `{"folder":"dev"}`, "Not judged: 2 VMs", "complete: false")
		capped.want("monitoring_metrics", `{"resource":"dev-sandbox"}`, "dev-sandbox|dev")
	})

	t.Run("budgets and prices", func(t *testing.T) {
		r := c.serve(t)
		r.want("cost_budgets", `{}`, "balance: 640000.00 RUB", "estimated days_left", "budgets: 4", "!migration-2024")
		budgets := r.Must(t, "cost_budgets", `{}`).Tables[0]
		for i, name := range budgets.Column("budget") {
			breached := slices.ContainsFunc([]string{"exceeded_on", "estimated_breach"}, func(column string) bool {
				cells := budgets.Column(column)
				return cells != nil && cells[i] != ""
			})
			if breached != (name == "ml-monthly" || name == "low-balance") {
				t.Errorf("%v", budgets.Rows[i])
			}
		}
		r.only("dev").want("cost_budgets", `{}`, "budgets: 1", "dev-compute-quarterly", "!640000")
		r.want("cost_price", `{"cores":4,"memory_gb":16,"disk_gb":50,"public_ip":true}`, "estimated total: 8278.93 RUB")
		r.want("cost_price", `{"cores":1,"memory_gb":1}`, "standard-v3 has no VM of that size")
		r.want("cost_price", `{"cores":4,"memory_gb":16,"platform":"standard-v4a"}`, "estimated total: 6624.00 RUB", "1.1 (contract)")
		r.only("dev").want("cost_price", `{"cores":4,"memory_gb":16,"platform":"standard-v4a"}`, "estimated total: 7372.80 RUB")
		r.want("cost_price", `{"engine":"postgresql","host_class":"s3-c4-m16","hosts":3,"disk_gb":200}`, "estimated total: 43286.40 RUB")
		r.want("cost_price", `{"engine":"valkey","cores":2,"memory_gb":8}`, "size: 1 × redis hm3-c2-m8")
		r.want("cost_whatif", `{"change":"preemptible","filter":"folder=dev"}`, "dev-sandbox|standard-v3|5472.00|4014.72", "!ci-runner")
		r.want("cost_whatif", `{"change":"platform:standard-v3"}`, "estimated total: -3456.00 RUB", "estimated high: 316.80 RUB", "airflow|standard-v2")
		r.want("cost_whatif", `{"change":"hours:42","filter":"folder=staging"}`, "staging-app|standard-v3|5472.00|4104.00", "!qa-nightly")
		if saved := r.Must(t, "cost_whatif", `{"change":"storage:cold"}`).Tables[0]; saved.Rows[0][0] != "data-lake" || !strings.HasPrefix(saved.Column("amount")[1], "-") {
			t.Errorf("want a saving on data-lake and a loss on shop-assets: %v", saved.Rows)
		}
		r.want("cost_price", `{"query":"internet egress","quantity":500}`, "estimated total: 568.00 RUB")
		r.want("cost_price", `{"query":"ssd","currency":"USD"}`, "error: not_found")
	})

	t.Run("names and recent cost", func(t *testing.T) {
		r := c.serve(t)
		r.want("cost_breakdown", `{"by":"resource","period":"30d"}`, estate.ID("vm", "gpu-train")+"|gpu-train", "events-ch")
		r.without("compute").want("cost_breakdown", `{"by":"resource","period":"30d"}`, "!gpu-train", "events-ch")
		r.want("cost_resource", `{"id":"old-export"}`, "daily_rate: 238.80 RUB")
		r.want("cost_resource", `{"id":"orders-pg"}`, "daily_rate: 961.92 RUB", "[parts RUB] resource|name|amount|share")
		r.want("infra_get", `{"id":"old-export"}`, "cost_30d: 7164.00 RUB")
		r.want("infra_get", `{"id":"orders-pg"}`, "cost_30d: 28857.60 RUB")
		r.want("infra_get", `{"id":"data-lake"}`, "cost_30d")
		r.without("cost").want("infra_get", `{"id":"old-export"}`, "name: old-export", "!cost_30d")
		down := c.serve(t)
		down.cloud.Inject(fakecloud.Fault{Code: codes.Unavailable})
		down.want("cost_breakdown", `{"by":"resource","period":"30d"}`, estate.ID("vm", "gpu-train"), "!error")
	})

	t.Run("replicas ask the usage API once a minute", func(t *testing.T) {
		cloud, redis := c.serve(t).cloud, testenv.NewRedis(t)
		first := c.replicaOn(t, cloud, openRedis(t, redis), monitoring.DefaultConfig())
		second := c.replicaOn(t, cloud, openRedis(t, redis), monitoring.DefaultConfig())
		first.want("cost_statement", `{"verify":true}`, "usage_api_minus_total: 0.00 RUB")
		second.want("cost_statement", `{"verify":true}`, "Not verified", "Retry in", "total")
		if calls := cloud.Calls("UsageReport"); len(calls) != 1 {
			t.Errorf("%d requests", len(calls))
		}
	})

	t.Run("a second call makes no request", func(t *testing.T) {
		r := c.serve(t)
		for _, q := range questions("web-1", "prod") {
			if first := r.text(q[0], q[1]); q[0] != "monitoring_logs" {
				r.cloud.ResetCalls()
				if second := r.text(q[0], q[1]); len(r.cloud.Calls("")) > 0 || strings.Count(first, "\n") != strings.Count(second, "\n") {
					t.Errorf("%v: %v\n%s\n%s", q, r.cloud.Calls(""), first, second)
				}
			}
		}
	})

	t.Run("kubernetes", func(t *testing.T) { checkKubernetes(t, c) })

	t.Run("the digest", func(t *testing.T) {
		r := c.serve(t)
		r.want("cost_digest", `{}`, "[needs action] kind|what", "[savings] name|action|a_month", "estimated savings_a_month")
		r.want("cost_digest", `{"filter":"folder=staging"}`, "needs_action: nothing\nfilter: folder=staging", "!gpu-train")
		r.without("cost_savings").want("cost_digest", `{}`, "!savings")
		r.config.Set(finops.Config{Budgets: slices.Repeat([]finops.BudgetConfig{{Name: "a budget that is far too small", Yearly: "1"}}, 12)})
		if text := r.text("cost_digest", `{}`); o200k.Count(text) > 600 || !strings.Contains(text, "Not shown: ") {
			t.Errorf("%d tokens:\n%s", o200k.Count(text), text)
		}
	})

	t.Run("workloads", func(t *testing.T) { checkWorkloads(t, c) })

	t.Run("a team's role", func(t *testing.T) { checkTeamRole(t, c) })

	t.Run("nothing leaks", func(t *testing.T) { sweep(t, c) })
}

func questions(resource, folder string) [][2]string {
	return [][2]string{
		{"cost_savings", `{}`}, {"cost_savings", fmt.Sprintf(`{"folder":%q}`, folder)}, {"cost_budgets", `{}`}, {"cost_price", `{"query":"ssd"}`},
		{"cost_statement", `{"verify":true}`}, {"cost_breakdown", `{"by":"resource","top":40}`}, {"cost_resource", fmt.Sprintf(`{"id":%q}`, resource)},
		{"cost_savings", fmt.Sprintf(`{"filter":"folder=%s"}`, folder)}, {"cost_resource", fmt.Sprintf(`{"id":%q,"by":"resource"}`, resource)},
		{"cost_breakdown", `{"by":"workload","top":40}`}, {"cost_summary", fmt.Sprintf(`{"filter":"workload=%sx"}`, resource)}, {"cost_summary", `{"filter":"resource=*zz"}`},
		{"cost_allocation", `{"label":"app"}`}, {"cost_digest", `{}`}, {"cost_summary", `{"by":"resource","top":40}`}, {"cost_statement", `{"by":"resource","top":40}`}, {"cost_forecast", `{"by":"folder"}`},
		{"cost_kubernetes", `{"period":"yesterday"}`}, {"cost_kubernetes", fmt.Sprintf(`{"cluster":%q}`, resource)},
		{"monitoring_metrics", `{"metric":"functions_errors","service":"functions"}`},
		{"monitoring_metrics", `{}`}, {"monitoring_metrics", `{"metric":"db_cpu"}`}, {"monitoring_metrics", `{"metric":"disk_read"}`},
		{"monitoring_metrics", `{"metric":"cpu_usage","service":"compute","labels":"resource_id=*"}`},
		{"monitoring_metrics", `{"metric":"cpu.idle","service":"managed-postgresql"}`}, {"monitoring_metrics", `{"metric":"cpu_usage","service":"comp*"}`},
		{"monitoring_metrics", fmt.Sprintf(`{"resource":%q}`, resource)}, {"monitoring_metrics", fmt.Sprintf(`{"folder":%q}`, folder)},
		{"monitoring_metric_names", `{}`}, {"monitoring_metric_names", fmt.Sprintf(`{"resource":%q}`, resource)},
		{"monitoring_logs", `{}`}, {"monitoring_logs", fmt.Sprintf(`{"folder":%q}`, folder)}, {"monitoring_logs", fmt.Sprintf(`{"resource":%q}`, resource)},
		{"monitoring_logs", fmt.Sprintf(`{"group":%q}`, estate.ID("logs", estate.Foreign+"prod-default"))},
	}
}

// sweep asks everything as a wide role first, so that the others meet a cache that it warmed.
func sweep(t *testing.T, c company) {
	wide := c.serve(t)
	foreignVM := estate.ID("vm", estate.Foreign+"web-1")
	secret := append(c.estate.ForeignIDs(), estate.Canary, estate.Foreign)
	for _, role := range []struct {
		replica
		hidden []string
	}{
		{wide, nil},
		{wide.only("dev"), []string{"prod", "staging", "web-1", "api-1", "reports", "orders-pg", "old-export", "payment-webhook", "ml-monthly", "640000"}},
		{wide.without("compute"), []string{"web-1", "api-1", "reports", "old-export", "dev-sandbox", "legacy-crm", "shop-base", "cpu_usage|"}},
		{wide.without("db"), []string{"orders-pg", "staging-pg", "events-ch", "managed-postgresql", "managed-clickhouse", "managed-m", "managed-redis", "managed-kafka", "managed-opensearch"}},
		{wide.without("serverless"), []string{"payment-webhook", "preview-app"}},
	} {
		asked := slices.Concat(questions("web-1", "prod"), questions(foreignVM, estate.ForeignFolderID), questions("missing", "missing"))
		for i, q := range asked {
			if slices.Index(asked, q) < i {
				continue
			}
			text := role.text(q[0], q[1])
			for _, word := range slices.Concat(secret, role.hidden) {
				if strings.Contains(text, word) && !strings.Contains(q[1], word) {
					t.Errorf("%v in %v without %v shows %s:\n%s", q, role.Folders, role.Without, word, text)
				}
			}
		}
	}
	dump := wide.cache.Dump()
	for _, word := range []string{estate.Canary, estate.Foreign + "web", estate.Foreign + "account", "Payment"} {
		if strings.Contains(dump, word) {
			t.Errorf("the cache holds %s", word)
		}
	}
	for _, call := range wide.cloud.Calls("") {
		if !yc.Allowed(call.Method) || slices.ContainsFunc(call.IDs, func(id string) bool { return slices.Contains(secret, id) }) {
			t.Errorf("asked the cloud for %v", call)
		}
	}
}

// checkListColumns is a part of TestCostsWithTheCloud, whose billing takes long to load.
func checkListColumns(t *testing.T, c company) {
	r := c.serve(t)
	for _, list := range []string{"compute_instances", "db_clusters", "storage_buckets"} {
		table := r.Must(t, list, `{"sort": "-cost_30d", "limit": 2, "show": "id"}`).Tables[0]
		for i, id := range table.Column("id") {
			r.want("infra_get", `{"id": "`+id+`"}`, "cost_30d: "+table.Column("cost_30d")[i]+" RUB")
		}
	}
	whole, narrow := r.Must(t, "compute_instances", `{"show": "cost_30d", "folder": "dev"}`), r.only("dev").Must(t, "compute_instances", `{"show": "cost_30d"}`)
	if total := narrow.Facts.Get("total_cost_30d").String(); total == "" || total != whole.Facts.Get("total_cost_30d").String() {
		t.Errorf("dev costs\n%s\nbut to its own role\n%s", whole.Text(), narrow.Text())
	}
	r.want("db_clusters", `{"filter": "percent_full=*", "sort": "-percent_full", "show": "days_until_full", "limit": 1}`, "total: 7", "events-ch|data", "88|12")
	r.want("db_clusters", `{"filter": "days_until_full=*"}`, "total: 1")
	r.want("db_clusters", `{"filter": "cpu=*"}`, "total: 7")
	r.want("compute_instances", `{"sort": "-cpu", "limit": 1}`, "api-1|prod")
	r.only("dev").want("compute_instances", `{"sort": "cpu", "limit": 1}`, "total: 3", "dev-preview|dev")
	r.without("monitoring").want("compute_instances", `{"show": "cpu"}`, "error: denied")

	// One VM's day is 26 values. A column that is only shown is read for the page alone.
	capped := c.replicaOn(t, r.cloud, nil, monitoring.Config{DailyValues: 30})
	r.cloud.ResetCalls()
	capped.want("compute_instances", `{"show": "cpu", "folder": "prod"}`, "complete: false", "(not read)", "today's cap on billed metric reads")
	capped.want("compute_instances", `{"show": "cpu", "limit": 1}`, "!complete: false", "!(not read)")
	if reads := len(r.cloud.Calls("data/read")); reads != 1 {
		t.Errorf("%d reads under the cap", reads)
	}
}

func TestCostDefinitionsFitTheirBudget(t *testing.T) {
	t.Parallel()
	all := company{estate: estate.New(estate.Options{Now: time.Now()})}.serve(t).Operations
	cost := slices.DeleteFunc(all, func(o *op.Operation) bool { return o.Service.Name != "cost" })
	tokens := optest.DefinitionTokens(t, cost...)
	kubernetes := cost[slices.IndexFunc(cost, func(o *op.Operation) bool { return o.Name == "cost_kubernetes" })]
	if own := optest.DefinitionTokens(t, kubernetes); own > 120 {
		t.Errorf("%s takes %d tokens", kubernetes.Name, own)
	}
	if tokens > 2500 {
		t.Errorf("%d definitions take %d tokens", len(cost), tokens)
	}
}
