package infra

import (
	"cmp"
	"fmt"
	"net"
	"slices"

	alb "github.com/yandex-cloud/go-genproto/yandex/cloud/apploadbalancer/v1"
	nlb "github.com/yandex-cloud/go-genproto/yandex/cloud/loadbalancer/v1"

	"yclens/internal/lists"
)

// Listener is one address and port of a balancer.
type Listener struct {
	Protocol, IP string
	Port         int64
	External     bool
	// TargetPort is set for a network balancer.
	TargetPort int64 `json:",omitempty"`
}

func (l Listener) String() string {
	return l.Protocol + " " + net.JoinHostPort(l.IP, fmt.Sprint(l.Port)) + textIf(l.TargetPort != 0 && l.TargetPort != l.Port, fmt.Sprint(" to ", l.TargetPort))
}

func listenerFields(listeners []Listener) fields {
	return fields{
		flag("public", slices.ContainsFunc(listeners, func(l Listener) bool { return l.External })),
		text("listeners", lists.Map(listeners, Listener.String)...),
		text("ip", distinct(lists.Map(listeners, func(l Listener) string { return l.IP }))...).identifying().detail(),
	}
}

// NetworkBalancer is a network load balancer.
type NetworkBalancer struct {
	Resource
	Listeners      []Listener
	TargetGroupIDs []string
	// SubnetIDs are those of internal listeners.
	SubnetIDs []string
}

// NetworkBalancers are the network load balancers.
var NetworkBalancers = declare(kindSpec{
	noun: "network_balancer", op: "lb_network_balancers", spend: lowSpend, aliases: []string{"lb", "balancer", "load_balancer", "nlb"},
	idPrefixes: []string{"enp"}, readOrder: workloadOrder + 9, hasIP: true,
	list: listOperation[statusArgs]("List network (L4) load balancers: listeners and target groups. For target health, use lb_targets."),
}, func(b *NetworkBalancer) fields {
	return append(listenerFields(b.Listeners), ref("target_groups", NetworkTargetGroups.kind, b.TargetGroupIDs...), subnetsField(b.SubnetIDs...))
}, listSource(nlb.NetworkLoadBalancerService_List_FullMethodName, func(m *nlb.NetworkLoadBalancer) NetworkBalancer {
	return NetworkBalancer{
		TargetGroupIDs: lists.Map(m.GetAttachedTargetGroups(), (*nlb.AttachedTargetGroup).GetTargetGroupId),
		SubnetIDs:      distinct(lists.Map(m.GetListeners(), (*nlb.Listener).GetSubnetId)),
		Listeners: lists.Map(m.GetListeners(), func(l *nlb.Listener) Listener {
			return Listener{enumText(l.GetProtocol()), l.GetAddress(), l.GetPort(), m.GetType() == nlb.NetworkLoadBalancer_EXTERNAL, cmp.Or(l.GetTargetPort(), l.GetPort())}
		}),
	}
}))

// TargetGroup is the addresses that a balancer sends traffic to.
type TargetGroup struct {
	Resource
	Targets []Target
}

// Target is an address in a subnet.
type Target struct{ SubnetID, IP string }

func showTargetGroup(g *TargetGroup) fields {
	return fields{
		text("targets", lists.Map(g.Targets, func(t Target) string { return t.IP })...),
		subnetsField(lists.Map(g.Targets, func(t Target) string { return t.SubnetID })...),
	}
}

// NetworkTargetGroups are the target groups of network balancers.
var NetworkTargetGroups = declare(kindSpec{noun: "network_target_group", op: "lb_targets", idPrefixes: []string{"enp"}}, showTargetGroup,
	listSource(nlb.TargetGroupService_List_FullMethodName, func(m *nlb.TargetGroup) TargetGroup {
		return TargetGroup{Targets: lists.Map(m.GetTargets(), func(t *nlb.Target) Target { return Target{t.GetSubnetId(), t.GetAddress()} })}
	}))

// AppTargetGroups are the target groups of application balancers.
var AppTargetGroups = declare(kindSpec{noun: "app_target_group", op: "lb_targets", idPrefixes: []string{"ds7"}}, showTargetGroup,
	listSource(alb.TargetGroupService_List_FullMethodName, func(m *alb.TargetGroup) TargetGroup {
		return TargetGroup{Targets: lists.Map(m.GetTargets(), func(t *alb.Target) Target { return Target{t.GetSubnetId(), t.GetIpAddress()} })}
	}))

// AppBalancer is an application load balancer.
type AppBalancer struct {
	Resource
	NetworkID, LogGroupID string
	Listeners             []Listener
	// BackendGroupIDs are those of stream listeners; HTTP listeners reach theirs through RouterIDs.
	RouterIDs, BackendGroupIDs, CertificateIDs, SecurityGroupIDs, SubnetIDs, Zones []string
}

// AppBalancers are the application load balancers.
var AppBalancers = declare(kindSpec{
	noun: "app_balancer", op: "lb_application_balancers", spend: mediumSpend, aliases: []string{"lb", "balancer", "load_balancer", "alb"},
	idPrefixes: []string{"ds7"}, readOrder: workloadOrder + 8, hasIP: true,
	list: listOperation[statusArgs]("List application (L7) load balancers: listeners, routers, certificates. For target health, use lb_targets."),
}, func(b *AppBalancer) fields {
	return append(listenerFields(b.Listeners),
		ref("routers", HTTPRouters.kind, b.RouterIDs...), ref("stream_backends", BackendGroups.kind, b.BackendGroupIDs...),
		ref("certificates", certificates.kind, b.CertificateIDs...), zonesField("zones", b.Zones...).detail(),
		networkField(b.NetworkID), subnetsField(b.SubnetIDs...), securityGroupsField(b.SecurityGroupIDs), logGroupField(b.LogGroupID))
}, listSource(alb.LoadBalancerService_List_FullMethodName, func(m *alb.LoadBalancer) AppBalancer {
	b := AppBalancer{
		NetworkID: m.GetNetworkId(), LogGroupID: m.GetLogOptions().GetLogGroupId(), SecurityGroupIDs: m.GetSecurityGroupIds(),
		SubnetIDs: lists.Map(m.GetAllocationPolicy().GetLocations(), (*alb.Location).GetSubnetId),
		Zones:     lists.Map(m.GetAllocationPolicy().GetLocations(), (*alb.Location).GetZoneId),
	}
	for _, l := range m.GetListeners() {
		b.addListener(l)
	}
	b.RouterIDs, b.BackendGroupIDs, b.CertificateIDs = distinct(b.RouterIDs), distinct(b.BackendGroupIDs), distinct(b.CertificateIDs)
	return b
}))

