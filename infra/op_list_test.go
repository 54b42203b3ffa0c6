package infra

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/resourcemanager/v1"
	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/lists"
	"yclens/internal/o200k"
	"yclens/internal/op"
)

func TestFilters(t *testing.T) {
	demoFixture(t).check(t,
		expect("compute_instances", `{"folder": "DEV, ml"}`, "total: 6", "ci-runner|dev", "jupyter|ml"),
		expect("compute_instances", `{"name": "WEB-"}`, "total: 2", "web-1|"+estate.ID("vm", "web-1")),
		expect("compute_instances", `{"status": "Stopped"}`, "total: 2", "legacy-crm"),
		expect("compute_instances", `{"status": "deleting"}`, "total: 0"),
		expect("compute_instances", `{"status": "asleep"}`, "invalid_argument", "stopped"),
		expect("compute_instances", `{"label": "label.team=shop,app=web,app=api"}`, "total: 4"),
		expect("compute_instances", `{"label": "team=nobody"}`, "not_found", "In use", "shop"),
		expect("compute_instances", `{"name": "wbe-1"}`, "not_found", "web-1"),
		expect("compute_instances", `{"folder": "prud"}`, "not_found", "prod"),
		expect("compute_instances", `{"subnet": "prod-public", "public_ip": true}`, "total: 2", "bastion", "vpn"),
		expect("compute_instances", `{"zone": "ru-central1-b", "preemptible": true}`, "total: 0"),
		expect("compute_disks", `{"unattached": true}`, "total: 3", "total_size: 730GB", "old-export"),
		expect("compute_disks", `{"instance": "legacy-crm"}`, "total: 2", "total_size: 450GB"),
		expect("compute_disks", `{"no_backup_days": 7, "folder": "prod,data"}`, "airflow|45d ago", "web-2|never", "!web-1-boot", "!restore-check|"),
		expect("compute_images", `{"public": true, "name": "ubuntu"}`, "total: 2", "name|id|status|family", estate.ID("image", "ubuntu-2204-lts"), "!previous"),
		expect("db_clusters", `{"no_backup_days": 7}`, "total: 3", "blog-mysql", "dev-mongo", "staging-pg", "!events-kafka|"),
		expect("db_clusters", `{"status": "degraded"}`, "total: 1", "sessions-valkey"),
		expect("db_hosts", `{"cluster": "orders-pg"}`, "total: 2", "master", "replica"),
		expect("db_hosts", `{"cluster": "order"}`, "not_found", "orders-pg"),
		expect("storage_buckets", `{"public": true}`, "total: 2", "total_size: 911GB", "!shop-backups"),
		expect("storage_buckets", `{"label": "team=data"}`, "total: 1", "data-lake"),
		expect("dns_records", `{"zone": "example.com", "type": "txt"}`, "total: 1", "withheld"),
		expect("iam_keys", `{"unused_days": 90}`, "total: 2", "old-backup", "ci"),
		expect("iam_keys", `{"older_than_days": 300}`, "total: 2", "old-backup|static", "terraform|authorized"),
		expect("db_clusters", `{}`, "total: 9", "by_status: 7 running, 2 stopped", "by_health: 6 alive, 1 degraded"),
		expect("iam_users", `{"groups": "sre"}`, "total: 2", "oncall@example.com"),
		expect("org_quotas", `{"min_percent": 90}`, "total: 2"),
		expect("security_certificates", `{"expires_in_days": 30}`, "total: 1", "in 9d"),
		expect("serverless_triggers", `{"target": "resize-images"}`, "total: 1", "bucket shop-assets"),
		expect("serverless_workflow_executions", `{"status": "failed"}`, "Upload to the lake (HTTP_CALL_502)"),
		expect("registry_vulnerabilities", `{"cve": "cve-2024-3094"}`, "total: 2", "api:2.3.0", "tools:latest", "!api:2.4.1", "unknown: web:1.9.0"),
		expect("registry_vulnerabilities", `{"image": "api:latest"}`, "total: 1", "!unknown"),
	)
}

