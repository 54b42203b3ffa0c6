package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
	"yclens/internal/op"
)

const (
	// newDiskDays spares a disk that is about to be attached.
	newDiskDays = 7
	// oldDays is the age from which a snapshot or an image is worth a look.
	oldDays = 90
	// nodeLabel is what Managed Kubernetes puts on its nodes.
	nodeLabel = "managed-kubernetes-cluster-id"
)

// A search looks for waste during one call. Its rules run side by side.
type search struct {
	*bridge
	ctx  context.Context
	call *op.Call
	r    *infra.Reader

	mu    sync.Mutex
	notes []string
}

// A rule finds some kinds of waste. Where two could claim a resource, the earlier in rules does.
type rule struct {
	kinds []string
	find  func(*search) []finops.Waste
}

var rules = []rule{
	{[]string{"stopped_vm", "stopped_cluster"}, (*search).stoppedVMs},
	{[]string{"stopped_cluster"}, (*search).stoppedDatabases},
	{[]string{"balancer"}, (*search).emptyNetworkBalancers},
	{[]string{"balancer"}, (*search).emptyAppBalancers},
	{[]string{"disk"}, (*search).unattachedDisks},
	{[]string{"address"}, (*search).idleAddresses},
	{[]string{"snapshot"}, (*search).oldSnapshots},
	{[]string{"image"}, (*search).oldImages},
	{[]string{"idle_vm", "oversized_vm"}, (*search).underusedVMs},
}

// Waste implements finops.Cloud.
func (b *bridge) Waste(ctx context.Context, call *op.Call, folders, kinds []string) ([]finops.Waste, []string, error) {
	r, err := b.estate.Read(ctx, call, folders)
	if err != nil {
		return nil, nil, err
	}
	s := &search{bridge: b, ctx: ctx, call: call, r: r}
	wanted := func(kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	found := make([][]finops.Waste, len(rules))
	infra.FanOut(len(rules), func(i int) {
		if slices.ContainsFunc(rules[i].kinds, wanted) {
			found[i] = slices.DeleteFunc(rules[i].find(s), func(w finops.Waste) bool { return !wanted(w.Kind) })
		}
	})
	notes := &op.Reply{Notes: s.notes}
	r.NoteGaps(notes)
	return slices.Concat(found...), notes.Notes, r.Err()
}

func (s *search) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *search) waste(kind string, r *infra.Resource, evidence string, parts ...finops.Part) finops.Waste {
	owner := cmp.Or(r.Labels["owner"], r.Labels["team"])
	return finops.Waste{Kind: kind, Name: r.Title(), Folder: s.r.FolderName(r.FolderID), Owner: owner, Evidence: evidence, Parts: parts}
}

func (s *search) age(r *infra.Resource) int {
	return int(s.call.Started.Sub(r.Created) / (24 * time.Hour))
}

func gigabytes(bytes int64) decimal.Decimal {
	return decimal.NewFromInt(bytes).Div(decimal.NewFromInt(1 << 30))
}

func sized(id, sku string, bytes int64) finops.Part {
	return finops.Part{Resource: id, List: []finops.Use{{SKU: sku, Count: gigabytes(bytes)}}}
}

func sizeText(bytes int64) string { return gigabytes(bytes).Round(1).String() + "GB" }

// idleAddress is a static address that serves nothing, which pays for its reservation too.
func idleAddress(id string) finops.Part {
	one := decimal.NewFromInt(1)
	return finops.Part{Resource: id, List: []finops.Use{{SKU: finops.PublicIPSKU, Count: one}, {SKU: finops.IdleIPSKU, Count: one}}}
}

func (s *search) unattachedDisks() (found []finops.Waste) {
	disks, _ := infra.Disks.All(s.r)
	for _, d := range disks {
		if len(d.InstanceIDs) == 0 && d.Status == "ready" && s.age(&d.Resource) >= newDiskDays {
			evidence := fmt.Sprintf("unattached %s %s", sizeText(d.Bytes), d.Type)
			found = append(found, s.waste("disk", &d.Resource, evidence, sized(d.ID, finops.DiskSKUs[d.Type], d.Bytes)))
		}
	}
	return found
}

// addressesByIP holds the public addresses that the caller may see.
func (s *search) addressesByIP() map[string]*infra.Address {
	addresses, _ := infra.Addresses.All(s.r.Everywhere())
	byIP := map[string]*infra.Address{}
	for _, a := range addresses {
		if a.External {
			byIP[a.IP] = a
		}
	}
	return byIP
}

