package infra

import (
	"cmp"
	"regexp"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type getInput struct {
	ID   string  `json:"id" required:"true" desc:"id or name"`
	Kind op.List `json:"kind" desc:"if the name is ambiguous"`
	folderArgs
	Cursor string `json:"cursor"`
}

// The most related resources on a page. A zone is asked about for the sake of that list.
const relatedInPage, inZonePage = 30, 100

var zoneShape = regexp.MustCompile(`(?i)^[a-z]{2}(-[a-z]+)?\d-[a-z]$`)

// resource resolves an id or a name of the given kinds or, given none, of any. If nothing has it now, it returns the deletions of what had.
func (r *Reader) resource(given string, kindNames op.List) (*record, []*entry, error) {
	ks, err := r.kindsNamed(kindNames)
	if err != nil {
		return nil, nil, err
	}
	if len(kindNames) == 0 && zoneShape.MatchString(given) {
		ks = append([]*kind{zones.kind}, ks...)
		if zone := r.lookup(zones.kind, strings.ToLower(given), ""); zone != nil {
			return zone, nil, nil
		}
	}
	found, deleted, err := r.resolveLiveOrDeleted(given, ks, len(kindNames) == 0)
	if op.CodeOf(err) != op.NotFound || len(kindNames) > 0 {
		return found, deleted, err
	}
	if above, aboveErr := r.resolveOne("id", "resource", given, r.readKinds(lists.Filter([]*kind{clouds.kind, members.kind}, r.may))); aboveErr == nil {
		return above, nil, nil
	}
	return nil, nil, op.AsError(err).WithHint("%s %s %s", op.AsError(err).Hint, unsearchedKinds, UnreadServicesNote)
}

func get(r *Reader, in getInput) (*op.Reply, error) {
	r.namesDeleted = true
	rec, deleted, err := r.resource(in.ID, in.Kind)
	if err != nil {
		return nil, err
	}
	if rec == nil {
		return r.deletedReply(deleted)
	}
	rec = r.withDetails([]*record{rec})[0]
	head := r.factsOf(rec)
	rec.kind.noteUnreadUsers(head)
	if person, ok := rec.item.(*member); ok && person.lacksSignIn() {
		head.Note(signInNote)
	}
	if rec.kind == zones.kind {
		return r.zoneReply(head, rec, op.Page{Limit: inZonePage, Cursor: in.Cursor})
	}
	if rec.ID != "" || rec.kind == dbHosts.kind {
		r.addRecentCost(head, func() ([]Cost, []string, error) {
			costs, caveats, err := r.recentCosts([]*record{rec})
			return costs[rec], caveats, err
		})
	}
	users := r.relatedTo(rec)
	var counts counter
	for _, h := range users {
		counts.add(h.kind.noun)
	}
	return r.call.Paginate(op.Page{Limit: relatedInPage, Cursor: in.Cursor}, len(users), func(from, to int) *op.Reply {
		reply := head.Clone()
		if to-from < len(users) {
			reply.Fact("related", op.Text(counts.String()))
		}
		addRows(reply, "related", []string{"kind", "name", "folder", "through"}, users[from:to], func(h searchHit) []string {
			return []string{h.kind.noun, h.Title(), textIf(h.FolderID != rec.FolderID, r.FolderName(h.FolderID)), h.matched}
		})
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// addRecentCost reads a resource's cost and adds it, if the caller may see it.
func (r *Reader) addRecentCost(reply *op.Reply, read func() (costs []Cost, caveats []string, err error)) {
	if r.estate.sources.Costs == nil || !r.call.May(costOperation) {
		return
	}
	costs, caveats, err := read()
	if err != nil {
		reply.Note("Its cost could not be read: %s.", op.AsError(err).Message)
		return
	}
	reply.Fact(costField, moneyOf(costs))
	reply.Notes = append(reply.Notes, caveats...)
}

func (r *Reader) factsOf(rec *record) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("kind", op.Text(rec.kind.noun))
	reply.Fact("name", op.Text(rec.Name))
	reply.Fact("id", op.Text(rec.ID))
	if rec.kind != folders.kind {
		reply.Fact("folder", op.Text(r.pastFolderName(rec.FolderID)))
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
