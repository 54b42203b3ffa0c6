package insight

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
)

// unitsInZone is what an application balancer pays for in each zone, whatever its traffic.
const unitsInZone = 2

// withoutTargets reports whether every group could be read and is empty.
func (s *wasteSearch) withoutTargets(groups infra.Kind[infra.TargetGroup], ids []string, folderID string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool {
		group := groups.ByID(s.r, id, folderID)
		return group == nil || len(group.Targets) > 0
	})
}

// addressesOf returns the addresses that listeners hold, each once.
func (s *wasteSearch) addressesOf(listeners []infra.Listener) (ids []string) {
	byIP := s.addressesByIP()
	for _, listener := range listeners {
		if a := byIP[listener.IP]; a != nil && !slices.Contains(ids, a.ID) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

// emptyNetworkBalancers finds those with no targets. Such a balancer is itself free, but its public address is not.
func (s *wasteSearch) emptyNetworkBalancers() (found []finding) {
	balancers, _ := infra.NetworkBalancers.All(s.r)
	if len(balancers) > 0 {
		infra.NetworkTargetGroups.All(s.r) // notes it if they cannot be read
	}
	for _, b := range balancers {
		public := slices.ContainsFunc(b.Listeners, func(l infra.Listener) bool { return l.External })
		if !public || !s.withoutTargets(infra.NetworkTargetGroups, b.TargetGroupIDs, b.FolderID) {
			continue
		}
		f := s.newFinding("balancer", &b.Resource, "network balancer with no targets keeps a public IP", part{Resource: b.ID})
		for _, id := range s.addressesOf(b.Listeners) {
			address := idleAddress(id)
			if len(b.TargetGroupIDs) > 0 {
				address.List = address.List[:1] // with a group attached, the address does not count as idle
			}
			f.Parts = append(f.Parts, address)
		}
		found = append(found, f)
	}
	return found
}

func (s *wasteSearch) emptyAppBalancers() (found []finding) {
	balancers, _ := infra.AppBalancers.All(s.r)
	if len(balancers) > 0 {
		s.r.Named(infra.HTTPRouters, infra.BackendGroups) // notes it if they cannot be read
	}
	for _, b := range balancers {
		if b.Status != "active" || !s.servesNothing(b) {
			continue
		}
		units := decimal.NewFromInt(int64(unitsInZone * len(b.Zones)))
		f := s.newFinding("balancer", &b.Resource, fmt.Sprintf("application balancer with no targets pays for %s units", units),
			part{Resource: b.ID, List: []finops.Usage{{SKU: finops.BalancerUnitSKU, Count: units}}})
		for _, id := range s.addressesOf(b.Listeners) {
			f.Parts = append(f.Parts, part{Resource: id, List: []finops.Usage{{SKU: finops.PublicIPSKU, Count: decimal.NewFromInt(1)}}})
		}
		found = append(found, f)
	}
	return found
}

// servesNothing reports whether no route leads to a target. Serving a bucket, a direct response or a redirect counts as use.
func (s *wasteSearch) servesNothing(b *infra.AppBalancer) bool {
	backends, respondsDirectly := slices.Clone(b.BackendGroupIDs), len(b.Listeners) > 0 && len(b.RouterIDs) == 0
	for _, id := range b.RouterIDs {
		router := infra.HTTPRouters.ByID(s.r, id, b.FolderID)
		if router == nil {
			return false
		}
		for _, host := range router.Hosts {
			for _, route := range host.Routes {
				if route.BackendGroupID == "" {
					respondsDirectly = true
				} else {
					backends = append(backends, route.BackendGroupID)
				}
			}
		}
	}
	if len(backends) == 0 {
		return !respondsDirectly
	}
	return !slices.ContainsFunc(backends, func(id string) bool {
		group := infra.BackendGroups.ByID(s.r, id, b.FolderID)
		return group == nil || len(group.Buckets) > 0 || !s.withoutTargets(infra.AppTargetGroups, group.TargetGroupIDs, b.FolderID)
	})
}
