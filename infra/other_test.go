package infra

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/yc/protos"
)

// add puts a message, named below yandex.cloud, into a company. In its JSON, $kind/name stands for an id.
func add(t *testing.T, company *estate.Estate, message, text string, under ...string) {
	t.Helper()
	described, err := protos.Message("yandex.cloud." + message)
	if err != nil {
		t.Fatal(err)
	}
	text = regexp.MustCompile(`\$\w+/[\w-]+`).ReplaceAllStringFunc(text, func(match string) string {
		kind, name, _ := strings.Cut(match[1:], "/")
		return estate.ID(kind, name)
	})
	addJSON(t, company, protos.New(described), text, under...)
}

func TestOtherServices(t *testing.T) {
	company := newCompany()
	add(t, company, "baremetal.v2.Server", `{"server_id": "$other/metal", "folder_id": "$folder/ml", "name": "metal", "state": "RUNNING", "annotations": {"team": "ml"},
		"network_interfaces": [{"private_interface": {"ip_address": "10.90.0.4"}}, {"public_interface": {"ip_address": "198.51.100.9"}}]}`)
	add(t, company, "trino.v1.Cluster", `{"id": "$other/trino", "folder_id": "$folder/data", "name": "queries", "coordinator_url": "https://q.example.net",
		"status": "ERROR", "network": {"private_access": {"enabled": true}}}`)
	w := fixtureOf(t, company)
	w.wantColumns(t, "other_resources", `{"by": "kind", "folder": "data"}`, "kind count", "airflow_cluster|1", "backed_up_machine|1", "transfer|1", "trino_cluster|1")
	w.wantColumns(t, "other_resources", `{"filter": "public=yes", "sort": "name"}`, "name address",
		"cdn.example.com|cdn.example.com", "data-pipelines|c-pipelines.airflow.yandexcloud.net", "metal|198.51.100.9, 10.90.0.4", "shop-gitlab|shop.gitlab.yandexcloud.net")
	w.wantColumns(t, "other_resources", `{"kind": "BareMetal", "filter": "label.team=ml,status=running"}`, "name", "metal")
	w.check(t,
		expect("other_resources", `{}`, "total: 7", "Message Queue"),
		expect("other_resources", `{"kind": "spark"}`, "total: 0", "!Message Queue"),
		expect("other_resources", `{"filter": "kind=spark_cluster"}`, "total: 0"),
		expect("other_resources", `{"kind": "datasphere"}`, "error: invalid_argument: DataSphere is not read"),
		expect("other_resources", `{"kind": "vm"}`, "error: invalid_argument", "cdn_resource"),
		expect("infra_overview", `{}`, "1 gitlab", "1 baremetal_server", "trino_cluster|queries|data|error"),
		expect("infra_find", `{"query": "10.90.0.4"}`, "baremetal_server|metal"),
		expect("infra_find", `{"query": "https://shop.gitlab.yandexcloud.net/"}`, "gitlab|shop-gitlab"),
		expect("infra_get", `{"id": "orders-pg"}`, "transfer|orders-to-warehouse"),
		expect("infra_get", `{"id": "data-pipelines"}`, "bucket: data-lake", "service_account: etl", "subnets: data-a"),
		expect("infra_exposure", `{}`, "baremetal_server|metal|ml|198.51.100.9", "!queries"),
		expect("infra_exposure", `{"port": 22}`, "baremetal_server|metal", "gitlab|shop-gitlab", "!cdn_resource"),
		expect("security_posture", `{"check": "exposure"}`, "high|exposure|baremetal_server metal"),
	)
	r, err := w.estate.Read(t.Context(), w.NewCall(), nil)
	if id := estate.ID("other", "metal"); err != nil || r.BilledNames(map[string]string{id: estate.ID("folder", "ml")})[id] != "metal" {
		t.Error("a billed id has no name", err)
	}
}

