package infra

import (
	"fmt"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/access"
	alb "github.com/yandex-cloud/go-genproto/yandex/cloud/apploadbalancer/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/audittrails/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	nlb "github.com/yandex-cloud/go-genproto/yandex/cloud/loadbalancer/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/storage/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
)

// addJSON adds a message, written as JSON, to a company that is not being served yet.
func addJSON(t *testing.T, company *estate.Estate, message proto.Message, text string, under ...string) {
	t.Helper()
	if err := protojson.Unmarshal([]byte(text), message); err != nil {
		t.Fatal(err)
	}
	company.Add(message, under...)
}

func TestFindAndGet(t *testing.T) {
	w := demoFixture(t)
	w.Operations = Operations(w.estate, Sources{Costs: fixedCosts{}})
	w.check(t,
		expect("infra_find", `{"query": "10.10.1.21"}`, "instance|api-1", "dns_record|api.shop.internal.", "subnet|prod-a", "!api-2"),
		expect("infra_find", `{"query": "10.10.1.2"}`, "total: 1", "subnet|prod-a"),
		expect("infra_find", fmt.Sprintf(`{"query": %q}`, estate.PublicIP("shop-alb")), "app_balancer|shop-alb", "address|shop-ip", "dns_record|shop.example.com."),
		expect("infra_find", `{"query": "team=data", "kind": "buckets,db_clusters"}`, "total: 4", "data-lake", "events-ch"),
		expect("infra_find", `{"query": "shop.example.com"}`, "certificate|shop-cert", "http_router|shop-router"),
		expect("infra_find", `{"query": "x", "kind": "instanc"}`, "invalid_argument", "instance"),
		expect("infra_find", `{"query": "team:ml", "kind": "Virtual Machines"}`, "total: 3"),
		expect("infra_find", `{"query": "https://shop.example.com/api?x=1"}`, "http_router|shop-router"),
		expect("infra_find", `{"query": "10.10.1.21:8883"}`, "instance|api-1"),
		expect("infra_find", `{"query": "10.10.1.0/24"}`, "subnet|prod-a", "instance|web-1", "!web-2"),
		expect("infra_find", `{"query": "web-*", "kind": "vm"}`, "total: 2"),
		expect("infra_find", `{"query": "web-", "kind": "vm,disk", "limit": 1}`, "total: 4", "by_kind: 2 instance, 2 disk"),
		expect("infra_find", `{"query": "Postgres"}`, "total: 2", "engine postgresql"),
		expect("infra_find", `{"query": "orders", "kind": "database"}`, "db_cluster|orders-pg", "database|orders||staging-pg"),
		expect("infra_find", `{"kind": "addresses,registries,load balancers", "folder": "staging"}`, "total: 4"),
		expect("infra_get", `{"id": "10.10.1.21"}`, "name: api-1"),
		expect("infra_get", `{"id": "oncall@example.com"}`, "groups: sre"),
		expect("infra_get", `{"id": "example-shop"}`, "kind: cloud"),
		expect("infra_get", `{"id": "api:2.4.1"}`, "not_found", "only when kind names them"),
		expect("infra_get", `{"id": "api-1"}`, "disks: api-1-boot", "security_groups: api", "service_account: shop", "app=api", "app_target_group|api-targets", "billed_as: "+estate.ID("vm", "api-1")+", "+estate.ID("disk", "api-1-boot")),
		expect("infra_get", `{"id": "bastion"}`, "2 resources match", "security_group"),
		expect("infra_get", `{"id": "bastion", "kind": "security_group"}`, "ingress: tcp/22 0.0.0.0/0", "instance|bastion"),
		expect("infra_get", `{"id": "orders-pg"}`, "engine: postgresql", "db_host|"+estate.Host("orders-pg-a")),
		expect("infra_get", `{"id": "example.com"}`, "kind: dns_zone", "dns_record|www.example.com."),
		expect("infra_get", `{"id": "shop", "kind": "sa"}`, "instance|api-1", "function|payment-webhook|function_version service_account", "container|pdf-renderer"),
		expect("infra_get", `{"id": "shop-ip"}`, "app_balancer|shop-alb|ip"),
		expect("infra_get", `{"id": "shop-backups"}`, "size: 4.1TB", "team=platform"),
		expect("infra_overview", `{}`, "24 instance", "21 with 114 vCPU", "disk_size: 2.5TB", "prod|11|48|116GB|988GB", "unhealthy: 6", "staging-search|staging|crashed", "sessions-valkey|prod|degraded",
			"k8s-node-3|prod|not_ready", "target api-2 unhealthy", "!staging-pg", "!legacy-crm"),
	)
	w.Without = []string{"cost", "vpc"}
	w.check(t, expect("infra_get", `{"id": "api-1"}`, "!billed_as", "!security_groups", "!subnet", "may not see all of it: vpc"),
		expect("infra_get", `{"id": "prod-a"}`, "not_found", "may not see all of it: vpc"),
		expect("infra_find", `{"kind": "subnet"}`, "error: denied"))
}

