package infra

import (
	"fmt"
	"net/netip"
	"slices"

	"yclens/internal/lists"
)

// A tristate is no, unknown or yes. They are ordered so that min is "and" and max is "or".
type tristate int

const (
	no tristate = iota
	unknown
	yes
)

func tristateOf(truth bool) tristate {
	if truth {
		return yes
	}
	return no
}

// A firewall is the security groups in force on one interface.
type firewall struct {
	groupIDs []string
	groups   []*securityGroup
	// partial means that a group is not visible, or that it is unknown which apply. off means that none applies, so all traffic passes.
	partial, off bool
}

// firewallOf finds the groups in force: those set on a resource, else its network's default one.
func (r *Reader) firewallOf(groupIDs []string, networkID, folderID string) firewall {
	if len(groupIDs) == 0 {
		n := networks.ByID(r, networkID, folderID)
		if n == nil || n.DefaultSecurityGroupID == "" {
			return firewall{partial: n == nil, off: n != nil}
		}
		groupIDs = []string{n.DefaultSecurityGroupID}
	}
	f := firewall{groupIDs: groupIDs}
	for _, id := range groupIDs {
		if group := securityGroups.ByID(r, id, folderID); group != nil {
			f.groups = append(f.groups, group)
		} else {
			f.partial = true
		}
	}
	return f
}

// balancerFirewall does not fall back to the network's default group, which is not documented to apply to application balancers.
func (r *Reader) balancerFirewall(b *AppBalancer) firewall {
	if len(b.SecurityGroupIDs) == 0 {
		return firewall{off: true}
	}
	return r.firewallOf(b.SecurityGroupIDs, b.NetworkID, b.FolderID)
}

func (r *Reader) networkOf(subnetID, folderID string) string {
	if s := subnets.ByID(r, subnetID, folderID); s != nil {
		return s.NetworkID
	}
	return ""
}

func prefixesOf(cidrs ...string) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			prefixes = append(prefixes, prefix.Masked())
		} else if addr, err := netip.ParseAddr(cidr); err == nil {
			prefixes = append(prefixes, netip.PrefixFrom(addr, addr.BitLen()))
		}
	}
	return prefixes
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// serverlessRange is where functions and containers get their addresses inside a network.
const serverlessRange = "198.19.0.0/16"

var (
	privateRanges     = prefixesOf("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", serverlessRange)
	healthCheckRanges = []string{"198.18.235.0/24", "198.18.248.0/24"}
)

func isPrivate(p netip.Prefix) bool {
	return slices.ContainsFunc(privateRanges, func(private netip.Prefix) bool { return covers(private, p) })
}

// publicRanges are the rule's IPv4 ranges that reach beyond private addresses. Security groups filter IPv4 only.
func (r rule) publicRanges() []netip.Prefix {
	return lists.Filter(prefixesOf(r.CIDRs...), func(p netip.Prefix) bool { return p.Addr().Is4() && !isPrivate(p) })
}

// allowsInternet reports whether the rule has a public range of /8 or wider.
func (r rule) allowsInternet() bool {
	return slices.ContainsFunc(r.publicRanges(), func(p netip.Prefix) bool { return p.Bits() <= 8 })
}

type flow struct {
	protocol string
	port     int64
}

func (f flow) String() string { return fmt.Sprintf("%s/%d", f.protocol, f.port) }

func (r rule) matchesFlow(f flow) bool {
	return (r.Protocol == anyProtocol || r.Protocol == f.protocol) && (f.protocol == "icmp" || r.From <= f.port && f.port <= r.To)
}

// A peer is the other side of a connection, as a security group rule sees it.
type peer struct {
	// ranges hold its address; with none, the address is unknown.
	ranges []netip.Prefix
	// public says that its address is a public one, which no group's membership covers. anyone stands for the whole internet.
	public, anyone bool
	firewall       firewall
}

// allowsPeer reports whether a rule of the group covers the peer.
func (r rule) allowsPeer(group *securityGroup, p peer) tristate {
	groupID, cidrs := r.GroupID, r.CIDRs
	if r.Predefined == selfGroup {
		groupID = group.ID
	} else if r.Predefined != "" {
		cidrs = healthCheckRanges
	}
	switch {
	case groupID != "" && !p.public && p.firewall.partial && len(p.firewall.groupIDs) == 0:
		return unknown
	case groupID != "":
		return tristateOf(!p.public && slices.Contains(p.firewall.groupIDs, groupID))
	case slices.Contains(cidrs, "0.0.0.0/0"), slices.Contains(cidrs, "0.0.0.0/1") && slices.Contains(cidrs, "128.0.0.0/1"):
		return yes
	case p.anyone:
		return min(tristateOf(r.allowsInternet()), unknown)
	case len(p.ranges) == 0:
		return min(tristateOf(r.Predefined == "" && (!p.public || len(r.publicRanges()) > 0)), unknown)
	}
	allowed, all, some := prefixesOf(cidrs...), true, false
	for _, held := range p.ranges {
		all = all && slices.ContainsFunc(allowed, func(a netip.Prefix) bool { return covers(a, held) })
		some = some || slices.ContainsFunc(allowed, held.Overlaps)
	}
	return max(tristateOf(all), min(tristateOf(some), unknown))
}
