package insight

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/yc"
)

// Loads are percentages of a VM's vCPUs.
const (
	loadDays = 14
	// minLoadHours is nine tenths of those days.
	minLoadHours = loadDays * 24 * 9 / 10

	idleMean, idleBusiestHour = 2, 5
	// targetBusiestHour is the highest load that a VM may have in its busiest hour after resizing.
	targetBusiestHour = 70
	// Work on a GPU keeps about one vCPU busy feeding it, so a VM that never uses idleGPUCores for an hour is likely to have none.
	idleGPUCores = 0.5
)

// underusedVMs leaves out VMs whose size a group, Kubernetes or Data Processing decides.
func (s *wasteSearch) underusedVMs() (found []finding) {
	if !s.call.May(monitoring.MetricsOperation) {
		s.noteUnchecked("Idle and oversized VMs were not checked: metrics are closed to this role or need confirmation.")
		return nil
	}
	vms, _ := infra.Instances.All(s.r)
	vms = slices.DeleteFunc(vms, func(vm *infra.Instance) bool {
		return vm.Status != "running" || vm.Labels[yc.NodeLabel] != "" || s.age(&vm.Resource) < loadDays
	})
	if len(vms) == 0 {
		return nil
	}
	managed, complete := s.r.GroupInstances()
	hosts, allHosts := s.r.DataProcessingClusters()
	if !complete || !allHosts {
		s.note("Not all instance groups and Data Processing clusters were read, so an idle or oversized VM may be one that a group manages, or a cluster.")
	}
	slices.Sort(managed)
	vms = slices.DeleteFunc(vms, func(vm *infra.Instance) bool {
		_, inGroup := slices.BinarySearch(managed, vm.ID)
		return inGroup || hosts[vm.ID] != nil
	})
	loads, capped := s.monitor.Loads(s.ctx, s.call, s.r, savingsName, vms, loadDays)
	unassessed := 0
	for _, vm := range vms {
		if load := loads[vm.ID]; load.Hours < minLoadHours {
			unassessed++
		} else if f, ok := s.assess(vm, load); ok {
			found = append(found, f)
		}
	}
	s.note("VMs are judged by %d days of CPU; their memory use is unknown. Group members, Kubernetes nodes and Data Processing hosts are not judged.", loadDays)
	if capped {
		s.noteUnread("Not judged: %s, as that would use up today's cap on billed metric reads (monitoring.daily_values).", english.Plural(unassessed, "VM", ""))
	} else if unassessed > 0 {
		s.noteUnchecked("Not judged: %s, for lack of CPU values.", english.Plural(unassessed, "VM", ""))
	}
	return found
}

func (s *wasteSearch) assess(vm *infra.Instance, load monitoring.Load) (finding, bool) {
	size := finops.VM{
		Platform: vm.Platform, Cores: vm.Cores, CoreFraction: vm.CoreFraction, GPUs: vm.GPUs,
		MemoryGB: gigabytes(vm.MemoryBytes).InexactFloat64(), Preemptible: vm.Preemptible,
	}
	list, coreCounts := size.Usages(), size.CoreCounts()
	evidence := fmt.Sprintf("CPU %.1f%%, busiest hour %.0f%%", load.Mean, load.BusiestHour)
	if vm.GPUs > 0 {
		evidence += fmt.Sprintf("; the cloud reports no load of its %s", english.Plural(int(vm.GPUs), "GPU", ""))
		return s.newFinding("idle_gpu", &vm.Resource, evidence, part{Resource: vm.ID, List: list}), load.BusiestHour/100*float64(vm.Cores) < idleGPUCores
	}
	if load.Mean < idleMean && load.BusiestHour < idleBusiestHour {
		return s.newFinding("idle_vm", &vm.Resource, evidence, part{Resource: vm.ID, List: list}), true
	}
	at := slices.IndexFunc(coreCounts, func(cores int64) bool {
		return load.BusiestHour*float64(vm.Cores) <= targetBusiestHour*float64(cores)
	})
	if at < 0 || vm.CoreFraction < 100 || coreCounts[at] > vm.Cores/2 {
		return finding{}, false
	}
	excessCores := vm.Cores - coreCounts[at]
	excess := part{Resource: vm.ID, List: []finops.Usage{{SKU: list[0].SKU, Count: decimal.NewFromInt(excessCores)}}}
	excess.Shares = map[finops.Component]decimal.Decimal{finops.CPUComponent: finops.Divide(decimal.NewFromInt(excessCores), decimal.NewFromInt(vm.Cores))}
	f := s.newFinding("oversized_vm", &vm.Resource, evidence, excess)
	f.Action = fmt.Sprintf("cut %d vCPU to %d", vm.Cores, coreCounts[at])
	return f, true
}
