package finops

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"yclens/finops/commitment"
	"yclens/finops/store"
	"yclens/internal/op"
)

// Inventory knows the names of resources, which Yandex Cloud's export lacks. It returns only what the
// caller may see, and nothing if the cloud cannot be read.
type Inventory interface {
	// NeedsName reports whether a billed id is opaque, unlike that of a bucket, which is its name.
	NeedsName(id string) bool
	// Names maps billed ids to names, given the folder that each is billed in.
	Names(ctx context.Context, call *op.Call, folderByID map[string]string) map[string]string
	// Creators maps ids to who created the resources, where that is known.
	Creators(ctx context.Context, call *op.Call, ids []string) map[string]string
	// Directory returns the billed resources, and what is a part of what.
	Directory(ctx context.Context, call *op.Call) Directory
	// Sizes returns the sizes of the VMs, by id.
	Sizes(ctx context.Context, call *op.Call) map[string]commitment.Size
}

// namesTimeout limits how long a slow cloud can delay a cost reply, which is complete without names.
const namesTimeout = 2 * time.Second

// resourceNames holds, by id, what the inventory knows of the resources that a reply shows.
type resourceNames map[string]namedResource

// A namedResource has its creator only in a chargeback.
type namedResource struct{ name, creator string }

// A renderer builds a reply from sums that have already been read. With nil names it shows ids only.
type renderer func(names resourceNames) *op.Reply

// withoutTables is the renderer of a reply that shows no resources.
func withoutTables(reply *op.Reply) renderer { return func(resourceNames) *op.Reply { return reply } }

// fitRows is fit for a reply that can show resources. It has the same rows with and without names.
func (v *view) fitRows(most int, by []store.Dimension, build func(n int, names resourceNames) *op.Reply) renderer {
	rows := map[*op.Reply]int{}
	n := rows[v.fit(most, by, func(n int) *op.Reply {
		reply := build(n, nil)
		rows[reply] = n
		return reply
	})]
	return func(names resourceNames) *op.Reply { return build(n, names) }
}

// namedReply is cachedReply for a reply that can show resources. The reply without names tells which ids to look up.
// Names depend on the caller's rights, so they are looked up on every call, and the reply with them is cached under them.
func namedReply[In any](ctx context.Context, call *op.Call, v *view, name string, in In, read viewFunc[In, renderer]) (*op.Reply, error) {
	var render atomic.Pointer[renderer] // lets both replies use one reading of the store
	replyWith := func(v *view, names resourceNames) (*op.Reply, error) {
		return cachedReply(ctx, call, v, name, in, func(v *view, ctx context.Context, in In) (*op.Reply, error) {
			if render.Load() == nil {
				r, err := read(v, ctx, in)
				if err != nil {
					return nil, err
				}
				render.Store(&r)
			}
			return (*render.Load())(names), nil
		})
	}
	unnamed, err := replyWith(v, nil)
	if err != nil || v.inventory == nil {
		return unnamed, err
	}
	names := v.lookUpNames(ctx, call, unnamed, name == allocationName)
	if len(names) == 0 {
		return unnamed, nil
	}
	var shown []string
	for _, id := range slices.Sorted(maps.Keys(names)) {
		shown = append(shown, id, names[id].name, names[id].creator)
	}
	withNames := *v
	withNames.shownNames = op.Key(shown...)
	if named, err := replyWith(&withNames, names); err == nil && call.Fits(named) {
		return named, nil
	}
	return unnamed, nil
}

// lookUpNames returns the names of the resources that a reply shows, as far as the inventory gives them in time.
func (v *view) lookUpNames(ctx context.Context, call *op.Call, reply *op.Reply, withCreators bool) resourceNames {
	ids := []string{reply.Facts.Get(string(store.Resource)).String()}
	for _, table := range reply.Tables {
		ids = append(ids, table.Column(string(store.Resource))...)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" || reservedName.MatchString(id) || !v.inventory.NeedsName(id) })
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	folders, err := v.billedFolders(ctx, call, ids)
	if err != nil {
		return nil
	}
	names := resourceNames{}
	for id, name := range v.inventory.Names(ctx, call, folders) {
		names[id] = namedResource{name: name}
	}
	if withCreators {
		for id, creator := range v.inventory.Creators(ctx, call, slices.Sorted(maps.Keys(folders))) {
			names[id] = namedResource{names[id].name, creator}
		}
	}
	return names
}

// billedFolders maps the ids that have billing rows in the view to their latest folder.
func (v *view) billedFolders(ctx context.Context, call *op.Call, ids []string) (map[string]string, error) {
	return op.Cached(ctx, call, resourceName, v.key("folders", op.Key(ids...)), func(ctx context.Context) (map[string]string, error) {
		found, err := v.snapshot.Resources(ctx, store.ResourceQuery{Scope: v.scope, Filter: store.Only(store.Resource, ids...)})
		folders := map[string]string{}
		for _, resource := range found {
			folders[resource.ID] = resource.Folder
		}
		return folders, err
	})
}
