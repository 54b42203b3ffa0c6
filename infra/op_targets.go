package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"

	alb "github.com/yandex-cloud/go-genproto/yandex/cloud/apploadbalancer/v1"
	nlb "github.com/yandex-cloud/go-genproto/yandex/cloud/loadbalancer/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

func balancerKinds() []*kind { return []*kind{NetworkBalancers.kind, AppBalancers.kind} }

// An attachment is a target group as one balancer uses it: the unit that health is reported for.
type attachment struct{ balancer, backends, group *record }

func (a attachment) backendsID() string {
	if a.backends == nil {
		return ""
	}
	return a.backends.ID
}

type targetState struct {
	Resource
	Target
}

var networkTargets = declare(kindSpec{noun: "network_target", op: "lb_targets", scope: inResource},
	func(*targetState) fields { return nil },
	customSource(nlb.NetworkLoadBalancerService_GetTargetStates_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]targetState, error) {
		a := parent.item.(attachment)
		states, err := yc.List[*nlb.TargetState](ctx, cloud, nlb.NetworkLoadBalancerService_GetTargetStates_FullMethodName,
			&nlb.GetTargetStatesRequest{NetworkLoadBalancerId: a.balancer.ID, TargetGroupId: a.group.ID})
		return lists.Map(states, func(m *nlb.TargetState) targetState {
			return targetState{Resource{Health: cmp.Or(enumText(m.GetStatus()), "unknown")}, Target{m.GetSubnetId(), m.GetAddress()}}
		}), err
	}))

var appTargets = declare(kindSpec{noun: "app_target", op: "lb_targets", scope: inResource},
	func(*targetState) fields { return nil },
	customSource(alb.LoadBalancerService_GetTargetStates_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]targetState, error) {
		a := parent.item.(attachment)
		states, err := yc.List[*alb.TargetState](ctx, cloud, alb.LoadBalancerService_GetTargetStates_FullMethodName,
			&alb.GetTargetStatesRequest{LoadBalancerId: a.balancer.ID, BackendGroupId: a.backends.ID, TargetGroupId: a.group.ID})
		return lists.Map(states, func(m *alb.TargetState) targetState {
			byZone := distinct(lists.Map(m.GetStatus().GetZoneStatuses(), func(z *alb.TargetState_ZoneHealthcheckStatus) string { return enumText(z.GetStatus()) }))
			health := cmp.Or(strings.Join(byZone, " or "), "unknown") + textIf(len(byZone) > 1, " by zone")
			return targetState{Resource{Health: health}, Target{m.GetTarget().GetSubnetId(), m.GetTarget().GetIpAddress()}}
		}), err
	}))

// resolveReferences looks up the resources that one refers to, and records a gap for each that is not visible.
func (r *Reader) resolveReferences(from *record, k *kind, ids []string) []*record {
	var found []*record
	for _, id := range ids {
		if rec := r.lookup(k, id, from.FolderID); rec != nil {
			found = append(found, rec)
		} else if !r.hasFailed(k.noun) {
			r.addGap(gap{what: k.noun, where: from.Title(), err: errNotVisible})
		}
	}
	return found
}

// attachments walks from balancers to their target groups, through the backend groups that onlyBackends keeps if it is set.
func (r *Reader) attachments(balancers []*record, onlyBackends func(balancer *record) []string) []attachment {
	var found []attachment
	for _, balancer := range balancers {
		switch b := balancer.item.(type) {
		case *NetworkBalancer:
			for _, group := range r.resolveReferences(balancer, NetworkTargetGroups.kind, b.TargetGroupIDs) {
				found = append(found, attachment{balancer, nil, group})
			}
		case *AppBalancer:
			ids := r.backendGroupIDs(balancer)
			if onlyBackends != nil {
				ids = onlyBackends(balancer)
			}
			for _, backends := range r.resolveReferences(balancer, BackendGroups.kind, ids) {
				for _, group := range r.resolveReferences(backends, AppTargetGroups.kind, backends.item.(*BackendGroup).TargetGroupIDs) {
					found = append(found, attachment{balancer, backends, group})
				}
			}
		}
	}
	return found
}

func (r *Reader) backendGroupIDs(balancer *record) []string {
	b := balancer.item.(*AppBalancer)
	ids := slices.Clone(b.BackendGroupIDs)
	for _, router := range r.resolveReferences(balancer, HTTPRouters.kind, b.RouterIDs) {
		for _, host := range router.item.(*HTTPRouter).Hosts {
			ids = append(ids, lists.Map(host.Routes, func(route Route) string { return route.BackendGroupID })...)
		}
	}
	return distinct(ids)
}

type balancedTarget struct {
	attachment
	*targetState
	instance string
}

func (t balancedTarget) isUnhealthy() bool {
	return strings.Contains(t.Health, "unhealthy") || strings.Contains(t.Health, "partially") || strings.Contains(t.Health, "timeout")
}

