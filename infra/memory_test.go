package infra

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/postgresql/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/infra/past"
	"yclens/internal/lists"
	"yclens/internal/testenv"
)

// remembering gives the fixture an empty memory, and a rate at which every call can read the cloud itself.
func (w fixture) remembering(t *testing.T) fixture {
	db := testenv.Open(t, testenv.HTTP(t))
	return w.withMemory(Memory{Store: past.New(db), Config: past.DefaultConfig(), Rate: 1000})
}

func (w fixture) withMemory(m Memory) fixture {
	w.estate = w.estate.WithMemory(m)
	w.Operations, w.Cache = Operations(w.estate, Sources{}), &memory{}
	return w
}

// survey runs a survey so long before now, of the named folders or of all.
func (w fixture) survey(t *testing.T, ago time.Duration, folders ...string) {
	t.Helper()
	if err := w.estate.Survey(t.Context(), Survey{Now: func() time.Time { return now.Add(-ago) }, Folders: folders}); err != nil {
		t.Fatal(err)
	}
}

func (w fixture) reader(t *testing.T) *Reader {
	t.Helper()
	w.Cache = &memory{}
	r, err := w.estate.Read(t.Context(), w.NewCall(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// stored returns every stored change.
func (w fixture) stored(t *testing.T) []past.Change {
	t.Helper()
	found, err := w.estate.memory.Store.Changes(t.Context(), past.Query{Folders: append(slices.Clone(w.cloud.Estate.Connected), estate.ForeignFolderID), Limit: 1e6})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestOnlyChangesAreStored(t *testing.T) {
	company := newCompany()
	w := fixtureOf(t, company).remembering(t)
	w.survey(t, 5*time.Hour)
	first := w.stored(t)
	if leak := firstIn(fmt.Sprint(first), []string{estate.Canary, estate.Foreign}); leak != "" || len(first) < 100 {
		t.Fatalf("%d changes are stored, with %q", len(first), leak)
	}

	estate.Edit(company, estate.ID("sa", "terraform"), func(a *iam.ServiceAccount) { a.LastAuthenticatedAt = timestamppb.New(now) })
	w.survey(t, 4*time.Hour)
	for _, fault := range []fakecloud.Fault{{Method: "compute", Code: codes.PermissionDenied}, {Method: "/List", Code: codes.Unavailable}, {NextPage: true, Code: codes.Internal}} {
		w.cloud.SetPageSize(2)
		remove := w.cloud.Inject(fault)
		w.survey(t, 3*time.Hour, "prod")
		remove()
	}
	if after := w.stored(t); len(after) != len(first) {
		t.Fatalf("a sign-in or a failed listing was stored as a change: %+v", after[:len(after)-len(first)])
	}

	sandbox, scratch := estate.ID("vm", "dev-sandbox"), estate.ID("disk", "dev-scratch")
	company.Remove(sandbox)
	company.Remove(estate.ID("db", "dev-mongo"))
	estate.Edit(company, scratch, func(d *compute.Disk) { d.FolderId = estate.ID("folder", "data") })
	w.survey(t, time.Hour, "dev", "data")

	vms, complete := Instances.Past(w.reader(t))
	vms = lists.Filter(vms, func(v Version[Instance]) bool { return !v.Until.IsZero() })
	if !complete || len(vms) != 1 || vms[0].Item.Name != "dev-sandbox" || !vms[0].From.Equal(vms[0].Item.Created) || !vms[0].Until.Equal(now.Add(-time.Hour)) {
		t.Errorf("the VMs that ended: %+v", vms)
	}
	disks, _ := Disks.Past(w.reader(t))
	disks = lists.Filter(disks, func(v Version[Disk]) bool { return v.Item.ID == scratch })
	if len(disks) != 2 || !disks[0].Until.Equal(disks[1].From) || !disks[1].Until.IsZero() || disks[1].Item.FolderID != estate.ID("folder", "data") {
		t.Errorf("the disk that moved: %+v", disks)
	}

	host := estate.Host("dev-mongo-a")
	billed := map[string]string{sandbox: estate.ID("folder", "dev"), host: estate.ID("folder", "dev")}
	if names := w.reader(t).BilledNames(billed); names[sandbox] != "dev-sandbox" || names[host] != "dev-mongo" {
		t.Errorf("names: %v", names)
	}
	mongo := lists.Filter(w.reader(t).AllBilled(), func(b Billed) bool { return b.Name == "dev-mongo" })
	if len(mongo) != 1 || !mongo[0].Deleted || !slices.Contains(mongo[0].Hosts, host) {
		t.Errorf("called dev-mongo: %v", mongo)
	}
	elsewhere, closed := w, w
	elsewhere.Folders, closed.Without = []string{"prod"}, []string{"compute", "db"}
	for _, caller := range []fixture{elsewhere, closed} {
		vms, _ := Instances.Past(caller.reader(t))
		if names := caller.reader(t).BilledNames(billed); len(names) > 0 || slices.ContainsFunc(vms, func(v Version[Instance]) bool { return v.Item.ID == sandbox }) {
			t.Errorf("a caller with %v and without %v learns of the deleted: %v", caller.Folders, caller.Without, names)
		}
	}
}

func TestADeletedFolderTakesItsResourcesAlong(t *testing.T) {
	company := newCompany()
	company.Remove(estate.ForeignFolderID)
	w := connect(t, company, Config{Clouds: []string{estate.CloudID}}).remembering(t)
	w.survey(t, 2*time.Hour, "ml")
	company.Remove(estate.ID("folder", "ml"))
	w.survey(t, time.Hour)
	vms, _ := Instances.Past(w.reader(t))
	ended := lists.Map(lists.Filter(vms, func(v Version[Instance]) bool { return !v.Until.IsZero() }), func(v Version[Instance]) string { return v.Item.Name })
	if got := fmt.Sprint(distinct(ended)); got != "[gpu-train inference jupyter]" {
		t.Errorf("ended: %s", got)
	}
}

func TestALargeEstateIsAnsweredFromMemory(t *testing.T) {
	live := demoFixture(t).remembering(t)
	remove := live.cloud.Inject(fakecloud.Fault{Method: "lockbox", ID: estate.ID("folder", "dev"), Code: codes.PermissionDenied})
	defer remove()
	live.survey(t, 20*time.Minute)
	slow := live.estate.memory
	slow.Rate = 5
	w := live.withMemory(slow)
	w.Budget, live.Budget = 100_000, 100_000
	for _, c := range []testCase{expect("infra_overview", `{}`), expect("infra_find", `{"query": "orders"}`)} {
		want := live.Must(t, c.op, c.args)
		w.Cache = &memory{}
		w.cloud.ResetCalls()
		got := w.Must(t, c.op, c.args)
		if fmt.Sprint(got.Facts, got.Tables) != fmt.Sprint(want.Facts, want.Tables) || !got.Meta.AsOf.Equal(now.Add(-20*time.Minute)) {
			t.Errorf("%s: got\n%swant\n%s", c.op, got.Text(), want.Text())
		}
		if calls := w.cloud.Calls(""); len(calls) > 0 {
			t.Errorf("%s asked the cloud: %v", c.op, calls)
		}
	}
	w.check(t,
		expect("infra_overview", `{}`, "remembered up to 20m ago", "denied by the cloud): secret in dev"),
		expect("infra_find", `{"query": "web", "kind": "instance"}`, "web-1", "!remembered"),
	)
	w.Started = now.Add(2 * oneDay)
	w.check(t, expect("infra_overview", `{}`, "!remembered"))
}

func TestDeletedPartsKeepTheirWholes(t *testing.T) {
	company := newCompany()
	w := fixtureOf(t, company).remembering(t)
	w.survey(t, 30*time.Hour, "prod")
	id, host := estate.ID, estate.Host("orders-pg-b")
	for _, gone := range []string{id("vm", "bastion"), id("disk", "bastion-boot"), id("address", "bastion-ip"), id("vm", "legacy-crm"), id("vm", "worker-2"), id("member", "worker-2")} {
		company.Remove(gone)
	}
	for _, h := range estate.Own[*postgresql.Host](company, host) {
		h.Name = estate.Host("replacement-b")
	}
	w.survey(t, 5*time.Hour, "prod")
	names := map[string]string{id("vm", "bastion"): "bastion", id("vm", "legacy-crm"): "legacy-crm", id("db", "orders-pg"): "orders-pg", id("ig", "workers"): "workers"}
	for part, want := range map[string]string{
		id("disk", "bastion-boot"): "bastion ..", id("address", "bastion-ip"): "bastion ..", id("vm", "worker-2"): "workers ..", host: "orders-pg ..",
		id("disk", "legacy-crm-data"): "legacy-crm ..5", // it outlived its VM
	} {
		if got := linksOf(w.reader(t), part, names); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAChangeShowsBeforeTheNextSurvey(t *testing.T) {
	company := demoCompany().AsOf(now)
	w := fixtureOf(t, company).remembering(t)
	w.survey(t, 50*time.Minute)
	estate.Edit(company, estate.ID("vm", "ci-runner"), func(vm *compute.Instance) { vm.Labels["team"] = "shop" })
	company.Remove(estate.ID("vm", "dev-preview"))

	// A listing that was cached before the survey is older than it, and so tells of no change.
	early := w
	early.Cache, early.Started = &memory{}, now.Add(-time.Hour)
	early.Must(t, "infra_overview", `{}`)
	early.Started = now
	early.check(t, expect("infra_history", `{"folder": "dev", "action": "delete"}`, "total: 0"))

	w.check(t,
		expect("infra_history", `{"folder": "dev", "since": "1h"}`, "total: 2", "instance dev-preview|Deleted||noticed within 50m", "Restart instance|developer@example.com|done|label.team: platform → shop"),
		expect("infra_history", `{"action": "delete"}`, "total: 1"),
		expect("infra_history", `{"id": "ci-runner", "since": "1h"}`, "total: 1", "label.team: platform → shop"),
		expect("infra_get", `{"id": "dev-preview"}`, "status: deleted", "noticed within 50m"),
	)
	slow := w.estate.memory
	slow.Rate = 5
	w = w.withMemory(slow)
	w.cloud.ResetCalls()
	w.check(t, expect("infra_history", `{"id": "dev-preview"}`, "instance dev-preview (deleted)"))
	if calls := w.cloud.Calls("/List"); len(calls) != 1 {
		t.Errorf("in a large estate, memory must say where to look: %v", calls)
	}
}

func TestKeptLinksFollowTheCacheAndTheCaller(t *testing.T) {
	company := demoCompany().AsOf(now)
	w := fixtureOf(t, company)
	linked := func() bool {
		r, err := w.estate.Read(t.Context(), w.NewCall(), nil)
		if err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(r.Links(), func(l Link) bool { return l.Part == estate.ID("disk", "airflow-data") })
	}
	first, again := linked(), linked()
	w.Without = []string{"compute"}
	closed := linked()
	w.Without, w.Folders = nil, []string{"dev"}
	elsewhere := linked()
	company.Remove(estate.ID("vm", "airflow"))
	w.Folders, w.Cache = nil, &memory{}
	if gone := linked(); !first || !again || closed || elsewhere || gone {
		t.Error(first, again, closed, elsewhere, gone)
	}
}
