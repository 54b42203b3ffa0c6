package infra

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// An endpoint is the source or destination of a connection: an interface of a resource, or an address.
type endpoint struct {
	name, status, folderID, networkID string
	// outside means in no visible subnet. anyone means the whole internet.
	outside, anyone bool
	// An endpoint that was given as an address can be reached at that address only.
	byPublicAddress, byPrivateAddress bool

	subnets []*subnet
	// private and publicRanges hold its addresses, as far as they are known.
	private, publicRanges []netip.Prefix
	public                tristate
	firewall              firewall
	// unknownReason says why its firewall is unknown.
	unknownReason string
	isBalancer    bool
	listeners     []Listener
	// target is the network balancer's target that this endpoint represents. The balancer has no firewall, so the target's applies.
	target string
	// empty means a network balancer with no targets.
	empty bool
	// ports are those that a managed service listens on.
	ports []int64
	// note tells the caller how the name was interpreted.
	note string
}

func (e endpoint) isPrivate() bool { return len(e.private) > 0 }

// isHealthCheck reports whether it lies in the ranges that balancers check their targets from.
func (e endpoint) isHealthCheck() bool {
	return e.outside && len(e.publicRanges) > 0 &&
		slices.ContainsFunc(prefixesOf(healthCheckRanges...), func(checks netip.Prefix) bool { return covers(checks, e.publicRanges[0]) })
}

func (e endpoint) privatePeer() peer {
	if e.target != "" { // whether a rule sees the balancer or its target is not documented
		return peer{ranges: e.private, firewall: firewall{partial: true}}
	}
	return peer{ranges: e.private, firewall: e.firewall}
}

func (e endpoint) publicPeer() peer {
	return peer{ranges: e.publicRanges, public: true, anyone: e.anyone}
}

// endpointsOf resolves an argument to its interfaces.
func (r *Reader) endpointsOf(argument, given string) ([]endpoint, error) {
	if strings.EqualFold(given, "internet") || given == "0.0.0.0/0" {
		return []endpoint{{name: "the internet", outside: true, anyone: true}}, nil
	}
	held := prefixesOf(given)
	if len(held) > 0 && !held[0].Addr().Is4() {
		return nil, op.Invalid("security groups filter IPv4 only")
	}
	candidates := r.readKinds([]*kind{Instances.kind, DBClusters.kind, K8sClusters.kind, AppBalancers.kind, NetworkBalancers.kind})
	if len(held) > 0 {
		return r.endpointsAt(argument, held[0], candidates)
	}
	rec, err := r.resolveOne(argument, "VM, cluster or balancer", given, candidates)
	if op.CodeOf(err) == op.NotFound && strings.Contains(given, ".") {
		return r.endpointsOfHost(argument, given, candidates, err)
	}
	if op.CodeOf(err) == op.NotFound {
		return nil, op.AsError(err).WithHint("%s For a function or container in a network, give %s.", op.AsError(err).Hint, serverlessRange)
	}
	if err != nil {
		return nil, err
	}
	return r.interfacesOf(rec), nil
}

// endpointsOfHost resolves a database host, or a domain with one address in a visible zone. Otherwise it fails with notFound.
func (r *Reader) endpointsOfHost(argument, name string, candidates []*record, notFound error) ([]endpoint, error) {
	records := r.readKinds([]*kind{dbHosts.kind, dnsRecords.kind})
	const longestChain = 5
	for range longestChain {
		found := lists.Filter(records, func(rec *record) bool {
			entry, ok := rec.item.(*dnsRecord)
			return rec.hasNameOrID(name) && (!ok || entry.Type == "A" || entry.Type == "CNAME")
		})
		if len(found) != 1 {
			break
		}
		if host, ok := found[0].item.(*dbHost); ok {
			return []endpoint{r.databaseEndpoint(found[0].parent, []*dbHost{host}, true)}, nil
		}
		data := found[0].item.(*dnsRecord).Data
		if len(data) != 1 {
			return nil, op.Invalid("that domain has %d addresses", len(data)).WithHint("Ask about each: %s.", joinFirst(data, 6))
		}
		if held := prefixesOf(data[0]); len(held) > 0 {
			return r.endpointsAt(argument, held[0], candidates)
		}
		name = data[0]
	}
	return nil, op.AsError(notFound).WithHint("For a host outside the connected folders, give its IP address or 'internet' as %s.", argument)
}