func TestFiltersAsModelsSpellThem(t *testing.T) {
	w := demoFixture(t)
	w.check(t,
		expect("compute_instances", `{"folder": "dev", "public_ip": false}`, "total: 2", "!dev-sandbox", "public_ip=false keeps only"),
		expect("storage_buckets", `{"public": "false"}`, "total: 3", "!dev-dumps"),
		expect("compute_instances", `{"name": ["web-*", "API-1"]}`, "total: 3", "!note"),
		expect("compute_instances", `{"name": "web-1,wbe-2"}`, "total: 1", "Value 2 of name matches no instance"),
		expect("compute_instances", `{"label": "team:ml"}`, "total: 3"),
		expect("compute_instances", `{"label": "team=ml,env=prud"}`, "not_found", "hint: Check label. Nearest: prod."),
		expect("compute_instances", `{"status": "ACTIVE"}`, "total: 21"),
		expect("compute_instances", `{"status": "unhealthy"}`, "total: 1", "staging-search"),
		expect("db_clusters", `{"status": "unhealthy"}`, "total: 1", "sessions-valkey"),
		expect("k8s_nodes", `{"status": "NotReady"}`, "total: 1"),
		expect("db_clusters", `{"engine": ["Postgres", "redis", "Click House"]}`, "total: 4"),
		expect("security_posture", `{"check": "certificate"}`, "total: 1"),
		expect("db_hosts", `{"cluster": ["orders-pg", "BLOG-MYSQL", "orders-pg"]}`, "total: 3", "blog-mysql"),
		expect("lb_targets", `{"balancer": "shop-alb,devices-nlb"}`, "total: 6"),
		expect("db_backups", `{"cluster": "dev-mongo"}`, "total: 0"),
		expect("compute_snapshots", `{"disk": "api-1-boot"}`, "total: 0"),
		expect("compute_snapshots", `{"disk": "nothing"}`, "not_found", "hint: Check disk: no name is near it."),
		expect("registry_vulnerabilities", `{"cve": "2024-3094"}`, "total: 2"),
		expect("registry_vulnerabilities", `{"cve": "CVE-2021-44228"}`, "total: 0"),
		expect("registry_vulnerabilities", `{"cve": "log4shell"}`, "invalid_argument"),
		expect("registry_vulnerabilities", `{"cve": "xz-utils"}`, "invalid_argument"),
		expect("vpc_security_groups", `{"name": "db"}`, "egress", "(none allowed)"),
	)
	w.Folders = []string{"dev"}
	w.check(t, expect("compute_snapshots", `{"disk": "api-1-boot"}`, "not_found"))

	w = demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{ID: "dev-dumps", Code: codes.PermissionDenied})
	w.check(t, expect("storage_buckets", `{"public": false}`, "total: 3", "complete: false"))
}

func TestPagesJoinUpAndOneListingServesThemAll(t *testing.T) {
	w := demoFixture(t)
	w.cloud.SetPageSize(2)
	want := w.Must(t, "compute_instances", `{"limit": 1000}`).Tables[0].Column("name")
	if len(want) != len(estate.Own[*compute.Instance](demoCompany())) {
		t.Fatalf("upstream pages were lost: %v", want)
	}
	w.cloud.ResetCalls()
	var got []string
	for cursor := "0"; cursor != ""; {
		page := w.Must(t, "compute_instances", fmt.Sprintf(`{"limit": 5, "cursor": %q}`, cursor))
		if page.Facts.Get("total") != op.Count(len(want)) {
			t.Errorf("a page's total is %v", page.Facts.Get("total"))
		}
		got, cursor = append(got, page.Tables[0].Column("name")...), page.Next
	}
	w.Must(t, "compute_instances", `{"folder": "dev", "status": "running"}`)
	if !slices.Equal(got, want) || len(w.cloud.Calls("")) > 0 {
		t.Errorf("got %v after %d requests", got, len(w.cloud.Calls("")))
	}
}

