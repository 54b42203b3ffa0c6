package insight

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/finops/period"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

const (
	// A cluster is judged by its last usageDays, of which one may lack metrics.
	usageDays = 7
	// headroom is what a request should be, as a multiple of the use in the busiest hour.
	headroom = 1.3
)

// A requestable is CPU or memory.
type requestable struct {
	component finops.Component
	unit      string
	// Advice is rounded up to a unit's 1/steps, and less than least is not worth advising.
	steps, least float64
	demand       func(monitoring.Group) monitoring.Demand
	capacity     func(*monitoring.ClusterDay) float64
}

var requestables = []requestable{
	{finops.CPUComponent, "vCPU", 10, 1, func(g monitoring.Group) monitoring.Demand { return g.CPU }, func(d *monitoring.ClusterDay) float64 { return d.NodeCPU }},
	{finops.MemoryComponent, "GB", 1, 4, func(g monitoring.Group) monitoring.Demand { return g.Memory }, func(d *monitoring.ClusterDay) float64 { return d.NodeMemory }},
}

// oversizedNamespaces finds those that could do with half of the CPU or memory that they request.
func (s *wasteSearch) oversizedNamespaces() []finding {
	clusters, _ := infra.K8sClusters.All(s.r)
	clusters = slices.DeleteFunc(clusters, func(c *infra.K8sCluster) bool { return c.Status == "stopped" || s.age(&c.Resource) < usageDays })
	if len(clusters) > 0 && !s.call.May(monitoring.MetricsOperation) {
		s.noteUnchecked("Kubernetes namespaces were not checked: metrics are closed to this role or need confirmation.")
		return nil
	}
	var days []period.Day
	for day := lastSettledDay(s.call); len(days) < usageDays; day-- {
		days = slices.Insert(days, 0, day)
	}
	found := make([][]finding, len(clusters))
	parallel.Each(len(clusters), func(i int) {
		cluster := clusters[i]
		usage, err := clusterDays(s.ctx, s.call, s.monitor, &cluster.Resource, monitoring.ByContainer, days)
		var measured []*monitoring.ClusterDay
		for _, day := range days {
			if u := usage[day]; u != nil && u.NodeCPU > 0 && u.NodeMemory > 0 {
				measured = append(measured, u)
			}
		}
		switch {
		case len(measured) >= usageDays-1:
			found[i] = s.assessNamespaces(&cluster.Resource, measured)
		case err != nil:
			s.noteUnread("Not judged: the namespaces of %s: %s", cluster.Title(), whyUnread(err))
		default:
			s.noteUnchecked("Not judged: the namespaces of %s, for lack of metrics.", cluster.Title())
		}
	})
	return slices.Concat(found...)
}

// assessNamespaces compares the requests of the last day with each container's busiest hour of all the days.
func (s *wasteSearch) assessNamespaces(cluster *infra.Resource, days []*monitoring.ClusterDay) (found []finding) {
	history := map[[2]string][]monitoring.Group{}
	for _, day := range days {
		for _, g := range day.Groups {
			history[[2]string{g.Namespace, g.Name}] = append(history[[2]string{g.Namespace, g.Name}], g)
		}
	}
	last := days[len(days)-1]
	namespaces, all, hours := byNamespace(last.Groups), sumOfGroups(last.Groups), float64(last.Hours)
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		excess := part{Resource: cluster.ID, Namespace: namespace, Shares: map[finops.Component]decimal.Decimal{}}
		var requests, peaks, advice []string
		for _, r := range requestables {
			var requested, peak, needed float64
			for _, g := range namespaces[namespace] {
				request, busiest := r.demand(g).Requested/hours, 0.0
				for _, earlier := range history[[2]string{namespace, g.Name}] {
					busiest = max(busiest, r.demand(earlier).BusiestHour)
				}
				if requested, peak = requested+request, peak+busiest; busiest > 0 {
					request = min(request, headroom*busiest) // no use at all is more likely a missing metric
				}
				needed += request
			}
			if needed = math.Ceil(needed*r.steps) / r.steps; needed > requested/2 || requested-needed < r.least {
				continue
			}
			excess.Shares[r.component] = decimal.NewFromFloat((requested - needed) * hours / max(r.capacity(last), r.demand(all).Allocated))
			amount := func(value float64) string { return decimal.NewFromFloat(value).Round(1).String() + " " + r.unit }
			requests, peaks, advice = append(requests, amount(requested)), append(peaks, amount(peak)), append(advice, amount(needed))
		}
		if len(advice) > 0 {
			and := func(amounts []string) string { return strings.Join(amounts, " and ") }
			f := s.newFinding("oversized_namespace", cluster, fmt.Sprintf("requests %s, peaks at %s", and(requests), and(peaks)), excess)
			f.Name, f.Action, f.Nodes = f.Name+"/"+namespace, "cut requests to "+and(advice), s.nodesOf(cluster)
			found = append(found, f)
		}
	}
	return found
}

// nodesOf links a cluster's present nodes to it, in case the export lacks their labels.
func (s *wasteSearch) nodesOf(cluster *infra.Resource) (links []finops.Link) {
	vms, _ := infra.Instances.All(s.r.Within([]string{cluster.FolderID}))
	for _, vm := range vms {
		if vm.Labels[yc.NodeLabel] == cluster.ID {
			links = append(links, finops.Link{Part: vm.ID, Whole: cluster.ID})
		}
	}
	return links
}
