package infra

import (
	"slices"

	"yclens/internal/op"
)

type getInput struct {
	ID   string  `json:"id" required:"true" desc:"id or name"`
	Kind op.List `json:"kind" desc:"if the name is ambiguous"`
	inFolders
}

// resource resolves an id or a name of any kind, and returns it with all that was searched.
func (r *Reader) resource(given string, kindNames op.List) (found *record, searched []*record, err error) {
	ks, err := r.kindsNamed(kindNames)
	if err != nil {
		return nil, nil, err
	}
	searched = r.across(ks)
	found, err = r.one("resource", given, searched)
	if op.CodeOf(err) != op.NotFound || len(kindNames) > 0 {
		return found, searched, err
	}
	if above, aboveErr := r.one("resource", given, r.across(filtered([]*kind{clouds.kind, members.kind}, r.may))); aboveErr == nil {
		return above, searched, nil
	}
	return nil, nil, op.AsError(err).WithHint("%s %s", op.AsError(err).Hint, unsearchedKinds)
}

func get(r *Reader, in getInput) (*op.Reply, error) {
	rec, searched, err := r.resource(in.ID, in.Kind)
	if err != nil {
		return nil, err
	}
	rec = r.completed([]*record{rec})[0]
	head := r.details(rec)
	if cost := r.estate.RecentCost; cost != nil && (rec.ID != "" || rec.kind == buckets.kind || rec.kind == dbHosts.kind) && r.call.May("cost_resource") {
		if err := cost(r.ctx, r.call, r.BilledAs(asNamed(rec)), head); err != nil {
			head.Note("Its cost could not be read: %s.", op.AsError(err).Message)
		}
	}
	if len(in.Kind)+len(in.Folder) > 0 {
		searched = r.Everywhere().across(folderKinds())
	}
	users := usersOf(rec, searched)
	return r.call.Fit(min(len(users), 30), func(n int) *op.Reply {
		reply := head.Clone()
		addRows(reply, "related", []string{"kind", "name", "folder", "through"}, users[:n], func(h hit) []string {
			return []string{h.kind.noun, h.Title(), when(h.FolderID != rec.FolderID, r.FolderName(h.FolderID)), h.matched}
		})
		if n < len(users) {
			reply.Note("%d resources refer to it in all; the list operation of their kind shows the rest.", len(users))
		}
		r.NoteGaps(reply)
		return reply
	}), nil
}

func (r *Reader) details(rec *record) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("kind", op.Text(rec.kind.noun))
	reply.Fact("name", op.Text(rec.Name))
	reply.Fact("id", op.Text(rec.ID))
	if rec.kind != folders.kind {
		reply.Fact("folder", op.Text(r.FolderName(rec.FolderID)))
	}
	if parent := rec.parent.kind; parent != nil {
		reply.Fact(parent.noun, op.Text(r.placeName(rec.parent)))
	}
	reply.Fact("status", op.Text(rec.Status))
	reply.Fact("health", op.Text(rec.Health))
	reply.Fact("created", op.Text(dateText(rec.Created)))
	for _, f := range rec.fields {
		if f.name != madeField {
			reply.Fact(f.name, op.Text(r.valuesText(f.values, rec.FolderID, valuesInDetail)))
		}
	}
	reply.Fact("labels", op.List(labelTexts(rec.Labels)))
	return reply
}

// usersOf returns the resources that refer to target, except those that its own fields already name.
func usersOf(target *record, records []*record) []hit {
	var users []hit
	for _, rec := range records {
		if rec.parent.kind == target.kind && rec.parent.ID == target.ID && target.kind != folders.kind {
			users = append(users, hit{record: rec, matched: target.kind.noun})
		} else if name := rec.fieldReferringTo(target); name != "" && target.fieldReferringTo(rec) == "" {
			users = append(users, hit{record: rec, matched: name})
		}
	}
	return users
}

func (rec *record) fieldReferringTo(other *record) string {
	for i := range rec.fields {
		if slices.ContainsFunc(rec.fields[i].values, func(v value) bool { return v.id == other.ID && v.noun == other.kind.noun }) {
			return rec.fields[i].name
		}
	}
	if group, ok := rec.item.(*TargetGroup); ok {
		if vm, ok := other.item.(*Instance); ok && slices.ContainsFunc(vm.Interfaces, func(i Interface) bool {
			return slices.Contains(group.Targets, Target{i.SubnetID, i.IP})
		}) {
			return "targets"
		}
	}
	return ""
}
