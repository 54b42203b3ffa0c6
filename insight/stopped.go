package insight

import (
	"fmt"
	"slices"
	"strings"

	"yclens/finops"
	"yclens/infra"
)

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
			kept = append(kept, infra.SizeText(bytes)+" of disks")
		}
		w.Evidence = "stopped, keeps " + strings.Join(kept, " and ")
		found = append(found, w)
	}
	return found
}

func (s *search) stoppedDatabases() (found []finops.Waste) {
	for _, cluster := range s.r.Named(infra.DBClusters) {
		if cluster.Status != "stopped" {
			continue
		}
		c := infra.DBClusters.ByID(s.r, cluster.ID, cluster.FolderID)
		w, ids := s.waste("stopped_cluster", cluster.Resource, ""), s.r.BilledAs(cluster)
		if strings.HasPrefix(c.DiskType, "local-") {
			w.Evidence = fmt.Sprintf("stopped %s, billed in full on %s", c.Engine, c.DiskType)
		} else {
			w.Evidence, w.Stopped = fmt.Sprintf("stopped %s, keeps %s a host", c.Engine, infra.SizeText(c.DiskBytes)), ids
		}
		for _, id := range ids {
			w.Parts = append(w.Parts, finops.Part{Resource: id})
		}
		found = append(found, w)
	}
	return found
}