// endpointsAt returns the interfaces that have an address. They can then be reached at that address only.
func (r *Reader) endpointsAt(argument string, held netip.Prefix, candidates []*record) ([]endpoint, error) {
	address := held.Addr().String()
	holders := lists.Filter(candidates, func(rec *record) bool { return held.IsSingleIP() && rec.hasIdentifier(address) })
	if len(holders) == 0 {
		return r.rangeEndpoint(held)
	}
	rec, err := r.resolveOne(argument, "VM, cluster or balancer", address, holders)
	if err != nil {
		return nil, err
	}
	endpoints := r.interfacesOf(rec)
	if own := lists.Filter(endpoints, func(e endpoint) bool {
		return slices.Contains(e.private, held) || slices.Contains(e.publicRanges, held)
	}); len(own) > 0 {
		endpoints = own
	}
	for i := range endpoints {
		e := &endpoints[i]
		e.byPublicAddress = slices.Contains(e.publicRanges, held)
		e.byPrivateAddress = !e.byPublicAddress
		e.listeners = lists.Filter(e.listeners, func(l Listener) bool { return l.IP == address })
	}
	return endpoints, nil
}

// rangeEndpoint returns the endpoint for a range, or for an address that no visible resource has.
func (r *Reader) rangeEndpoint(held netip.Prefix) ([]endpoint, error) {
	name := strings.TrimSuffix(held.String(), "/32")
	if !isPrivate(held) {
		return []endpoint{{name: name, outside: true, publicRanges: []netip.Prefix{held}}}, nil
	}
	e := endpoint{name: name, private: []netip.Prefix{held}, byPrivateAddress: true, public: unknown, firewall: firewall{partial: true}}
	e.unknownReason = "no visible resource has " + e.name + ", so its security groups are unknown"
	all, _ := subnets.All(r)
	e.subnets = lists.Filter(all, func(s *subnet) bool { return slices.ContainsFunc(prefixesOf(s.CIDRs...), held.Overlaps) })
	switch networkIDs := distinct(lists.Map(e.subnets, func(s *subnet) string { return s.NetworkID })); len(networkIDs) {
	case 0:
		e.outside = true
	case 1:
		e.networkID, e.folderID = networkIDs[0], e.subnets[0].FolderID
	default:
		return nil, op.Invalid("%s is in %d different networks", name, len(networkIDs)).WithHint("Name the resource instead.")
	}
	return []endpoint{e}, nil
}

// A nic is how a resource is connected to a network, as far as the API tells.
type nic struct {
	networkID                            string
	subnetIDs, groupIDs, private, public []string
}

