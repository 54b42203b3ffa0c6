package infra

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// Reader reads the estate for one call. It shows only what the caller's folders and operations allow,
// and remembers what it could not read. It is safe for concurrent use.
type Reader struct {
	*callState
	chosen []*record // the folders that the call is about
}

type callState struct {
	ctx    context.Context
	call   *op.Call
	estate *Estate
	began  time.Time
	// visible is the caller's part of the connected folders.
	visible        []*record
	foldersMissing bool
	// narrowed means that the caller named folders.
	narrowed bool
	// namesDeleted makes a reference to a deleted resource show its name, which can take a query.
	namesDeleted bool
	// recalled is set if the call answers from memory.
	recalled *recalled
	// onListing, if set, is told of each listing that is read, or fails.
	onListing func(k *kind, src *source, parent *record, ix *index, err error)

	pastRead *pastRead

	mu       sync.Mutex
	listings map[listingKey]*index // nil for one that failed
	// allByID holds the kinds that a lookup had to read in all visible folders.
	allByID map[*kind]map[string]*record
	// owners holds the VM behind each private address, once it was needed.
	owners     map[Target]ownedInterface
	ownersOnce sync.Once
	readAny    bool
	gaps       []gap
}

func newCallState(ctx context.Context, call *op.Call, e *Estate) *callState {
	return &callState{ctx: ctx, call: call, estate: e, began: time.Now(), pastRead: &pastRead{}, listings: map[listingKey]*index{}, allByID: map[*kind]map[string]*record{}}
}

// fork returns a reader of the same folders that keeps its own listings and gaps.
func (r *Reader) fork() *Reader {
	s := newCallState(r.ctx, r.call, r.estate)
	s.began, s.visible, s.foldersMissing, s.narrowed, s.namesDeleted = r.began, r.visible, r.foldersMissing, r.narrowed, r.namesDeleted
	r.mu.Lock()
	defer r.mu.Unlock()
	s.gaps, s.pastRead = slices.Clone(r.gaps), r.pastRead
	return &Reader{s, r.chosen}
}

type listingKey struct {
	source *source
	parent string
}

// maxParents bounds the requests of a list that is read parent by parent.
const maxParents = 1000

// may reports whether the caller may see a kind.
func (r *Reader) may(k *kind) bool {
	return r.call.May(k.op) && !r.isAboveScope(k)
}

func (r *Reader) isAboveScope(k *kind) bool { return k.isCloudWide() && r.call.Scope.Restricted() }

// records returns a kind's resources in the chosen folders, if the caller may see them.
func (r *Reader) records(k *kind) (records []*record, complete bool) {
	if !r.checkAccess(k) {
		return nil, false
	}
	return r.recordsUnchecked(k)
}

// checkAccess reports whether the caller may see a kind, and records a gap if not.
func (r *Reader) checkAccess(k *kind) bool {
	switch {
	case r.may(k):
		return true
	case r.isAboveScope(k):
		r.addGap(gap{what: "the cloud and organization level", err: errNotAllowed})
	default:
		r.addGap(gap{what: op.ServiceOf(k.op), err: errNotAllowed})
	}
	return false
}

// recordsUnchecked is records without the permission check, for an operation's own kind and the parents it is listed by.
func (r *Reader) recordsUnchecked(k *kind) (records []*record, complete bool) {
	if k == folders.kind {
		return r.chosen, !r.foldersMissing
	}
	parents, allParents := r.parents(k)
	records, complete = r.recordsIn(k, parents)
	return records, complete && allParents
}

var anyScope = recordsWithIDs([]string{""})

func (r *Reader) parents(k *kind) (parents []*record, complete bool) {
	switch k.scope {
	case inFolder:
		return r.recordsUnchecked(folders.kind)
	case inAnyScope:
		return anyScope, true
	case inCloud:
		return recordsWithIDs(lists.Map(r.chosen, func(folder *record) string { return folder.item.(*folderItem).CloudID })), !r.foldersMissing
	case inOrganization:
		found, complete := r.recordsUnchecked(clouds.kind)
		ids := lists.Map(found, func(cloud *record) string { return cloud.item.(*cloudItem).OrganizationID })
		return recordsWithIDs(lists.Filter(ids, func(id string) bool { return id != "" })), complete
	}
	return r.recordsUnchecked(k.parent)
}

