package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"yclens/internal/op"
	"yclens/internal/yc"
)

// Resource is what every kind has. Descriptions are never kept, because people paste secrets into them.
type Resource struct {
	ID       string            `json:",omitempty"`
	Name     string            `json:",omitempty"`
	FolderID string            `json:",omitempty"`
	Status   string            `json:",omitempty"` // in lower case, as are all enum values here
	Health   string            `json:",omitempty"`
	Created  time.Time         `json:",omitzero"`
	Labels   map[string]string `json:",omitempty"`
}

// Title is the name, or the id of a nameless resource.
func (r *Resource) Title() string { return cmp.Or(r.Name, r.ID) }

func (r *Resource) resource() *Resource { return r }

func resourceOf(item any) *Resource { return item.(interface{ resource() *Resource }).resource() }

// Places that a kind is listed in, besides folders and resources of another kind.
const (
	inCloud        = "cloud"
	inOrganization = "organization"
	inResource     = "resource" // any resource that an operation picks
	inAnyScope     = "anywhere" // the provider's own catalogue, the same for everyone
)

// about describes a kind.
type about struct {
	// noun names the kind in replies, in arguments and in references from other kinds.
	noun string
	// op is the operation that the data belongs to: it decides who may see it and how long it is cached.
	op string
	// within is the noun of the parent that the kind is listed by. Empty means a folder.
	within string
	// extra is the noun of a child kind whose one item completes a resource. It costs a request for each
	// resource, so it is read only for those that are shown.
	extra string
	// order sorts a list across folders. By default it goes by folder and name.
	order func(a, b *record) int
}

// kind is a Kind without its item type, for the operations that work across kinds.
type kind struct {
	about
	sources []erasedSource
	// statuses are the values that the API can give as status or health.
	statuses []string
}

type erasedSource struct {
	method string
	fetch  func(s *session, place *record) (*index, error)
}

// Kind is one kind of resource. T embeds Resource and holds the only fields that are kept of the cloud's reply.
type Kind[T any] struct{ *kind }

// kinds holds every declared kind by noun.
var kinds = map[string]*kind{}

// declare registers a kind. Each of its sources is cached, and can fail, on its own.
func declare[T any](a about, show func(*T) fields, sources ...source[T]) Kind[T] {
	k := &kind{about: a}
	for _, src := range sources {
		k.statuses = append(k.statuses, src.statuses...)
		k.sources = append(k.sources, erasedSource{src.method, func(s *session, place *record) (*index, error) {
			key := op.Key(s.estate.cloud.Identity(), a.noun, strings.TrimPrefix(src.method, "/yandex.cloud."), place.FolderID, place.ID)
			l, err := op.Cached(s.ctx, s.call, a.op, key, func(ctx context.Context) (*listing[T], error) {
				return src.list(ctx, s.estate.cloud, place)
			})
			if err != nil {
				return nil, err
			}
			l.once.Do(func() { l.index = indexOf(k, src.method, place, l.Items, show) })
			return l.index, nil
		}})
	}
	kinds[a.noun] = k
	return Kind[T]{k}
}

// All returns the kind's resources in the reader's folders, which nobody may modify. If complete is false,
// some could not be read or may not be shown to this caller, and Reader.NoteGaps says which.
func (k Kind[T]) All(r *Reader) (items []*T, complete bool) {
	records, complete := r.records(k.kind)
	return itemsOf[T](records), complete
}

// ByID returns a resource from any folder that the caller may see, or nil. It looks in nearFolderID first.
func (k Kind[T]) ByID(r *Reader, id, nearFolderID string) *T {
	if found := r.lookup(k.kind, id, nearFolderID); found != nil {
		return found.item.(*T)
	}
	return nil
}

// under returns the children of one parent.
func (k Kind[T]) under(r *Reader, parent *record) (items []*T, complete bool) {
	records, complete := r.recordsIn(k.kind, []*record{parent})
	return itemsOf[T](records), complete
}

func itemsOf[T any](records []*record) []*T {
	items := make([]*T, len(records))
	for i, rec := range records {
		items[i] = rec.item.(*T)
	}
	return items
}

