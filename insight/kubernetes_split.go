package insight

import (
	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/finops/period"
	"yclens/infra/monitoring"
)

// A tenant is what a row of cost_kubernetes is about.
type tenant struct{ cluster, namespace, controller string }

// Controllers that stand for a part of a namespace's cost.
const (
	volumesRow = "(volumes)"
	// unknownRow is for the days on which a namespace's pods were not read one by one.
	unknownRow = "(unknown)"
)

// An allocation is a tenant's part of the bill, with what it asked for and took.
type allocation struct {
	amount      decimal.Decimal
	cpu, memory monitoring.Demand
}

// A split divides the bills of one currency. Its amounts add up to total exactly.
type split struct {
	byController bool

	total   decimal.Decimal
	tenants map[tenant]*allocation
	idle    decimal.Decimal
	// unmeasured is the cost of nodes at times for which it is not known what ran on them.
	unmeasured decimal.Decimal
	overhead   map[finops.Component]decimal.Decimal
	// hours counts, by cluster, those that have metrics.
	hours map[string]int
	// partial holds, by cluster, the days that have metrics for only some of what was billed.
	partial map[string][]period.Day
}

func newSplit(byController bool) *split {
	return &split{
		byController: byController, tenants: map[tenant]*allocation{}, overhead: map[finops.Component]decimal.Decimal{},
		hours: map[string]int{}, partial: map[string][]period.Day{},
	}
}

// A pool is one component of a day's bill, and the vCPU-hours or GB-hours that it paid for.
type pool struct {
	amount decimal.Decimal
	hours  float64
}

// costOf returns the cost of some of the pool's hours.
func (p pool) costOf(hours float64) decimal.Decimal {
	if p.hours <= 0 {
		return decimal.Zero
	}
	return p.amount.Mul(decimal.NewFromFloat(hours / p.hours))
}

// measuredEnough is the part of the billed vCPU-hours that must have metrics for a day to count as whole.
const measuredEnough = 0.98

// add divides one day's bill as the OpenCost specification does: containers pay for the larger of their request and
// their use, at the average price of the cluster's vCPUs and memory. usage and pods are nil where they were not read.
func (s *split) add(bill finops.ClusterBill, usage, pods *monitoring.ClusterDay) {
	pools := map[finops.Component]pool{}
	for _, line := range bill.Lines {
		p := pools[line.Component]
		pools[line.Component], s.total = pool{p.amount.Add(line.Amount), p.hours + line.Hours()}, s.total.Add(line.Amount)
	}
	cpu, memory, disks := pools[finops.CPUComponent], pools[finops.MemoryComponent], pools[finops.DiskComponent]
	for component, p := range pools {
		if component != finops.CPUComponent && component != finops.MemoryComponent {
			s.overhead[component] = s.overhead[component].Add(p.amount)
		}
	}
	rest := cpu.amount.Add(memory.amount)
	if usage == nil || usage.Hours == 0 {
		s.unmeasured = s.unmeasured.Add(rest)
		return
	}
	s.hours[bill.Cluster] += usage.Hours
	measured := 1.0
	if usage.Late {
		measured = 0
	} else if usage.NodeCPU < measuredEnough*cpu.hours {
		measured = usage.NodeCPU / cpu.hours
	}

	// The nodes' own figures count if the bill has fewer hours, as when a role sees only some of its charges.
	all := sumOfGroups(usage.Groups)
	cpu.hours, memory.hours = max(cpu.hours, usage.NodeCPU, all.CPU.Allocated), max(memory.hours, usage.NodeMemory, all.Memory.Allocated)
	var controllers map[string][]monitoring.Group
	if pods != nil {
		controllers = byNamespace(pods.Groups)
	}
	for namespace, groups := range byNamespace(usage.Groups) {
		sum := sumOfGroups(groups)
		cpuCost, memoryCost := cpu.costOf(sum.CPU.Allocated), memory.costOf(sum.Memory.Allocated)
		rest = rest.Sub(cpuCost).Sub(memoryCost)
		s.addNamespace(tenant{cluster: bill.Cluster, namespace: namespace}, sum, cpuCost, memoryCost, controllers[namespace])
	}
	if measured < 1 {
		s.partial[bill.Cluster] = append(s.partial[bill.Cluster], bill.Day)
		unmeasured := cpu.amount.Add(memory.amount).Mul(decimal.NewFromFloat(1 - measured))
		if unmeasured.Abs().GreaterThan(rest.Abs()) {
			unmeasured = rest
		}
		s.unmeasured, rest = s.unmeasured.Add(unmeasured), rest.Sub(unmeasured)
	}
	s.idle = s.idle.Add(rest)
	s.addVolumes(bill.Cluster, disks, usage.Volumes)
}

// addNamespace charges a namespace, or else its controllers, which then add up to what it would have been charged.
func (s *split) addNamespace(t tenant, sum monitoring.Group, cpuCost, memoryCost decimal.Decimal, controllers []monitoring.Group) {
	rest := cpuCost.Add(memoryCost)
	if !s.byController {
		s.charge(t, rest, sum)
		return
	}
	if len(controllers) == 0 {
		controllers = []monitoring.Group{sum}
	}
	all := sumOfGroups(controllers)
	cpu, memory := pool{cpuCost, all.CPU.Allocated}, pool{memoryCost, all.Memory.Allocated}
	for i, g := range controllers {
		cost := cpu.costOf(g.CPU.Allocated).Add(memory.costOf(g.Memory.Allocated))
		if i == len(controllers)-1 {
			cost = rest
		}
		if t.controller = g.Name; g.Name == "" {
			t.controller = unknownRow
		}
		s.charge(t, cost, g)
		rest = rest.Sub(cost)
	}
}

// addVolumes moves the cost of persistent volumes from the overhead to their namespaces, at the average price of the cluster's disks.
func (s *split) addVolumes(cluster string, disks pool, volumes map[string]float64) {
	claimed := 0.0
	for _, size := range volumes {
		claimed += size
	}
	if disks.hours <= 0 {
		return
	}
	disks.hours = max(disks.hours, claimed)
	for namespace, size := range volumes {
		t, cost := tenant{cluster: cluster, namespace: namespace}, disks.costOf(size)
		if s.byController {
			t.controller = volumesRow
		}
		s.charge(t, cost, monitoring.Group{})
		s.overhead[finops.DiskComponent] = s.overhead[finops.DiskComponent].Sub(cost)
	}
}

func (s *split) charge(t tenant, amount decimal.Decimal, g monitoring.Group) {
	if s.tenants[t] == nil {
		s.tenants[t] = &allocation{}
	}
	a := s.tenants[t]
	a.amount, a.cpu, a.memory = a.amount.Add(amount), a.cpu.Add(g.CPU), a.memory.Add(g.Memory)
}

func sumOfGroups(groups []monitoring.Group) (sum monitoring.Group) {
	for _, g := range groups {
		sum.CPU, sum.Memory = sum.CPU.Add(g.CPU), sum.Memory.Add(g.Memory)
	}
	return sum
}

func byNamespace(groups []monitoring.Group) map[string][]monitoring.Group {
	found := map[string][]monitoring.Group{}
	for _, g := range groups {
		found[g.Namespace] = append(found[g.Namespace], g)
	}
	return found
}