func TestHistory(t *testing.T) {
	demoFixture(t).check(t,
		expect("infra_history", `{"folder": "prod", "since": "2h"}`, "total: 3", "security_group bastion|Update security group rules|oncall@example.com|done",
			"terraform|failed (ResourceExhausted)", "!shop-router", "!ci-runner", "deleted resources"),
		expect("infra_history", `{"id": "prod", "since": "2 hours"}`, "total: 3"),
		expect("infra_history", `{"id": "legacy-crm"}`, "total: 2", "Stop instance|platform@example.com"),
		expect("infra_history", `{"id": "shop-assets"}`, "total: 1", "Created", "changes to a bucket since"),
		expect("infra_history", `{"folder": "dev", "since": "9999d"}`, "bucket dev-dumps|Created", "registry dev-images|Created"),
		expect("infra_history", `{"since": "yesterday"}`, "00:00", "instance api-2"),
		expect("infra_history", `{"folder": "prod", "since": "last 2 hours"}`, "total: 3"),
		expect("infra_history", `{"since": "2999-01-01"}`, "in the future"),
		expect("infra_history", `{"since": "lately"}`, "invalid_argument"),
	)
}

func TestHistorySaysWhereDeletionsAre(t *testing.T) {
	company, dev := newCompany(), estate.ID("folder", "dev")
	addJSON(t, company, &audittrails.Trail{}, fmt.Sprintf(`{"id": "t", "folder_id": %q, "status": "ACTIVE", "destination": {"cloud_logging": {"log_group_id": %q}},
		"filtering_policy": {"management_events_filter": {"resource_scopes": [{"id": %[1]q, "type": "resource-manager.folder"}]}}}`, dev, estate.ID("logs", "dev-default")))
	w := fixtureOf(t, company)
	w.check(t,
		expect("infra_history", `{"folder": "dev"}`, "monitoring_logs", "group="+estate.ID("logs", "dev-default")),
		expect("infra_history", `{"id": "gone-vm", "folder": "dev"}`, "not_found", "monitoring_logs"),
		expect("infra_history", `{"folder": "prod"}`, "prod-audit to bucket audit-logs", "!monitoring_logs"),
		expect("infra_history", `{"folder": "data"}`, "no active audit trail is known for data."), // its trail is in error
		expect("infra_history", `{}`, "monitoring_logs", "prod-audit", "is known for data, ml, staging."),
	)
	w.Without = []string{"monitoring_logs"}
	w.check(t, expect("infra_history", `{"folder": "dev"}`, "a person can look", "t to log group default", "!monitoring_logs"))
	w.Without, w.Folders = nil, []string{"staging"}
	w.check(t, expect("infra_history", `{"id": "gone-vm"}`, "is known for staging.", "!audit-logs", "!group="))
}

