package infra

import (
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
}

func (e end) isPrivate() bool { return len(e.private) > 0 }

func (e end) privately() peer { return peer{ranges: e.private, firewall: e.firewall} }

func (e end) publicly() peer { return peer{ranges: e.publicRanges, public: true, anyone: e.anyone} }

// endsOf resolves an argument to its interfaces.
func (r *Reader) endsOf(given string) ([]end, error) {
	if strings.EqualFold(given, "internet") || given == "0.0.0.0/0" {
		return []end{{name: "the internet", outside: true, anyone: true}}, nil
	}
	addr, err := netip.ParseAddr(given)
	if err == nil && !addr.Is4() {
		return nil, op.Invalid("security groups filter IPv4 only")
	}
	candidates := r.across([]*kind{Instances.kind, DBClusters.kind, K8sClusters.kind, AppBalancers.kind, NetworkBalancers.kind})
	if addr.IsValid() && !slices.ContainsFunc(candidates, func(rec *record) bool { return rec.isKnownAs(given) }) {
		return r.bareAddress(addr)
	}
	rec, err := r.one("VM, cluster or balancer", given, candidates)
	if err != nil {
		return nil, err
	}
	ends := r.interfacesOf(rec)
	if held := prefixesOf(given); len(held) > 0 {
		if own := filtered(ends, func(e end) bool {
			return slices.Contains(e.private, held[0]) || slices.Contains(e.publicRanges, held[0])
		}); len(own) > 0 {
			ends = own
		}
		ends[0].byPublicAddress = slices.Contains(ends[0].publicRanges, held[0])
		ends[0].byPrivateAddress = !ends[0].byPublicAddress
	}
	return ends, nil
}

// bareAddress is an address that no visible resource has.
func (r *Reader) bareAddress(addr netip.Addr) ([]end, error) {
	held := prefixesOf(addr.String())
	if !addr.IsPrivate() {
		return []end{{name: addr.String(), outside: true, publicRanges: held}}, nil
	}
	e := end{name: addr.String(), private: held, byPrivateAddress: true, public: unknown, firewall: firewall{partial: true}}
	e.doubt = "no visible resource has " + e.name + ", so its security groups are unknown"
	all, _ := subnets.All(r)
	switch e.subnets = filtered(all, func(s *subnet) bool { return s.contains(addr) }); len(e.subnets) {
	case 0:
		e.outside = true
	case 1:
		e.networkID, e.folderID = e.subnets[0].NetworkID, e.subnets[0].FolderID
	default:
		return nil, op.Invalid("%s is in %d subnets of different networks", addr, len(e.subnets)).WithHint("Name the resource instead.")
	}
	return []end{e}, nil
}

// interfacesOf returns at least one end.
func (r *Reader) interfacesOf(rec *record) []end {
	base := end{name: rec.Title(), status: rec.Status, folderID: rec.FolderID, isBalancer: slices.Contains(balancerKinds(), rec.kind)}
	build := func(networkID string, subnetIDs, groupIDs, private, public []string) end {
		e := base
		e.private, e.publicRanges = prefixesOf(private...), prefixesOf(public...)
		e.public, e.networkID = answerOf(len(e.publicRanges) > 0), networkID
		var ranges []string
		for _, id := range subnetIDs {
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
		e.firewall = r.firewallOf(groupIDs, e.networkID, rec.FolderID)
		return e
	}
	listening := func(listeners []Listener, external bool) []string {
		return mapped(listeners, func(l Listener) string { return when(l.External == external, l.IP) })
	}
	switch item := rec.item.(type) {
	case *Instance:
		if len(item.Interfaces) > 0 {
			return mapped(item.Interfaces, func(i Interface) end {
				return build("", []string{i.SubnetID}, i.SecurityGroupIDs, []string{i.IP}, []string{i.PublicIP})
			})
		}
	case *K8sCluster:
		base.name += " (master)"
		return []end{build(item.NetworkID, nil, item.SecurityGroupIDs, []string{item.IP}, []string{item.PublicIP})}
	case *DBCluster:
		hosts, complete := []*dbHost(nil), false
		if r.permit(dbHosts.kind) {
			hosts, complete = dbHosts.under(r, rec)
		}
		e := build(item.NetworkID, mapped(hosts, func(h *dbHost) string { return h.SubnetID }), item.SecurityGroupIDs, nil, nil)
		e.public = max(answerOf(slices.ContainsFunc(hosts, func(h *dbHost) bool { return h.Public })), min(answerOf(!complete), unknown))
		return []end{e}
	case *AppBalancer:
		// It sends from unlisted addresses in its subnets.
		e := build(item.NetworkID, item.SubnetIDs, item.SecurityGroupIDs, nil, listening(item.Listeners, true))
		e.listeners, e.byPublicAddress = item.Listeners, len(distinct(listening(item.Listeners, false))) == 0
		return []end{e}
	case *NetworkBalancer:
		base.doubt = "a network balancer has no security groups, and those of its targets decide: ask about a target from lb_targets"
		e := build("", nil, nil, listening(item.Listeners, false), listening(item.Listeners, true))
		e.listeners = item.Listeners
		return []end{e}
	}
	return []end{build("", nil, nil, nil, nil)}
}