func TestAGapIsNamedAndNotCached(t *testing.T) {
	prod := estate.ID("folder", "prod")
	for want, fault := range map[string]fakecloud.Fault{
		"(no answer): instance in prod": {Method: "InstanceService", ID: prod, NextPage: true, Code: codes.Internal},
		"role compute.auditor":          {Method: "InstanceService", ID: prod, Code: codes.PermissionDenied},
		"(rate limit): instance":        {Method: "InstanceService", ID: prod, Code: codes.ResourceExhausted},
		"everything in " + prod:         {Method: "FolderService", ID: prod, Code: codes.PermissionDenied},
	} {
		w := demoFixture(t)
		w.cloud.SetPageSize(5)
		restore := w.cloud.Inject(fault)
		w.check(t,
			expect("compute_instances", `{}`, "total: 12", "complete: false", want, "!web-1"),
			expect("compute_instances", `{"folder": "prod"}`, "error:", "!total", "!not_found"),
			expect("compute_instances", `{"name": "web-1"}`, "complete: false", "!error"),
			expect("infra_get", `{"id": "web-1"}`, "in what could be read", "!not_found"),
		)
		restore()
		w.check(t, expect("compute_instances", `{}`, "total: 24", "!complete: false"))
	}
}

func TestOneDeniedEngineOrBucketHidesNoOther(t *testing.T) {
	w := demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "mdb.mysql", Code: codes.PermissionDenied})
	w.cloud.Inject(fakecloud.Fault{ID: "dev-dumps", Code: codes.PermissionDenied})
	w.check(t,
		expect("db_clusters", `{}`, "orders-pg", "complete: false", "managed-mysql.auditor"),
		expect("storage_buckets", `{}`, "total: 5", "not read", "in dev-dumps", "complete: false"),
	)
}

func TestMissingRolesAreNamed(t *testing.T) {
	w := demoFixture(t)
	if missing, err := w.estate.MissingRoles(t.Context()); len(missing) > 0 || err != nil {
		t.Fatalf("with every role: %v, %v", missing, err)
	}
	for _, method := range []string{"mdb.mysql", "postgresql.v1.UserService", "GetOpenapiSpec", "/monitoring/", "LogReading", "billing.v1"} {
		w.cloud.Inject(fakecloud.Fault{Method: method, Code: codes.PermissionDenied})
	}
	missing, err := w.estate.MissingRoles(t.Context())
	roles := lists.Map(missing, func(m MissingRole) string { return m.Role })
	if err != nil || fmt.Sprint(roles) != "[api-gateway.viewer billing.accounts.viewer logging.reader managed-mysql.auditor managed-postgresql.viewer monitoring.viewer]" ||
		fmt.Sprint(missing[3:5]) != "[{managed-mysql.auditor [data dev ml prod staging] [db_backups db_clusters]} {managed-postgresql.viewer [prod staging] [db_users]}]" {
		t.Errorf("missing roles: %v, %v", missing, err)
	}
	w.cloud.Inject(fakecloud.Fault{Method: "vpc", Code: codes.Unavailable})
	if _, err := w.estate.MissingRoles(t.Context()); err == nil {
		t.Error("an outage passed for a granted role")
	}
}

func TestScope(t *testing.T) {
	company := newCompany()
	twin := estate.ID("folder", "twin")
	company.Add(&resourcemanager.Folder{Id: twin, CloudId: estate.CloudID, Name: "dev"})
	company.Add(&compute.Instance{Id: "fhmtwin", FolderId: twin, Name: "ci-runner"})
	w := connect(t, company, Config{Clouds: []string{estate.CloudID}, Folders: []string{twin}})
	w.check(t,
		expect("org_folders", `{}`, "total: 7", "!foreign-sandbox"),
		expect("compute_instances", `{"name": "ci-runner"}`, "dev ("+twin+")"),
		expect("compute_instances", `{"folder": "dev"}`, "2 resources match", twin),
		expect("infra_get", `{"id": "ci-runner"}`, "2 resources match", "fhmtwin"),
	)
	w.Folders = []string{"dev"}
	w.check(t, expect("compute_instances", `{}`, "error: denied"))
	w.Folders = []string{"gone"}
	w.check(t, expect("compute_instances", `{}`, "error: denied"))
	w.Folders = []string{"ml"}
	w.check(t,
		expect("org_folders", `{}`, "total: 1", "!example-shop"), expect("compute_zones", `{}`, "total: 4"),
		expect("org_clouds", `{}`, "error: denied"), expect("org_quotas", `{}`, "error: denied"), expect("iam_users", `{}`, "error: denied"),
	)
	connect(t, company, Config{}).check(t, expect("compute_instances", `{}`, "error: unavailable", "cloud.folders"))
}

