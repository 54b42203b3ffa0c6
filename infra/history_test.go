package infra

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/dns/v1"
	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/feed"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

// event is a finished operation by oncall, two hours ago. Its place is a folder's name, "cloud" or nothing.
func event(kind, place, details string) string {
	path := map[string]string{"": "", "cloud": fmt.Sprintf(`{"resource_type": "resource-manager.cloud", "resource_id": %q}`, estate.CloudID)}
	step, isAbove := path[place]
	if !isAbove {
		step = fmt.Sprintf(`{"resource_type": "resource-manager.folder", "resource_id": %q}`, estate.ID("folder", place))
	}
	return fmt.Sprintf(`{"event_id": %q, "event_type": "yandex.cloud.audit.%s", "event_time": %q, "event_status": "DONE", "resource_metadata": {"path": [%s]}, "details": {%s},
		"authentication": {"subject_id": %q, "subject_name": "oncall@example.com"}}`,
		kind+details, kind, now.Add(-2*time.Hour).Format(time.RFC3339), step, details, estate.ID("user", "oncall"))
}

func named(object, idKind, name string) string {
	return fmt.Sprintf(`"%s_id": %q, "%[1]s_name": %[3]q`, object, estate.ID(idKind, name), name)
}

// pastFixture is the demo with its past, and some more. The store is shared with a server that has the foreign folder connected too.
func pastFixture(t *testing.T) fixture {
	db, company := testenv.Open(t, testenv.HTTP(t)), demoCompany()
	m := Memory{Store: past.New(db), Trails: audittrail.New(db), Config: past.DefaultConfig(), Rate: 1000}
	m.Config.Every = 30 * oneDay
	wider := Config{Folders: append(slices.Clone(company.Connected), estate.ForeignFolderID)}

	before := company.AsOf(now.Add(-8 * oneDay))
	for folder, prefix := range map[string]string{"prod": "", "dev": "dev-", estate.ForeignFolder: estate.Foreign} {
		before.Add(&compute.Disk{Id: estate.ID("disk", prefix+"lost-disk"), Name: prefix + "lost-disk", FolderId: estate.ID("folder", folder)})
	}
	before.Add(&compute.Disk{Id: estate.ID("disk", "first-export"), Name: "old-export", FolderId: estate.ID("folder", "data")})
	before.Add(&dns.RecordSet{Name: "old.shop.internal.", Type: "A", Data: []string{"10.10.1.9"}}, estate.ID("zone", "internal-zone"))
	estate.Edit(before, estate.ID("disk", "dev-scratch"), func(d *compute.Disk) { d.FolderId = estate.ID("folder", "staging") })
	estate.Edit(before, estate.ID("vm", "api-2"), func(vm *compute.Instance) { vm.Labels["app"], vm.Resources.Cores = "cart", 2 })
	connect(t, before, wider).withMemory(m).survey(t, 8*oneDay)
	connect(t, company, wider).withMemory(m).survey(t, 0)

	dir := t.TempDir()
	if _, err := company.WriteTrail(dir); err != nil {
		t.Fatal(err)
	}
	more := []string{
		event("compute.DeleteInstance", "dev", named("instance", "vm", "short-lived")),
		event("compute.DeleteDisk", "", named("disk", "disk", "lost-disk")),
		event("compute.DeleteDisk", "", named("disk", "disk", "foreign-lost-disk")),
		event("compute.DeleteDisk", "cloud", named("disk", "disk", "foreign-other-disk")),
		event("compute.UpdateInstance", "prod", named("instance", "vm", "api-2")),
		event("resourcemanager.UpdateCloudAccessBindings", "cloud", named("cloud", "cloud", "example-shop")),
		event("mdb.postgresql.DeleteCluster", "prod", named("cluster", "db", "legacy-pg")),
		event("iam.DeleteServiceAccount", "prod", named("service_account", "sa", "old-robot")),
		event("iot.DeleteBroker", "prod", named("broker", "vm", "old-broker")),
		strings.Replace(event("network.DeleteSubnet", "prod", named("subnet", "subnet", "prod-a")), `"DONE"`, `"ERROR", "error": {"code": 9}`, 1),
	}
	if err := os.WriteFile(filepath.Join(dir, "more.json"), []byte(strings.Join(more, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if report, err := m.Trails.Import(t.Context(), feed.FilesAt(dir, dir)); err != nil || report.Refused > 0 {
		t.Fatal(report, err)
	}
	return demoFixture(t).withMemory(m)
}

func TestHistoryWithAPast(t *testing.T) {
	w := pastFixture(t)
	for name, test := range map[string]func(*testing.T, fixture){
		"joins its sources": historyJoinsItsSources, "says what it lacks": historySaysWhatItLacks,
		"names the deleted and their creators": deletedAreNamed, "places the parts that moved": movedPartsAreLinked, "keeps to the caller's rights": historyKeepsToRights,
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func historyJoinsItsSources(t *testing.T, w fixture) {
	w.check(t,
		expect("infra_history", `{"id": "bastion", "kind": "sg", "action": "update"}`, "total: 1",
			"Update security group rules|oncall@example.com|done|ingress: tcp/22 203.0.113.0/28 → tcp/22 0.0.0.0/0"),
		expect("infra_history", `{"action": "delete", "since": "yesterday", "until": "yesterday", "folder": "prod"}`, "total: 2",
			"2026-10-07 14:05|instance promo-landing|Delete instance|platform@example.com|done"),
		expect("infra_history", `{"action": "delete", "folder": "prod"}`, "disk lost-disk|Delete disk|oncall@example.com", "db_cluster legacy-pg", "broker old-broker",
			"subnet prod-a|Delete subnet|oncall@example.com|failed (FailedPrecondition)", "dns_record old.shop.internal. A of internal-zone|Deleted"),
		expect("infra_history", `{"action": "delete", "folder": "dev"}`, "instance search-spike|Deleted||noticed within 8d", "may instead have moved"),
		expect("infra_history", `{"action": "delete", "kind": "db_cluster"}`, "total: 1"),
		expect("infra_history", `{"id": "promo-landing", "action": "create"}`, "instance promo-landing (deleted)", "total: 1", "Create instance|terraform|done"),
		expect("infra_history", `{"id": "nightly-batch", "since": "7d"}`, "total: 1", "Detach disk|analyst@example.com|done|disks: removed airflow-data"),
		// Two operations could have made this change.
		expect("infra_history", `{"id": "api-2", "since": "7d"}`, "total: 3", "Changed||noticed within 8d|vcpu: 2 → 8; label.app: cart → api"),
		expect("infra_history", `{"id": "dev-scratch", "since": "7d"}`, "total: 1", "folder: staging → dev"),
		expect("infra_history", `{"id": "old-export"}`, estate.ID("disk", "first-export")+"|data|Deleted", "Create disk|analyst@example.com"),
		expect("infra_history", `{"since": "3h", "action": "update"}`, "cloud example-shop||Update cloud access bindings"),
		expect("infra_history", `{"since": "1h", "until": "2h"}`, "until is not after since"),
		expect("infra_history", `{"id": "never-was"}`, "not_found", "No deletion of it is on record"),
	)
}

func historySaysWhatItLacks(t *testing.T, w fixture) {
	w.check(t,
		expect("infra_history", `{"folder": "prod", "since": "7d", "until": "3h"}`, "!Lacks"),
		expect("infra_history", `{"folder": "prod", "since": "9d"}`, "old values, before 2026-09-30 09:00", "who deleted, after 2026-10-08 08:35"),
		expect("infra_history", `{"folder": "ml", "action": "delete"}`, "total: 0", "who deleted, for the whole period", "!complete: false"),
		expect("infra_history", `{"folder": "ml", "action": "delete", "since": "9d"}`, "total: 0", "complete: false"),
	)
	demoFixture(t).check(t, expect("infra_history", `{"action": "delete"}`, "complete: false", "old values, for the whole period"))

	w.Cache = &memory{}
	defer w.cloud.Inject(fakecloud.Fault{Method: "/List", Code: codes.Unavailable})()
	w.check(t, expect("infra_history", `{"folder": "prod"}`, "instance promo-landing", "complete: false"))

	db := testenv.Open(t, testenv.HTTP(t))
	_ = db.Close()
	demoFixture(t).withMemory(Memory{Store: past.New(db), Trails: audittrail.New(db), Rate: 1}).check(t,
		expect("infra_history", `{"folder": "prod"}`, "security_group bastion", "complete: false", "audit trail events, remembered changes"),
		expect("infra_overview", `{}`, "unhealthy", "!complete: false"),
	)
}

func deletedAreNamed(t *testing.T, w fixture) {
	w.check(t,
		expect("infra_get", `{"id": "promo-landing"}`, "status: deleted", "vcpu: 2", "disks: promo-landing-boot (deleted)", "deleted_utc: 2026-10-07 14:05", "deleted_by: platform@example.com"),
		expect("infra_get", `{"id": "short-lived"}`, "kind: instance", "folder: dev", "status: deleted", "settings are not known"),
		expect("infra_get", `{"id": "old-export"}`, "status: ready"),
		expect("infra_get", `{"id": "prod-a"}`, "!deleted"),
	)
	short, promo, host := estate.ID("vm", "short-lived"), estate.ID("vm", "promo-landing"), estate.Host("orders-pg-a")
	if names := w.reader(t).BilledNames(map[string]string{short: estate.ID("folder", "dev")}); names[short] != "short-lived" {
		t.Errorf("names: %v", names)
	}
	if found := lists.Filter(w.reader(t).AllBilled(), func(b Billed) bool { return b.ID == short }); fmt.Sprint(found) != "[{"+short+" short-lived [] true}]" {
		t.Errorf("billed: %v", found)
	}
	ids := []string{promo, estate.ID("disk", "old-export"), host, "shop-assets", estate.ID("vm", "foreign-promo-landing"), estate.ID("vm", "foreign-web-1")}
	creators := func() string {
		r := w.reader(t)
		found := r.Creators(ids)
		if notes, _ := r.Gaps(); len(notes) > 0 {
			t.Errorf("gaps: %v", notes)
		}
		return strings.TrimSpace(strings.Join(lists.Map(ids, func(id string) string { return found[id] }), " "))
	}
	if got := creators(); got != "terraform analyst@example.com" {
		t.Errorf("creators: %s", got)
	}
	for _, w.Without = range [][]string{{"infra_history"}, {"iam"}, {"compute"}} {
		if got := creators(); got != "" {
			t.Errorf("creators without %s: %s", w.Without, got)
		}
	}
}

// linksOf describes the links of a part, each with the hours before now at which it began and ended.
func linksOf(r *Reader, part string, names map[string]string) string {
	hours := func(t time.Time) string { return textIf(!t.IsZero(), fmt.Sprint(now.Sub(t).Hours())) }
	links := lists.Filter(r.Links(), func(l Link) bool { return l.Part == part })
	return strings.Join(lists.Map(links, func(l Link) string { return names[l.Whole] + " " + hours(l.From) + ".." + hours(l.Until) }), ", ")
}

func movedPartsAreLinked(t *testing.T, w fixture) {
	names := map[string]string{estate.ID("vm", "airflow"): "airflow", estate.ID("vm", "nightly-batch"): "nightly-batch"}
	if got := linksOf(w.reader(t), estate.ID("disk", "airflow-data"), names); got != "airflow 0.., nightly-batch ..0" {
		t.Errorf("the disk that moved: %s", got)
	}
}

// historyKeepsToRights is the leak sweep of the operations that read the past, both live and answering from memory.
func historyKeepsToRights(t *testing.T, whole fixture) {
	gone := map[string][]string{
		"compute": {"promo-landing", "lost-disk", "short-lived", "search-spike"}, "db": {"legacy-pg"}, "iam": {"old-robot", "oncall@", "terraform"},
		"dns": {"old.shop.internal"}, "vpc": {"203.0.113.0", "prod-a|"}, "storage": {"shop-assets"},
	}
	foreign := []string{"foreign-promo-landing", "foreign-lost-disk", "foreign-other-disk", estate.ID("vm", "foreign-promo-landing"), estate.ID("disk", "foreign-lost-disk")}
	never := append([]string{estate.Canary, estate.Foreign}, demoCompany().ForeignIDs()...)
	asked := slices.Concat(foreign, []string{"promo-landing", estate.ID("vm", "promo-landing"), "legacy-pg", "old-robot", "old-broker", "dev-scratch", "airflow"})
	slow := whole.estate.memory
	slow.Rate = 0.1
	sweep := func(w fixture, hidden ...string) {
		t.Helper()
		w.Budget = 100_000
		try := func(name string, args map[string]string) {
			encoded, _ := json.Marshal(args)
			text := w.text(t, name, string(encoded))
			if leak := firstIn(text, slices.Concat(never, hidden)); leak != "" || strings.HasPrefix(text, "error: "+string(op.Internal)) {
				t.Errorf("%s %s in %v without %v shows %q:\n%s", name, encoded, w.Folders, w.Without, leak, text)
			}
		}
		for _, action := range []string{"", "delete"} {
			try("infra_history", map[string]string{"since": "999d", "action": action, "limit": "9999"})
		}
		for _, id := range asked {
			try("infra_history", map[string]string{"id": id})
			try("infra_get", map[string]string{"id": id})
		}
		w = w.withMemory(slow)
		try("infra_overview", nil)
		try("infra_find", map[string]string{"query": "e", "limit": "9999"})
		try("infra_get", map[string]string{"id": foreign[0]})
	}
	sweep(whole)
	narrow := whole
	narrow.Folders = []string{"dev"}
	sweep(narrow, "promo-landing", "legacy-pg", "old-robot", "old-broker", "@example.com", "staging", "prod|", "example-shop", "bastion", "airflow")
	for _, closed := range [][]string{{"compute", "db", "dns"}, {"iam", "vpc", "storage"}} {
		without := whole
		without.Without = closed
		hidden := []string{"old-broker"}
		for _, service := range closed {
			hidden = append(hidden, gone[service]...)
		}
		sweep(without, hidden...)
	}
	whole.Budget = 100_000
	all := whole.text(t, "infra_history", `{"since": "999d", "limit": 9999}`)
	for _, names := range gone {
		if missing := lists.Filter(names, func(name string) bool { return !strings.Contains(all, name) }); len(missing) > 0 {
			t.Errorf("nobody sees %v, so the sweep proves nothing", missing)
		}
	}
}