func TestAccess(t *testing.T) {
	company := newCompany()
	addJSON(t, company, &access.AccessBinding{}, `{"role_id": "viewer", "subject": {"type": "system", "id": "group:organization:`+estate.OrganizationID+`:users"}}`, estate.ID("folder", "ml"))
	w := fixtureOf(t, company)
	w.check(t,
		expect("iam_access", `{"subject": "oncall@example.com"}`, "auditor|organization|group sre", "compute.admin|cloud example-shop|group sre", "viewer|folder ml|all members", "!direct"),
		expect("iam_access", `{"subject": "contractor@example.com"}`, "editor|folder prod|direct", "editor|folder dev|group developers"),
		expect("iam_access", `{"subject": "oncall"}`, "subject: oncall@example.com"),
		expect("iam_access", `{"subject": "shop"}`, "lockbox.payloadViewer|secret db-password|direct", "function payment-webhook|allUsers", "!folder ml"),
		expect("iam_access", `{"resource": "db-password"}`, "shop|service_account|lockbox.payloadViewer", "terraform|service_account|admin|cloud example-shop", "folder prod", "!folder dev"),
		expect("iam_access", `{"resource": "example-shop"}`, "total: 6"),
		expect("iam_access", `{"role": "admin"}`, "total: 4"),
		expect("iam_access", `{"role": "logging.reader"}`, "total: 4", "may also give that role's rights"),
		expect("iam_access", `{"role": "admn"}`, "no such role", "admin"),
	)
	w.Folders = []string{"dev"}
	w.check(t, expect("iam_access", `{}`, "total: 2", "ci|service_account|admin", "the cloud and organization level"))
}

func TestTargets(t *testing.T) {
	company := newCompany()
	web, api := estate.ID("backends", "web-backends"), estate.ID("backends", "api-backends")
	addJSON(t, company, &alb.HttpRouter{}, fmt.Sprintf(`{"id": "r", "name": "wild", "folder_id": %q, "virtual_hosts": [{"authority": ["*.example.com"], "routes": [
		{"http": {"match": {"http_method": ["POST"]}, "route": {"backend_group_id": %q}}},
		{"http": {"match": {"path": {"regex_match": "/v[0-9]"}}, "route": {"backend_group_id": %q}}}]}]}`, estate.ID("folder", "prod"), api, web))
	addJSON(t, company, &alb.LoadBalancer{}, fmt.Sprintf(`{"id": "b", "name": "wild-alb", "folder_id": %q, "listeners": [{"http": {"handler": {"http_router_id": "r"}}}]}`, estate.ID("folder", "prod")))
	fixtureOf(t, company).check(t,
		expect("lb_targets", `{"url": "https://WWW.example.com/api/orders?x=1"}`, "www.example.com/api* to api-backends", "api-1|healthy", "api-2|unhealthy", "!web-1", "!wild"),
		expect("lb_targets", `{"url": "shop.example.com"}`, "by_health: 2 healthy", "web-1", "!api-1"),
		expect("lb_targets", `{"url": "shop.example.com/catalog.php"}`, "to redirect", "total: 0"),
		expect("lb_targets", `{"url": "static.example.com/a.png"}`, "bucket shop-assets", "!no_targets_found"),
		expect("lb_targets", `{"url": "new.example.com/v2"}`, "(conditional) to api-backends", "*.example.com~/v[0-9] to web-backends"),
		expect("lb_targets", `{"url": "new.example.com/v2/x"}`, "(conditional)", "!web-backends"),
		expect("lb_targets", `{"url": "shop.example.org"}`, "not_found", "Check url", "shop.example.com"),
		expect("lb_targets", `{"balancer": "devices-nlb", "unhealthy": true}`, "total: 1", "api-2"),
	)
}

