package infra

import (
	"cmp"
	"slices"

	"yclens/internal/op"
)

type getInput struct {
	ID   string  `json:"id" required:"true" desc:"id or name"`
	Kind op.List `json:"kind" desc:"if the name is ambiguous"`
	folderArgs
}

// resource resolves an id or a name of the given kinds or, given none, of any.
func (r *Reader) resource(given string, kindNames op.List) (*record, error) {
	ks, err := r.kindsNamed(kindNames)
	if err != nil {
		return nil, err
	}
	found, err := r.resolveOne("id", "resource", given, r.search(given, ks))
	if op.CodeOf(err) != op.NotFound || len(kindNames) > 0 {
		return found, err
	}
	if above, aboveErr := r.resolveOne("id", "resource", given, r.readKinds(filtered([]*kind{clouds.kind, members.kind}, r.may))); aboveErr == nil {
		return above, nil
	}
	return nil, op.AsError(err).WithHint("%s %s", op.AsError(err).Hint, unsearchedKinds)
}

func get(r *Reader, in getInput) (*op.Reply, error) {
	rec, err := r.resource(in.ID, in.Kind)
	if err != nil {
		return nil, err
	}
	rec = r.withDetails([]*record{rec})[0]
	head := r.factsOf(rec)
	if costs := r.estate.sources.Costs; costs != nil && (rec.ID != "" || rec.kind == dbHosts.kind) && r.call.May(costOperation) {
		amount, caveats, err := costs.RecentCost(r.ctx, r.call, r.BilledAs(asNamed(rec)))
		if err != nil {
			head.Note("Its cost could not be read: %s.", op.AsError(err).Message)
		} else {
			head.Fact(costField, amount)
			head.Notes = append(head.Notes, caveats...)
		}
	}
	if rec.kind == serviceAccounts.kind || rec.kind == secrets.kind {
		head.Note("Functions and containers may use it too: see their versions and revisions.")
	}
	users := r.relatedTo(rec)
	return r.call.Fit(min(len(users), 30), func(n int) *op.Reply {
		reply := head.Clone()
		addRows(reply, "related", []string{"kind", "name", "folder", "through"}, users[:n], func(h searchHit) []string {
			return []string{h.kind.noun, h.Title(), textIf(h.FolderID != rec.FolderID, r.FolderName(h.FolderID)), h.matched}
		})
		if n < len(users) {
			reply.Note("%d resources refer to it in all; the list operation of their kind shows the rest.", len(users))
		}
		reply.NoteGaps(r.Gaps())
		return reply
	}), nil
}

func (r *Reader) factsOf(rec *record) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("kind", op.Text(rec.kind.noun))
	reply.Fact("name", op.Text(rec.Name))
	reply.Fact("id", op.Text(rec.ID))
	if rec.kind != folders.kind {
		reply.Fact("folder", op.Text(r.FolderName(rec.FolderID)))
	}
	if parent := rec.parent.kind; parent != nil {
		reply.Fact(parent.noun, op.Text(r.displayName(rec.parent)))
	}
	reply.Fact("status", op.Text(rec.Status))
	reply.Fact("health", op.Text(rec.Health))
	reply.Fact("created", op.Text(dateText(rec.Created)))
	for _, f := range rec.fields {
		if f.name != createdAgeField {
			reply.Fact(f.name, op.Text(cmp.Or(r.valuesText(f.values, rec.FolderID, valuesInDetail), textIf(f.off == flagOff, flagOff))))
		}
	}
	reply.Fact("labels", op.List(labelTexts(rec.Labels)))
	return reply
}

// relatedOrder only sorts the rows of infra_get. Other kinds follow these, and the resource's own kind comes last.
var relatedOrder = []*kind{
	folders.kind, subnets.kind, securityGroups.kind, routeTables.kind, Instances.kind, instanceGroups.kind, Disks.kind, DBClusters.kind, K8sClusters.kind, nodeGroups.kind,
	NetworkTargetGroups.kind, AppTargetGroups.kind, BackendGroups.kind, HTTPRouters.kind, AppBalancers.kind, trails.kind, eventTriggers.kind, Workflows.kind,
}

// referrers returns the kinds that declare a reference to this one.
func (k *kind) referrers() []*kind {
	others := filtered(findableKinds(), func(other *kind) bool { return !slices.Contains(relatedOrder, other) })
	ordered := filtered(slices.Concat(relatedOrder, others), func(other *kind) bool { return other != k })
	return filtered(append(ordered, k), func(other *kind) bool { return slices.Contains(other.refersTo, k) })
}

// relatedTo returns a resource's parts, and what refers to it from any of the caller's folders.
func (r *Reader) relatedTo(target *record) []searchHit {
	users := referringTo(target, r.Everywhere().readKinds(target.kind.referrers()))
	for _, k := range searchedKinds() {
		if k.parent == target.kind && r.checkAccess(k) {
			parts, _ := r.recordsIn(k, []*record{target})
			users = append(users, mapped(parts, func(part *record) searchHit { return searchHit{record: part, matched: k.parent.noun} })...)
		}
	}
	return users
}

// referringTo leaves out the resources that the target's own fields already name.
func referringTo(target *record, records []*record) []searchHit {
	var users []searchHit
	for _, rec := range records {
		if name := rec.fieldReferringTo(target); name != "" && target.fieldReferringTo(rec) == "" {
			users = append(users, searchHit{record: rec, matched: name})
		}
	}
	return users
}

func (rec *record) fieldReferringTo(other *record) string {
	for i := range rec.fields {
		if slices.ContainsFunc(rec.fields[i].values, func(v value) bool { return v.id == other.ID && v.kind == other.kind }) {
			return rec.fields[i].name
		}
	}
	switch item := other.item.(type) {
	case *Instance:
		group, ok := rec.item.(*TargetGroup)
		return textIf(ok && slices.ContainsFunc(item.Interfaces, func(i Interface) bool {
			return slices.Contains(group.Targets, Target{i.SubnetID, i.IP})
		}), "targets")
	case *Address:
		// A private address can repeat in another network.
		name, _ := rec.identifier(func(text string) bool { return text == item.IP })
		return textIf(item.External && rec.kind != Addresses.kind, name)
	}
	return ""
}
