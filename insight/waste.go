package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
	"yclens/internal/op"
	"yclens/internal/parallel"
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
	// addressesByIP holds the public addresses that the caller may see.
	addressesByIP func() map[string]*infra.Address

	mu    sync.Mutex
	reply *op.Reply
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
func (b *bridge) Waste(ctx context.Context, call *op.Call, folders, kinds []string, reply *op.Reply) ([]finops.Waste, error) {
	r, err := b.estate.Read(ctx, call, folders)
	if err != nil {
		return nil, err
	}
	s := &search{bridge: b, ctx: ctx, call: call, r: r, reply: reply, addressesByIP: sync.OnceValue(func() map[string]*infra.Address { return publicAddresses(r) })}
	wanted := func(kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	found := make([][]finops.Waste, len(rules))
	parallel.Each(len(rules), func(i int) {
		if slices.ContainsFunc(rules[i].kinds, wanted) {
			found[i] = slices.DeleteFunc(rules[i].find(s), func(w finops.Waste) bool { return !wanted(w.Kind) })
		}
	})
	r.NoteGaps(reply)
	return slices.Concat(found...), r.Err()
}

func (s *search) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply.Note(format, args...)
}

// noteUnread tells of what the caller may see but could not be read.
func (s *search) noteUnread(format string, args ...any) {
	s.note(format, args...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply.Fact("complete", op.Flag(false))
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

// idleAddress is a static address that serves nothing, which pays for its reservation too.
func idleAddress(id string) finops.Part {
	one := decimal.NewFromInt(1)
	return finops.Part{Resource: id, List: []finops.Use{{SKU: finops.PublicIPSKU, Count: one}, {SKU: finops.IdleIPSKU, Count: one}}}
}

func (s *search) unattachedDisks() (found []finops.Waste) {
	disks, _ := infra.Disks.All(s.r)
	for _, d := range disks {
		if len(d.InstanceIDs) == 0 && d.Status == "ready" && s.age(&d.Resource) >= newDiskDays {
			evidence := fmt.Sprintf("unattached %s %s", infra.SizeText(d.Bytes), d.Type)
			found = append(found, s.waste("disk", &d.Resource, evidence, sized(d.ID, finops.DiskSKUs[d.Type], d.Bytes)))
		}
	}
	return found
}

func publicAddresses(r *infra.Reader) map[string]*infra.Address {
	addresses, _ := infra.Addresses.All(r.Everywhere())
	byIP := map[string]*infra.Address{}
	for _, a := range addresses {
		if a.External {
			byIP[a.IP] = a
		}
	}
	return byIP
}

func (s *search) idleAddresses() (found []finops.Waste) {
	addresses, _ := infra.Addresses.All(s.r)
	addresses = slices.DeleteFunc(addresses, func(a *infra.Address) bool { return !a.External || !a.Reserved || a.Used })
	if len(addresses) == 0 {
		return nil
	}
	// The cloud may call a stopped VM's address unused. It belongs with that VM, which may only be stopped for the night.
	held := map[string]bool{}
	if s.r.May(infra.Instances) {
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
			evidence := fmt.Sprintf("%s, %d days old", infra.SizeText(snapshot.Bytes), age)
			if s.r.May(infra.Disks) && infra.Disks.ByID(s.r, snapshot.DiskID, snapshot.FolderID) == nil {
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
	newest := map[[2]string]time.Time{}
	family := func(image *infra.Image) [2]string { return [2]string{image.FolderID, image.Family} }
	for _, image := range images {
		if image.Created.After(newest[family(image)]) {
			newest[family(image)] = image.Created
		}
	}
	old := slices.DeleteFunc(images, func(image *infra.Image) bool {
		return s.age(&image.Resource) < oldDays || image.Family != "" && image.Created.Equal(newest[family(image)])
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
			evidence := fmt.Sprintf("%s, %d days old, not the latest of a family", infra.SizeText(image.Bytes), s.age(&image.Resource))
			found = append(found, s.waste("image", &image.Resource, evidence, sized(image.ID, finops.ImageSKU, image.Bytes)))
		}
	}
	return found
}