func (r *Reader) newEndpoint(rec *record, at nic) endpoint {
	e := endpoint{
		name: rec.Title(), status: rec.Status, folderID: rec.FolderID, networkID: at.networkID, isBalancer: slices.Contains(balancerKinds(), rec.kind),
		private: prefixesOf(at.private...), publicRanges: prefixesOf(at.public...),
	}
	e.public = tristateOf(len(e.publicRanges) > 0)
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

// interfacesOf returns at least one endpoint.
func (r *Reader) interfacesOf(rec *record) []endpoint {
	switch item := rec.item.(type) {
	case *Instance:
		if len(item.Interfaces) > 0 {
			return lists.Map(item.Interfaces, func(i Interface) endpoint {
				return r.newEndpoint(rec, nic{"", []string{i.SubnetID}, i.SecurityGroupIDs, []string{i.IP}, []string{i.PublicIP}})
			})
		}
	case *K8sCluster:
		e := r.newEndpoint(rec, nic{item.NetworkID, nil, item.SecurityGroupIDs, []string{item.IP}, []string{item.PublicIP}})
		e.ports, e.note = k8sPorts, e.name+" here means its master. For workloads, ask about a node from k8s_nodes."
		return []endpoint{e}
	case *DBCluster:
		hosts, complete := []*dbHost(nil), false
		if r.checkAccess(dbHosts.kind) {
			hosts, complete = dbHosts.under(r, rec)
		}
		return []endpoint{r.databaseEndpoint(rec, hosts, complete)}
	case *AppBalancer:
		// It sends from unlisted addresses in its subnets.
		e := r.newEndpoint(rec, nic{item.NetworkID, item.SubnetIDs, item.SecurityGroupIDs, nil, listening(item.Listeners, true)})
		e.firewall = r.balancerFirewall(item)
		e.listeners, e.byPublicAddress = item.Listeners, len(listening(item.Listeners, false)) == 0
		return []endpoint{e}
	case *NetworkBalancer:
		return r.networkBalancerEndpoints(rec, item)
	}
	return []endpoint{r.newEndpoint(rec, nic{})}
}

func listening(listeners []Listener, external bool) (addresses []string) {
	return distinct(lists.Map(listeners, func(l Listener) string { return textIf(l.External == external, l.IP) }))
}

func (r *Reader) databaseEndpoint(cluster *record, hosts []*dbHost, complete bool) endpoint {
	c := cluster.item.(*DBCluster)
	e := r.newEndpoint(cluster, nic{networkID: c.NetworkID, subnetIDs: lists.Map(hosts, func(h *dbHost) string { return h.SubnetID }), groupIDs: c.SecurityGroupIDs})
	e.public = max(tristateOf(slices.ContainsFunc(hosts, func(h *dbHost) bool { return h.Public })), min(tristateOf(!complete), unknown))
	e.ports = portsOf(cluster)
	return e
}

// networkBalancerEndpoints returns an endpoint for each target, with the balancer's addresses.
func (r *Reader) networkBalancerEndpoints(rec *record, b *NetworkBalancer) (endpoints []endpoint) {
	front := r.newEndpoint(rec, nic{private: listening(b.Listeners, false), public: listening(b.Listeners, true)})
	front.listeners, front.byPublicAddress = b.Listeners, front.public == yes
	targets, complete := r.networkTargetsOf(rec)
	for _, t := range targets {
		e := front
		e.target, e.networkID, e.firewall = t.name, t.networkID, t.firewall
		if t.down != "" && e.status != "stopped" {
			e.name, e.status = t.name, t.down
		}
		endpoints = append(endpoints, e)
	}
	if !complete || len(targets) == 0 {
		front.empty, front.unknownReason = complete, textIf(!complete, "a target group of "+front.name+" is not visible")
		endpoints = append(endpoints, front)
	}
	return endpoints
}

// A networkTarget is an address behind a network balancer, with its firewall.
type networkTarget struct {
	name, networkID string
	// down is its VM's status, if that is stopped or crashed.
	down     string
	firewall firewall
}

func (r *Reader) networkTargetsOf(balancer *record) (targets []networkTarget, complete bool) {
	ids := balancer.item.(*NetworkBalancer).TargetGroupIDs
	groups := r.resolveReferences(balancer, NetworkTargetGroups.kind, ids)
	for _, group := range groups {
		for _, target := range group.item.(*TargetGroup).Targets {
			t := networkTarget{name: target.IP, networkID: r.networkOf(target.SubnetID, group.FolderID), firewall: firewall{partial: true}}
			if owner, ok := r.interfaces()[target]; ok {
				t.name, t.down = cmp.Or(owner.vm.Name, t.name), textIf(isDown(owner.vm.Status), owner.vm.Status)
				t.firewall = r.firewallOf(owner.SecurityGroupIDs, t.networkID, owner.vm.FolderID)
			}
			targets = append(targets, t)
		}
	}
	return targets, len(groups) == len(ids)
}

func isDown(status string) bool { return status == "stopped" || status == "crashed" }
