package infra

import (
	"cmp"
	"reflect"
	"strings"
	"time"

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

// An item is a pointer to a kind's own type, which embeds Resource.
type item interface{ resource() *Resource }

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
	// lifetime is how long the list operation's data is cached. Zero means the default.
	lifetime time.Duration
	// within is the noun of the parent that the kind is listed by. Empty means a folder.
	within string
	// extra is the noun of a child kind whose one item completes a resource. It costs a request for each
	// resource, so it is read only for those that are shown.
	extra string
	// spend is set if billing rows name the kind's resources by id, and billedByName if they name them by name.
	spend        spendLevel
	billedByName bool
	// order sorts a list across folders. By default it goes by folder and name.
	order func(a, b *record) int
	// parentsCalled, if set, picks the parents that a list's argument names, where a name can mean more than one.
	parentsCalled func(r *Reader, given op.List, parents []*record) ([]*record, error)
}

// kind is a Kind without its item type. All that can be is written for it, since generic code is compiled again for each of sixty types.
type kind struct {
	about
	itemType reflect.Type
	show     func(item) fields
	sources  []source
	// statuses are the values that the API can give as status or health.
	statuses []string
}

// Kind is one kind of resource. T embeds Resource and holds the only fields that are kept of the cloud's reply.
type Kind[T any] struct{ kind *kind }

// AnyKind is a Kind of any item type.
type AnyKind interface {
	Noun() string
	untyped() *kind
}

// Noun names the kind in replies and arguments.
func (k Kind[T]) Noun() string { return k.kind.noun }

func (k Kind[T]) untyped() *kind { return k.kind }

// kinds holds every declared kind by noun.
var kinds = map[string]*kind{}

// declare registers a kind. Each of its sources is cached, and can fail, on its own.
func declare[T any](a about, show func(*T) fields, sources ...sourceOf[T]) Kind[T] {
	k := &kind{about: a, itemType: reflect.TypeFor[*T](), show: func(it item) fields { return show(any(it).(*T)) }}
	for _, src := range sources {
		k.sources, k.statuses = append(k.sources, source(src)), append(k.statuses, src.statuses...)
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

// sibling returns another method of the service that listed the record, if it is allow-listed.
func (rec *record) sibling(name string) (method string, ok bool) {
	method = rec.method[:strings.LastIndexByte(rec.method, '/')+1] + name
	return method, yc.Allowed(method)
}

func newestFirst(a, b *record) int { return b.Created.Compare(a.Created) }
