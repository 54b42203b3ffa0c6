package infra

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// A spendLevel says how much of a usual bill a kind makes up. Billed ids are looked up in the costliest kinds first.
type spendLevel int

const (
	highSpend spendLevel = iota + 1
	mediumSpend
	lowSpend
	// rareSpend is for services that most estates do not use.
	rareSpend
)

// billedKinds returns the kinds that are billed by id and that the caller may see, by spend level.
func (r *Reader) billedKinds() [][]*kind {
	return lists.Map([]spendLevel{highSpend, mediumSpend, lowSpend, rareSpend}, func(level spendLevel) []*kind {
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
	var remembered []billedPart
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(billedIn)), idsInQuery) {
		remembered = append(remembered, r.rememberedBilled(past.Query{Keys: ids})...)
	}
	remembered = lists.Filter(remembered, func(b billedPart) bool { _, wanted := billedIn[b.BilledAs]; return wanted })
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
	unnamed := lists.Filter(slices.Sorted(maps.Keys(billedIn)), func(id string) bool { return names[id] == "" && isResourceID(id) })
	for ids := range slices.Chunk(unnamed, idsInQuery) {
		maps.Copy(names, r.deletedInTrails(ids))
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
	deleted := r.deletedInTrails(nil)
	for _, id := range slices.Sorted(maps.Keys(deleted)) {
		add(id, deleted[id], true)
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

// rememberedBilled returns the last state of the billed resources that match and that the caller may see.
func (r *Reader) rememberedBilled(q past.Query) []billedPart {
	ks := r.billedOrWholeKinds()
	if r.may(DBClusters.kind) && r.may(dbHosts.kind) {
		ks = append(ks, dbHosts.kind)
	}
	if q.Kinds = nounsOf(ks); len(ks) == 0 {
		return nil
	}
	q.Latest = true
	parts, err := cachedPast(r, q, "billed", func(changes []past.Change) ([]billedPart, error) {
		if len(changes) > maxPastChanges {
			return nil, errLongPast
		}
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
	if err != nil {
		r.addGap(gap{what: "deleted resources", err: err})
	}
	return parts
}

// trailDeletions are the names, by id, of the deleted resources of one type.
type trailDeletions struct {
	Service, Object string
	Names           map[string]string
}

// deletedInTrails returns, by id, the names of the billed resources that the caller may see and whose deletion an audit trail reports.
// With no ids, it returns them all.
func (r *Reader) deletedInTrails(ids []string) map[string]string {
	store := r.estate.memory.Trails
	if store == nil {
		return nil
	}
	q := audittrail.Query{Folders: r.historyFolderIDs(), ResourceIDs: ids, Action: audittrail.Delete, Limit: maxEvents}
	digest := sha256.Sum256([]byte(op.Key(op.Key(q.Folders...), op.Key(ids...))))
	key := op.Key("deleted", hex.EncodeToString(digest[:]))
	deletions, err := op.Cached(r.ctx, r.call, apiOperations.kind.op, key, func(ctx context.Context) (found []trailDeletions, err error) {
		operations, _, err := store.Operations(ctx, q)
		for _, o := range operations {
			at := slices.IndexFunc(found, func(d trailDeletions) bool { return d.Service == o.Service && d.Object == o.Object })
			if at < 0 {
				at, found = len(found), append(found, trailDeletions{o.Service, o.Object, map[string]string{}})
			}
			if o.Status == audittrail.Done && o.ResourceName != "" {
				found[at].Names[o.ResourceID] = o.ResourceName
			}
		}
		return found, err
	})
	if err != nil {
		r.addGap(gap{what: "deleted resources", err: err})
	}
	names := map[string]string{}
	for _, d := range deletions {
		if k, visible := r.maySeeEventsOf(d.Service, d.Object); visible && (k == nil || slices.Contains(r.billedOrWholeKinds(), k)) {
			maps.Copy(names, d.Names)
		}
	}
	return names
}
