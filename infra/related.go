package infra

import (
	"cmp"
	"maps"
	"slices"

	"yclens/internal/lists"
)

// relatedOrder only sorts the rows of infra_get. Other kinds follow these.
var relatedOrder = []*kind{
	folders.kind, DBClusters.kind, K8sClusters.kind, AppBalancers.kind, NetworkBalancers.kind, nodeGroups.kind, instanceGroups.kind, Instances.kind, Disks.kind,
}

func (k *kind) relatedRank() int { return cmp.Or(slices.Index(relatedOrder, k)+1, len(relatedOrder)+1) }

// referrers returns the kinds that can depend on this one: those with a field that names it, and those that can hold its address.
func (k *kind) referrers() (found []*kind) {
	for _, noun := range slices.Sorted(maps.Keys(kinds)) {
		other := kinds[noun]
		if other.scope == inAnyScope || other.scope == inCloud { // catalogues and quotas depend on nothing
			continue
		}
		byAddress := k == Addresses.kind && other.hasIP && other != k ||
			k == Instances.kind && (other == NetworkTargetGroups.kind || other == AppTargetGroups.kind)
		if byAddress || slices.ContainsFunc(other.declaredFields(), func(f field) bool { return slices.Contains(f.kinds, k) }) {
			found = append(found, other)
		}
	}
	return found
}

// relatedTo returns what depends on a resource, from any of the caller's folders, and then its parts.
// It leaves out the resources that the target's own fields already name.
func (r *Reader) relatedTo(target *record) (users []searchHit) {
	seen := map[[3]string]bool{}
	for _, rec := range r.Everywhere().readKinds(target.kind.referrers()) {
		through := rec.fieldReferringTo(target)
		if through == "" {
			continue
		}
		if rec.kind.detailsOf != nil {
			rec = rec.parent
		} else if rec.kind.partOfParent && r.may(rec.kind.parent) {
			rec, through = rec.parent, rec.kind.noun+" "+through
		}
		key := [3]string{rec.kind.noun, cmp.Or(rec.ID, rec.Name), rec.parent.ID}
		if !seen[key] && target.fieldReferringTo(rec) == "" {
			seen[key], users = true, append(users, searchHit{record: rec, matched: through})
		}
	}
	slices.SortStableFunc(users, func(a, b searchHit) int { return cmp.Compare(a.kind.relatedRank(), b.kind.relatedRank()) })
	for _, k := range searchedKinds() {
		if k.parent == target.kind && r.checkAccess(k) {
			parts, _ := r.recordsIn(k, []*record{target})
			users = append(users, lists.Map(parts, func(part *record) searchHit { return searchHit{record: part, matched: k.parent.noun} })...)
		}
	}
	return users
}

func (rec *record) fieldReferringTo(other *record) string {
	names := func(v value) bool {
		return v.id == other.ID && v.kind == other.kind || other.kind.scope == inAnyScope && v.text == other.Title()
	}
	for i := range rec.fields {
		if f := &rec.fields[i]; slices.Contains(f.kinds, other.kind) && slices.ContainsFunc(f.values, names) {
			return f.name
		}
	}
	switch item := other.item.(type) {
	case *Instance:
		group, ok := rec.item.(*TargetGroup)
		return textIf(ok && slices.ContainsFunc(item.Interfaces, func(i Interface) bool {
			return slices.Contains(group.Targets, Target{i.SubnetID, i.IP})
		}), "targets")
	case *Address:
		// A private address can repeat in another network.
		name, _ := rec.identifier(func(text string) bool { return text == item.IP })
		return textIf(item.External && rec.kind != Addresses.kind, name)
	}
	return ""
}
