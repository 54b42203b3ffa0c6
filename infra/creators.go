package infra

import (
	"slices"

	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/lists"
)

// idsInQuery keeps a query's text well within ClickHouse's limit.
const idsInQuery = 2500

// Creators returns who created the resources with these ids, or billed ids, in the reader's folders. It leaves out those whose author is
// unknown or hidden from the caller. It asks the audit trails first, and then the operations of the first maxResourceReads of the rest.
// What it cannot read is no gap of the reader.
func (r *Reader) Creators(ids []string) map[string]string {
	creators := map[string]string{}
	if len(ids) == 0 || !r.may(apiOperations.kind) {
		return creators
	}
	r = r.fork()
	resourceOf := r.resourcesBehind(ids)
	byResource := map[string]string{}
	take := func(entries []*entry) {
		for _, e := range entries {
			if e.action == audittrail.Create && e.tookEffect() {
				byResource[e.id] = r.authorOf(e)
			}
		}
	}
	wanted := lists.Unique(lists.Map(ids, func(id string) string { return resourceOf[id] }))
	for chunk := range slices.Chunk(wanted, idsInQuery) {
		take(r.trailEntries(historyQuery{ids: chunk, action: audittrail.Create}, nil))
	}
	if wanted = lists.Filter(wanted, func(id string) bool { return byResource[id] == "" && isResourceID(id) }); len(wanted) > 0 {
		live := map[string]*record{}
		recalling := r.recalling(r.billedOrWholeKinds())
		for _, rec := range withMethod(listOperations, recalling.readKinds(r.billedOrWholeKinds())) {
			live[rec.ID] = rec
		}
		records := lists.Filter(lists.Map(wanted, func(id string) *record { return live[id] }), func(rec *record) bool { return rec != nil })
		take(r.operationEntries(records[:min(len(records), maxResourceReads)]))
	}
	for _, id := range ids {
		if name := byResource[resourceOf[id]]; name != "" && name != notVisible {
			creators[id] = name
		}
	}
	return creators
}

// resourcesBehind maps each billed id to its resource's id. They differ only for a database host.
func (r *Reader) resourcesBehind(billedIDs []string) map[string]string {
	resourceOf := map[string]string{}
	for _, id := range billedIDs {
		resourceOf[id] = id
	}
	hosts := lists.Filter(billedIDs, isDBHost)
	for chunk := range slices.Chunk(hosts, idsInQuery/2) {
		for _, part := range r.rememberedBilled(past.Query{Keys: chunk}) {
			resourceOf[part.BilledAs] = part.ResourceID
		}
	}
	if slices.ContainsFunc(hosts, func(host string) bool { return resourceOf[host] == host }) && r.may(DBClusters.kind) {
		for _, host := range r.readKinds([]*kind{dbHosts.kind}) {
			resourceOf[host.Name] = host.parent.ID
		}
	}
	return resourceOf
}
