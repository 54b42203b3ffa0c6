package finops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// A Directory is what the inventory knows of billed resources, present and deleted.
type Directory struct {
	Resources []Resource
	// Links are in order of precedence.
	Links []Link
	// Gaps say what could not be read. LinkGaps are those of them that Links depend on.
	Gaps, LinkGaps []string
}

// A Resource is something that is billed, or that has billed parts.
type Resource struct {
	ID, Name string
	// Hosts are the ids that a database cluster is billed under.
	Hosts   []string
	Deleted bool
}

// directoryTimeout limits how long a slow cloud can delay a reply, which then says what it could not join.
const directoryTimeout = 15 * time.Second

const withoutCloudNote = "No cloud is connected, so disks, addresses and database hosts are not joined to their VMs and clusters."

// A directory is a Directory, ready for lookups. A nil one knows nothing.
type directory struct {
	Directory
	key    string // for cache keys
	byID   map[string]*Resource
	byName map[string][]*Resource // by the name in lower case
	parts  map[string][]store.Stay
}

// needsDirectory reports whether terms name something that only the inventory knows.
func (v *view) needsDirectory(terms []filter.Term) bool {
	return slices.ContainsFunc(terms, func(t filter.Term) bool {
		d, _ := v.config.dimensionNamed(t.Key)
		return d == workload || d == store.Resource && v.inventory != nil && !isNone(t.Value) && (t.Pattern || !v.inventory.NeedsName(t.Value))
	})
}

// openDirectory gives the view workloads and the names of resources, and says what that lacks for a question with these terms.
func (v *view) openDirectory(ctx context.Context, call *op.Call, terms []filter.Term) {
	v.directory = v.readDirectory(ctx, call)
	v.snapshot, v.keyParts = v.snapshot.Defining(workload, v.workloads()), append(v.keyParts, v.directory.key)
	var joins, searchesNames bool
	for _, t := range terms {
		d, _ := v.config.dimensionNamed(t.Key)
		joins, searchesNames = joins || d == workload, searchesNames || t.Pattern && (d == workload || d == store.Resource)
	}
	switch {
	case joins && v.inventory == nil:
		v.caveats = append(v.caveats, withoutCloudNote)
	case searchesNames && len(v.directory.Gaps) > 0:
		v.caveats = slices.Concat(v.caveats, v.directory.Gaps, []string{"Resources there are not matched by name, nor joined to their workloads."})
	case joins && len(v.directory.LinkGaps) > 0:
		v.caveats = slices.Concat(v.caveats, v.directory.LinkGaps, []string{"Parts there are not joined to their workloads."})
	}
}

func (v *view) readDirectory(ctx context.Context, call *op.Call) *directory {
	found := Directory{}
	if v.inventory != nil {
		ctx, cancel := context.WithTimeout(ctx, directoryTimeout)
		defer cancel()
		found = v.inventory.Directory(ctx, call)
	}
	d := &directory{
		Directory: found, key: digestOfLinks(found.Links, []string{digestOf(found.Resources), digestOf(found.Gaps), digestOf(found.LinkGaps)}), parts: stays(found.Links, nil),
		byID: make(map[string]*Resource, len(found.Resources)), byName: make(map[string][]*Resource, len(found.Resources)),
	}
	for i := range d.Resources {
		r := &d.Resources[i]
		d.byID[r.ID], d.byName[strings.ToLower(r.Name)] = r, append(d.byName[strings.ToLower(r.Name)], r)
	}
	return d
}

// partOf returns the workload that a resource is in, if it was never one itself.
func (d *directory) partOf(id string) (whole string, always bool) {
	if d == nil {
		return "", false
	}
	stays := d.parts[id]
	if len(stays) == 0 || slices.ContainsFunc(stays, func(s store.Stay) bool { return s.Workload == id }) {
		return "", false
	}
	return stays[len(stays)-1].Workload, true
}

func (d *directory) isPart(r *Resource) bool { _, always := d.partOf(r.ID); return always }

// workloadName is what a reply calls a workload: its name, with the id if another has that name, or else its id.
func (d *directory) workloadName(id string) string {
	if d == nil || d.byID[id] == nil || cmp.Or(d.byID[id].Name, id) == id {
		return escapeName(id)
	}
	r := d.byID[id]
	if slices.ContainsFunc(d.byName[strings.ToLower(r.Name)], func(other *Resource) bool { return other != r && !d.isPart(other) }) {
		return r.nameAndID()
	}
	return escapeName(r.Name)
}

func (r *Resource) nameAndID() string { return r.Name + " (" + r.ID + ")" }

// called returns the resources that a text names: by id, by name in any letter case, or as "name (id)".
func (d *directory) called(text string) []*Resource {
	if d == nil {
		return nil
	}
	id := strings.TrimSuffix(text[strings.LastIndexByte(text, '(')+1:], ")")
	if r := d.byID[id]; r != nil && (id == text || strings.EqualFold(r.nameAndID(), text)) {
		return []*Resource{r}
	}
	return slices.Clone(d.byName[strings.ToLower(strings.Trim(text, "“”"))])
}

// idsFitting returns the values of resource or of workload that stand for the resources whose names fit.
func (d *directory) idsFitting(dimension store.Dimension, fits func(name string) bool) (ids []string) {
	for _, r := range d.valuesOf(dimension) {
		if r.Name != "" && fits(r.Name) {
			ids = append(ids, r.idsIn(dimension)...)
		}
	}
	return ids
}

func (d *directory) names(dimension store.Dimension) (names []string) {
	for _, r := range d.valuesOf(dimension) {
		names = append(names, cmp.Or(r.Name, r.ID))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (d *directory) valuesOf(dimension store.Dimension) (found []*Resource) {
	if d == nil {
		return nil
	}
	for i := range d.Resources {
		if r := &d.Resources[i]; dimension == store.Resource || dimension == workload && !d.isPart(r) {
			found = append(found, r)
		}
	}
	return found
}

// idsIn returns the values that stand for the resource in a dimension.
func (r *Resource) idsIn(dimension store.Dimension) []string {
	if dimension == store.Resource {
		return append([]string{r.ID}, r.Hosts...)
	}
	return []string{r.ID}
}
