package infra

import (
	"slices"
	"strings"

	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/lists"
	"yclens/internal/op"
)

const deletedSuffix = " (deleted)"

// deletedCalled returns the last deletion of each resource that had the given id or name, newest first. With nil kinds it takes any.
func (r *Reader) deletedCalled(given string, ks []*kind) []*entry {
	seen := map[string]bool{}
	return lists.Filter(r.entries(historyQuery{called: given, kinds: ks, action: audittrail.Delete}, nil, nil), func(e *entry) bool {
		keep := (e.result == "" || e.result == resultDone) && (strings.EqualFold(e.id, given) || strings.EqualFold(e.name, given)) && !seen[e.id]
		seen[e.id] = seen[e.id] || keep
		return keep
	})
}

func placesOf(entries []*entry) []place {
	return lists.Map(entries, func(e *entry) place { return e.place })
}

// resolveLiveOrDeleted returns the resource that an id or a name means or, if there is none now, the deletions of those that it meant.
// With anyKind, those may be of a kind that only an audit trail knows.
func (r *Reader) resolveLiveOrDeleted(given string, ks []*kind, anyKind bool) (rec *record, deleted []*entry, err error) {
	deletions := func() []*entry {
		if anyKind {
			return r.deletedCalled(given, nil)
		}
		return r.deletedCalled(given, ks)
	}
	// In a large estate, memory says where to look.
	if recalling := r.recalling(kindsToSearch(given, ks)); recalling != r {
		likely := lists.Map(lists.Filter(recalling.search(given, ks), func(rec *record) bool { return rec.hasNameOrID(given) || rec.hasIdentifier(given) }), placeOf)
		if len(likely) == 0 {
			likely = placesOf(deletions())
		}
		there := r.Within(lists.Map(likely, func(p place) string { return p.folderID }))
		likelyKinds := lists.Filter(ks, func(k *kind) bool { return slices.ContainsFunc(likely, func(p place) bool { return p.kind == k }) })
		if rec, err = r.resolveOne("id", "resource", given, there.readKinds(likelyKinds)); err == nil || op.CodeOf(err) == op.InvalidArgument {
			return rec, nil, err
		}
		if len(likely) > 0 {
			if deleted = deletions(); len(deleted) > 0 {
				return nil, deleted, nil
			}
		}
	}
	if rec, err = r.resolveOne("id", "resource", given, r.search(given, ks)); err == nil || op.CodeOf(err) == op.InvalidArgument {
		return rec, nil, err
	}
	if deleted = deletions(); len(deleted) > 0 {
		return nil, deleted, nil
	}
	return nil, nil, err
}

// deletedReply is infra_get's answer about a deleted resource: its last known state, and when and by whom it was deleted.
func (r *Reader) deletedReply(deletions []*entry) (*op.Reply, error) {
	if len(deletions) > 1 {
		return nil, op.Invalid("which resource? %d deleted ones had that name", len(deletions)).WithHint("Give one of these ids as id: %s.",
			joinFirstFunc(len(deletions), 6, func(i int) string {
				e := deletions[i]
				return e.id + " (" + e.title() + " in " + r.pastFolderName(e.folderID) + ", deleted " + dateText(e.began) + ")"
			}))
	}
	e, reply := deletions[0], &op.Reply{}
	if e.change != nil {
		last, err := e.kind.decodeItem(e.change.Before)
		if err != nil {
			return nil, err
		}
		last.resource().Status, last.resource().Health = "deleted", ""
		parent := &record{Resource: &Resource{ID: e.change.Parent, Name: e.change.ParentName}, kind: e.kind.parent}
		reply = r.factsOf(indexOf(e.kind, "", parent, []item{last}).records[0])
		reply.Note("These are its last remembered settings.%s", textIf(e.result == "", " It may instead have moved to a folder that is not visible."))
	} else {
		reply.Fact("kind", op.Text(e.noun))
		reply.Fact("name", op.Text(e.name))
		reply.Fact("id", op.Text(e.id))
		reply.Fact("folder", op.Text(r.pastFolderName(e.folderID)))
		reply.Fact("status", op.Text("deleted"))
		reply.Note("Only an audit trail tells of it, so its settings are not known.")
	}
	reply.Fact("deleted_utc", op.Text(minuteText(e.began)+textIf(e.result == "", ", "+e.resultText())))
	if r.call.May(apiOperations.kind.op) {
		reply.Fact("deleted_by", op.Text(r.authorOf(e)))
	}
	r.addRecentCost(reply, func() ([]Cost, []string, error) {
		wholes := Wholes{IDs: []string{e.id}, AreClusters: e.kind == K8sClusters.kind, Links: r.Within([]string{e.folderID}).linksUnder(e.kind)}
		byID, caveats, err := r.estate.sources.Costs.RecentCosts(r.ctx, r.call, wholes)
		return byID[e.id], caveats, err
	})
	reply.NoteGaps(r.Gaps())
	return reply, nil
}

// deletedName returns the name that a deleted resource had in the caller's folders, if the call shows those, and otherwise nothing.
func (r *Reader) deletedName(k *kind, id string) string {
	if !r.namesDeleted || !r.may(k) {
		return ""
	}
	name, _ := cachedPast(r.Everywhere(), past.Query{Kinds: []string{k.noun}, Keys: []string{id}}, "deleted name", func(changes []past.Change) (string, error) {
		for _, life := range byResource(changes) {
			if last := life[len(life)-1]; last.Gone() {
				return last.Name, nil
			}
		}
		return "", nil
	})
	return name
}

// pastFolderName is FolderName that also knows the connected folders that were deleted.
func (r *Reader) pastFolderName(id string) string {
	if name := r.FolderName(id); name != "" || id == "" {
		return name
	}
	if state, err := r.pastState(); err == nil {
		for _, f := range r.formerFolders(state) {
			if f.ID == id {
				return f.Name + textIf(f.Gone, deletedSuffix)
			}
		}
	}
	return ""
}