// A source reads a kind's items in one place.
type source[T any] struct {
	method   string
	statuses []string
	load     func(ctx context.Context, cloud Cloud, place *record) ([]T, error)
}

// listed is the usual source: a List method that takes the place's id. keep picks the fields beyond those of Resource.
func listed[M proto.Message, T any](method string, keep func(M) T) source[T] {
	var none M
	return source[T]{method, statusesOf(none), func(ctx context.Context, cloud Cloud, place *record) ([]T, error) {
		messages, err := yc.ListOf[M](ctx, cloud, method, place.ID)
		return keepAll(messages, keep), err
	}}
}

// loaded is a source that makes its own requests. method is the main one.
func loaded[T any](method string, load func(ctx context.Context, cloud Cloud, place *record) ([]T, error)) source[T] {
	return source[T]{method: method, load: load}
}

// summed is the source of an extra: it folds a parent's whole list into one item.
func summed[M proto.Message, T any](method string, sum func([]M) T) source[T] {
	return loaded(method, func(ctx context.Context, cloud Cloud, parent *record) ([]T, error) {
		messages, err := yc.ListOf[M](ctx, cloud, method, parent.ID)
		return []T{sum(messages)}, err
	})
}

// adjusted completes each item from its parent.
func (s source[T]) adjusted(adjust func(item *T, parent *record)) source[T] {
	load := s.load
	s.load = func(ctx context.Context, cloud Cloud, parent *record) ([]T, error) {
		items, err := load(ctx, cloud, parent)
		for i := range items {
			adjust(&items[i], parent)
		}
		return items, err
	}
	return s
}

func keepAll[M proto.Message, T any](messages []M, keep func(M) T) []T {
	return mapped(messages, func(message M) T {
		item := keep(message)
		resourceOf(&item).fillFrom(message)
		return item
	})
}

// list loads a place's items, puts those without a folder into their parent's, and drops any from another folder.
func (s source[T]) list(ctx context.Context, cloud Cloud, place *record) (*listing[T], error) {
	items, err := s.load(ctx, cloud, place)
	if err != nil {
		return nil, err
	}
	kept := make([]*T, 0, len(items))
	for i := range items {
		r := resourceOf(&items[i])
		r.FolderID = cmp.Or(r.FolderID, place.FolderID)
		if place.FolderID == "" || r.FolderID == place.FolderID {
			kept = append(kept, &items[i])
		}
	}
	slices.SortStableFunc(kept, func(a, b *T) int {
		x, y := resourceOf(a), resourceOf(b)
		return cmp.Or(cmp.Compare(x.Title(), y.Title()), cmp.Compare(x.ID, y.ID))
	})
	return &listing[T]{Items: kept}, nil
}

// A listing is the cached value. Its index is derived once in each process, so a warm call formats nothing again.
type listing[T any] struct {
	Items []*T

	once  sync.Once
	index *index
}

type index struct {
	records []*record
	byID    map[string]*record
}

// A record is an item of any kind, ready to filter and show.
type record struct {
	*Resource
	kind *kind
	// method is the one that listed it.
	method     string
	parent     *record
	item       any
	fields     fields
	lowerTitle string
	// bytes counts towards a list's total size.
	bytes int64
}

func indexOf[T any](k *kind, method string, place *record, items []*T, show func(*T) fields) *index {
	ix := &index{records: make([]*record, len(items)), byID: make(map[string]*record, len(items))}
	for i, item := range items {
		r := resourceOf(item)
		ix.records[i] = &record{Resource: r, kind: k, method: method, parent: place, item: item, fields: show(item), lowerTitle: strings.ToLower(r.Title())}
		if f := ix.records[i].fields.named("size"); f != nil {
			ix.records[i].bytes = f.bytes
		}
		ix.byID[r.ID] = ix.records[i]
	}
	return ix
}

// sibling returns another method of the service that listed the record, if it is allow-listed.
func (rec *record) sibling(name string) (method string, ok bool) {
	method = rec.method[:strings.LastIndexByte(rec.method, '/')+1] + name
	return method, yc.Allowed(method)
}

func newestFirst(a, b *record) int { return b.Created.Compare(a.Created) }

func mapped[A, B any](values []A, convert func(A) B) []B {
	converted := make([]B, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

func filtered[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}
