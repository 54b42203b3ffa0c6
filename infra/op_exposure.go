package infra

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// An exposedResource is a resource with a public address or public access, and whether the internet can reach it.
type exposedResource struct {
	*record
	// open is yes if anyone can connect, and no if only listed addresses can, or nobody.
	open              tristate
	address, evidence string
	// severity is its rating in security_posture. It is empty for what is meant to be public.
	severity string
}

var openStates = map[tristate]string{yes: "open", unknown: "unknown", no: "limited"}

type exposureInput struct {
	folderArgs
	Port int `json:"port" max:"65535" desc:"only what accepts this TCP port"`
	op.Page
}

func exposure(r *Reader, in exposureInput) (*op.Reply, error) {
	found := r.exposedByAddress(int64(in.Port))
	if in.Port == 0 {
		found = append(found, r.exposedBySetting()...)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b exposedResource) int { return cmp.Compare(b.open, a.open) })
	return r.call.Paginate(in.Page, len(found), func(from, to int) *op.Reply {
		reply := &op.Reply{}
		for _, state := range []tristate{yes, unknown, no} {
			if count := len(lists.Filter(found, func(o exposedResource) bool { return o.open == state })); count > 0 || state == yes {
				reply.Fact(openStates[state], op.Count(count))
			}
		}
		for _, state := range []tristate{yes, unknown, no} {
			shown := lists.Filter(found[from:to], func(o exposedResource) bool { return o.open == state })
			addRows(reply, openStates[state], []string{"kind", "name", "folder", "address", "evidence"}, shown, func(o exposedResource) []string {
				return []string{o.kind.noun, o.Title(), r.FolderName(o.FolderID), o.address, o.evidence}
			})
		}
		reply.Note("Not checked: firewalls and sign-in inside applications, what bucket policies forbid, object ACLs. %s", unreadPublicNote)
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// exposedByAddress checks everything that has a public address, on one TCP port or, given 0, on all.
func (r *Reader) exposedByAddress(port int64) []exposedResource {
	var found []exposedResource
	add := func(rec *record, address string, f firewall, listening []flow, severity string) {
		if port != 0 {
			if listening != nil && !slices.Contains(listening, flow{"tcp", port}) {
				return
			}
			listening = []flow{{"tcp", port}}
		}
		o := exposedResource{record: rec, address: address, severity: severity}
		var through []rule
		o.open, o.evidence, through = f.exposure(listening)
		if rec.kind == Instances.kind {
			o.severity = severityOfPorts(through)
		}
		if rec.Status == "stopped" {
			o.open, o.evidence = no, "stopped; once started: "+o.evidence
		}
		found = append(found, o)
	}
	for _, rec := range r.readKinds([]*kind{Instances.kind, dbHosts.kind, K8sClusters.kind, AppBalancers.kind, NetworkBalancers.kind}) {
		switch item := rec.item.(type) {
		case *Instance:
			for _, iface := range lists.Filter(item.Interfaces, func(i Interface) bool { return i.PublicIP != "" }) {
				add(rec, iface.PublicIP, r.firewallOf(iface.SecurityGroupIDs, r.networkOf(iface.SubnetID, rec.FolderID), rec.FolderID), nil, "")
			}
		case *dbHost:
			if !item.Public {
				continue
			}
			// The host's own parent may be an older copy of the cluster.
			cluster := cmp.Or(r.lookup(DBClusters.kind, rec.parent.ID, rec.FolderID), rec.parent)
			c := cluster.item.(*DBCluster)
			add(cluster, rec.Name, r.firewallOf(c.SecurityGroupIDs, c.NetworkID, c.FolderID), tcpFlows(portsOf(cluster)...), high)
		case *K8sCluster:
			if item.PublicIP != "" {
				add(rec, item.PublicIP, r.firewallOf(item.SecurityGroupIDs, item.NetworkID, rec.FolderID), tcpFlows(k8sPorts...), medium)
			}
		case *AppBalancer:
			if address, flows := externalListeners(item.Listeners); address != "" {
				add(rec, address, r.balancerFirewall(item), flows, "")
			}
		case *NetworkBalancer:
			if o := r.networkBalancerExposure(rec, port); o.address != "" {
				found = append(found, o)
			}
		}
	}
	return append(found, r.exposedOthers(port)...)
}

func tcpFlows(ports ...int64) []flow {
	return lists.Map(ports, func(port int64) flow { return flow{"tcp", port} })
}

func (l Listener) flow(port int64) flow {
	return flow{cmp.Or(textIf(l.Protocol == "udp", "udp"), "tcp"), port}
}

func externalListeners(listeners []Listener) (addresses string, flows []flow) {
	external := lists.Filter(listeners, func(l Listener) bool { return l.External })
	return strings.Join(distinct(lists.Map(external, func(l Listener) string { return l.IP })), " "), lists.Map(external, func(l Listener) flow { return l.flow(l.Port) })
}

// networkBalancerExposure checks the targets' security groups, since the balancer has none and keeps the client's address.
func (r *Reader) networkBalancerExposure(rec *record, port int64) exposedResource {
	b := rec.item.(*NetworkBalancer)
	listeners := lists.Filter(b.Listeners, func(l Listener) bool { return l.External && (port == 0 || l.flow(l.Port) == flow{"tcp", port}) })
	o := exposedResource{record: rec, evidence: "no targets"}
	if o.address, _ = externalListeners(listeners); o.address == "" {
		return o
	}
	consider := func(open tristate, evidence string) {
		if open >= o.open {
			o.open, o.evidence = open, evidence
		}
	}
	targets, complete := r.networkTargetsOf(rec)
	if !complete {
		consider(unknown, "a target group is not visible")
	}
	flows := lists.Map(listeners, func(l Listener) flow { return l.flow(l.TargetPort) })
	for _, target := range targets {
		open, evidence, _ := target.firewall.exposure(flows)
		consider(open, "on its targets: "+evidence)
	}
	if rec.Status == "stopped" {
		o.open, o.evidence = no, "stopped; once started, "+o.evidence
	}
	return o
}

// exposure reports whether anyone can connect on the given flows, or on any flow if none is given, and by which rules.
func (f firewall) exposure(listening []flow) (open tristate, evidence string, through []rule) {
	if f.off {
		ports := cmp.Or(strings.Join(distinct(lists.Map(listening, flow.String)), " "), "all ports")
		return yes, ports + ": no security group applies", []rule{{Protocol: anyProtocol, To: lastPort}}
	}
	var public, limited []string
	for _, group := range f.groups {
		for _, rule := range group.Ingress {
			ranges := rule.publicRanges()
			if len(ranges) == 0 || listening != nil && !slices.ContainsFunc(listening, rule.matchesFlow) {
				continue
			}
			traffic := rule.traffic()
			if listening != nil && rule.From != rule.To { // the rule may allow more ports than the resource listens on
				traffic = strings.Join(distinct(lists.Map(lists.Filter(listening, rule.matchesFlow), flow.String)), " ")
			}
			text := fmt.Sprintf("%s from %s (group %s)", traffic, joinFirstFunc(len(ranges), 2, func(i int) string { return ranges[i].String() }), group.Title())
			if rule.allowsInternet() {
				public, through = append(public, text), append(through, rule)
			} else {
				limited = append(limited, text)
			}
		}
	}
	switch {
	case len(public) > 0:
		return yes, joinFirst(public, 4) + textIf(f.partial, "; another group is not visible"), through
	case f.partial:
		return unknown, "its security groups are not all visible", nil
	case len(limited) > 0:
		return no, "only " + joinFirst(limited, 3), nil
	}
	return no, "no rule admits the internet", nil
}

// adminPorts lead to a shell, a database or a console that is often left without a password.
var adminPorts = tcpFlows(22, 23, 445, 1433, 2375, 2379, 3306, 3389, 5432, 5900, 6379, 6432, 8123, 8888, 9000, 9092, 9200, 10250, 11211, 27017)

func severityOfPorts(through []rule) string {
	severity := ""
	for _, rule := range through {
		if slices.ContainsFunc(adminPorts, rule.matchesFlow) {
			return high
		}
		if !slices.Contains([]string{"tcp/80", "tcp/443", "icmp"}, rule.traffic()) {
			severity = medium
		}
	}
	return severity
}

// exposedBySetting finds what is public by a setting or a role rather than by an address.
func (r *Reader) exposedBySetting() []exposedResource {
	var found []exposedResource
	add := func(rec *record, address, evidence, severity string) {
		found = append(found, exposedResource{rec, yes, address, evidence, severity})
	}
	records := r.readKinds([]*kind{Buckets.kind, Functions.kind, Containers.kind, registries.kind, APIGateways.kind, mcpGateways.kind, Workflows.kind, ydbDatabases.kind})

	details, _ := r.recordsIn(bucketDetails.kind, lists.Filter(records, func(rec *record) bool { return rec.kind == Buckets.kind }))
	for _, rec := range details {
		if b := rec.item.(*bucketDetail); len(b.Public) > 0 {
			servesSite := b.Website && slices.Equal(b.Public, []string{"anonymous read"})
			add(rec.parent, "", strings.Join(b.Public, ", ")+textIf(servesSite, ", as a website"), cmp.Or(textIf(servesSite, low), high))
		} else if b.PolicyForAnyone {
			found = append(found, exposedResource{record: rec.parent, open: no, evidence: "its policy allows anyone whom a role or its ACL lets in"})
		}
	}
	for _, rec := range records {
		switch item := rec.item.(type) {
		case *apiGateway:
			if rec.Status != "stopped" {
				add(rec, item.Domains[0], "its specification decides on sign-in", "")
			}
		case *mcpGateway:
			if item.Public {
				add(rec, item.Domain, "set to public", medium)
			}
		case *workflow:
			if item.Public {
				add(rec, "", "set to public", medium)
			}
		case *ydbDatabase:
			if item.Public {
				add(rec, "", "hosts have public addresses", medium)
			}
		}
	}
	grantable := lists.Filter(records, func(rec *record) bool {
		return slices.Contains([]*kind{Buckets.kind, Functions.kind, Containers.kind, registries.kind}, rec.kind)
	})
	for _, g := range r.grantsOn(slices.Concat(r.hierarchy(), r.withinReadLimit(grantable))) {
		if g.isPublic() {
			_, invoked := g.on.item.(*invocable)
			add(g.on, "", g.SubjectID+" has "+g.Role, cmp.Or(textIf(invoked && strings.HasSuffix(strings.ToLower(g.Role), "invoker"), medium), high))
		}
	}
	return found
}