func (b *AppBalancer) addListener(l *alb.Listener) {
	b.RouterIDs = append(b.RouterIDs, l.GetHttp().GetHandler().GetHttpRouterId())
	b.BackendGroupIDs = append(b.BackendGroupIDs, l.GetStream().GetHandler().GetBackendGroupId())
	for _, handler := range append(lists.Map(l.GetTls().GetSniHandlers(), (*alb.SniMatch).GetHandler), l.GetTls().GetDefaultHandler()) {
		b.RouterIDs = append(b.RouterIDs, handler.GetHttpHandler().GetHttpRouterId())
		b.BackendGroupIDs = append(b.BackendGroupIDs, handler.GetStreamHandler().GetBackendGroupId())
		b.CertificateIDs = append(b.CertificateIDs, handler.GetCertificateIds()...)
	}
	protocol := protoValueOf(l).child("listener").name()
	for _, endpoint := range l.GetEndpoints() {
		for _, address := range endpoint.GetAddresses() {
			ip := protoValueOf(address).at("address.address").text()
			for _, port := range endpoint.GetPorts() {
				b.Listeners = append(b.Listeners, Listener{Protocol: protocol, IP: ip, Port: port, External: address.GetInternalIpv4Address() == nil})
			}
		}
	}
}

// HTTPRouter is a set of virtual hosts.
type HTTPRouter struct {
	Resource
	Hosts []VirtualHost
}

// VirtualHost serves some domains, or any if it names none.
type VirtualHost struct {
	Domains []string
	Routes  []Route
}

// Route sends matching requests to a backend group, or answers them itself.
type Route struct {
	// Match is exact_match, prefix_match or regex_match; empty matches every path.
	Match, Path string
	// Conditional says that a method, header or query parameter must match too.
	Conditional            bool `json:",omitempty"`
	BackendGroupID, Answer string
}

func (r Route) pathText() string {
	switch r.Match {
	case "exact_match":
		return r.Path
	case "regex_match":
		return "~" + r.Path
	}
	return cmp.Or(r.Path, "/") + "*"
}

func (r Route) value(host string) value {
	from := host + r.pathText() + textIf(r.Conditional, " (conditional)") + " to "
	return cmp.Or(refValue(from, BackendGroups.kind, r.BackendGroupID), value{text: from + r.Answer})
}

func convertRoute(m *alb.Route) Route {
	route := protoValueOf(m).child("route")
	path := route.at("match.path.match", "match.fqmn.match")
	return Route{
		Match: path.name(), Path: path.text(), Conditional: route.at("match.http_method", "match.headers", "match.query_parameters").value.IsValid(),
		BackendGroupID: route.at("route.backend_group_id").text(), Answer: route.child("action").name(),
	}
}

// HTTPRouters are the routers of application balancers.
var HTTPRouters = declare(kindSpec{
	noun: "http_router", op: "lb_http_routers", idPrefixes: []string{"ds7"},
	list: listOperation[labelArgs]("List HTTP routers: each host and path and the backend group it goes to."),
}, func(h *HTTPRouter) fields {
	var routes []value
	var domains []string
	for _, host := range h.Hosts {
		domains = append(domains, host.Domains...)
		for _, route := range host.Routes {
			routes = append(routes, route.value(cmp.Or(cmp.Or(host.Domains...), "*")))
		}
	}
	return fields{text("domains", domains...).identifying(), list("routes", routes...).naming(BackendGroups.kind)}
}, listSource(alb.HttpRouterService_List_FullMethodName, func(m *alb.HttpRouter) HTTPRouter {
	return HTTPRouter{Hosts: lists.Map(m.GetVirtualHosts(), func(h *alb.VirtualHost) VirtualHost {
		return VirtualHost{h.GetAuthority(), lists.Map(h.GetRoutes(), convertRoute)}
	})}
}))

// BackendGroup is where an application balancer's route leads.
type BackendGroup struct {
	Resource
	TargetGroupIDs, Buckets []string
}

// BackendGroups are the backend groups of application balancers.
var BackendGroups = declare(kindSpec{noun: "backend_group", op: "lb_targets", idPrefixes: []string{"ds7"}},
	func(g *BackendGroup) fields {
		return fields{ref("target_groups", AppTargetGroups.kind, g.TargetGroupIDs...), ref("buckets", Buckets.kind, g.Buckets...)}
	},
	listSource(alb.BackendGroupService_List_FullMethodName, func(m *alb.BackendGroup) BackendGroup {
		var groups, buckets []string
		for _, backend := range protoValueOf(m).at("backend.backends").items() {
			groups = append(groups, backend.at("target_groups.target_group_ids").texts()...)
			buckets = append(buckets, backend.at("storage_bucket.bucket").text())
		}
		return BackendGroup{TargetGroupIDs: distinct(groups), Buckets: distinct(buckets)}
	}))
