package infra

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/vpc/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type networkArgs struct {
	labelArgs
	Network op.List `json:"network"`
}

type network struct {
	Resource
	DefaultSecurityGroupID string
}

var networks = declare(kindSpec{
	noun: "network", op: "vpc_networks", aliases: []string{"vpc"}, idPrefixes: []string{"enp"}, readOrder: commonOrder + 1,
	list: listOperation[labelArgs]("List cloud networks (VPCs) and their default security groups. For IP ranges, use vpc_subnets."),
}, func(n *network) fields {
	return fields{ref("default_security_group", securityGroupKind, n.DefaultSecurityGroupID)}
}, listSource(vpc.NetworkService_List_FullMethodName, func(m *vpc.Network) network {
	return network{DefaultSecurityGroupID: m.GetDefaultSecurityGroupId()}
}))

type subnet struct {
	Resource
	NetworkID, Zone, RouteTableID string
	CIDRs                         []string
}

var subnets = declare(kindSpec{
	noun: "subnet", op: "vpc_subnets", idPrefixes: []string{"e9b", "e2l", "b0c", "fl8"}, readOrder: commonOrder + 2, hasIP: true,
	list: listOperation[struct {
		networkArgs
		Zone op.List `json:"zone"`
	}]("List subnets: CIDR ranges, zone, network, route table."),
}, func(s *subnet) fields {
	return fields{
		text("cidr", s.CIDRs...).identifying(), zonesField("zone", s.Zone),
		ref("network", networks.kind, s.NetworkID), ref("route_table", routeTables.kind, s.RouteTableID),
	}
}, listSource(vpc.SubnetService_List_FullMethodName, func(m *vpc.Subnet) subnet {
	return subnet{NetworkID: m.GetNetworkId(), Zone: m.GetZoneId(), RouteTableID: m.GetRouteTableId(), CIDRs: slices.Concat(m.GetV4CidrBlocks(), m.GetV6CidrBlocks())}
}))

// Address is an IP address that is held as a resource.
type Address struct {
	Resource
	IP, Zone, SubnetID string
	// Reserved means static.
	External, Reserved, Used bool
}

// Addresses are the public and reserved IP addresses.
var Addresses = declare(kindSpec{
	noun: "address", op: "vpc_addresses", spend: mediumSpend, aliases: []string{"ip", "ip_address"}, idPrefixes: []string{"e9b", "e2l", "b0c", "fl8"},
	readOrder: commonOrder + 4, hasIP: true,
	list: listOperation[struct {
		labelArgs
		Static *bool `json:"static"`
		Unused *bool `json:"unused"`
	}]("List public and reserved IP addresses and whether each is in use. To see who has an IP, use infra_find."),
}, func(a *Address) fields {
	return fields{
		text("ip", a.IP).identifying(), zonesField("zone", a.Zone), flag("static", a.Reserved), flag("unused", !a.Used), flag("internal", !a.External),
		ref("subnet", subnets.kind, a.SubnetID).detail(),
	}
}, listSource(vpc.AddressService_List_FullMethodName, func(m *vpc.Address) Address {
	external := m.GetExternalIpv4Address()
	return Address{
		IP: cmp.Or(external.GetAddress(), m.GetInternalIpv4Address().GetAddress()), Zone: external.GetZoneId(), SubnetID: m.GetInternalIpv4Address().GetSubnetId(),
		External: external != nil, Reserved: m.GetReserved(), Used: m.GetUsed(),
	}
}))

type securityGroup struct {
	Resource
	NetworkID       string
	Default         bool
	Ingress, Egress []rule
}

// A rule allows traffic from or to one of CIDRs, GroupID and Predefined.
type rule struct {
	Protocol string // "any" or a name
	From, To int64
	CIDRs    []string `json:",omitempty"`

	GroupID, Predefined string `json:",omitempty"`
}

const (
	anyProtocol = "any"
	lastPort    = 65535
	selfGroup   = "self_security_group"
)

var protocolNames = map[int64]string{1: "icmp", 6: "tcp", 17: "udp", 47: "gre", 50: "esp", 51: "ah", 58: "ipv6_icmp"}

