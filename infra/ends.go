package infra

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"yclens/internal/op"
)

// An end is one side of a connection: an interface of a resource, or an address.
type end struct {
	name, status, folderID, networkID string
	// outside means in no visible subnet.
	outside, anyone bool
	// An end that was named by an address can be reached at that one only.
	byPublicAddress, byPrivateAddress bool

	subnets []*subnet
	// private and publicRanges hold its addresses, as far as they are known.
	private, publicRanges []netip.Prefix
	public                answer
	firewall              firewall
	// doubt says why its firewall is unknown.
	doubt      string
	isBalancer bool
	listeners  []Listener
	// target names the one behind a network balancer that this end stands for. The balancer has no firewall, so the target's decides.
	target string
	// empty means a network balancer with no targets.
	empty bool
	// ports are those that a managed service listens on.
	ports []int64
	// remark is what the reply must say of how the name was understood.
	remark string
}

func (e end) isPrivate() bool { return len(e.private) > 0 }

// isHealthCheck reports whether it lies in the ranges that balancers check their targets from.
func (e end) isHealthCheck() bool {
	return e.outside && len(e.publicRanges) > 0 &&
		slices.ContainsFunc(prefixesOf(healthCheckRanges...), func(checks netip.Prefix) bool { return covers(checks, e.publicRanges[0]) })
}

func (e end) privately() peer {
	if e.target != "" { // whether a rule sees the balancer or its target is not documented
		return peer{ranges: e.private, firewall: firewall{partial: true}}
	}
	return peer{ranges: e.private, firewall: e.firewall}
}

func (e end) publicly() peer { return peer{ranges: e.publicRanges, public: true, anyone: e.anyone} }

// endsOf resolves an argument to its interfaces.
func (r *Reader) endsOf(given string) ([]end, error) {
	if strings.EqualFold(given, "internet") || given == "0.0.0.0/0" {
		return []end{{name: "the internet", outside: true, anyone: true}}, nil
	}
	held := prefixesOf(given)
	if len(held) > 0 && !held[0].Addr().Is4() {
		return nil, op.Invalid("security groups filter IPv4 only")
	}
	candidates := r.across([]*kind{Instances.kind, DBClusters.kind, K8sClusters.kind, AppBalancers.kind, NetworkBalancers.kind})
	if len(held) > 0 {
		return r.endsAt(held[0], candidates)
	}
	rec, err := r.one("VM, cluster or balancer", given, candidates)
	if op.CodeOf(err) == op.NotFound && strings.Contains(given, ".") {
		return r.endsOfHost(given, candidates, err)
	}
	if op.CodeOf(err) == op.NotFound {
		return nil, op.AsError(err).WithHint("%s For a function or container in a network, give %s.", op.AsError(err).Hint, serverlessRange)
	}
	if err != nil {
		return nil, err
	}
	return r.interfacesOf(rec), nil
}

// endsOfHost resolves a database host, or a domain with one address in a visible zone. Otherwise it fails with notFound.
func (r *Reader) endsOfHost(name string, candidates []*record, notFound error) ([]end, error) {
	records := r.across([]*kind{dbHosts.kind, dnsRecords.kind})
	const longestChain = 5
	for range longestChain {
		found := filtered(records, func(rec *record) bool {
			entry, ok := rec.item.(*dnsRecord)
			return rec.isCalled(name) && (!ok || entry.Type == "A" || entry.Type == "CNAME")
		})
		if len(found) != 1 {
			break
		}
		if host, ok := found[0].item.(*dbHost); ok {
			return []end{r.databaseEnd(found[0].parent, []*dbHost{host}, true)}, nil
		}
		data := found[0].item.(*dnsRecord).Data
		if len(data) != 1 {
			return nil, op.Invalid("that domain has %d addresses", len(data)).WithHint("Ask about each: %s.", someOf(data, 6))
		}
		if held := prefixesOf(data[0]); len(held) > 0 {
			return r.endsAt(held[0], candidates)
		}
		name = data[0]
	}
	return nil, op.AsError(notFound).WithHint("For a host outside the connected folders, give its IP address or 'internet'.")
}

// endsAt returns the interfaces that have an address, which can then be reached at that one only.
func (r *Reader) endsAt(held netip.Prefix, candidates []*record) ([]end, error) {
	address := held.Addr().String()
	holders := filtered(candidates, func(rec *record) bool { return held.IsSingleIP() && rec.isKnownAs(address) })
	if len(holders) == 0 {
		return r.bareRange(held)
	}
	rec, err := r.one("VM, cluster or balancer", address, holders)
	if err != nil {
		return nil, err
	}
	ends := r.interfacesOf(rec)
	if own := filtered(ends, func(e end) bool { return slices.Contains(e.private, held) || slices.Contains(e.publicRanges, held) }); len(own) > 0 {
		ends = own
	}
	for i := range ends {
		e := &ends[i]
		e.byPublicAddress = slices.Contains(e.publicRanges, held)
		e.byPrivateAddress = !e.byPublicAddress
		e.listeners = filtered(e.listeners, func(l Listener) bool { return l.IP == address })
	}
	return ends, nil
}

// bareRange is a range, or an address that no visible resource has.
func (r *Reader) bareRange(held netip.Prefix) ([]end, error) {
	name := strings.TrimSuffix(held.String(), "/32")
	if !isPrivate(held) {
		return []end{{name: name, outside: true, publicRanges: []netip.Prefix{held}}}, nil
	}
	e := end{name: name, private: []netip.Prefix{held}, byPrivateAddress: true, public: unknown, firewall: firewall{partial: true}}
	e.doubt = "no visible resource has " + e.name + ", so its security groups are unknown"
	all, _ := subnets.All(r)
	e.subnets = filtered(all, func(s *subnet) bool { return slices.ContainsFunc(prefixesOf(s.CIDRs...), held.Overlaps) })
	switch networkIDs := distinct(mapped(e.subnets, func(s *subnet) string { return s.NetworkID })); len(networkIDs) {
	case 0:
		e.outside = true
	case 1:
		e.networkID, e.folderID = networkIDs[0], e.subnets[0].FolderID
	default:
		return nil, op.Invalid("%s is in %d different networks", name, len(networkIDs)).WithHint("Name the resource instead.")
	}
	return []end{e}, nil
}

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
