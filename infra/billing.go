package infra

import (
	"maps"
	"slices"
	"strings"

	"yclens/infra/past"
	"yclens/internal/lists"
)

// A spendLevel says how much of a usual bill a kind makes up. Billed ids are looked up in the costliest kinds first.
type spendLevel int

const (
	highSpend spendLevel = iota + 1
	mediumSpend
	lowSpend
)

// billedKinds returns the kinds that are billed by id and that the caller may see, by spend level.
func (r *Reader) billedKinds() [][]*kind {
	return lists.Map([]spendLevel{highSpend, mediumSpend, lowSpend}, func(level spendLevel) []*kind {
		return lists.Filter(findableKinds(), func(k *kind) bool { return k.spend == level && r.may(k) })
	})
}

// BilledAs returns the ids that a resource may have in billing rows. A database cluster is billed by host.
func (r *Reader) BilledAs(n Named) []string {
	if n.rec.kind.billedByName {
		return []string{n.Name}
	}
	if n.Is(DBClusters) && r.checkAccess(dbHosts.kind) {
		hosts, _ := dbHosts.under(r, n.rec)
		return append(lists.Map(hosts, func(h *dbHost) string { return h.Name }), n.ID)
	}
	return []string{n.ID}
}

// NeedsName reports whether a billed id is a resource's id or a database host, and not already a name, as a bucket's is.
func NeedsName(billedID string) bool { return isResourceID(billedID) || isDBHost(billedID) }

func isResourceID(id string) bool { return len(id) == 20 && !strings.ContainsAny(id, "-./") }

func isDBHost(id string) bool { return strings.Contains(id, ".mdb.") }

// BilledNames takes billed ids, each with the id of the folder that it is billed in, and returns the names of their resources, deleted ones included.
// It reads only those folders, and stops once it has every name.
func (r *Reader) BilledNames(billedIn map[string]string) map[string]string {
	names := map[string]string{}
	remembered := r.rememberedBilled(past.Query{Keys: slices.Sorted(maps.Keys(billedIn))})
	for _, b := range remembered {
		if b.Gone && b.Name != "" { // no listing has it
			names[b.BilledAs] = b.Name
		}
	}
	foldersOfUnnamed := func(matches func(id string) bool) *Reader {
		var folderIDs []string
		for id, folderID := range billedIn {
			folderIDs = append(folderIDs, textIf(names[id] == "" && matches(id), folderID))
		}
		return r.Within(folderIDs)
	}
	name := func(records []*record) {
		for _, rec := range records {
			for _, id := range r.BilledAs(asNamed(rec)) {
				if _, wanted := billedIn[id]; wanted && rec.Name != "" {
					names[id] = rec.Name
				}
			}
		}
	}
	for _, ks := range r.billedKinds() {
		name(foldersOfUnnamed(isResourceID).readKinds(ks))
	}
	name(foldersOfUnnamed(isDBHost).readKinds(lists.Filter([]*kind{DBClusters.kind}, r.may)))
	for _, b := range remembered {
		if names[b.BilledAs] == "" && b.Name != "" {
			names[b.BilledAs] = b.Name
		}
	}
	return names
}

// BilledCalled returns the billed ids of each resource that has the given name or id, or had it when it was deleted.
func (r *Reader) BilledCalled(given string) [][]string {
	ks := slices.Concat(append(r.billedKinds(), lists.Filter([]*kind{DBClusters.kind}, r.may))...)
	billedAs := map[string][]string{}
	for _, rec := range r.readKinds(ks) {
		if strings.EqualFold(rec.Name, given) || rec.ID == given {
			billedAs[rec.ID] = r.BilledAs(asNamed(rec))
		}
	}
	for _, b := range r.rememberedBilled(past.Query{Called: given}) {
		if b.Gone && (strings.EqualFold(b.Name, given) || b.ResourceID == given) {
			billedAs[b.ResourceID] = appendNew(billedAs[b.ResourceID], b.BilledAs)
		}
	}
	return lists.Map(slices.Sorted(maps.Keys(billedAs)), func(id string) []string { return billedAs[id] })
}

// A billedPart is a remembered id of billing rows, and the resource that it belongs to. They differ for a database host.
type billedPart struct {
	BilledAs, ResourceID, Name string
	Gone                       bool
}

// rememberedBilled returns the last state of the billed resources that match and that the caller may see. Names are optional, so it has no error.
func (r *Reader) rememberedBilled(q past.Query) []billedPart {
	ks := slices.Concat(r.billedKinds()...)
	if r.may(DBClusters.kind) {
		ks = slices.Concat(ks, lists.Filter([]*kind{DBClusters.kind, dbHosts.kind}, r.may))
	}
	if q.Kinds = nounsOf(ks); len(ks) == 0 || len(q.Keys) == 0 && q.Called == "" {
		return nil
	}
	parts, _ := cachedPast(r, q, "billed", func(changes []past.Change) ([]billedPart, error) {
		return lists.Map(byResource(changes), func(life []*past.Change) billedPart {
			last := life[len(life)-1]
			if last.Kind == dbHosts.Noun() {
				return billedPart{last.Key, last.Parent, last.ParentName, last.Gone()}
			}
			return billedPart{last.Key, last.Key, last.Name, last.Gone()}
		}), nil
	})
	return parts
}