// targetStates reads the health of each attachment's targets.
func (r *Reader) targetStates(attachments []attachment) [][]*targetState {
	states := make([][]*targetState, len(attachments))
	parallel.Each(len(attachments), func(i int) {
		a, k := attachments[i], appTargets
		if a.backends == nil {
			k = networkTargets
		}
		parent := &Resource{ID: a.balancer.ID + "/" + a.backendsID() + "/" + a.group.ID, Name: a.balancer.Title(), FolderID: a.balancer.FolderID}
		states[i], _ = k.under(r, &record{Resource: parent, item: a})
	})
	return states
}

// targetsOf is targetStates with the VM behind each target.
func (r *Reader) targetsOf(attachments []attachment) []balancedTarget {
	states := r.targetStates(attachments)
	var targets []balancedTarget
	for i, a := range attachments {
		for _, state := range states[i] {
			t := balancedTarget{attachment: a, targetState: state}
			if owner, ok := r.interfaces()[state.Target]; ok {
				t.instance = owner.vm.Title()
			}
			targets = append(targets, t)
		}
	}
	return targets
}

type ownedInterface struct {
	Interface
	vm *Instance
}

// interfaces returns the interfaces of the VMs that the caller may see, by private address.
func (r *Reader) interfaces() map[Target]ownedInterface {
	r.ownersOnce.Do(func() {
		r.owners = map[Target]ownedInterface{}
		vms, _ := Instances.All(r.Everywhere())
		for _, vm := range vms {
			for _, iface := range vm.Interfaces {
				r.owners[Target{iface.SubnetID, iface.IP}] = ownedInterface{iface, vm}
			}
		}
	})
	return r.owners
}

type targetsInput struct {
	Balancer  op.List `json:"balancer"`
	URL       string  `json:"url" desc:"host and path: follow the route that serves it"`
	Unhealthy bool    `json:"unhealthy"`
	folderArgs
	queryArgs
}

func targets(r *Reader, in targetsInput) (*op.Reply, error) {
	balancers := r.readKinds(balancerKinds())
	if err := r.Err(); err != nil {
		return nil, err
	}
	if len(in.Balancer) > 0 {
		var err error
		if balancers, err = r.resolveEach("balancer", "balancer", in.Balancer, balancers); err != nil {
			return nil, err
		}
	}
	head := &op.Reply{}
	var onlyBackends func(*record) []string
	if in.URL != "" {
		routes, err := r.routesFor(in.URL, balancers)
		if err != nil {
			return nil, err
		}
		addRows(head, "routes", []string{"balancer", "router", "route", "serves"}, routes, func(m routeMatch) []string {
			return []string{m.balancer.Title(), m.router.Title(), r.valueText(m.route.value(m.domain), m.router.FolderID), r.bucketsBehind(m)}
		})
		balancers = slices.Compact(lists.Map(routes, func(m routeMatch) *record { return m.balancer }))
		onlyBackends = func(balancer *record) []string {
			return distinct(lists.Map(routes, func(m routeMatch) string { return textIf(m.balancer == balancer, m.route.BackendGroupID) }))
		}
	}
	found := r.targetsOf(r.attachments(balancers, onlyBackends))
	var health counter
	for _, t := range found {
		health.add(t.Health)
	}
	withoutTargets := lists.Filter(balancers, func(b *record) bool {
		return !slices.ContainsFunc(found, func(t balancedTarget) bool { return t.balancer == b }) && !r.servesBucket(b)
	})
	if in.Unhealthy {
		found = lists.Filter(found, balancedTarget.isUnhealthy)
	}
	rows := lists.Map(found, func(t balancedTarget) *record {
		return newRow(t.balancer.Resource, targetFields(t.balancer.Title(), t.group.Title(), r.FolderName(t.balancer.FolderID), t.instance, t.targetState))
	})
	return r.listRows(rowList{
		noun: "target", table: "targets", declared: targetFields("", "", "", "", &targetState{}),
		values: map[string][]string{
			"health": {"healthy", "partially_healthy", "unhealthy", "draining", "timeout", "initial", "inactive"}, "balancer": lists.Map(balancers, (*record).Title),
		},
	}, rows, in.queryArgs, head, func(kept []*record) {
		if in.Filter != "" {
			health = countsOf(kept, "health")
		}
		head.Fact("by_health", op.Text(health.String()))
		head.Fact("no_targets_found", op.Text(joinFirst(lists.Map(withoutTargets, (*record).Title), 10)))
	})
}

func targetFields(balancer, group, folder, instance string, t *targetState) fields {
	return fields{
		text("balancer", balancer), text("target_group", group), text("ip", t.IP), text("instance", instance), text("health", t.Health), text("folder", folder).detail(),
	}
}

func (r *Reader) servesBucket(balancer *record) bool {
	return balancer.kind == AppBalancers.kind && slices.ContainsFunc(r.resolveReferences(balancer, BackendGroups.kind, r.backendGroupIDs(balancer)), func(group *record) bool {
		return len(group.item.(*BackendGroup).Buckets) > 0
	})
}

func (r *Reader) bucketsBehind(m routeMatch) string {
	group := BackendGroups.ByID(r, m.route.BackendGroupID, m.router.FolderID)
	if group == nil {
		return ""
	}
	return r.valuesText(lists.Map(group.Buckets, func(name string) value { return refValue("bucket ", Buckets.kind, name) }), group.FolderID, valuesInList)
}
