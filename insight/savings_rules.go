package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const (
	// A disk younger than newDiskDays is not reported, as it may be about to be attached.
	newDiskDays = 7
	// oldDays is the age from which a snapshot or an image is reported.
	oldDays = 90
	// volumePrefix begins the names of the disks that it makes for volumes.
	volumePrefix = "k8s-csi-"
)

// A finding is something that is paid for and seems not to be needed.
type finding struct {
	Kind, Name, Folder, Owner, Evidence, Action string
	// Parts are what would no longer be paid for.
	Parts []part
	// Stopped holds the resources that must have been stopped for a week: the finding is dropped if their vCPUs were billed in that time.
	Stopped []string
	// Nodes link those of a namespace's cluster to it.
	Nodes []finops.Link
}

// actions say what to do about each kind of finding, unless its rule knows better.
var actions = map[string]string{
	"disk": "snapshot if needed, delete", "stopped_vm": "snapshot if needed, delete", "stopped_cluster": "back up, delete",
	"address": "release", "snapshot": "delete if not needed", "image": "delete if not needed", "balancer": "delete",
	"idle_vm": "stop", "idle_gpu": "check nvidia-smi, stop",
}

// A part is one billed resource, or a share of it.
type part struct {
	// Resource is its id in billing rows.
	Resource string
	// Shares, if set, limit the saving to those fractions of its components.
	Shares map[finops.Component]decimal.Decimal
	// Namespace is set if Resource is a Kubernetes cluster, which then stands for its nodes.
	Namespace string
	// List is priced from the price list if the resource has no billing rows.
	List []finops.Usage
}

func (p part) key() [2]string { return [2]string{p.Resource, p.Namespace} }

func (p part) isWhole() bool { return p.Shares == nil }

func (p part) shareOf(component finops.Component) decimal.Decimal {
	if p.isWhole() {
		return decimal.NewFromInt(1)
	}
	return p.Shares[component]
}

// A wasteSearch looks for waste during one call. Its rules run in parallel.
type wasteSearch struct {
	monitor *monitoring.Monitor
	ctx     context.Context
	call    *op.Call
	r       *infra.Reader
	// addressesByIP holds the public addresses that the caller may see.
	addressesByIP func() map[string]*infra.Address

	mu    sync.Mutex
	found *advice
}

// A rule finds some kinds of waste. A resource that two rules find is counted under the first.
type rule struct {
	kinds []string
	find  func(*wasteSearch) []finding
}

var rules = []rule{
	{[]string{"stopped_vm", "stopped_cluster"}, (*wasteSearch).stoppedVMs},
	{[]string{"stopped_cluster"}, (*wasteSearch).stoppedDatabases},
	{[]string{"balancer"}, (*wasteSearch).emptyNetworkBalancers},
	{[]string{"balancer"}, (*wasteSearch).emptyAppBalancers},
	{[]string{"disk"}, (*wasteSearch).unattachedDisks},
	{[]string{"address"}, (*wasteSearch).idleAddresses},
	{[]string{"snapshot"}, (*wasteSearch).oldSnapshots},
	{[]string{"image"}, (*wasteSearch).oldImages},
	{[]string{"idle_vm", "idle_gpu", "oversized_vm"}, (*wasteSearch).underusedVMs},
	{[]string{"oversized_namespace"}, (*wasteSearch).oversizedNamespaces},
}

// findWaste finds the given kinds of waste, or all, in the reader's folders. It notes in result what it could not check.
func (a advisor) findWaste(ctx context.Context, call *op.Call, r *infra.Reader, kinds []string, result *advice) ([]finding, error) {
	s := &wasteSearch{monitor: a.monitor, ctx: ctx, call: call, r: r, found: result, addressesByIP: sync.OnceValue(func() map[string]*infra.Address { return publicAddresses(r) })}
	wanted := func(kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	found := make([][]finding, len(rules))
	parallel.Each(len(rules), func(i int) {
		if slices.ContainsFunc(rules[i].kinds, wanted) {
			found[i] = slices.DeleteFunc(rules[i].find(s), func(f finding) bool { return !wanted(f.Kind) })
		}
	})
	if len(kinds) == 0 {
		result.head.Note("Not judged: what other_resources lists. %s", infra.UnreadServicesNote)
	}
	gaps, complete := r.Gaps()
	result.noteUnchecked(complete, gaps...)
	return slices.Concat(found...), r.Err()
}

func (s *wasteSearch) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found.head.Note(format, args...)
}

