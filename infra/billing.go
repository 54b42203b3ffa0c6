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
	if len(billedIn) == 0 {
		return names
	}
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

// Billed is a resource that billing rows name, or that has parts which they name.
type Billed struct {
	// ID is what billing rows call it, which for a bucket is its name.
	ID, Name string
	// Hosts are the ids that a database cluster is billed under.
	Hosts   []string
	Deleted bool
}

// AllBilled returns those in the reader's folders that the caller may see, deleted ones included.
func (r *Reader) AllBilled() (all []Billed) {
	places := map[string]int{}
	add := func(id, name string, deleted bool) *Billed {
		if _, known := places[id]; !known {
			places[id], all = len(all), append(all, Billed{ID: id, Name: name, Deleted: deleted})
		}
		return &all[places[id]]
	}
	for _, rec := range r.readKinds(r.billedOrWholeKinds()) {
		ids := r.BilledAs(asNamed(rec))
		add(billedID(rec), rec.Name, false).Hosts = ids[:len(ids)-1]
	}
	for _, part := range r.rememberedBilled(past.Query{}) {
		if b := add(part.ResourceID, part.Name, part.Gone); part.BilledAs != part.ResourceID {
			b.Hosts = appendNew(b.Hosts, part.BilledAs)
		}
	}
	return all
}

// billedOrWholeKinds adds to billedKinds those that are billed only through their parts.
func (r *Reader) billedOrWholeKinds() []*kind {
	return lists.Unique(slices.Concat(append(r.billedKinds(), lists.Filter([]*kind{DBClusters.kind, instanceGroups.kind}, r.may))...))
}

// A billedPart is a remembered id of billing rows, and the resource that it belongs to. They differ for a database host.
type billedPart struct {
	BilledAs, ResourceID, Name string
	Gone                       bool
}

// rememberedBilled returns the last state of the billed resources that match and that the caller may see. Names are optional, so it has no error.
func (r *Reader) rememberedBilled(q past.Query) []billedPart {
	ks := r.billedOrWholeKinds()
	if r.may(DBClusters.kind) && r.may(dbHosts.kind) {
		ks = append(ks, dbHosts.kind)
	}
	if q.Kinds = nounsOf(ks); len(ks) == 0 {
		return nil
	}
	parts, _ := cachedPast(r, q, "billed", func(changes []past.Change) ([]billedPart, error) {
		return lists.Map(byResource(changes), func(life []*past.Change) billedPart {
			last := life[len(life)-1]
			if last.Kind == dbHosts.Noun() {
				return billedPart{last.Key, last.Parent, last.ParentName, last.Gone()}
			}
			id := last.Key
			if kinds[last.Kind].billedByName {
				id = last.Name
			}
			return billedPart{id, id, last.Name, last.Gone()}
		}), nil
	})
	return parts
}
