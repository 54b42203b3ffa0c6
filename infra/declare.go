package infra

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
	"time"

	"yclens/internal/lists"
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

// A listScope says what a kind's list request is made for.
type listScope int

const (
	inFolder listScope = iota
	inParent           // a resource of the parent kind
	inCloud
	inOrganization
	inResource // any resource that an operation picks
	inAnyScope // the provider's own catalogue, the same for everyone
)

// A kindSpec is the declaration of a kind, apart from its fields and sources. Only noun and op are required.
type kindSpec struct {
	// noun names the kind in replies and arguments. Arguments also accept its aliases, which kinds may share.
	noun    string
	aliases []string
	// op is the operation that the data belongs to: it decides who may see it and how long it is cached.
	op string
	// list, if set, defines op as the list of this kind, cached for lifetime or else for the default time.
	list     listDefiner
	lifetime time.Duration
	// A kind is listed per folder unless one of these is set. detailsOf is a parent to which this kind's one item adds fields.
	// That costs a request for each resource, so details are read only for the resources that are shown.
	scope             listScope
	parent, detailsOf *kind
	// partOfParent makes infra_get name the parent as what depends on a resource, when it is one of this kind that refers to it.
	partOfParent bool
	// hasIP includes the kind in a search by IP address.
	hasIP bool
	// idPrefixes are the first three letters of ids in the cloud's documentation. They are not guaranteed, so they only order a search.
	idPrefixes []string
	// readOrder puts the kind ahead of those without one when many kinds are read.
	readOrder int
	// spend is set if billing rows name the kind's resources by id, and billedByName if they name them by name.
	spend        spendLevel
	billedByName bool
	// note is what every list of the kind says that it lacks.
	note string
	// values holds, by field, the values that are valid even if no resource has them. A filter for one then gives an empty list.
	values map[string][]string
	// order sorts a list across folders. By default it goes by folder and name.
	order func(a, b *record) int
	// selectParents, if set, picks the parents that a list's argument names, where a name can mean more than one.
	selectParents func(r *Reader, given op.List, parents []*record) ([]*record, error)
}

// kind is a Kind without its item type. Most code takes this, because generic code is compiled again for each item type.
type kind struct {
	kindSpec
	detailsKind *kind
	itemType    reflect.Type
	show        func(item) fields
	sources     []source
	// statuses are the values that the API can give as status or health. They are found on first use, to keep descriptors out of the program's start.
	statuses func() []string
	// gather, in place of sources, gives the records of a list that shows several kinds as one.
	gather func(*Reader) []*record
}

func (k *kind) isCloudWide() bool { return k.scope == inCloud || k.scope == inOrganization }

func (k *kind) isInFolders() bool {
	return k.scope == inParent || k.scope == inFolder && k != folders.kind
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

// Use these where a kind's own variable would make an initialization cycle: disks and VMs refer to each other, and groups to groups.
var instanceKind, securityGroupKind, memberKind, zoneKind = kindFor("instance"), kindFor("security_group"), kindFor("member"), kindFor("zone")

// kindFor returns the kind with a noun, which stays empty until it is declared. findableKinds checks at start that it was.
func kindFor(noun string) *kind {
	kinds[noun] = cmp.Or(kinds[noun], &kind{})
	return kinds[noun]
}

// declare registers a kind. Each of its sources is cached, and can fail, on its own.
func declare[T any](spec kindSpec, show func(*T) fields, sources ...sourceOf[T]) Kind[T] {
	k := kindFor(spec.noun)
	if k.show != nil {
		panic("infra: the kind " + spec.noun + " is declared twice")
	}
	*k = kind{kindSpec: spec, itemType: reflect.TypeFor[*T](), show: func(it item) fields { return show(any(it).(*T)) }}
	if k.detailsOf != nil {
		k.parent, k.detailsOf.detailsKind = k.detailsOf, k
	}
	if k.parent != nil {
		k.scope = inParent
	}
	for _, src := range sources {
		k.sources = append(k.sources, source(src))
	}
	k.statuses = sync.OnceValue(func() (all []string) {
		for _, src := range lists.Filter(k.sources, func(src source) bool { return src.statuses != nil }) {
			all = append(all, src.statuses()...)
		}
		return all
	})
	return Kind[T]{k}
}

// All returns the kind's resources in the reader's folders, which nobody may modify. If complete is false,
// some could not be read or may not be shown to this caller, and Reader.Gaps says which.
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
	return lists.Map(records, func(rec *record) *T { return rec.item.(*T) })
}

// A record is an item of any kind, ready to filter and show.
type record struct {
	*Resource
	kind *kind
	// method is the one that listed it.
	method string
	parent *record
	item   any
	fields fields
	// joined holds the fields from other sources, in a copy that belongs to one call.
	joined     fields
	lowerTitle string
	// bytes counts towards a list's total size.
	bytes int64
}

// field returns nil for a field that could not be read.
func (rec *record) field(name string) *field {
	return cmp.Or(rec.fields.named(name), rec.joined.named(name))
}

// siblingMethod returns another method of the service that listed the record, if it is allow-listed.
func (rec *record) siblingMethod(name string) (method string, ok bool) {
	method = rec.method[:strings.LastIndexByte(rec.method, '/')+1] + name
	return method, yc.Allowed(method)
}

func newestFirst(a, b *record) int { return b.Created.Compare(a.Created) }