// noteUnchecked adds a note about something that the role or a lack of data kept from being judged.
func (s *wasteSearch) noteUnchecked(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found.noteUnchecked(true, fmt.Sprintf(format, args...))
}

// noteUnread adds a note about something that could not be read, and marks the reply incomplete.
func (s *wasteSearch) noteUnread(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found.noteUnchecked(false, fmt.Sprintf(format, args...))
}

func (s *wasteSearch) newFinding(kind string, r *infra.Resource, evidence string, parts ...part) finding {
	owner := cmp.Or(r.Labels["owner"], r.Labels["team"])
	return finding{Kind: kind, Name: r.Title(), Folder: s.r.FolderName(r.FolderID), Owner: owner, Evidence: evidence, Action: actions[kind], Parts: parts}
}

func (s *wasteSearch) age(r *infra.Resource) int {
	return int(s.call.Started.Sub(r.Created) / (24 * time.Hour))
}

func gigabytes(bytes int64) decimal.Decimal {
	return decimal.NewFromInt(bytes).Div(decimal.NewFromInt(1 << 30))
}

func storagePart(id, sku string, bytes int64) part {
	return part{Resource: id, List: []finops.Usage{{SKU: sku, Count: gigabytes(bytes)}}}
}

// idleAddress is an unused static address, which is also billed for its reservation.
func idleAddress(id string) part {
	one := decimal.NewFromInt(1)
	return part{Resource: id, List: []finops.Usage{{SKU: finops.PublicIPSKU, Count: one}, {SKU: finops.IdleIPSKU, Count: one}}}
}

func (s *wasteSearch) unattachedDisks() (found []finding) {
	disks, _ := infra.Disks.All(s.r)
	volumes := 0
	for _, d := range disks {
		if len(d.InstanceIDs) > 0 || d.Status != "ready" || s.age(&d.Resource) < newDiskDays {
			continue
		}
		evidence := fmt.Sprintf("unattached %s %s", infra.SizeText(d.Bytes), d.Type)
		if strings.HasPrefix(d.Name, volumePrefix) {
			if s.mayHaveKubernetes(d.FolderID) {
				volumes++
				continue
			}
			evidence += ", a Kubernetes volume with no cluster in its folder"
		}
		found = append(found, s.newFinding("disk", &d.Resource, evidence, storagePart(d.ID, finops.DiskSKUs[d.Type], d.Bytes)))
	}
	if volumes > 0 {
		s.note("Not judged: %s of Kubernetes, which a scaled-down workload may still claim. compute_disks name=%s unattached=true lists them.",
			english.Plural(volumes, "unattached volume", ""), volumePrefix)
	}
	return found
}

func (s *wasteSearch) mayHaveKubernetes(folderID string) bool {
	clusters, complete := infra.K8sClusters.All(s.r.Within([]string{folderID}))
	return len(clusters) > 0 || !complete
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

func (s *wasteSearch) idleAddresses() (found []finding) {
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
			found = append(found, s.newFinding("address", &a.Resource, "static IP "+a.IP+" is unused", idleAddress(a.ID)))
		}
	}
	return found
}

func (s *wasteSearch) oldSnapshots() (found []finding) {
	snapshots, _ := infra.Snapshots.All(s.r)
	for _, snapshot := range snapshots {
		if age := s.age(&snapshot.Resource); age >= oldDays {
			evidence := fmt.Sprintf("%s, %d days old", infra.SizeText(snapshot.Bytes), age)
			if s.r.May(infra.Disks) && infra.Disks.ByID(s.r, snapshot.DiskID, snapshot.FolderID) == nil {
				evidence += ", may be the only copy"
			}
			found = append(found, s.newFinding("snapshot", &snapshot.Resource, evidence, storagePart(snapshot.ID, finops.SnapshotSKU, snapshot.Bytes)))
		}
	}
	return found
}

// oldImages skips the newest image of each family and those that instance groups start VMs from.
func (s *wasteSearch) oldImages() (found []finding) {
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
		s.noteUnchecked("Images were not checked, as not all instance groups that could use them were read.")
		return nil
	}
	for _, image := range old {
		if !slices.Contains(used, image.ID) {
			evidence := fmt.Sprintf("%s, %d days old, not the latest of a family", infra.SizeText(image.Bytes), s.age(&image.Resource))
			found = append(found, s.newFinding("image", &image.Resource, evidence, storagePart(image.ID, finops.ImageSKU, image.Bytes)))
		}
	}
	return found
}
