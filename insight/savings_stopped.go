package insight

import (
	"fmt"
	"slices"
	"strings"

	"yclens/finops"
	"yclens/infra"
	"yclens/internal/yc"
)

// stoppedVMs finds what stopped VMs still pay for. The nodes of a stopped Kubernetes or Data Processing cluster make one finding.
func (s *wasteSearch) stoppedVMs() (found []finding) {
	vms, _ := infra.Instances.All(s.r)
	vms = slices.DeleteFunc(vms, func(vm *infra.Instance) bool { return vm.Status != "stopped" })
	if len(vms) == 0 {
		return nil
	}
	addresses := s.addressesByIP()
	infra.Disks.All(s.r) // notes it if disks cannot be read
	dataProcessing, _ := s.r.DataProcessingClusters()
	subjects, members := []*infra.Resource{}, map[*infra.Resource][]*infra.Instance{}
	for _, vm := range vms {
		subject := &vm.Resource
		if cluster := infra.K8sClusters.ByID(s.r, vm.Labels[yc.NodeLabel], vm.FolderID); cluster != nil && cluster.Status == "stopped" {
			subject = &cluster.Resource
		}
		if cluster := dataProcessing[vm.ID]; cluster != nil && cluster.Status == "stopped" {
			subject = cluster
		}
		if members[subject] == nil {
			subjects = append(subjects, subject)
		}
		members[subject] = append(members[subject], vm)
	}
	for _, subject := range subjects {
		f := s.newFinding("stopped_vm", subject, "")
		if subject.ID != members[subject][0].ID {
			f.Kind, f.Action = "stopped_cluster", actions["stopped_cluster"]
		}
		var bytes int64
		var kept []string
		for _, vm := range members[subject] {
			f.Stopped = append(f.Stopped, vm.ID)
			for _, id := range vm.DiskIDs {
				if d := infra.Disks.ByID(s.r, id, vm.FolderID); d != nil && len(d.InstanceIDs) == 1 {
					f.Parts, bytes = append(f.Parts, storagePart(d.ID, finops.DiskSKUs[d.Type], d.Bytes)), bytes+d.Bytes
				}
			}
			for _, nic := range vm.Interfaces {
				if a := addresses[nic.PublicIP]; a != nil && a.Reserved {
					f.Parts, kept = append(f.Parts, idleAddress(a.ID)), []string{"a static IP"}
				}
			}
		}
		if bytes > 0 {
			kept = append(kept, infra.SizeText(bytes)+" of disks")
		}
		f.Evidence = "stopped, keeps " + strings.Join(kept, " and ")
		found = append(found, f)
	}
	return found
}

func (s *wasteSearch) stoppedDatabases() (found []finding) {
	for _, cluster := range s.r.Named(infra.DBClusters) {
		if cluster.Status != "stopped" {
			continue
		}
		c := infra.DBClusters.ByID(s.r, cluster.ID, cluster.FolderID)
		f, ids := s.newFinding("stopped_cluster", cluster.Resource, ""), s.r.BilledAs(cluster)
		if strings.HasPrefix(c.DiskType, "local-") {
			f.Evidence = fmt.Sprintf("stopped %s, billed in full on %s", c.Engine, c.DiskType)
		} else {
			f.Evidence, f.Stopped = fmt.Sprintf("stopped %s, keeps %s a host", c.Engine, infra.SizeText(c.DiskBytes)), ids
		}
		for _, id := range ids {
			f.Parts = append(f.Parts, part{Resource: id})
		}
		found = append(found, f)
	}
	return found
}
