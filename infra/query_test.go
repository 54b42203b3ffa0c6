package infra

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/mysql/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/vpc/v1"
	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// wantColumns compares the whole of some columns, which are named with spaces between them. A row's cells are joined by |.
func (w fixture) wantColumns(t *testing.T, name, args, columns string, want ...string) {
	t.Helper()
	reply := w.Must(t, name, args)
	var got []string
	for _, table := range reply.Tables {
		for i := range table.Rows {
			got = append(got, strings.Join(lists.Map(strings.Fields(columns), func(column string) string {
				if cells := table.Column(column); cells != nil {
					return cells[i]
				}
				return "no column " + column
			}), "|"))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s %s: %s are %q, want %q in\n%s", name, args, columns, got, want, reply.Text())
	}
}

func vms(filter string, want ...string) testCase {
	return expect("compute_instances", fmt.Sprintf(`{"filter": %q}`, filter), want...)
}

func TestFilterOnAnyField(t *testing.T) {
	w := demoFixture(t)
	for filter, want := range map[string][]string{
		"name=WEB-*":                       {"web-1", "web-2"},
		"name=web-*,name!=web-1":           {"web-2"},
		"name=web-1,name=api-1,zone=*-a":   {"api-1", "web-1"},
		"name=" + estate.ID("vm", "web-1"): {"web-1"},
		"folder=d*,folder!=data":           {"ci-runner", "dev-preview", "dev-sandbox"},
		"subnet=prod-public,public_ip=yes": {"bastion", "vpn"},
		"Label.TEAM=ml,gpus=0":             {"inference", "jupyter"},
		"created=1999":                     nil,
		"zone=ru-central1-c":               nil,
		"platform=standard-v1":             nil,
		"folder=dev,label.team=ml":         nil,
		"vcpu=96":                          nil,
	} {
		w.wantColumns(t, "compute_instances", fmt.Sprintf(`{"filter": %q}`, filter), "name", want...)
	}
	w.check(t,
		vms("status!=running", "total: 3"),
		vms("ram=8", "total: 6"), vms("ram=8192MB", "total: 6"),
		vms(`label.team=""`, "total: 1", "dev-preview"), vms("label.team=(none)", "total: 1"), vms("label.team!=*", "total: 1"), vms("label.team=*", "total: 23"),
		vms("label.taem!=*", "total: 24", `No instance here has the label "taem"`, "team"),
		vms("colour=red", "error: invalid_argument", "platform", "label.KEY"),
		vms("preemptible=maybe", "error: invalid_argument", "preemptible=yes"),
		vms("zone=ru-central1-x", "error: not_found", "Check zone in filter", "ru-central1-a"),
		vms("platform=epyc", "error: not_found", "In use", "standard-v3"),
		vms(`name="web-*"`, "error: not_found"),
		vms("name=web-1,name=wbe-2", "error: not_found", "hint: Check name in filter. Nearest: web-2."),
		vms("name!=zzz*", "error: not_found", "hint: Check name in filter: no name is near it."),
		vms("folder!=prud", "error: not_found", "hint: Check folder in filter. Nearest: prod."),
		expect("compute_instances", `{"zone": "ru-central1-c"}`, "total: 0"),
		expect("compute_instances", `{"zone": "ru-central1-a", "filter": "zone=ru-central1-b"}`, "total: 0"),
		expect("compute_disks", `{"filter": "instance=(none)"}`, "total: 3"),
		expect("compute_disks", `{"filter": "type=network-ssd-io-m3"}`, "total: 0"),
		expect("db_hosts", `{"filter": "cluster=orders-*,role=replica"}`, "total: 1"),
		expect("storage_buckets", `{"filter": "public=no,label.team=data"}`, "total: 1", "data-lake"),
		expect("dns_records", `{"filter": "name=www.example.com"}`, "total: 1"),
	)
}

func TestAFilterOnTheFolderReadsNoOther(t *testing.T) {
	w := demoFixture(t)
	w.check(t, vms("folder=dev", "total: 3"))
	if calls := w.cloud.Calls("InstanceService"); len(calls) != 1 {
		t.Errorf("the requests were %v", calls)
	}
}

func TestGroups(t *testing.T) {
	w := demoFixture(t)
	var want []string
	for _, zone := range []string{"ru-central1-a", "ru-central1-b"} {
		var cores, memory int64
		found := estate.Own[*compute.Instance](demoCompany(), zone)
		for _, vm := range found {
			cores, memory = cores+vm.Resources.Cores, memory+vm.Resources.Memory
		}
		want = append(want, fmt.Sprintf("%s|%d|%d|%dGB", zone, len(found), cores, memory>>30))
	}
	w.wantColumns(t, "compute_instances", `{"by": "zone"}`, "zone count vcpu ram", want...)
	w.wantColumns(t, "compute_instances", `{"by": "zone", "sort": "vcpu", "limit": 1, "cursor": "1"}`, "zone count vcpu ram", want[0])
	w.wantColumns(t, "compute_instances", `{"by": "folder,preemptible", "folder": "dev"}`, "folder preemptible count", "dev|no|2", "dev|yes|1")
	w.wantColumns(t, "storage_buckets", `{"by": "label.team", "filter": "label.team=platform"}`, "label.team count size", "platform|2|4238GB")
	w.check(t,
		expect("compute_instances", `{"by": "label.team", "limit": 1}`, "total: 24", "groups: 6", "total_vcpu: 128", "next: cursor=1"),
		expect("compute_instances", `{"by": "label.team"}`, "(none)|1"),
		expect("db_clusters", `{"by": "zones"}`, "total: 9", "ru-central1-a|9", "ru-central1-b|2", "counts in the row of each"),
		expect("compute_instances", `{"by": "zone,folder,status"}`, "error: invalid_argument"),
		expect("compute_instances", `{"by": "zone", "show": "fqdn"}`, "error: invalid_argument", "hint: Use a field of by, or one of: count, vcpu, ram, gpus."),
	)
}

func TestGroupsKeepNamesakesApart(t *testing.T) {
	company, ml := newCompany(), estate.ID("folder", "ml")
	company.Add(&vpc.Subnet{Id: "twin", Name: "prod-public", FolderId: ml})
	company.Add(&compute.Instance{Id: "vm", FolderId: ml, NetworkInterfaces: []*compute.NetworkInterface{{SubnetId: "twin"}}})
	fixtureOf(t, company).wantColumns(t, "compute_instances", `{"by": "subnet", "subnet": "prod-public"}`, "subnet count",
		"prod-public ("+estate.ID("subnet", "prod-public")+")|2", "prod-public (twin)|1")
}

func TestSortAndShow(t *testing.T) {
	w := demoFixture(t)
	w.wantColumns(t, "compute_disks", `{"sort": "-size", "limit": 2}`, "size", "500GB", "400GB")
	w.wantColumns(t, "db_clusters", `{"sort": "-version,name", "limit": 4}`, "name version", "events-ch|25.8", "orders-pg|16", "staging-pg|16", "sessions-valkey|8.1-valkey")
	w.wantColumns(t, "org_quotas", `{"sort": "remaining", "limit": 2}`, "name remaining", "vpc.externalStaticAddresses.count|0", "managed-kubernetes.clusters.count|2")
	w.wantColumns(t, "registry_vulnerabilities", `{"sort": "-severity", "limit": 1}`, "severity", "critical")
	w.wantColumns(t, "compute_instances", `{"name": "web-1", "show": "preemptible,gpus,filesystems,label.nothing,platforms"}`,
		"preemptible gpus filesystems label.nothing platform", "no|0|||standard-v3")
	w.wantColumns(t, "db_clusters", `{"filter": "hosts=1,deletion_protection=no,folder=prod", "show": "deletion_protection"}`, "name deletion_protection", "blog-mysql|no", "search-os|no")
	w.wantColumns(t, "db_clusters", `{"filter": "outdated=yes", "show": "version_status,upgrade_to"}`, "name version_status upgrade_to", "dev-mongo|deprecated|8.0")
	w.wantColumns(t, "db_clusters", `{"sort": "last_backup", "folder": "data,dev"}`, "name last_backup", "dev-mongo|never", "events-ch|14h ago", "marts-gp|12h ago", "events-kafka|")
	w.wantColumns(t, "serverless_containers", `{"show": "url", "name": "preview-app"}`, "url", "https://"+estate.ID("container", "preview-app")+".containers.yandexcloud.net/")
	w.check(t, expect("infra_get", `{"id": "blog-mysql"}`, "deletion_protection: no"))
}

func TestWhatWasNotReadIsNeitherSetNorEmpty(t *testing.T) {
	company := newCompany()
	company.Add(&mysql.Cluster{Id: "old", Name: "old", FolderId: estate.ID("folder", "ml"), Config: &mysql.ClusterConfig{Version: "5.5"}})
	w := fixtureOf(t, company)
	w.cloud.Inject(fakecloud.Fault{Method: "ListHosts", ID: estate.ID("db", "orders-pg"), Code: codes.PermissionDenied})
	w.cloud.Inject(fakecloud.Fault{ID: "dev-dumps", Code: codes.PermissionDenied})
	w.wantColumns(t, "db_clusters", `{"sort": "hosts", "folder": "prod"}`, "name hosts", "blog-mysql|1", "search-os|1", "sessions-valkey|2", "orders-pg|(not read)")
	w.check(t,
		expect("db_clusters", `{"filter": "hosts!=1", "folder": "prod"}`, "total: 1", "complete: false"),
		expect("db_clusters", `{"by": "folder", "show": "hosts"}`, "prod|4|4 (in part)", "complete: false"),
		expect("db_clusters", `{"filter": "outdated=yes"}`, "total: 1", "complete: false", "does not list the version of old"),
		expect("storage_buckets", `{"filter": "label.team!=*", "folder": "dev"}`, "total: 0", "complete: false"),
	)
}

func TestAFieldOfAClosedServiceIsRefused(t *testing.T) {
	w := demoFixture(t)
	w.Operations = Operations(w.estate, Sources{Costs: fixedCosts{}})
	w.Without = []string{"vpc", "cost", "db_hosts", "compute_snapshots"}
	w.check(t,
		vms("subnet=prod-a", "error: denied"), expect("compute_instances", `{"by": "security_groups"}`, "error: denied"),
		expect("compute_instances", `{"sort": "-cost_30d"}`, "error: denied"), expect("db_clusters", `{"show": "hosts"}`, "error: denied"),
		expect("compute_disks", `{"show": "last_backup"}`, "error: denied"),
	)
}

// fixedCosts holds costs by billed id, and adds those of direct parts to their wholes. For one resource, it reports the ids that it was asked about.
type fixedCosts map[string][]Cost

func (c fixedCosts) RecentCosts(_ context.Context, _ *op.Call, of Wholes) (byID map[string][]Cost, caveats []string, err error) {
	byID = map[string][]Cost{}
	for _, id := range of.IDs {
		billedAs := []string{id}
		for _, link := range lists.Filter(of.Links, func(l Link) bool { return l.Whole == id }) {
			billedAs = append(billedAs, link.Part)
		}
		for _, part := range billedAs {
			byID[id] = addCosts(byID[id], c[part])
		}
		if len(of.IDs) == 1 {
			caveats = []string{"billed_as: " + strings.Join(billedAs, ", ")}
		}
	}
	return byID, caveats, nil
}

func TestCostsAddUpAndKeepCurrenciesApart(t *testing.T) {
	w := demoFixture(t)
	w.Operations = Operations(w.estate, Sources{Costs: fixedCosts{
		estate.ID("vm", "web-1"): {{"RUB", 9_005_000}}, estate.ID("vm", "web-2"): {{"RUB", 10_005_000}}, estate.ID("vm", "jupyter"): {{"USD", 99_000_000}},
		estate.Host("orders-pg-a"): {{"RUB", 1_003_000}}, estate.Host("orders-pg-b"): {{"RUB", 1_003_000}},
	}})
	w.wantColumns(t, "compute_instances", `{"sort": "-cost_30d", "limit": 4}`, "name cost_30d", "web-2|10.01 RUB", "web-1|9.01 RUB", "jupyter|99.00 USD", "airflow|")
	w.wantColumns(t, "compute_instances", `{"by": "folder", "folder": "prod", "show": "cost_30d"}`, "cost_30d", "19.02")
	w.wantColumns(t, "db_clusters", `{"sort": "-cost_30d", "limit": 1}`, "name cost_30d", "orders-pg|2.01")
	w.check(t, expect("compute_instances", `{"show": "cost_30d", "limit": 1}`, "total_cost_30d: 19.02 RUB, 99.00 USD", "cost_30d is empty for 21"))
}

func TestAMissingThingIsNotFound(t *testing.T) {
	demoFixture(t).check(t,
		expect("infra_get", `{"id": "orders-gp"}`, "error: not_found", "Check id. Nearest: orders-pg."),
		expect("infra_get", `{"id": "zzzzzz"}`, "error: not_found", "Check id: no name is near it."),
		expect("infra_overview", `{"folder": "prud"}`, "error: not_found", "hint: Check folder. Nearest: prod."),
		expect("iam_keys", `{"account": "terafrom"}`, "error: not_found", "hint: Check account. Nearest: terraform."),
		expect("iam_access", `{"subject": "zzzzzz"}`, "error: not_found", "hint: Check subject: no name is near it."),
		reach("web-1", "api-9", 22, "error: not_found", "Check to. Nearest: api-1, api-2."),
		expect("infra_get", `{"id": "bastion"}`, "error: invalid_argument", "Give one of these ids as id", estate.ID("vm", "bastion"), estate.ID("sg", "bastion")),
	)
}