func TestVulnerabilitiesOfARepository(t *testing.T) {
	demoFixture(t).check(t,
		expect("registry_vulnerabilities", `{"image": "api"}`, "total: 4", "images_scanned: 2", "api:2.3.0", "api:2.4.1"),
		expect("registry_vulnerabilities", `{"image": "cr.yandex/another/api:latest"}`, "not_found"),
		expect("registry_vulnerabilities", `{"image": "api:2.3*"}`, "total: 3"),
		expect("registry_vulnerabilities", fmt.Sprintf(`{"image": "cr.yandex/%s/api:latest"}`, estate.ID("registry", "shop-images")), "total: 1"),
	)
}

func reach(from, to string, port int, want ...string) testCase {
	return expect("vpc_reachability", fmt.Sprintf(`{"from": %q, "to": %q, "port": %d}`, from, to, port), want...)
}

func TestReachability(t *testing.T) {
	const allowed, blocked, cannotTell = "verdict: allowed", "verdict: blocked", "verdict: cannot tell"
	w := demoFixture(t)
	w.check(t,
		reach("api-1", "orders-pg", 6432, allowed, "security group db, rule tcp/6432 group api"),
		reach("10.10.1.21", "orders-pg", 6432, allowed),
		reach("airflow", "orders-pg", 6432, allowed, "rule tcp/6432 10.10.8.0/24"),
		reach("web-1", "orders-pg", 6432, blocked, "decided_by: ingress", "only for tcp/6432 group api"),
		reach("api-1", "orders-pg", 5432, blocked, "no ingress rule"),
		reach("orders-pg", "api-1", 8883, blocked, "decided_by: egress"),
		reach("k8s-node-1", "k8s-node-2", 10250, allowed, "rule any self"),
		reach("shop-alb", "web-1", 8080, allowed, "group balancer"),
		reach("bastion", "legacy-crm", 22, blocked, "is stopped"),
		reach("dev-sandbox", "api-1", 8883, blocked, "decided_by: route", "another network"),
		reach("dev-sandbox", "bastion", 22, allowed, "over the internet"),
		reach("dev-sandbox", "10.10.0.5", 22, blocked, "private address"),
		reach("internet", "dev-sandbox", 5432, allowed, "dev-default"),
		reach("internet", "vpn", 22, blocked, "203.0.113.0/28"),
		reach("203.0.113.5", "vpn", 22, allowed),
		reach("203.0.113.16", "vpn", 22, blocked),
		reach("internet", "staging-app", 80, blocked, "no public address"),
		reach("internet", "events-ch", 8443, allowed),
		reach("internet", "shop-alb", 443, allowed),
		reach("internet", "promo-alb", 22, blocked, "no listener"),
		reach("internet", "devices-nlb", 8883, allowed, "targets: 2 allowed", "on target api-1: security group api, rule tcp/8883"),
		reach("internet", estate.PublicIP("devices-nlb"), 8883, allowed),
		reach("internet", "devices-nlb", 22, blocked, "no listener"),
		reach("internet", "staging-nlb", 80, blocked, "has no targets"),
		reach("staging-app", "devices-nlb", 8883, blocked, "no route to a NAT gateway"),
		reach("devices-nlb", "api-1", 8883, "invalid_argument", "Give the client"),
		reach("internet", "www.example.com", 443, allowed, "shop-alb"),
		reach("api-1", estate.Host("orders-pg-a"), 0, allowed, "port: 6432"),
		reach("198.18.235.0/24", "api-1", 8883, allowed),
		reach("198.18.235.7", "orders-pg", 6432, blocked, "decided_by: ingress"),
		reach("web-1", "example.org", 443, "not_found", "'internet'"),
		reach("203.0.113.0/29", "vpn", 22, allowed),
		reach("203.0.113.0/24", "vpn", 22, cannotTell),
		reach("prod-k8s", "orders-pg", 6432, "means its master"),
		reach("web-1", "internet", 443, allowed, "gateway prod-nat"),
		reach("airflow", "198.51.100.7", 25, blocked, "decided_by: egress"),
		reach("staging-app", "internet", 443, blocked, "no route to a NAT gateway"),
		reach("web-1", "vpn", 22, blocked),
		reach("web-1", estate.PublicIP("vpn"), 22, cannotTell), // the NAT gateway's address is not known
		reach("web-1", "192.168.5.5", 443, cannotTell, "192.168.0.0/16 to 10.10.0.6"),
		reach("10.10.1.99", "orders-pg", 6432, cannotTell, "no visible resource has 10.10.1.99"),
		reach("internet", "198.51.100.7", 80, "invalid_argument"),
		reach("web-1", "api-1:8080", 0, allowed),
		reach("payment-webhook", "orders-pg", 6432, "not_found", "198.19.0.0/16"),
		reach("198.19.0.0/16", "orders-pg", 6432, cannotTell),
		reach("web-1", "api-1", 0, "port is required"),
	)
	w.Folders = []string{"data"} // its network, routes and some groups are in prod
	w.check(t, reach("airflow", "internet", 443, cannotTell), reach("airflow", "reports", 80, allowed))
}

