package monitoring_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/infra/monitoring"
	"yclens/internal/testenv"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	r := demoCompany().serve(t)
	column := func(args, name string) []string { return r.Must(t, "monitoring_metrics", args).Tables[0].Column(name) }
	for args, want := range map[string][]string{
		`{"since":"1d","top":1}`:                                      {"api-1"},
		`{"since":"1d","top":3,"order":"peak"}`:                       {"ci-runner", "nightly-batch", "api-1"},
		`{"since":"1d","top":2,"order":"lowest"}`:                     {"dev-preview", "dev-sandbox"},
		`{"since":"1d","folder":"data"}`:                              {"airflow", "reports", "nightly-batch"},
		`{"since":"1d","resource":["dev-sandbox","API-1"]}`:           {"api-1", "dev-sandbox"},
		`{"metric":"disk_read","resource":"airflow"}`:                 {"airflow"},
		`{"metric":"disk.read_bytes","resource":"airflow"}`:           {"airflow disk=airflow-boot", "airflow disk=airflow-data"},
		`{"metric":"space_usage","service":"storage","top":1}`:        {"data-lake"},
		`{"metric":"cpu","labels":"resource_id=web-*","since":"1d"}`:  {"web-1", "web-2"},
		`{"resource":"` + estate.ID("db", "events-ch") + `","top":5}`: {"events-ch"},
	} {
		got := column(args, "resource")
		if strings.Contains(args, "disk.") {
			slices.Sort(got)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", args, got, want)
		}
	}
	if got := column(`{"resource":"reports","since":"2d"}`, "max"); got[0] != "17" {
		t.Errorf("the peak is %v", got)
	}
	// Busy is the opposite of idle, which is what the cloud ranks by.
	if all, top := column(`{"metric":"db_cpu","since":"1d"}`, "avg"), column(`{"metric":"db_cpu","since":"1d","top":1}`, "avg"); all[0] != top[0] {
		t.Errorf("the busiest of %v is not %v", all, top)
	}
	for args, want := range map[string]string{
		`{"resource":"legacy-crm"}`:                    "No values, which is not zero",
		`{"resource":"web-1","metric":"memory"}`:       "VMs report no memory",
		`{"resource":"web-1","metric":"db_disk"}`:      "no such metric",
		`{"resource":"web-1","metric":"network"}`:      "network_in",
		`{"resource":"web-1","since":"24 hours"}`:      "web-1|prod",
		`{"resource":"orders-pg","metric":"disk"}`:     "flat",
		`{"resource":"web-1,orders-pg"}`:               "different kinds",
		`{"resource":"web-9"}`:                         "Nearest: web-1",
		`{"metric":"x\"} or {","service":"compute"}`:   "invalid_argument",
		`{"labels":"folderId=other"}`:                  "invalid_argument",
		`{"labels":"host=a\", service=\"b"}`:           "invalid_argument",
		`{"since":"yesterday evening"}`:                "is not a time",
		`{"since":"1h","until":"2h"}`:                  "before until",
		`{"since":"400d"}`:                             "too_large",
		`{"metric":"cpu","service":"managed-mongodb"}`: "Leave service out",
	} {
		r.want("monitoring_metrics", args, want)
	}
	r.cloud.Inject(fakecloud.Fault{Method: "data/read", ID: estate.ID("folder", "ml"), Code: codes.PermissionDenied})
	r.want("monitoring_metrics", `{"since":"3h"}`, "api-1", "!inference", "metrics in ml")
	r.want("monitoring_metrics", `{"since":"3h","folder":"ml"}`, "upstream_denied", "monitoring.viewer")

	r.cloud.SetPageSize(40)
	r.want("monitoring_metric_names", `{}`, "compute|5", "managed-postgresql|5")
	r.want("monitoring_metric_names", `{"resource":"web-1"}`, "total: 5", "cpu_usage|resource_id resource_type", "disk.read_bytes|disk instance")
	r.want("monitoring_metric_names", `{"resource":"payment-webhook"}`, "functions_errors", "serverless.functions.started_per_second|function")
	r.want("monitoring_metrics", `{"resource":"payment-webhook","metric":"serverless.functions.started_per_second"}`, "payment-webhook|prod")
	r.want("monitoring_metric_names", `{"service":"Postgres"}`, "service: managed-postgresql")
	r.want("monitoring_metric_names", `{"service":"managed-mysql","name":"DISK"}`, "total: 2")
}

