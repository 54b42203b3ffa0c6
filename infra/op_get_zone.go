package infra

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// What is left of a resource without its zone, if no copy is known.
const noCopy, unknownCopy = "none", "unknown"

// A zoneLoss tells what would be left of each resource if a zone were lost.
type zoneLoss struct {
	r    *Reader
	zone string
	// peers holds, by a VM's id, a running VM in another zone that is in a group with it.
	peers     map[string]string
	allGroups bool
	snapshots map[string]time.Time
}

// zoneReply lists what is in a zone, starting with what has no copy elsewhere.
func (r *Reader) zoneReply(head *op.Reply, zone *record, page op.Page) (*op.Reply, error) {
	inZone := r.relatedTo(zone)
	loss := zoneLoss{r: r, zone: zone.ID, snapshots: r.latestBackups(Snapshots.kind)}
	loss.findPeers()
	var all, alone counter
	elsewhere := map[*record]string{}
	for _, h := range inZone {
		elsewhere[h.record] = loss.copyOf(h.record)
		all.add(h.kind.noun)
		alone.add(textIf(elsewhere[h.record] == noCopy, h.kind.noun))
	}
	rank := func(h searchHit) int { return slices.Index([]string{unknownCopy, noCopy}, elsewhere[h.record]) }
	slices.SortStableFunc(inZone, func(a, b searchHit) int { return cmp.Compare(rank(b), rank(a)) })
	head.Fact("in_zone", op.Text(cmp.Or(all.String(), "nothing")))
	head.Fact("no_copy_elsewhere", op.Text(cmp.Or(alone.String(), "nothing known")))
	head.Note("A VM's copy is a running VM of its instance, node or target group; a disk's is a snapshot; a cluster's is a live host for each shard. " +
		"Not checked: replication inside applications, Cloud Backup, YDB, and whether the rest can take the load.")
	return r.call.Paginate(page, len(inZone), func(from, to int) *op.Reply {
		reply := head.Clone()
		addRows(reply, "related", []string{"kind", "name", "folder", "elsewhere"}, inZone[from:to], func(h searchHit) []string {
			return []string{h.kind.noun, h.Title(), r.FolderName(h.FolderID), elsewhere[h.record]}
		})
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// copyOf is empty for a subnet, which holds nothing of its own.
func (l *zoneLoss) copyOf(rec *record) string {
	r := l.r
	switch rec.kind {
	case subnets.kind:
		return ""
	case Instances.kind:
		return cmp.Or(l.peers[rec.ID], textIf(l.allGroups, noCopy), unknownCopy)
	case Disks.kind:
		if last := l.snapshots[rec.ID]; !last.IsZero() {
			return "snapshot " + ageText(last, r.call.Started)
		}
		return cmp.Or(textIf(r.may(Snapshots.kind) && r.hasReadBackups(rec, Snapshots.kind), noCopy), unknownCopy)
	case DBClusters.kind:
		hosts, _ := dbHosts.under(r, rec)
		return l.copyOfCluster(hosts)
	case dbHosts.kind: // shown in place of a cluster that the caller may not see
		return unknownCopy
	}
	others := lists.Map(rec.fields.valuesOf("zones"), func(v value) string { return textIf(v.text != l.zone, v.text) })
	return cmp.Or(strings.Join(distinct(others), " "), noCopy)
}

// dataless are the roles of database hosts that only coordinate or route.
var dataless = []string{"zookeeper", "clickhouse_keeper", "keeper", "kraft", "dashboards", "mongos"}

// copyOfCluster names the zones that are left, if each shard in the lost zone has a live host in another.
func (l *zoneLoss) copyOfCluster(hosts []*dbHost) string {
	hosts = lists.Filter(hosts, func(h *dbHost) bool { return !slices.Contains(dataless, h.Role) })
	left := lists.Filter(hosts, func(h *dbHost) bool { return h.Zone != l.zone && h.Health != "dead" && h.Health != "unknown" })
	for _, lost := range hosts {
		if lost.Zone == l.zone && !slices.ContainsFunc(left, func(h *dbHost) bool { return h.Shard == lost.Shard }) {
			return noCopy
		}
	}
	return cmp.Or(strings.Join(distinct(lists.Map(left, func(h *dbHost) string { return h.Zone })), " "), noCopy)
}

func (l *zoneLoss) findPeers() {
	r := l.r.Everywhere()
	vms, complete := Instances.All(r)
	l.peers, l.allGroups = map[string]string{}, complete
	byID := make(map[string]*Instance, len(vms))
	for _, vm := range vms {
		byID[vm.ID] = vm
	}
	groups := map[*Resource][]*Instance{}
	var inOrder []*Resource
	add := func(group *record, vm *Instance) {
		if vm == nil {
			return
		}
		if groups[group.Resource] == nil {
			inOrder = append(inOrder, group.Resource)
		}
		groups[group.Resource] = append(groups[group.Resource], vm)
	}
	for _, k := range []*kind{groupMemberships.kind, nodes.kind, NetworkTargetGroups.kind, AppTargetGroups.kind} {
		records, complete := r.records(k)
		l.allGroups = l.allGroups && complete
		for _, rec := range records {
			switch item := rec.item.(type) {
			case *groupMembership:
				for _, id := range item.InstanceIDs {
					add(rec, byID[id])
				}
			case *k8sNode:
				add(rec.parent, byID[rec.ID])
			case *TargetGroup:
				for _, target := range item.Targets {
					add(rec, r.interfaces()[target].vm)
				}
			}
		}
	}
	for _, group := range inOrder {
		members := groups[group]
		if at := slices.IndexFunc(members, func(vm *Instance) bool { return vm.Zone != l.zone && vm.Status == "running" }); at >= 0 {
			for _, vm := range members {
				l.peers[vm.ID] = cmp.Or(l.peers[vm.ID], members[at].Title())
			}
		}
	}
}