// fill gives every field a value, and every text its own path. Of a oneof it fills the member with the given number, counted in a circle.
func fill(m protoreflect.Message, path string, choice int) {
	for i := range m.Descriptor().Fields().Len() {
		f := m.Descriptor().Fields().Get(i)
		if oneof := f.ContainingOneof(); oneof != nil && oneof.Fields().Get(choice%oneof.Fields().Len()) != f || strings.Count(path, ".") > 6 {
			continue
		}
		at := path + string(f.Name())
		marked := protoreflect.ValueOfString("<" + at + ">")
		switch {
		case f.IsMap() && f.MapKey().Kind() == protoreflect.StringKind && f.MapValue().Kind() == protoreflect.StringKind:
			m.Mutable(f).Map().Set(marked.MapKey(), marked)
		case f.IsMap():
		case f.IsList() && f.Kind() == protoreflect.StringKind:
			m.Mutable(f).List().Append(marked)
		case f.IsList() && f.Message() != nil:
			fill(m.Mutable(f).List().AppendMutable().Message(), at+".", choice)
		case f.IsList():
		case f.Kind() == protoreflect.StringKind:
			m.Set(f, marked)
		case f.Message() != nil:
			fill(m.Mutable(f).Message(), at+".", choice)
		}
	}
}

// The demo has only some of these kinds, so each is also tried on messages in which every text could be a secret.
func TestOtherServicesKeepOnlyWhatTheyDeclare(t *testing.T) {
	marks := regexp.MustCompile(`\\u003c([\w.]+)\\u003e`)
	for noun, s := range otherServices {
		declared := append([]string{s.id, s.name, s.labels, s.class, s.version, s.privateAddresses}, s.addresses...)
		for _, path := range distinct(append(declared, s.status, s.created, s.activeIf, s.privateIf)) {
			message := itemOf(s.method)
			for name := range strings.SplitSeq(path, ".") {
				field := message.Fields().ByName(protoreflect.Name(name))
				if field == nil {
					t.Fatalf("%s has no %s", noun, path)
				}
				message = field.Message()
			}
		}
		for choice := range 15 {
			message := protos.New(itemOf(s.method))
			fill(message.ProtoReflect(), "", choice)
			kept := convertAll([]proto.Message{message}, s.convert)[0]
			encoded, err := json.Marshal(kept)
			if err != nil || kept.ID == "" {
				t.Fatalf("%s: %s, %v", noun, encoded, err)
			}
			for _, mark := range marks.FindAllStringSubmatch(string(encoded), -1) {
				path := mark[1]
				isID := slices.ContainsFunc([]string{"_id", "_ids", ".cm.id", "security_groups", "bucket"}, func(end string) bool { return strings.HasSuffix(path, end) })
				if !isID && !slices.Contains(append(declared, "id", "name", "labels"), path) {
					t.Errorf("%s keeps %s", noun, path)
				}
			}
		}
	}
}

func TestGreenplumAndShardedPostgreSQL(t *testing.T) {
	company := newCompany()
	add(t, company, "mdb.spqr.v1.Cluster", `{"id": "$db/shards", "name": "shards", "folder_id": "$folder/staging", "network_id": "$net/staging-net", "status": "RUNNING",
		"security_group_ids": ["$sg/staging-open"], "config": {"spqr_config": {"router": {"resources": {"resource_preset_id": "s3-c2-m8"}}}}}`)
	add(t, company, "mdb.spqr.v1.Host", `{"name": "router.mdb.example.net", "cluster_id": "$db/shards", "type": "ROUTER", "assign_public_ip": true}`)
	w := fixtureOf(t, company)
	w.wantColumns(t, "db_clusters", `{"engine": "greenplum,spqr", "show": "hosts,outdated,last_backup"}`, "engine host_class hosts outdated last_backup",
		"greenplum|s3-c2-m8|2|no|12h ago", "sharded_postgresql|s3-c2-m8|1|no|never")
	w.wantColumns(t, "db_hosts", `{"cluster": "marts-gp", "sort": "role"}`, "role", "master", "segment")
	w.check(t,
		expect("infra_exposure", `{"port": 6432}`, "db_cluster|shards|staging|router.mdb.example.net"),
		expect("infra_find", `{"query": "greenplum"}`, "db_cluster|marts-gp"),
		expect("infra_history", `{"id": "marts-gp"}`, "!error"),
	)
}