func convertRule(m *vpc.SecurityGroupRule) rule {
	number := m.GetProtocolNumber()
	kept := rule{
		Protocol: cmp.Or(strings.ToLower(m.GetProtocolName()), protocolNames[number], textIf(number > 0, fmt.Sprint("protocol-", number)), anyProtocol),
		To:       lastPort, GroupID: m.GetSecurityGroupId(), Predefined: m.GetPredefinedTarget(),
		CIDRs: slices.Concat(m.GetCidrBlocks().GetV4CidrBlocks(), m.GetCidrBlocks().GetV6CidrBlocks()),
	}
	if ports := m.GetPorts(); ports.GetToPort() > 0 {
		kept.From, kept.To = ports.GetFromPort(), ports.GetToPort()
	}
	return kept
}

// traffic reads "tcp/22", "udp/8000-8100", "icmp" or "any".
func (r rule) traffic() string {
	switch {
	case r.From <= 1 && r.To == lastPort:
		return r.Protocol
	case r.From == r.To:
		return fmt.Sprintf("%s/%d", r.Protocol, r.From)
	}
	return fmt.Sprintf("%s/%d-%d", r.Protocol, r.From, r.To)
}

func (r rule) value() value {
	if r.GroupID != "" {
		return refValue(r.traffic()+" group ", securityGroupKind, r.GroupID)
	}
	return value{text: r.traffic() + " " + cmp.Or(textIf(r.Predefined == selfGroup, "self"), r.Predefined, strings.Join(r.CIDRs, " "))}
}

// rulesField spells out that no rule means no traffic.
func rulesField(direction string, rules []rule) field {
	if len(rules) == 0 {
		return text(direction, "(none allowed)").naming(securityGroupKind)
	}
	return list(direction, lists.Map(rules, rule.value)...).naming(securityGroupKind)
}

var securityGroups = declare(kindSpec{
	noun: "security_group", op: "vpc_security_groups", aliases: []string{"sg"}, idPrefixes: []string{"enp"}, readOrder: commonOrder + 3,
	list: listOperation[networkArgs]("List security groups with their ingress and egress rules. To test a connection, use vpc_reachability."),
}, func(g *securityGroup) fields {
	return fields{
		ref("network", networks.kind, g.NetworkID), flag("default", g.Default),
		rulesField("ingress", g.Ingress), rulesField("egress", g.Egress),
	}
}, listSource(vpc.SecurityGroupService_List_FullMethodName, func(m *vpc.SecurityGroup) securityGroup {
	rules := func(direction vpc.SecurityGroupRule_Direction) []rule {
		return lists.Map(lists.Filter(m.GetRules(), func(r *vpc.SecurityGroupRule) bool { return r.GetDirection() == direction }), convertRule)
	}
	return securityGroup{
		NetworkID: m.GetNetworkId(), Default: m.GetDefaultForNetwork(),
		Ingress: rules(vpc.SecurityGroupRule_INGRESS), Egress: rules(vpc.SecurityGroupRule_EGRESS),
	}
}))

type routeTable struct {
	Resource
	NetworkID string
	Routes    []staticRoute
}

type staticRoute struct{ Prefix, NextHop, GatewayID string }

func (r staticRoute) value() value {
	if r.GatewayID != "" {
		return refValue(r.Prefix+" via gateway ", gateways.kind, r.GatewayID)
	}
	return value{text: r.Prefix + " via " + r.NextHop}
}

var routeTables = declare(kindSpec{
	noun: "route_table", op: "vpc_route_tables", idPrefixes: []string{"enp"},
	list: listOperation[networkArgs]("List route tables and their static routes."),
}, func(t *routeTable) fields {
	return fields{ref("network", networks.kind, t.NetworkID), list("routes", lists.Map(t.Routes, staticRoute.value)...).naming(gateways.kind)}
}, listSource(vpc.RouteTableService_List_FullMethodName, func(m *vpc.RouteTable) routeTable {
	return routeTable{NetworkID: m.GetNetworkId(), Routes: lists.Map(m.GetStaticRoutes(), func(r *vpc.StaticRoute) staticRoute {
		return staticRoute{r.GetDestinationPrefix(), r.GetNextHopAddress(), r.GetGatewayId()}
	})}
}))

type gateway struct{ Resource }

var gateways = declare(kindSpec{
	noun: "gateway", op: "vpc_gateways", spend: lowSpend, idPrefixes: []string{"enp"},
	list: listOperation[labelArgs]("List NAT gateways for outbound internet access. Not API gateways."),
}, func(g *gateway) fields {
	return fields{createdAge(g.Resource)}
}, listSource(vpc.GatewayService_List_FullMethodName, func(*vpc.Gateway) gateway { return gateway{} }))