func TestABalancersErrorsAndLatency(t *testing.T) {
	t.Parallel()
	r := demoCompany().serve(t)
	average := func(args string) float64 {
		value, err := strconv.ParseFloat(r.Must(t, "monitoring_metrics", args).Tables[0].Column("avg")[0], 64)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	// Of its requests, 2% fail and 5% are not found.
	failed := average(`{"resource":"shop-alb","metric":"errors"}`)
	if notFound := average(`{"resource":"shop-alb","metric":"load_balancer.requests_count_per_second","labels":"code=404"}`); math.Abs(failed/notFound-0.4) > 0.01 {
		t.Errorf("%v errors a second, beside %v not found", failed, notFound)
	}
	// 92% take up to 100 ms and 97% up to 250 ms.
	r.want("monitoring_metrics", `{"metric":"lb_latency"}`, "unit: ms, 95th percentile", "shop-alb|prod|190|190", "static-alb|prod|133|133")
	r.want("monitoring_metrics", `{"metric":"lb_errors","top":1}`, "unit: 5xx responses/s", "shop-alb|prod")
	r.without("lb").want("monitoring_metrics", `{"metric":"lb_errors"}`, "error: denied")
}

func TestReplicasShareTheDailyCap(t *testing.T) {
	t.Parallel()
	c, redis := demoCompany(), testenv.NewRedis(t)
	// An hour of one VM is about 61 values, and 124 are booked for it.
	cloud, limits := c.serve(t).cloud, monitoring.Config{DailyValues: 200}
	first, second := c.replicaOn(t, cloud, openRedis(t, redis), limits), c.replicaOn(t, cloud, openRedis(t, redis), limits)
	first.want("monitoring_metrics", `{"resource":"web-1","top":1}`, "web-1|prod")
	first.want("monitoring_metrics", `{"resource":"web-2","top":1}`, "web-2|prod")
	second.want("monitoring_metrics", `{"resource":"api-1","top":1}`, "confirmation_required")
	first.want("monitoring_metrics", `{"resource":"web-1","top":1}`, "web-1|prod") // cached, so free
	if reads := len(cloud.Calls("data/read")); reads != 2 {
		t.Errorf("%d reads", reads)
	}
	second.Approved = true
	second.want("monitoring_metrics", `{"resource":"api-1","top":1}`, "api-1|prod")
}

func TestBusiestOfAFleet(t *testing.T) {
	t.Parallel()
	c := company{estate: estate.New(estate.Options{Now: now, FleetVMs: 1200, FleetFolders: 2})}
	r := c.serve(t)
	if vms := len(estate.Own[*compute.Instance](c.estate, estate.ID("folder", "team-01"))); vms <= 500 {
		t.Fatalf("%d VMs do not pass the API's limit on series", vms)
	}
	r.want("monitoring_metrics", `{"folder":"team-01,team-02","since":"10m"}`, "resource|folder|avg", "The first 10 are shown", "!Incomplete")
}

func TestLogs(t *testing.T) {
	t.Parallel()
	r := demoCompany().serve(t)
	r.want("monitoring_logs", `{}`, "groups: data/default, dev/default, prod/default", "entries: 120",
		"12|error|payment-webhook|prod", "60|info|payment-webhook|prod", "postgres://shop:***@db.shop.internal/orders with token=***",
		"Read only when group names them: prod/balancer.", "Logs sent straight to Monium may be missing.", "!complete: false", "!\nnotes: ")
	r.want("monitoring_logs", `{"level":"error"}`, "entries: 16", "!|warn|", "2|none|resize-images|prod", "Lines with the level none are included")
	r.want("monitoring_logs", `{"text":"TIMEOUT after","since":"2h"}`, "entries: 24")
	r.want("monitoring_logs", `{"text":"\" OR message: \"a\\"}`, "entries: 0")
	r.want("monitoring_logs", `{"resource":"resize-images"}`, "groups: prod/default", "entries: 25")
	r.want("monitoring_logs", `{"limit":2}`, "entries: 120", "2 of 9 different lines")
	r.want("monitoring_logs", `{"group":"balancer"}`, "entries: 0")
	r.want("monitoring_logs", `{"folder":"ml"}`, "not_found")
	r.want("monitoring_logs", `{"group":"balancer","since":"31d"}`, "entries: 0", "complete: false", "No longer kept: prod/balancer before")
	later := r
	later.Started = time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	later.want("monitoring_logs", `{"group":"balancer"}`, "entries: 0", "complete: false", "Look in Monium")
	r.cloud.SetPageSize(10)
	r.want("monitoring_logs", `{"folder":"prod"}`, "Incomplete: prod/default may have more than the 50 entries read")
}

func TestAuditEventsKeepToTheCallersRights(t *testing.T) {
	t.Parallel()
	c, at := demoCompany(), now.Add(-time.Minute).Format(time.RFC3339)
	place := func(kind, id string) string {
		return fmt.Sprintf(`{"resource_type": "resource-manager.%s", "resource_id": %q}`, kind, id)
	}
	cloud := place("cloud", estate.ID("cloud", "example-shop"))
	in := func(folder string) string { return cloud + "," + place("folder", estate.ID("folder", folder)) }
	for _, e := range []struct{ event, path, resource string }{
		{"compute.DeleteInstance", in("prod"), "own-vm"}, {"network.DeleteSubnet", in("prod"), "own-subnet"},
		{"mdb.mysql.DeleteCluster", in("prod"), "own-db"}, {"compute.DeleteInstance", in("dev"), "other-vm"},
		{"compute.DeleteInstance", in(estate.ForeignFolder), estate.Foreign + "vm"},
		{"resourcemanager.UpdateCloud", cloud, "whole-cloud"}, {"resourcemanager.UpdateCloud", place("cloud", "another"), estate.Foreign + "cloud"},
		{"organizationmanager.DeleteGroup", "", "whole-organization"},
	} {
		entry := &logging.LogEntry{}
		if err := protojson.Unmarshal(fmt.Appendf(nil, `{"timestamp": %q, "message": "DONE yandex.cloud.audit.%s anna@example.com shop %s", "json_payload":
			{"authentication": {"subject_id": "u1", "subject_name": "anna@example.com"}, "resource_metadata": {"path": [%s]}}}`, at, e.event, e.resource, e.path), entry); err != nil {
			t.Fatal(err)
		}
		c.estate.Add(entry, estate.ID("logs", "balancer"))
	}
	r, args := c.serve(t), `{"group":"balancer"}`
	r.want("monitoring_logs", args, "entries: 6", "anna@example.com shop other-vm", "whole-cloud", "whole-organization", "!"+estate.Foreign)
	r.only("prod").want("monitoring_logs", args, "entries: 3", "(not visible) shop own-vm", "!other-vm", "!whole-", "!anna")
	r.want("monitoring_logs", `{"group":"balancer","text":"anna@"}`, "entries: 6")
	r.only("prod").want("monitoring_logs", `{"group":"balancer","text":"anna@"}`, "entries: 0")
	r.only("prod").want("monitoring_logs", `{"group":"balancer","text":"DeleteSubnet"}`, "entries: 1", "own-subnet")
	r.only("prod", "dev").want("monitoring_logs", `{"group":"balancer","folder":"prod"}`, "entries: 4", "other-vm")
	r.without("vpc", "db", "iam").want("monitoring_logs", args, "entries: 3", "own-vm", "other-vm", "whole-cloud", "!anna")
}

func TestABalancersRequestsAreReadFromThePayload(t *testing.T) {
	c := demoCompany()
	for i, request := range []map[string]any{
		{"http_method": "GET", "authority": "shop.example.com", "request_uri": "/?session=CANARY", "http_status": "200", "referer": "https://example.com/502/CANARY"},
		{"http_method": "POST", "authority": "shop.example.com", "request_uri": "/api", "http_status": 502, "error_details": "no_healthy_backend"},
	} {
		payload, err := structpb.NewStruct(request)
		if err != nil {
			t.Fatal(err)
		}
		c.estate.Add(&logging.LogEntry{
			Timestamp: timestamppb.New(now.Add(time.Duration(i-5) * time.Minute)), JsonPayload: payload,
			Resource: &logging.LogEntryResource{Type: "alb.loadBalancer", Id: estate.ID("alb", "shop-alb")},
		}, estate.ID("logs", "balancer"))
	}
	r := c.serve(t)
	r.want("monitoring_logs", `{"group": "balancer"}`, "entries: 2", "status=200 GET shop.example.com/", "!CANARY")
	r.want("monitoring_logs", `{"group": "balancer", "text": "502"}`, "entries: 1", "status=502 POST shop.example.com/api no_healthy_backend")
	r.want("monitoring_logs", `{"group": "balancer", "text": "CANARY"}`, "entries: 0")
}
