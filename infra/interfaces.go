package infra

import (
	"cmp"
	"slices"
)

// A socket is where a resource is plugged into a network, as far as the API tells.
type socket struct {
	networkID                            string
	subnetIDs, groupIDs, private, public []string
}

func (r *Reader) endAt(rec *record, at socket) end {
	e := end{
		name: rec.Title(), status: rec.Status, folderID: rec.FolderID, networkID: at.networkID, isBalancer: slices.Contains(balancerKinds(), rec.kind),
		private: prefixesOf(at.private...), publicRanges: prefixesOf(at.public...),
	}
	e.public = answerOf(len(e.publicRanges) > 0)
	var ranges []string
	for _, id := range at.subnetIDs {
		s := subnets.ByID(r, id, rec.FolderID)
		if s == nil {
			e.subnets, ranges = nil, nil
			break
		}
		e.subnets, e.networkID, ranges = append(e.subnets, s), s.NetworkID, append(ranges, s.CIDRs...)
	}
	if len(e.private) == 0 {
		e.private = prefixesOf(ranges...)
	}
	e.firewall = r.firewallOf(at.groupIDs, e.networkID, rec.FolderID)
	return e
}

// interfacesOf returns at least one end.
func (r *Reader) interfacesOf(rec *record) []end {
	switch item := rec.item.(type) {
	case *Instance:
		if len(item.Interfaces) > 0 {
			return mapped(item.Interfaces, func(i Interface) end {
				return r.endAt(rec, socket{"", []string{i.SubnetID}, i.SecurityGroupIDs, []string{i.IP}, []string{i.PublicIP}})
			})
		}
	case *K8sCluster:
		e := r.endAt(rec, socket{item.NetworkID, nil, item.SecurityGroupIDs, []string{item.IP}, []string{item.PublicIP}})
		e.ports, e.remark = k8sPorts, e.name+" here means its master. For workloads, ask about a node from k8s_nodes."
		return []end{e}
	case *DBCluster:
		hosts, complete := []*dbHost(nil), false
		if r.permit(dbHosts.kind) {
			hosts, complete = dbHosts.under(r, rec)
		}
		return []end{r.databaseEnd(rec, hosts, complete)}
	case *AppBalancer:
		// It sends from unlisted addresses in its subnets.
		e := r.endAt(rec, socket{item.NetworkID, item.SubnetIDs, item.SecurityGroupIDs, nil, listening(item.Listeners, true)})
		e.firewall = r.balancerFirewall(item)
		e.listeners, e.byPublicAddress = item.Listeners, len(listening(item.Listeners, false)) == 0
		return []end{e}
	case *NetworkBalancer:
		return r.networkBalancerEnds(rec, item)
	}
	return []end{r.endAt(rec, socket{})}
}

func listening(listeners []Listener, external bool) (addresses []string) {
	return distinct(mapped(listeners, func(l Listener) string { return when(l.External == external, l.IP) }))
}

func (r *Reader) databaseEnd(cluster *record, hosts []*dbHost, complete bool) end {
	c := cluster.item.(*DBCluster)
	e := r.endAt(cluster, socket{networkID: c.NetworkID, subnetIDs: mapped(hosts, func(h *dbHost) string { return h.SubnetID }), groupIDs: c.SecurityGroupIDs})
	e.public = max(answerOf(slices.ContainsFunc(hosts, func(h *dbHost) bool { return h.Public })), min(answerOf(!complete), unknown))
	e.ports = engineOf(cluster).ports
	return e
}

// networkBalancerEnds has an end for each target, at the balancer's addresses.
func (r *Reader) networkBalancerEnds(rec *record, b *NetworkBalancer) (ends []end) {
	front := r.endAt(rec, socket{private: listening(b.Listeners, false), public: listening(b.Listeners, true)})
	front.listeners, front.byPublicAddress = b.Listeners, front.public == yes
	targets, complete := r.networkTargetsOf(rec)
	for _, t := range targets {
		e := front
		e.target, e.networkID, e.firewall = t.name, t.networkID, t.firewall
		if t.down != "" && e.status != "stopped" {
			e.name, e.status = t.name, t.down
		}
		ends = append(ends, e)
	}
	if !complete || len(targets) == 0 {
		front.empty, front.doubt = complete, when(!complete, "a target group of "+front.name+" is not visible")
		ends = append(ends, front)
	}
	return ends
}

// A networkTarget is an address behind a network balancer, with what guards it.
type networkTarget struct {
	name, networkID string
	// down is its VM's status, if that is stopped or crashed.
	down     string
	firewall firewall
}

func (r *Reader) networkTargetsOf(balancer *record) (targets []networkTarget, complete bool) {
	ids := balancer.item.(*NetworkBalancer).TargetGroupIDs
	groups := r.follow(balancer, NetworkTargetGroups.kind, ids)
	for _, group := range groups {
		for _, target := range group.item.(*TargetGroup).Targets {
			t := networkTarget{name: target.IP, networkID: r.networkOf(target.SubnetID, group.FolderID), firewall: firewall{partial: true}}
			if owner, ok := r.interfaces()[target]; ok {
				t.name, t.down = cmp.Or(owner.vm.Name, t.name), when(isDown(owner.vm.Status), owner.vm.Status)
				t.firewall = r.firewallOf(owner.SecurityGroupIDs, t.networkID, owner.vm.FolderID)
			}
			targets = append(targets, t)
		}
	}
	return targets, len(groups) == len(ids)
}

func isDown(status string) bool { return status == "stopped" || status == "crashed" }
