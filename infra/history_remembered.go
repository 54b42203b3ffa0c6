package infra

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/lists"
)

// rememberedEntries returns the remembered changes that the caller may see.
func (r *Reader) rememberedEntries(q historyQuery) (entries []*entry) {
	lives, err := r.rememberedLives(q)
	if err != nil {
		r.addGap(gap{what: "remembered changes", err: err})
	}
	if len(lives) > 0 {
		r.call.Saw(memorySource, time.Time{})
	}
	gone := map[string]bool{}
	for _, life := range lives {
		if last := life[len(life)-1]; last.Gone() {
			gone[last.Key] = true
		}
	}
	for _, c := range slices.Concat(lives...) {
		if k := kinds[c.Kind]; c.Gone() && k.parent != nil && gone[c.Parent] { // it went with its parent
			continue
		}
		e, err := r.entryOf(c)
		if err != nil {
			r.addGap(gap{what: "remembered changes", err: err})
		} else if e != nil {
			entries = append(entries, e)
		}
	}
	return entries
}

func (r *Reader) rememberedLives(q historyQuery) ([][]*past.Change, error) {
	state, err := r.pastState()
	if err != nil {
		return nil, err
	}
	ks := lists.Filter(rememberedKinds(), func(k *kind) bool { return r.may(k) && (q.kinds == nil || slices.Contains(q.kinds, k)) })
	folderIDs := pastFolderIDs(r.pastFolders(state))
	if len(ks) == 0 || len(folderIDs) == 0 {
		return nil, nil
	}
	stored := past.Query{Folders: folderIDs, Kinds: nounsOf(ks), Keys: q.ids, Called: q.called, Since: q.since, Until: q.until, Limit: maxPastChanges + 1}
	changes, err := r.estate.memory.Store.Changes(r.ctx, stored)
	if err != nil {
		return nil, err
	}
	pending, err := r.pendingChanges(state, stored)
	if len(changes) > maxPastChanges {
		err = errLongPast
	}
	return byResource(append(changes, pending...)), err
}

// entryOf returns nil for a change that shows nothing.
func (r *Reader) entryOf(c *past.Change) (*entry, error) {
	k := kinds[c.Kind]
	e := &entry{place: place{k, k.noun, c.Key, c.Name, c.Folder}, began: c.At, ended: c.At, change: c}
	if k.parent != nil {
		e.name = c.Key + " of " + c.ParentName
	}
	switch {
	case c.Gone():
		e.action, e.description = audittrail.Delete, "Deleted"
	case c.Before != "":
		before, err := k.decodeItem(c.Before)
		if err != nil {
			return nil, err
		}
		after, err := k.decodeItem(c.After)
		if err != nil {
			return nil, err
		}
		e.action, e.description, e.differences = audittrail.Update, "Changed", r.differences(k, before, after, c.Reshaped)
		if len(e.differences) == 0 {
			return nil, nil
		}
	case c.Created.IsZero() && c.LastRead.IsZero():
		return nil, nil
	case c.Created.IsZero():
		e.action, e.description = audittrail.Create, "Created"
	case c.Created.Add(listingLag).Before(c.LastRead):
		e.action, e.description = audittrail.Update, "Moved in"
	default:
		e.action, e.description, e.began, e.ended = audittrail.Create, "Created", c.Created, c.Created
	}
	return e, nil
}

// listingLag is how long a new resource may be missing from its listing.
const listingLag = 10 * clockSlack

// A difference is how one field changed: the values that it lost and those that it gained.
type difference struct {
	name           string
	before, after  []value
	off            string
	othersRemained bool
}

// comparedFields returns all that is shown of a resource.
func comparedFields(k *kind, it item) fields {
	r := it.resource()
	shown := append(fields{text("name", r.Name), ref("folder", folders.kind, r.FolderID), text("status", r.Status), text("health", r.Health)}, k.show(it)...)
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		shown = append(shown, text("label."+key, cmp.Or(r.Labels[key], `""`)))
	}
	return shown
}

// differences compares two states of a resource, but not their ages. After an upgrade, a field that was empty may only not have been kept.
func (r *Reader) differences(k *kind, before, after item, reshaped bool) (found []difference) {
	was, is := comparedFields(k, before), comparedFields(k, after)
	without := func(values, others []value) []value {
		return lists.Filter(values, func(v value) bool {
			return v.timestamp.IsZero() && !slices.ContainsFunc(others, func(o value) bool { return v.text == o.text && v.id == o.id })
		})
	}
	for _, name := range lists.Unique(lists.Map(slices.Concat(is, was), func(f field) string { return f.name })) {
		f, old := cmp.Or(is.named(name), was.named(name)), was.valuesOf(name)
		d := difference{name: name, before: without(old, is.valuesOf(name)), after: without(is.valuesOf(name), old), off: cmp.Or(f.off, none)}
		d.othersRemained = len(d.before) < len(old)
		closed := f.onlyReferences && name != "folder" && !r.may(f.kinds[0])
		if len(d.before)+len(d.after) > 0 && !closed && (!reshaped || len(old) > 0 || strings.HasPrefix(name, "label.")) {
			found = append(found, d)
		}
	}
	return found
}

// differencesText reads "ingress: tcp/22 10.0.0.0/8 → tcp/22 0.0.0.0/0; disks: added data". A list of one resource's changes shows more of each.
func (r *Reader) differencesText(e *entry, limit int) string {
	side := func(d difference, values []value) string {
		return cmp.Or(joinFirstFunc(len(values), limit, func(i int) string {
			if d.name == "folder" {
				return r.pastFolderName(values[i].id)
			}
			return r.valueText(values[i], e.folderID)
		}), d.off)
	}
	texts := lists.Map(e.differences[:min(len(e.differences), limit)], func(d difference) string {
		switch {
		case d.othersRemained && len(d.before) == 0:
			return d.name + ": added " + side(d, d.after)
		case d.othersRemained && len(d.after) == 0:
			return d.name + ": removed " + side(d, d.before)
		}
		return d.name + ": " + side(d, d.before) + " → " + side(d, d.after)
	})
	if rest := e.differences[len(texts):]; len(rest) > 0 {
		texts = append(texts, "also "+joinFirst(lists.Map(rest, func(d difference) string { return d.name }), limit))
	}
	return strings.Join(texts, "; ")
}
