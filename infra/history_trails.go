package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"yclens/infra/audittrail"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// maxEvents bounds what one call reads of the audit trails.
const maxEvents = 100_000

var errManyEvents = op.Errorf(op.TooLarge, "there are over %d events", maxEvents).WithHint("The oldest are left out. Name a folder, an action or a shorter time.")

// readsTheStore declares an input that cannot be checked again cheaply, so that the reply is never repeated.
func (r *Reader) readsTheStore() { r.call.DependsOn(func(context.Context) bool { return false }) }

// historyFolderIDs returns the folders that the call is about, deleted ones included.
func (r *Reader) historyFolderIDs() []string {
	ids := lists.Map(r.chosen, func(folder *record) string { return folder.ID })
	if state, err := r.pastState(); err == nil {
		ids = append(ids, pastFolderIDs(r.formerFolders(state))...)
	}
	return ids
}

// trailEntries returns the operations in audit trails that the caller may see. known holds resources that the caller may see, by id.
func (r *Reader) trailEntries(q historyQuery, known map[string]place) []*entry {
	store := r.estate.memory.Trails
	if store == nil {
		return nil
	}
	r.readsTheStore()
	var (
		operations []*audittrail.Operation
		whole      bool
	)
	_, err := r.pastState() // if the store is down, this has found that out already
	if err == nil {
		operations, whole, err = store.Operations(r.ctx, audittrail.Query{
			Folders: append(r.historyFolderIDs(), ""), ResourceIDs: q.ids, Called: q.called, Action: q.action, Since: q.since, Until: q.until, Limit: maxEvents,
		})
	}
	if err == nil && !whole {
		err = errManyEvents
	}
	if err != nil {
		r.addGap(gap{what: "audit trail events", err: err})
	}
	entries := r.visibleEntries(operations, known)
	if len(entries) > 0 {
		r.call.Saw("audit trails", time.Time{})
	}
	return entries
}

// visibleEntries takes operations of the call's folders, or of none, and keeps those of the services that the caller may see.
func (r *Reader) visibleEntries(operations []*audittrail.Operation, known map[string]place) (entries []*entry) {
	type subject struct{ service, object string }
	type verdict struct {
		kind    *kind
		visible bool
	}
	verdicts := map[subject]verdict{}
	for _, o := range operations {
		p, isKnown := known[o.ResourceID]
		if !isKnown || o.ResourceID == "" {
			v, judged := verdicts[subject{o.Service, o.Object}]
			if !judged {
				v.kind, v.visible = r.maySeeEventsOf(o.Service, o.Object)
				verdicts[subject{o.Service, o.Object}] = v
			}
			if !v.visible || o.FolderID == "" && !r.maySeeOutsideFolders(&o.Event) {
				continue
			}
			p = place{v.kind, o.Object, o.ResourceID, o.ResourceName, o.FolderID}
			if v.kind != nil {
				p.noun = v.kind.noun
			}
		}
		entries = append(entries, &entry{
			place: p, began: o.Time, ended: o.Ended, action: audittrail.Action(o.Action), description: o.Description(),
			result: resultOf(&o.Event), authorID: o.SubjectID, event: &o.Event,
		})
	}
	return entries
}

func resultOf(e *audittrail.Event) string {
	switch e.Status {
	case audittrail.Started:
		return resultRunning
	case "ERROR":
		return failedResult(e.ErrorCode)
	}
	return strings.ToLower(e.Status)
}

// maySeeOutsideFolders judges an event that names no folder. It could be from a folder that is not connected, unless its whole cloud is.
func (r *Reader) maySeeOutsideFolders(e *audittrail.Event) bool {
	return r.isAboutEverything() && e.CloudID != "" && (e.Object == clouds.Noun() || hasID(r.estate.clouds, e.CloudID)) && r.MaySee(Event{CloudID: e.CloudID})
}

// maySeeEventsOf also returns the object's kind. If it has none, the caller must be allowed every kind of its API or, failing those, of a folder.
func (r *Reader) maySeeEventsOf(service, object string) (*kind, bool) {
	if k := kindOfEvent(service, object); k != nil {
		return k, r.may(k)
	}
	api, _, _ := strings.Cut(service, ".")
	ks := kindsOfAPI(api)
	if len(ks) == 0 {
		ks = folderKinds()
	}
	return nil, !slices.ContainsFunc(ks, func(k *kind) bool { return !r.may(k) && !r.isAboveScope(k) })
}

// kindOfEvent returns the kind that an event's object is of, or nil. It is the one that the API's service of that name lists.
func kindOfEvent(service, object string) *kind {
	key := [2]string{service, object}
	k, known := eventKinds.Load(key)
	if !known {
		k, _ = eventKinds.LoadOrStore(key, findKindOfEvent(service, object))
	}
	return k.(*kind)
}

var eventKinds sync.Map

func findKindOfEvent(service, object string) *kind {
	api, _, _ := strings.Cut(service, ".")
	name := strings.ReplaceAll(object, "_", "") + "service"
	for _, api := range []string{service, api} {
		// A KMS key is of SymmetricKeyService, but only if there is no KeyService.
		for _, suffix := range []string{"." + name, name} {
			ks := lists.Filter(kindsOfAPI(api), func(k *kind) bool {
				return k.scope != inAnyScope && k.scope != inResource && k.detailsOf == nil && slices.ContainsFunc(k.sources, func(src source) bool {
					owner, method, _ := strings.Cut(strings.TrimPrefix(src.method, "/"), "/")
					return isOfAPI(src, api) && (method == "List" || method == "Get") && strings.HasSuffix(strings.ToLower(owner), suffix)
				})
			})
			if len(ks) > 0 && object != "" {
				return slices.MinFunc(ks, func(a, b *kind) int { return cmp.Or(cmp.Compare(a.scope, b.scope), cmp.Compare(a.noun, b.noun)) })
			}
		}
	}
	return nil
}
