package infra

import (
	"cmp"
	"slices"
	"time"

	"yclens/internal/lists"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

// A Link says that a resource was a part of another, by the ids that they are billed under. A zero time is no limit.
type Link struct {
	Part, Whole string
	From, Until time.Time
}

// A linkRule finds one way of being a part. It matters to the costs of the kinds in wholes.
type linkRule struct {
	wholes []*kind
	find   func(*Reader) []Link
}

// linkRules are in order of precedence: a volume is its cluster's, whichever VM it is attached to.
func linkRules() []linkRule {
	clusters := []*kind{K8sClusters.kind}
	groups := append(slices.Clone(clusters), instanceGroups.kind)
	vms := append(slices.Clone(groups), Instances.kind)
	return []linkRule{
		{clusters, (*Reader).linksByClusterLabel},
		{append(slices.Clone(groups), nodeGroups.kind), (*Reader).linksOfGroups},
		{append(slices.Clone(vms), nodeGroups.kind), (*Reader).linksOfVMs},
		{append(slices.Clone(clusters), NetworkBalancers.kind, AppBalancers.kind), (*Reader).linksOfListeners},
		{[]*kind{DBClusters.kind}, (*Reader).linksOfHosts},
	}
}

// Links returns what is a part of what in the reader's folders, in order of precedence. Gaps says what could not be read.
func (r *Reader) Links() []Link {
	return r.keptOrDerived("", func(r *Reader) []Link { return r.linksBy(linkRules()) })
}

// linksUnder returns the links that the costs of one kind's resources depend on.
func (r *Reader) linksUnder(k *kind) []Link {
	rules := lists.Filter(linkRules(), func(rule linkRule) bool { return slices.Contains(rule.wholes, k) })
	if len(rules) == 0 {
		return nil
	}
	return r.keptOrDerived(k.noun, func(r *Reader) []Link { return r.linksBy(rules) })
}

func (r *Reader) linksBy(rules []linkRule) []Link {
	found := make([][]Link, len(rules))
	parallel.Each(len(rules), func(i int) {
		found[i] = slices.DeleteFunc(rules[i].find(r), func(l Link) bool { return l.Part == "" || l.Whole == "" })
		// Of two links of one part, the later takes the day on which it moved. A disk on several VMs goes to the same one each time.
		slices.SortFunc(found[i], func(a, b Link) int {
			return cmp.Or(cmp.Compare(a.Part, b.Part), b.From.Compare(a.From), cmp.Compare(a.Whole, b.Whole))
		})
		found[i] = slices.Compact(found[i])
	})
	return slices.Concat(found...)
}

// everyVersion returns the remembered versions of a kind's resources, and then the present ones.
// A present one begins now if the resource is remembered, because that is all that it can add.
func everyVersion[T any](r *Reader, k Kind[T]) []Version[T] {
	if !r.checkAccess(k.kind) {
		return nil
	}
	remembered, _ := k.Past(r)
	known := make(map[string]bool, len(remembered))
	for _, v := range remembered {
		known[v.resource().ID] = true
	}
	present, _ := r.records(k.kind)
	return slices.Concat(remembered, lists.Map(present, func(rec *record) Version[T] {
		v := Version[T]{Item: rec.item.(*T), From: rec.Created}
		if known[rec.ID] {
			v.From = r.call.Started.Truncate(time.Hour)
		}
		if rec.parent != nil {
			v.ParentID = rec.parent.ID
		}
		return v
	}))
}

func (v Version[T]) resource() *Resource { return any(v.Item).(item).resource() }

func (r *Reader) linksByClusterLabel() []Link {
	return slices.Concat(linksByLabel(r, Instances), linksByLabel(r, Disks), linksByLabel(r, NetworkBalancers), linksByLabel(r, AppBalancers))
}

func linksByLabel[T any](r *Reader, k Kind[T]) []Link {
	return lists.Map(everyVersion(r, k), func(v Version[T]) Link { return Link{Part: v.resource().ID, Whole: yc.ClusterOf(v.resource().Labels)} })
}

func (r *Reader) linksOfGroups() (links []Link) {
	for _, v := range everyVersion(r, groupMemberships) {
		for _, id := range v.Item.InstanceIDs {
			links = append(links, Link{Part: id, Whole: v.ParentID})
		}
	}
	for _, v := range everyVersion(r, nodeGroups) {
		links = append(links, Link{Part: v.Item.InstanceGroupID, Whole: v.Item.ID}, Link{Part: v.Item.ID, Whole: v.Item.ClusterID})
	}
	return links
}

func (r *Reader) linksOfHosts() []Link {
	return lists.Map(everyVersion(r, dbHosts), func(v Version[dbHost]) Link { return Link{Part: v.Item.Name, Whole: v.ParentID} })
}

func (r *Reader) linksOfVMs() []Link {
	var disks, addresses attachments
	for _, v := range everyVersion(r, Instances) {
		for _, id := range v.Item.DiskIDs {
			disks.add(Link{id, v.Item.ID, v.From, v.Until})
		}
		for _, nic := range v.Item.Interfaces {
			addresses.add(Link{nic.PublicIP, v.Item.ID, v.From, v.Until})
		}
	}
	if len(disks.links) == 0 {
		return r.linksOfAddresses(addresses)
	}
	lives := livesOf(everyVersion(r, Disks))
	return append(lists.Map(disks.links, func(l Link) Link { return lives[l.Part].trim(l) }), r.linksOfAddresses(addresses)...)
}

func (r *Reader) linksOfListeners() []Link {
	var addresses attachments
	add := func(listeners []Listener, id string, from, until time.Time) {
		for _, l := range listeners {
			addresses.add(Link{textIf(l.External, l.IP), id, from, until})
		}
	}
	for _, v := range everyVersion(r, NetworkBalancers) {
		add(v.Item.Listeners, v.Item.ID, v.From, v.Until)
	}
	for _, v := range everyVersion(r, AppBalancers) {
		add(v.Item.Listeners, v.Item.ID, v.From, v.Until)
	}
	return r.linksOfAddresses(addresses)
}

// linksOfAddresses takes links whose parts are IP addresses. One IP can have belonged to several address resources in turn.
func (r *Reader) linksOfAddresses(byIP attachments) (links []Link) {
	if len(byIP.links) == 0 {
		return nil
	}
	versions := everyVersion(r.Everywhere(), Addresses)
	lives, withIP := livesOf(versions), map[string][]string{}
	for _, v := range versions {
		withIP[v.Item.IP] = appendNew(withIP[v.Item.IP], v.Item.ID)
	}
	for _, link := range byIP.links {
		for _, id := range withIP[link.Part] {
			if lives[id].overlaps(link) {
				links = append(links, lives[id].trim(Link{id, link.Whole, link.From, link.Until}))
			}
		}
	}
	return links
}