func TestANetworkBalancerIsJudgedByEachTargetOnItsOwnPort(t *testing.T) {
	company, prod, subnet := newCompany(), estate.ID("folder", "prod"), estate.ID("subnet", "prod-a")
	addJSON(t, company, &nlb.TargetGroup{}, fmt.Sprintf(`{"id": "mixed", "folder_id": %q, "targets": [
		{"subnet_id": %[2]q, "address": "10.10.1.11"}, {"subnet_id": %[2]q, "address": "10.10.1.21"}, {"subnet_id": %[2]q, "address": "10.10.1.99"}]}`, prod, subnet))
	addJSON(t, company, &nlb.NetworkLoadBalancer{}, fmt.Sprintf(`{"id": "inner", "folder_id": %q, "type": "INTERNAL", "attached_target_groups": [{"target_group_id": "mixed"}],
		"listeners": [{"address": "10.10.1.100", "port": 443, "target_port": 8883, "protocol": "TCP"}]}`, prod))
	fixtureOf(t, company).check(t,
		reach("bastion", "inner", 443, "verdict: allowed", "targets: 1 blocked, 1 allowed, 1 cannot tell", "on target api-1"),
		reach("bastion", "inner", 8883, "no listener"),
		reach("internet", "inner", 443, "verdict: blocked", "no public address"),
	)
}

func TestExposure(t *testing.T) {
	w := demoFixture(t)
	reply := w.Must(t, "infra_exposure", "{}")
	const want = "[dev-sandbox jupyter bastion events-ch prod-k8s shop-alb static-alb promo-alb devices-nlb data-pipelines cdn.example.com dev-dumps shop-assets partner-api payment-webhook preview-app] [legacy-crm vpn staging-nlb]"
	if got := fmt.Sprint(reply.Tables[0].Column("name"), reply.Tables[2].Column("name")); got != want {
		t.Errorf("open and limited:\n%s", reply.Text())
	}
	w.check(t, expect("infra_exposure", `{"folder": "staging"}`, "tcp/80 from 0.0.0.0/0 (group staging-open)"))
	w.check(t, expect("infra_exposure", `{"port": 22}`, "open: 2", "tcp/22 from 0.0.0.0/0 (group bastion)", "!shop-alb", "!bucket|"))

	w = demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "SecurityGroupService", Code: codes.PermissionDenied})
	w.check(t,
		expect("infra_exposure", `{"port": 22}`, "open: 0", "unknown: 5", "limited: 1", "complete: false"),
		expect("security_posture", `{"check": "exposure"}`, "unknown|exposure|instance vpn"),
		reach("api-1", "orders-pg", 6432, "cannot tell"),
	)
}