// recordsIn returns a kind's resources in the given parents, in a slice of its own.
func (r *Reader) recordsIn(k *kind, parents []*record) (records []*record, complete bool) {
	if r.tooManyParents(k, parents) {
		return nil, false
	}
	found := make([][]*record, len(parents)*len(k.sources))
	var failed atomic.Bool
	parallel.Each(len(found), func(i int) {
		if ix := r.listing(k, &k.sources[i%len(k.sources)], parents[i/len(k.sources)]); ix != nil {
			found[i] = ix.records
		} else {
			failed.Store(true)
		}
	})
	return slices.Concat(found...), !failed.Load() || r.isOnlyOff(k)
}

// tooManyParents reports whether there are more than maxParents, and records a gap if so.
func (r *Reader) tooManyParents(k *kind, parents []*record) bool {
	if len(parents) > maxParents {
		r.addGap(gap{what: k.noun, err: op.Errorf(op.TooLarge, "that takes a request for each of %d resources, and the limit is %d", len(parents), maxParents).
			WithHint("Name a folder, or only some of those resources.")})
	}
	return len(parents) > maxParents
}

// listing reads one source under one parent, once for the call. It returns nil, and notes the gap, if that fails.
func (r *Reader) listing(k *kind, src *source, parent *record) *index {
	key := listingKey{src, parent.ID}
	r.mu.Lock()
	ix, seen := r.listings[key]
	r.mu.Unlock()
	if seen {
		return ix
	}
	if src.resolveParent != nil {
		if parent = src.resolveParent(r, parent); parent == nil {
			return nil
		}
	}
	// A cache load is shared and outlives its caller, so a call that has run out of time must not start another.
	err := r.ctx.Err()
	if err == nil {
		ix, err = r.fetch(k, src, parent)
	}
	if r.onListing != nil {
		r.onListing(k, src, parent, ix, err)
	}
	if err != nil {
		r.addGap(gap{what: k.noun, where: r.displayName(parent), err: err})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listings[key] = ix
	r.readAny = r.readAny || err == nil
	return ix
}

func (r *Reader) displayName(parent *record) string {
	if parent.kind == folders.kind {
		return r.FolderName(parent.ID)
	}
	return parent.Title()
}

// lookup finds a resource that the caller may see, or returns nil. Most references stay within a folder, so it looks there first.
func (r *Reader) lookup(k *kind, id, nearFolderID string) *record {
	if id == "" || !r.may(k) {
		return nil
	}
	if near := r.folder(nearFolderID); near != nil && k.scope == inFolder && k != folders.kind {
		for i := range k.sources {
			if ix := r.listing(k, &k.sources[i], near); ix != nil && ix.byID[id] != nil {
				return ix.byID[id]
			}
		}
	}
	return r.allByIDOf(k)[id]
}

func (r *Reader) folder(id string) *record {
	if at := slices.IndexFunc(r.visible, func(folder *record) bool { return folder.ID == id }); at >= 0 {
		return r.visible[at]
	}
	return nil
}

func (r *Reader) allByIDOf(k *kind) map[string]*record {
	r.mu.Lock()
	byID := r.allByID[k]
	r.mu.Unlock()
	if byID != nil {
		return byID
	}
	records, _ := r.Everywhere().recordsUnchecked(k)
	byID = make(map[string]*record, len(records))
	for _, rec := range records {
		byID[rec.ID] = rec
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allByID[k] = byID
	return byID
}

// unreadDetailsField marks a record whose details could not be read.
const unreadDetailsField = "details"

// withDetails returns copies of the records with the fields and labels of their kind's details added, where those can be read.
func (r *Reader) withDetails(records []*record) []*record {
	if !slices.ContainsFunc(records, func(rec *record) bool { return rec.kind.detailsKind != nil }) {
		return records
	}
	detailed := slices.Clone(records)
	parallel.Each(len(records), func(i int) {
		rec := *records[i]
		details := rec.kind.detailsKind
		if details == nil {
			return
		}
		ix := r.listing(details, &details.sources[0], records[i])
		if ix == nil {
			rec.fields = append(slices.Clip(rec.fields), text(unreadDetailsField, "not read"))
		} else if len(ix.records) > 0 {
			rec.fields, rec.bytes = slices.Concat(rec.fields, ix.records[0].fields), rec.bytes+ix.records[0].bytes
			if labels := ix.records[0].Labels; labels != nil {
				rec.Resource = new(*rec.Resource)
				rec.Labels = labels
			}
		}
		detailed[i] = &rec
	})
	return detailed
}
