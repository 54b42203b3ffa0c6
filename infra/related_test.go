package infra

import (
	"fmt"
	"slices"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/clickhouse/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/lists"
)

func TestWhatDependsOnASubnet(t *testing.T) {
	demoFixture(t).wantColumns(t, "infra_get", `{"id": "prod-a"}`, "kind name",
		"db_cluster|orders-pg", "db_cluster|blog-mysql", "db_cluster|sessions-valkey", "db_cluster|search-os", "k8s_cluster|prod-k8s",
		"app_balancer|shop-alb", "app_balancer|static-alb", "node_group|general", "instance_group|workers",
		"instance|api-1", "instance|k8s-node-1", "instance|k8s-node-3", "instance|legacy-crm", "instance|web-1", "instance|worker-1",
		"address|spare-internal", "app_target_group|api-targets", "app_target_group|web-targets", "network_target_group|devices-targets")
}

// notDependencies are the fields of the cloud's messages that hold an id, but not of something that the resource needs.
var notDependencies = []string{"id", "folder_id", "cloud_id", "created_by", "source_snapshot_id", "source_image_id", "device_name"}

// Wherever the cloud's message about a resource holds the id or zone of another, infra_get of that other must lead to it.
func TestNoReferenceIsLeftOut(t *testing.T) {
	w := demoFixture(t)
	r, err := w.estate.Read(t.Context(), w.NewCall(), nil)
	if err != nil {
		t.Fatal(err)
	}
	all := lists.Filter(w.everyRecord(t), func(rec *record) bool { return rec.kind != nodes.kind }) // a node has the id of its VM
	byID, checked := map[string]*record{}, 0
	for _, rec := range all {
		if rec.kind.scope != inAnyScope || rec.kind == zones.kind {
			byID[rec.ID] = rec
		}
	}
	for _, rec := range all {
		for _, f := range rec.fields {
			if slices.ContainsFunc(f.values, func(v value) bool { return v.kind != nil && !slices.Contains(f.kinds, v.kind) }) {
				t.Errorf("%s of %s refers to a kind that it does not declare", f.name, rec.kind.noun)
			}
		}
		item := demoCompany().Get(rec.ID)
		if item == nil || rec.kind.scope == inAnyScope {
			continue
		}
		err := protorange.Range(item.Message.ProtoReflect(), func(at protopath.Values) error {
			id, _ := at.Index(-1).Value.Interface().(string)
			target, step := byID[id], at.Index(-1).Step
			if id == "" || target == nil || id == rec.ID || id == rec.parent.ID || step.Kind() == protopath.MapIndexStep ||
				step.Kind() == protopath.FieldAccessStep && slices.Contains(notDependencies, string(step.FieldDescriptor().Name())) {
				return nil
			}
			checked++
			listed := slices.ContainsFunc(r.relatedTo(target), func(h searchHit) bool { return h.ID == rec.ID || rec.kind.partOfParent && h.ID == rec.parent.ID })
			if !listed && target.fieldReferringTo(rec) == "" {
				t.Errorf("%s %s is not related to %s %s, which it has at %s", rec.kind.noun, rec.Title(), target.kind.noun, target.Title(), at.Path[1:])
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if checked < 200 {
		t.Errorf("only %d references were checked", checked)
	}
}

func TestWhatIsLostWithAZone(t *testing.T) {
	company := newCompany()
	for name, host := range map[string]string{"keeper": `"type": "ZOOKEEPER", "shard_name": "shard1"`, "other-shard": `"type": "CLICKHOUSE", "shard_name": "shard2"`} {
		addJSON(t, company, &clickhouse.Host{}, fmt.Sprintf(`{"name": %q, "cluster_id": %q, "zone_id": "ru-central1-d", "health": "ALIVE", %s}`, name, estate.ID("db", "events-ch"), host))
	}
	w, zone := fixtureOf(t, company), `{"id": "ru-central1-a"}`
	w.check(t,
		expect("infra_get", zone, "kind: zone", "!next:", "20 instance", "9 db_cluster",
			"db_cluster|orders-pg|prod|ru-central1-b", "db_cluster|blog-mysql|prod|none",
			"db_cluster|sessions-valkey|prod|none", // its replica is dead
			"db_cluster|events-ch|data|none",       // its other hosts hold other data
			"k8s_cluster|prod-k8s|prod|ru-central1-b ru-central1-d", "app_balancer|shop-alb|prod|ru-central1-b", "app_balancer|static-alb|prod|none",
			"instance|web-1|prod|web-2", "instance|worker-1|prod|worker-2", "instance|k8s-node-1|prod|k8s-node-2", "instance|bastion|prod|none",
			"disk|airflow-data|data|snapshot 45d ago", "disk|api-1-boot|prod|none", "!|web-2|", "!api-2-boot"),
		expect("infra_get", `{"id": "ru-central1-c"}`, "in_zone: nothing"),
	)
	w.Folders = []string{"dev"}
	w.check(t, expect("infra_get", zone, "instance|ci-runner|dev|none", "!|prod"))

	w = demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "SnapshotService", Code: codes.PermissionDenied})
	w.Without = []string{"lb"}
	w.check(t, expect("infra_get", zone, "complete: false", "disk|airflow-data|data|unknown", "instance|web-1|prod|unknown", "instance|worker-1|prod|worker-2"))
}

func TestARoleIncludesTheStrongerOnes(t *testing.T) {
	w := demoFixture(t)
	owners := []string{"owner@example.com|organization-manager.organizations.owner", "owner@example.com|resource-manager.clouds.owner"}
	for role, want := range map[string][]string{
		"admin":                         slices.Concat(owners, []string{"terraform|admin"}),
		"editor":                        slices.Concat(owners, []string{"terraform|admin", "contractor@example.com|editor"}),
		"compute.viewer":                slices.Concat(owners, []string{"sre|compute.admin", "terraform|admin", "developers|viewer", "contractor@example.com|editor"}),
		"lockbox.payloadViewer":         slices.Concat(owners, []string{"terraform|admin"}),
		"resource-manager.clouds.owner": owners,
		"billing.accounts.viewer":       owners[:1],
	} {
		w.wantColumns(t, "iam_access", fmt.Sprintf(`{"resource": "prod", "role": %q}`, role), "subject role", want...)
	}
}

func TestNoBackupSaysWhatItLeavesOut(t *testing.T) {
	demoFixture(t).check(t,
		expect("compute_disks", `{"no_backup_days": 7}`, "Not listed, as made within those days: dev-preview-boot, restore-check.", "!reports-boot"),
		expect("compute_disks", `{"show": "last_backup"}`, "reports-boot|data|network-ssd|50GB|reports|11h ago"),
		expect("db_clusters", `{"no_backup_days": 7}`, "total: 3", "Not listed, as the service keeps no backups: events-kafka."),
	)
}