func TestCloudRegistry(t *testing.T) {
	company := newCompany()
	add(t, company, "cloudregistry.v1.Registry", `{"id": "$registry/dev-images", "name": "dev-images", "folder_id": "$folder/dev", "kind": "DOCKER", "type": "LOCAL"}`)
	add(t, company, "cloudregistry.v1.Artifact", `{"id": "new", "registry_id": "$registry/dev-images", "kind": "ARTIFACT", "path": "tools/2.0", "name": "2.0"}`)
	w := fixtureOf(t, company)
	w.wantColumns(t, "registry_registries", `{}`, "name service repositories", "dev-images|cloud_registry|tools", "ml-images|cloud_registry|trainer", "shop-images|container_registry|api, web")
	w.wantColumns(t, "registry_images", `{"folder": "dev,ml"}`, "name size scan", "trainer:v7|3GB|1 high", "tools:2.0||not scanned")
	w.wantColumns(t, "registry_vulnerabilities", `{"image": "trainer"}`, "name package fixed_in", "CVE-2023-38545|curl|7.88.1-10+deb12u4")
}

func TestMaintenance(t *testing.T) {
	w := demoFixture(t)
	w.wantColumns(t, "infra_maintenance", `{}`, "resource starts movable_until_utc", "gpu-train|in 30h|", "orders-pg|in 3d|2026-10-25 09:00", "shop-gitlab|in 9d|")
	w.check(t, expect("infra_maintenance", `{"filter": "resource=blog-mysql"}`, "total: 0", "status.yandex.cloud"))

	w = demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "postgresql.v1.MaintenanceService", Code: codes.PermissionDenied})
	w.check(t, expect("infra_maintenance", `{}`, "complete: false", "managed-postgresql.maintenanceTask.viewer", "instance|gpu-train"))
}

func TestAServiceThatIsOffLeavesAnswersComplete(t *testing.T) {
	w := demoFixture(t)
	for method, code := range map[string]codes.Code{"containerregistry.": codes.Unimplemented, "spqr.": codes.Unimplemented, "backup.v1.": codes.FailedPrecondition} {
		w.cloud.Inject(fakecloud.Fault{Method: method, Code: code})
	}
	w.check(t,
		expect("infra_overview", `{}`, "!complete: false", "turned off or not offered here: backup, container-registry, managed-spqr."),
		expect("db_clusters", `{"filter": "name=nothing"}`, "error: not_found"),
		expect("other_resources", `{"kind": "cloud_backup"}`, "error: not_found: the backup API is turned off"),
	)
	w.cloud.ResetCalls()
	if w.Must(t, "infra_overview", `{}`); len(w.cloud.Calls("")) > 0 {
		t.Error("asked again:", w.cloud.Calls(""))
	}
	if missing, err := w.estate.MissingRoles(t.Context()); len(missing) > 0 || err != nil {
		t.Error(missing, err)
	}

	// Every cloud has VMs, so the same refusal there is a failure.
	w = demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "compute.v1.InstanceService", Code: codes.FailedPrecondition})
	w.check(t, expect("infra_overview", `{}`, "complete: false"))
}

func TestJoinedListsTakeFilterByAndSort(t *testing.T) {
	w := demoFixture(t)
	w.wantColumns(t, "lb_targets", `{"filter": "health=unhealthy", "by": "instance"}`, "instance count", "api-2|2")
	w.wantColumns(t, "iam_access", `{"filter": "role=admin", "sort": "-subject"}`, "subject on", "terraform|cloud example-shop", "ci|folder dev")
	w.wantColumns(t, "security_posture", `{"check": "backups", "by": "severity", "sort": "-severity"}`, "severity count", "high|1", "medium|2", "low|7")
	w.check(t,
		expect("security_posture", `{"filter": "folder=ml,check=exposure"}`, "total: 1", "by_severity: 1 high"),
		expect("security_posture", `{"filter": "folder=ml,check=keys"}`, "total: 0"),
		expect("security_posture", `{"filter": "check=nothing"}`, "error: not_found"),
		expect("lb_targets", `{"by": "color"}`, "error: invalid_argument", "target_group"),
		expect("serverless_triggers", `{"target": "pdf-renderer"}`, "function resize-images, container pdf-renderer"),
	)
}