// A bucket's name is global, so by the time its details are read it can belong to someone else.
func TestAnItemFromAnotherFolderIsDropped(t *testing.T) {
	own, foreign := &Resource{Name: "own"}, &Resource{Name: "foreign", FolderID: "other"}
	got := normalizeItems([]item{foreign, own}, &record{Resource: &Resource{FolderID: "mine"}})
	if !slices.Equal(got, []item{own}) || own.FolderID != "mine" {
		t.Errorf("kept %d items, and the folder of the first is %q", len(got), own.FolderID)
	}
}

func TestTooManyParentsAreRefused(t *testing.T) {
	company := newCompany()
	for i := range maxParents + 1 {
		company.Add(&iam.ServiceAccount{Id: fmt.Sprint("account-", i), FolderId: estate.ID("folder", "ml")})
	}
	fixtureOf(t, company).check(t, expect("iam_keys", `{}`, "error: too_large"), expect("iam_keys", `{"folder": "dev"}`, "total: 1"))
}

func TestALargeEstate(t *testing.T) {
	w := fixtureOf(t, estate.New(estate.Options{Now: now, FleetVMs: 2400, FleetFolders: 12}))
	for _, o := range w.Operations {
		text := w.Must(t, o.Name, argsOf(o.Name, "", "")).Text()
		if tokens := o200k.Count(text); tokens > op.DefaultBudget || strings.Contains(text, "Cut to fit") {
			t.Errorf("%s takes %d tokens:\n%s", o.Name, tokens, text)
		}
	}
	w.cloud.ResetCalls()
	w.check(t,
		expect("compute_instances", `{"limit": 100000}`, "total: 2424", "next:"),
		expect("infra_find", `{"query": "fleet-02399"}`, "total: 2", "instance|fleet-02399"),
		expect("infra_find", `{"query": "team=team-07", "kind": "vm"}`, "total: 200"),
		expect("infra_get", `{"id": "team-07-a"}`, "related: 200 instance", "next: cursor=30"),
		expect("infra_history", `{}`, "too many to read", "security_group bastion"),
	)
	if calls := w.cloud.Calls(""); len(calls) > 0 {
		t.Errorf("a warm search made %d requests", len(calls))
	}
}

func BenchmarkWarmCall(b *testing.B) {
	w := demoFixture(b)
	for _, name := range []string{"compute_instances", "compute_disks", "db_clusters", "infra_find"} {
		request, err := w.Operations[slices.IndexFunc(w.Operations, func(o *op.Operation) bool { return o.Name == name })].Bind([]byte(argsOf(name, "", "")))
		if err != nil {
			b.Fatal(err)
		}
		w.Must(b, name, argsOf(name, "", ""))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := request.Run(b.Context(), w.NewCall()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAnImagesLastScanIsAskedForOnce(t *testing.T) {
	w := demoFixture(t)
	w.Cache = nil
	images := len(w.Must(t, "registry_images", `{}`).Tables[0].Rows)
	w.cloud.ResetCalls()
	w.check(t, expect("registry_vulnerabilities", `{"cve": "CVE-2024-3094"}`, "total: 2"))
	if asked := len(w.cloud.Calls("GetLast")); asked != images {
		t.Errorf("%d requests for %d images", asked, images)
	}
	w.cloud.Inject(fakecloud.Fault{Method: "GetLast", Code: codes.PermissionDenied})
	w.check(t, expect("registry_vulnerabilities", `{}`, "error: upstream_denied"))
}