// stoppedVMs finds what stopped VMs still pay for. The nodes of a stopped Kubernetes cluster make one finding.
func (s *search) stoppedVMs() (found []finops.Waste) {
	vms, _ := infra.Instances.All(s.r)
	vms = slices.DeleteFunc(vms, func(vm *infra.Instance) bool { return vm.Status != "stopped" })
	if len(vms) == 0 {
		return nil
	}
	addresses := s.addressesByIP()
	infra.Disks.All(s.r) // notes it if disks cannot be read
	holders, members := []*infra.Resource{}, map[*infra.Resource][]*infra.Instance{}
	for _, vm := range vms {
		holder := &vm.Resource
		if cluster := infra.K8sClusters.ByID(s.r, vm.Labels[nodeLabel], vm.FolderID); cluster != nil && cluster.Status == "stopped" {
			holder = &cluster.Resource
		}
		if members[holder] == nil {
			holders = append(holders, holder)
		}
		members[holder] = append(members[holder], vm)
	}
	for _, holder := range holders {
		w := s.waste("stopped_vm", holder, "")
		if holder.ID != members[holder][0].ID {
			w.Kind = "stopped_cluster"
		}
		var bytes int64
		var kept []string
		for _, vm := range members[holder] {
			w.Stopped = append(w.Stopped, vm.ID)
			for _, id := range vm.DiskIDs {
				if d := infra.Disks.ByID(s.r, id, vm.FolderID); d != nil && len(d.InstanceIDs) == 1 {
					w.Parts, bytes = append(w.Parts, sized(d.ID, finops.DiskSKUs[d.Type], d.Bytes)), bytes+d.Bytes
				}
			}
			for _, nic := range vm.Interfaces {
				if a := addresses[nic.PublicIP]; a != nil && a.Reserved {
					w.Parts, kept = append(w.Parts, idleAddress(a.ID)), []string{"a static IP"}
				}
			}
		}
		if bytes > 0 {
			kept = append(kept, sizeText(bytes)+" of disks")
		}
		w.Evidence = "stopped, keeps " + strings.Join(kept, " and ")
		found = append(found, w)
	}
	return found
}

func (s *search) stoppedDatabases() (found []finops.Waste) {
	for _, cluster := range s.r.Named("db_cluster") {
		if cluster.Status != "stopped" {
			continue
		}
		c := infra.DBClusters.ByID(s.r, cluster.ID, cluster.FolderID)
		w, ids := s.waste("stopped_cluster", cluster.Resource, ""), s.r.BilledAs(cluster)
		if strings.HasPrefix(c.DiskType, "local-") {
			w.Evidence = fmt.Sprintf("stopped %s, billed in full on %s", c.Engine, c.DiskType)
		} else {
			w.Evidence, w.Stopped = fmt.Sprintf("stopped %s, keeps %s a host", c.Engine, sizeText(c.DiskBytes)), ids
		}
		for _, id := range ids {
			w.Parts = append(w.Parts, finops.Part{Resource: id})
		}
		found = append(found, w)
	}
	return found
}

func (s *search) idleAddresses() (found []finops.Waste) {
	addresses, _ := infra.Addresses.All(s.r)
	addresses = slices.DeleteFunc(addresses, func(a *infra.Address) bool { return !a.External || !a.Reserved || a.Used })
	if len(addresses) == 0 {
		return nil
	}
	// The cloud may call a stopped VM's address unused. It belongs with that VM, which may only be stopped for the night.
	held := map[string]bool{}
	if s.r.May("instance") {
		vms, _ := infra.Instances.All(s.r.Everywhere())
		for _, vm := range vms {
			for _, nic := range vm.Interfaces {
				held[nic.PublicIP] = true
			}
		}
	}
	for _, a := range addresses {
		if !held[a.IP] {
			found = append(found, s.waste("address", &a.Resource, "static IP "+a.IP+" is unused", idleAddress(a.ID)))
		}
	}
	return found
}

func (s *search) oldSnapshots() (found []finops.Waste) {
	snapshots, _ := infra.Snapshots.All(s.r)
	for _, snapshot := range snapshots {
		if age := s.age(&snapshot.Resource); age >= oldDays {
			evidence := fmt.Sprintf("%s, %d days old", sizeText(snapshot.Bytes), age)
			if s.r.May("disk") && infra.Disks.ByID(s.r, snapshot.DiskID, snapshot.FolderID) == nil {
				evidence += ", may be the only copy"
			}
			found = append(found, s.waste("snapshot", &snapshot.Resource, evidence, sized(snapshot.ID, finops.SnapshotSKU, snapshot.Bytes)))
		}
	}
	return found
}

// oldImages spares the newest image of each family and those that instance groups start VMs from.
func (s *search) oldImages() (found []finops.Waste) {
	images, _ := infra.Images.All(s.r)
	old := slices.DeleteFunc(slices.Clone(images), func(image *infra.Image) bool {
		superseded := slices.ContainsFunc(images, func(other *infra.Image) bool {
			return other.Family == image.Family && other.FolderID == image.FolderID && other.Created.After(image.Created)
		})
		return s.age(&image.Resource) < oldDays || image.Family != "" && !superseded
	})
	if len(old) == 0 {
		return nil
	}
	used, complete := s.r.Everywhere().GroupImages()
	if !complete {
		s.note("Images were not checked, as not all instance groups that could use them were read.")
		return nil
	}
	for _, image := range old {
		if !slices.Contains(used, image.ID) {
			evidence := fmt.Sprintf("%s, %d days old, not the latest of a family", sizeText(image.Bytes), s.age(&image.Resource))
			found = append(found, s.waste("image", &image.Resource, evidence, sized(image.ID, finops.ImageSKU, image.Bytes)))
		}
	}
	return found
}
