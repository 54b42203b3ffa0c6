// Package estate is a made-up company's cloud, held as the messages that the Yandex Cloud API would send.
//
// The company is written in data/: company/ holds the organization-wide resources, and folders/ those in folders. The second part is
// loaded again with every name prefixed, once for the folder outside the scope and once for each further copy.
// Comments there mark each problem that an operation should find, and each similar case that it should not report.
package estate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	// Canary is part of every secret in the estate.
	Canary = "CANARY"
	// Foreign begins the name of everything outside the connected folders.
	Foreign = "foreign-"
	// ForeignFolder is the name of the folder that mirrors the company outside the scope.
	ForeignFolder = Foreign + "partner"
)

// Moscow is the zone of billing days.
var Moscow = time.FixedZone("MSK", 3*60*60)

// Ids of the resources that are not copied.
var (
	OrganizationID   = ID("org", "example-shop")
	CloudID          = ID("cloud", "example-shop")
	BillingAccountID = ID("account", "example-shop")
	ForeignFolderID  = ID("folder", ForeignFolder)
)

// Options choose the estate's time and size. The same options give the same estate.
type Options struct {
	// Now is what recent events (backups, operations, expiries) are relative to.
	Now time.Time
	// Anchor is the time from which the ages of billed resources are counted; Now if zero. The same anchor gives the same past bills.
	Anchor time.Time
	// Scale is the number of copies of the company in its folders; 1 if zero.
	Scale int
	// FleetVMs adds that many VMs with their disks, spread over FleetFolders further connected folders.
	FleetVMs, FleetFolders int
}

// Item is one message and the ids, beyond its own fields, that the API lists it under.
type Item struct {
	Message proto.Message
	Under   []string
	Foreign bool
}

// Estate is read-only once it is being served.
type Estate struct {
	Now time.Time
	// Anchor is a Moscow midnight.
	Anchor time.Time
	// Connected holds the ids of the folders in scope.
	Connected []string
	// Machines holds what the API does not say of a VM, by instance id.
	Machines map[string]Machine
	// Controllers are what runs in Kubernetes.
	Controllers []Controller

	byType map[protoreflect.FullName][]*Item
	byKey  map[string]map[protoreflect.FullName][]*Item
	byID   map[string]*Item
}

// New builds the estate. It panics if the embedded data is malformed.
func New(o Options) *Estate {
	if o.Anchor.IsZero() {
		o.Anchor = o.Now
	}
	e := newEstate(o.Now.Truncate(time.Second), Midnight(o.Anchor))
	e.Controllers = controllers()
	for _, name := range []string{"prod", "staging", "dev", "data", "ml"} {
		e.Connected = append(e.Connected, ID("folder", name))
	}
	loader{e, ""}.load(companySections())
	loader{e, ""}.load(folderSections())
	loader{e, Foreign}.load(folderSections())
	for n := 2; n <= o.Scale; n++ {
		loader{e, fmt.Sprintf("unit%d-", n)}.load(folderSections())
	}
	e.addFleet(o.FleetVMs, o.FleetFolders)
	e.addPrices()
	return e
}

func newEstate(now, anchor time.Time) *Estate {
	return &Estate{
		Now: now, Anchor: anchor, Machines: map[string]Machine{},
		byType: map[protoreflect.FullName][]*Item{}, byKey: map[string]map[protoreflect.FullName][]*Item{}, byID: map[string]*Item{},
	}
}

// Midnight is the start of t's Moscow day.
func Midnight(t time.Time) time.Time {
	y, m, d := t.In(Moscow).Date()
	return time.Date(y, m, d, 0, 0, 0, 0, Moscow)
}

// Add puts a message into the estate, listed under its own id fields and the given ids.
func (e *Estate) Add(m proto.Message, under ...string) {
	e.add(&Item{Message: m, Under: under})
}

func (e *Estate) add(it *Item) {
	kind := proto.MessageName(it.Message)
	e.byType[kind] = append(e.byType[kind], it)
	if id := Field(it.Message, "id"); id != "" {
		e.byID[id] = it
	}
	for _, key := range it.keys() {
		if e.byKey[key] == nil {
			e.byKey[key] = map[protoreflect.FullName][]*Item{}
		}
		e.byKey[key][kind] = append(e.byKey[key][kind], it)
	}
}

// Names are the values by which a Get finds the item.
func (it *Item) Names() []string {
	names := append([]string{Field(it.Message, "id"), Field(it.Message, "name"), Field(it.Message, "family")}, it.Under...)
	if tagged, ok := it.Message.(interface{ GetTags() []string }); ok {
		names = append(names, tagged.GetTags()...)
	}
	return names
}

// keys are the item's names and the ids that it refers to.
func (it *Item) keys() []string {
	keys := it.Names()
	it.Message.ProtoReflect().Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if f.Kind() == protoreflect.StringKind && !f.IsList() && strings.HasSuffix(string(f.Name()), "_id") {
			keys = append(keys, v.String())
		}
		return true
	})
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(k string) bool { return k == "" })
}

// Select returns the items of a message type that have every key as a name, a parent or a reference.
func (e *Estate) Select(kind protoreflect.FullName, keys ...string) []*Item {
	if len(keys) == 0 {
		return e.byType[kind]
	}
	found := e.byKey[keys[0]][kind]
	for _, key := range keys[1:] {
		found = slices.DeleteFunc(slices.Clone(found), func(it *Item) bool { return !slices.Contains(it.keys(), key) })
	}
	return found
}

// Knows reports whether anything has this name or id, or refers to it.
func (e *Estate) Knows(key string) bool { return e.byKey[key] != nil }

// Get returns the item with this id, or nil.
func (e *Estate) Get(id string) *Item { return e.byID[id] }

// ForeignIDs lists the id of everything outside the scope, sorted.
func (e *Estate) ForeignIDs() []string {
	var ids []string
	for id, it := range e.byID {
		if it.Foreign {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Own returns the messages of type M in the connected folders, narrowed by keys as in Select.
func Own[M proto.Message](e *Estate, keys ...string) []M {
	var zero M
	var own []M
	for _, it := range e.Select(proto.MessageName(zero), keys...) {
		if !it.Foreign {
			own = append(own, it.Message.(M))
		}
	}
	return own
}

// Field returns a top-level string field, or "" if the message has none of that name.
func Field(m proto.Message, name protoreflect.Name) string {
	r := m.ProtoReflect()
	f := r.Descriptor().Fields().ByName(name)
	if f == nil || f.Kind() != protoreflect.StringKind || f.IsList() {
		return ""
	}
	return r.Get(f).String()
}
