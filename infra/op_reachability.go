package infra

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type reachabilityInput struct {
	From     string `json:"from" required:"true" desc:"VM, cluster, balancer, IP, CIDR, domain or 'internet'"`
	To       string `json:"to" required:"true"`
	Port     int    `json:"port" max:"65535"`
	Protocol string `json:"protocol" enum:"tcp,udp,icmp" default:"tcp"`
}

func (reachabilityInput) folders() op.List { return nil }

// A step is one check of a connection: state, listener, route, egress, provider or ingress.
type step struct {
	check  string
	result tristate
	reason string
}

var verdicts = map[tristate]string{yes: "allowed", no: "blocked", unknown: "cannot tell"}

var smtp = flow{"tcp", 25}

func worst(steps []step) step {
	// When all steps pass, the last one, the ingress rule, is reported as deciding.
	reversed := slices.Clone(steps)
	slices.Reverse(reversed)
	if last := slices.MinFunc(reversed, byResult); last.result == yes {
		return last
	}
	return slices.MinFunc(steps, byResult)
}

func byResult(a, b step) int { return cmp.Compare(a.result, b.result) }

func byWorst(a, b []step) int { return byResult(worst(a), worst(b)) }

func reachability(r *Reader, in reachabilityInput) (*op.Reply, error) {
	if host, port, err := net.SplitHostPort(in.To); err == nil {
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && (in.Port == 0 || in.Port == int(number)) {
			in.To, in.Port = host, int(number)
		}
	}
	sources, err := r.endpointsOf("from", in.From)
	if err != nil {
		return nil, err
	}
	destinations, err := r.endpointsOf("to", in.To)
	if err != nil {
		return nil, err
	}
	if sources[0].outside && destinations[0].outside {
		return nil, op.Invalid("neither end is in the connected folders").WithHint("Name a resource, or an address of one, as from or to.")
	}
	if from := sources[0]; from.target != "" || from.empty {
		return nil, op.Invalid("a network balancer keeps its clients' addresses, so it is no source").
			WithHint("Give the client as from and the balancer as to. For its health checks, use from=%s.", healthCheckRanges[0])
	}
	reply := &op.Reply{}
	if ports := destinations[0].ports; in.Port == 0 && in.Protocol != "icmp" {
		if len(ports) != 1 {
			return nil, op.Invalid("port is required for %s", in.Protocol).WithHint("Give the port%s.", textIf(len(ports) > 0, fmt.Sprint(", such as one of ", ports)))
		}
		in.Port = int(ports[0])
		reply.Fact("port", op.Count(in.Port))
	}
	// With several interfaces or balancer targets, the pair with the best result is reported.
	var best []step
	var targets counter
	for _, to := range destinations {
		steps := slices.MaxFunc(lists.Map(sources, func(from endpoint) []step { return r.trace(from, to, flow{in.Protocol, int64(in.Port)}) }), byWorst)
		if best == nil || byWorst(steps, best) > 0 {
			best = steps
		}
		targets.add(textIf(to.target != "", verdicts[worst(steps).result]))
	}
	reply.Fact("verdict", op.Text(verdicts[worst(best).result]))
	reply.Fact("targets", op.Text(targets.String()))
	reply.Fact("decided_by", op.Text(worst(best).check))
	addRows(reply, "checks", []string{"check", "result", "why"}, best, func(s step) []string { return []string{s.check, verdicts[s.result], s.reason} })
	for _, note := range distinct([]string{sources[0].note, destinations[0].note}) {
		reply.Note("%s", note)
	}
	reply.Note("Not checked: firewalls inside VMs, Kubernetes network policies, Cloud Interconnect, and whether anything listens.")
	reply.NoteGaps(r.Gaps())
	return reply, nil
}

func (r *Reader) trace(from, to endpoint, f flow) []step {
	var steps []step
	for _, e := range []endpoint{from, to} {
		if isDown(e.status) {
			steps = append(steps, step{"state", no, e.name + " is " + e.status})
		}
	}
	path, source, destination := r.path(from, to)
	listens := func(l Listener) bool {
		return l.flow(l.Port) == f && (l.External == source.public || path.result != yes)
	}
	arriving := f
	if at := slices.IndexFunc(to.listeners, listens); at >= 0 {
		arriving.port = cmp.Or(to.listeners[at].TargetPort, f.port)
	} else if to.isBalancer {
		return append(steps, step{"listener", no, to.name + " has no listener on that address and port"})
	}
	if to.empty {
		return append(steps, step{"targets", no, to.name + " has no targets"})
	}
	steps = append(steps, path)
	if path.result == no {
		return steps
	}
	if !from.outside {
		steps = append(steps, r.checkRules("egress", from, f, destination, func(g *securityGroup) []rule { return g.Egress }))
		if f == smtp && source.public {
			steps = append(steps, step{"provider", no, "the cloud blocks outgoing TCP 25 from public addresses, unless its support has opened it"})
		}
	}
	if !to.outside {
		ingress := r.checkRules("ingress", to, arriving, source, func(g *securityGroup) []rule { return g.Ingress })
		if path.result == unknown && ingress.result == no { // a VM on the way may change the source address
			ingress.result = unknown
		}
		ingress.reason = textIf(to.target != "", "on target "+to.target+": ") + ingress.reason
		steps = append(steps, ingress)
	}
	return steps
}

