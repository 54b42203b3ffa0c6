package estate

import (
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/vpc/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// A DeletedMachine is a VM that no longer exists. It was billed from its creation until it was stopped or deleted.
type DeletedMachine struct {
	Machine
	Deleted time.Time
}

// DeletedMachines returns the VMs that the company once had. Those deleted yesterday were stopped before, so that their bills depend on the anchor alone.
func (e *Estate) DeletedMachines() []DeletedMachine {
	yesterday := e.Now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -1)
	machine := func(name, folder, ip string, cores, memory int64, created time.Time, labels map[string]string) Machine {
		return Machine{
			Name: name, Folder: ID("folder", folder), Zone: "ru-central1-a", Subnet: ID("subnet", folder+"-a"), IP: ip,
			Cores: cores, Memory: memory, Boot: 20, Image: ID("image", "ubuntu-2404-lts"), Created: created, Labels: labels,
		}
	}
	etl := machine("retired-etl", "data", "10.10.8.20", 16, 64, e.DaysAgo(500), map[string]string{"team": "data", "env": "prod", "owner": "analytics"})
	loadTest := machine("load-test", "staging", "10.20.1.20", 96, 192, e.DaysAgo(52), map[string]string{"team": "shop", "env": "staging", "owner": "qa"})
	promo := machine("promo-landing", "prod", "10.10.1.60", 2, 2, e.DaysAgo(30), map[string]string{"team": "shop", "env": "prod", "owner": "storefront"})
	spike := machine("search-spike", "dev", "10.30.1.20", 2, 2, e.DaysAgo(20), map[string]string{"team": "shop", "env": "dev", "owner": "backend"})
	etl.Platform, promo.Stopped, spike.Stopped = "standard-v2", e.DaysAgo(10), e.DaysAgo(10)
	return []DeletedMachine{{etl, e.DaysAgo(165)}, {loadTest, e.DaysAgo(49)}, {promo, yesterday.Add(14*time.Hour + 5*time.Minute)}, {spike, yesterday.Add(9*time.Hour + 30*time.Minute)}}
}

// DaysAgo is a Moscow midnight so many days before the anchor.
func (e *Estate) DaysAgo(n int) time.Time { return e.Anchor.AddDate(0, 0, -n) }

// A Moment is a time at which something changed in a folder.
type Moment struct {
	At     time.Time
	Folder string
}

// An edit is a change to resources that still exist. undo gives them their earlier state.
type edit struct {
	Moment
	undo func(*Estate)
}

// The times of the edits, which the operations in data/folders/security.yaml have too.
func (e *Estate) sshOpened() time.Time { return e.Now.Add(-25 * time.Minute) }
func (e *Estate) diskMoved() time.Time { return e.DaysAgo(4).Add(12 * time.Hour) }

func (e *Estate) edits() []edit {
	return []edit{
		{Moment{e.sshOpened(), ID("folder", "prod")}, func(e *Estate) {
			Edit(e, ID("sg", "bastion"), func(g *vpc.SecurityGroup) {
				g.Rules[0].Target = &vpc.SecurityGroupRule_CidrBlocks{CidrBlocks: &vpc.CidrBlocks{V4CidrBlocks: []string{"203.0.113.0/28"}}}
			})
		}},
		{Moment{e.diskMoved(), ID("folder", "data")}, func(e *Estate) {
			var moved []*compute.AttachedDisk
			Edit(e, ID("vm", "airflow"), func(vm *compute.Instance) { moved, vm.SecondaryDisks = vm.SecondaryDisks, nil })
			Edit(e, ID("vm", "nightly-batch"), func(vm *compute.Instance) { vm.SecondaryDisks = moved })
			Edit(e, ID("disk", "airflow-data"), func(d *compute.Disk) { d.InstanceIds = []string{ID("vm", "nightly-batch")} })
		}},
	}
}

// Moments returns when a resource was edited or deleted, oldest first.
func (e *Estate) Moments() (moments []Moment) {
	for _, edit := range e.edits() {
		moments = append(moments, edit.Moment)
	}
	for _, m := range e.DeletedMachines() {
		moments = append(moments, Moment{m.Deleted, m.Folder})
	}
	slices.SortFunc(moments, func(a, b Moment) int { return a.At.Compare(b.At) })
	return moments
}

// AsOf returns the estate as it was at an earlier time: with what has since been deleted or edited, and without what was created later.
func (e *Estate) AsOf(t time.Time) *Estate {
	then := newEstate(e.Now, e.Anchor)
	then.Connected = e.Connected
	for _, items := range e.byType {
		for _, it := range items {
			if dated, ok := it.Message.(interface{ GetCreatedAt() *timestamppb.Timestamp }); !ok || !dated.GetCreatedAt().AsTime().After(t) {
				then.add(it)
			}
		}
	}
	for _, m := range e.DeletedMachines() {
		if !m.Created.After(t) && m.Deleted.After(t) {
			then.addMachine(m.Machine)
		}
	}
	// A VM that was stopped later was still running, unless it is stopped every day.
	for _, machines := range []map[string]Machine{e.Machines, then.Machines} {
		for id, m := range machines {
			if m.Stopped.After(t) && !m.Nightly && then.Get(id) != nil {
				Edit(then, id, func(vm *compute.Instance) { vm.Status = compute.Instance_RUNNING })
			}
		}
	}
	for _, edit := range e.edits() {
		if edit.At.After(t) {
			edit.undo(then)
		}
	}
	return then
}

// Remove takes the item with this id out of the estate.
func (e *Estate) Remove(id string) {
	it := e.byID[id]
	kind, isIt := proto.MessageName(it.Message), func(other *Item) bool { return other == it }
	delete(e.byID, id)
	e.byType[kind] = slices.DeleteFunc(e.byType[kind], isIt)
	for _, key := range it.keys() {
		if listed := e.byKey[key]; listed != nil {
			listed[kind] = slices.DeleteFunc(listed[kind], isIt)
		}
	}
}

// Edit replaces the message with this id by a changed copy.
func Edit[M proto.Message](e *Estate, id string, change func(M)) {
	edited := *e.byID[id]
	e.Remove(id)
	edited.Message = proto.Clone(edited.Message)
	change(edited.Message.(M))
	e.add(&edited)
}