func TestExposureWithoutARule(t *testing.T) {
	company, ml := newCompany(), estate.ID("folder", "ml")
	addJSON(t, company, &compute.Instance{}, fmt.Sprintf(`{"id": "bare", "folder_id": %q, "status": "RUNNING",
		"network_interfaces": [{"subnet_id": %q, "primary_v4_address": {"one_to_one_nat": {"address": "198.51.100.9"}}}]}`, ml, estate.ID("subnet", "ml-a")))
	for name, policy := range map[string]string{
		"by-policy":    `{"Statement": {"Effect": "Allow", "Principal": "*"}}`,
		"by-condition": `{"Statement": [{"Effect": "Allow", "Principal": "*", "Condition": {"IpAddress": {}}}]}`,
	} {
		addJSON(t, company, &storage.Bucket{}, fmt.Sprintf(`{"name": %q, "folder_id": %q, "policy": %s}`, name, ml, policy))
		addJSON(t, company, &storage.BucketStats{}, fmt.Sprintf(`{"name": %q}`, name))
	}
	addJSON(t, company, &alb.LoadBalancer{}, fmt.Sprintf(`{"id": "bare-alb", "folder_id": %q, "network_id": %q, "listeners": [{"http": {},
		"endpoints": [{"addresses": [{"external_ipv4_address": {"address": "198.51.100.10"}}], "ports": [8080]}]}]}`, ml, estate.ID("net", "prod-net")))
	addJSON(t, company, &access.AccessBinding{}, `{"role_id": "storage.viewer", "subject": {"type": "system", "id": "allAuthenticatedUsers"}}`, ml)
	fixtureOf(t, company).check(t, expect("infra_exposure", `{"folder": "ml"}`,
		"all ports: no security group applies", "198.51.100.10|tcp/8080: no security group applies", "limited: 1", "by-policy|ml|its policy allows anyone whom a role or its ACL lets in", "!by-condition", "folder|ml|ml||allAuthenticatedUsers has storage.viewer"))
}

func TestPosture(t *testing.T) {
	w := demoFixture(t)
	w.check(t,
		expect("security_posture", `{}`, "!next:", "total: 37", "by_severity: 10 high, 13 medium, 11 low, 3 unknown",
			"high|exposure|instance bastion", "high|exposure|instance jupyter", "high|exposure|instance dev-sandbox", "high|exposure|db_cluster events-ch",
			"high|exposure|bucket dev-dumps", "medium|exposure|function payment-webhook", "medium|exposure|container preview-app", "medium|exposure|k8s_cluster prod-k8s",
			"terraform has admin", "ci has admin", "contractor@example.com has editor, and last signed in 240d ago",
			"unused for 310d", "unused for 200d", "not rotated for 420d", "high|certificates|certificate shop-cert",
			"db_cluster blog-mysql|prod|last backup 12d ago", "db_cluster dev-mongo|dev|stopped; no backup", "disk airflow-data|data|last snapshot 45d ago",
			"audit_trail data-audit", "audit|folder data", "kms_key lake-key", "secret payment-api-key", "Kubernetes 1.28",
			// The near misses.
			"!instance vpn", "!instance staging-app", "!shop-alb", "!shop-backups", "!resize-images", "!yclens", "!service_account etl", "!static-cert",
			"!prod-data", "!db-password", "!events-kafka", "!orders-pg", "!audit|folder prod", "!developers"),
		expect("security_posture", `{"check": "backups", "severity": "high"}`, "total: 1"),
	)
	company := newCompany()
	addJSON(t, company, &access.AccessBinding{}, `{"role_id": "resource-manager.admin", "subject": {"type": "userAccount", "id": "granter"}}`, estate.CloudID)
	fixtureOf(t, company).check(t, expect("security_posture", `{"check": "roles"}`, "granter has resource-manager.admin"))

	w.Folders = []string{"dev"}
	w.check(t, expect("security_posture", `{"check": "audit"}`, "unknown|audit|folder dev"))

	w = demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "postgresql.v1.BackupService", Code: codes.PermissionDenied})
	w.check(t, expect("security_posture", `{"check": "backups"}`, "!orders-pg", "blog-mysql", "complete: false"))
}