// path checks the route between two endpoints, and returns each as the other's security groups see it.
func (r *Reader) path(from, to endpoint) (path step, source, destination peer) {
	route := func(result tristate, format string, args ...any) step {
		return step{"route", result, fmt.Sprintf(format, args...)}
	}
	source, destination = from.privatePeer(), to.privatePeer()
	switch {
	case from.isHealthCheck():
		return route(yes, "a balancer's health checks need no route"), from.publicPeer(), destination
	case !from.outside && from.networkID == "" || !to.outside && to.networkID == "" && !to.byPublicAddress:
		return route(unknown, "%s", cmp.Or(to.unknownReason, from.unknownReason, "the network of one end is not visible")), source, destination
	case from.outside && from.isPrivate():
		return route(unknown, "%s is in no visible subnet; it may come through a VPN or from a folder out of sight", from.name), source, destination
	case from.networkID == to.networkID && !to.byPublicAddress:
		return route(yes, "both are in network %s", r.valueText(refValue("", networks.kind, from.networkID), from.folderID)), source, destination
	}
	if !from.outside && !to.byPublicAddress {
		if hop, table, ok := r.routeFrom(from, destination); ok && hop.NextHop != "" && (!to.outside || to.isPrivate()) {
			return route(unknown, "%s sends %s to %s, and what that forwards is not visible", table, hop.Prefix, hop.NextHop), source, destination
		}
	}
	switch {
	case to.outside && to.isPrivate():
		return route(unknown, "%s is in no visible subnet and no static route leads to it; it may be in a folder out of sight", to.name), source, destination
	case to.byPrivateAddress:
		return route(no, "that is a private address, and %s is not in its network", from.name), source, destination
	case !to.outside && to.public == no:
		return route(no, "%s has no public address%s", to.name, textIf(!from.outside, " and is in another network")), source, destination
	case !to.outside && to.public == unknown:
		return route(unknown, "whether %s has a public address could not be read", to.name), from.publicPeer(), to.publicPeer()
	case from.outside:
		return route(yes, "%s has a public address", to.name), from.publicPeer(), to.publicPeer()
	}
	source, destination = from.publicPeer(), to.publicPeer()
	hop, table, known := r.routeFrom(from, destination)
	switch {
	case !known:
		return route(unknown, "the routes of %s are not visible", from.name), source, destination
	case hop.NextHop != "":
		return route(unknown, "%s sends %s to %s, and what that forwards is not visible", table, hop.Prefix, hop.NextHop), source, destination
	case from.public == yes:
		return route(yes, "over the internet, from the public address of %s", from.name), source, destination
	case hop.GatewayID != "":
		return route(yes, "over the internet: %s has %s", table, r.valueText(hop.value(), from.folderID)), source, destination
	}
	return route(from.public, "%s has no known public address and no route to a NAT gateway", from.name), source, destination
}

// routeFrom returns the most specific static route from an endpoint to a peer, if there is one. known is false if that cannot be told.
func (r *Reader) routeFrom(from endpoint, to peer) (best staticRoute, table string, known bool) {
	tableIDs := lists.Map(from.subnets, func(s *subnet) string { return s.RouteTableID })
	if len(slices.Compact(tableIDs)) != 1 {
		return best, "", false
	}
	if tableIDs[0] == "" {
		return best, "", true
	}
	t := routeTables.ByID(r, tableIDs[0], from.folderID)
	if t == nil {
		return best, "", false
	}
	longest := -1
	for _, route := range t.Routes {
		for _, prefix := range prefixesOf(route.Prefix) {
			if prefix.Bits() > longest && (prefix.Bits() == 0 || slices.ContainsFunc(to.ranges, prefix.Overlaps)) {
				best, longest = route, prefix.Bits()
			}
		}
	}
	return best, "route table " + t.Title(), true
}

// checkRules checks one endpoint's security group rules in one direction.
func (r *Reader) checkRules(direction string, e endpoint, f flow, p peer, rulesOf func(*securityGroup) []rule) step {
	if e.firewall.off {
		return step{direction, yes, "no security group applies to " + e.name}
	}
	var uncertain, others []string
	for _, group := range e.firewall.groups {
		for _, rule := range lists.Filter(rulesOf(group), func(rule rule) bool { return rule.matchesFlow(f) }) {
			text := r.valueText(rule.value(), group.FolderID)
			switch rule.allowsPeer(group, p) {
			case yes:
				return step{direction, yes, fmt.Sprintf("security group %s, rule %s", group.Title(), text)}
			case unknown:
				uncertain = append(uncertain, text)
			case no:
				others = append(others, text)
			}
		}
	}
	names := strings.Join(lists.Map(e.firewall.groups, func(g *securityGroup) string { return g.Title() }), ", ")
	switch {
	case e.firewall.partial:
		return step{direction, unknown, cmp.Or(e.unknownReason, "a security group of "+e.name+" is not visible")}
	case len(uncertain) > 0:
		return step{direction, unknown, fmt.Sprintf("the other end's exact address or groups are unknown, and security group %s allows only %s", names, joinFirst(uncertain, 4))}
	case len(others) > 0:
		return step{direction, no, fmt.Sprintf("security group %s allows that port only for %s", names, joinFirst(others, 4))}
	}
	return step{direction, no, fmt.Sprintf("security group %s has no %s rule for that port", names, direction)}
}
