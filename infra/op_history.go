package infra

import (
	"slices"
	"strings"
	"time"

	"yclens/infra/audittrail"
	"yclens/internal/lists"
	"yclens/internal/op"
)

type historyInput struct {
	ID   string  `json:"id" desc:"id or name; omit for whole folders"`
	Kind op.List `json:"kind"`
	folderArgs
	Action string `json:"action" enum:"create,update,delete" aka:"created=create,updated=update,changed=update,deleted=delete"`
	Since  string `json:"since" desc:"2h, 7d or a date; for folders, default 24h"`
	Until  string `json:"until"`
	op.Page
}

// A historySubject is what a history is about: whole folders, or the resources that have or had one name.
type historySubject struct {
	live []*record
	// named is empty for whole folders.
	named []place
}

func history(r *Reader, in historyInput) (*op.Reply, error) {
	ks, err := r.kindsNamed(in.Kind)
	if err != nil {
		return nil, err
	}
	r.namesDeleted = true
	r, subject, err := r.historySubject(in, ks)
	if err != nil {
		return nil, err
	}
	aboutFolders := len(subject.named) == 0
	q, err := in.query(r.call.Started, aboutFolders)
	if err != nil {
		return nil, err
	}
	if q.ids = lists.Map(subject.named, func(p place) string { return p.id }); aboutFolders && len(in.Kind) > 0 {
		q.kinds = ks
	}
	withOperations := r.withinReadLimit(withMethod(listOperations, subject.live))
	if len(withOperations) > 0 {
		r.requireReadsIn(withOperations)
	}
	operations := r.operationEntries(withOperations)
	cloudErr := r.Err()
	entries := r.entries(q, subject.live, operations)
	if cloudErr != nil && !slices.ContainsFunc(entries, func(e *entry) bool { return e.change != nil || e.event != nil }) {
		return nil, cloudErr
	}
	head, deletionsKnown := r.historyHead(q, subject, entries)
	oneResource := len(subject.named) == 1 && !slices.ContainsFunc(entries, func(e *entry) bool { return e.id != q.ids[0] })
	limit := valuesInList
	if !aboutFolders {
		limit = valuesInDetail
	}
	return r.call.Paginate(in.Page, len(entries), func(from, to int) *op.Reply {
		reply := head.Clone()
		addRows(reply, "changes", []string{"time_utc", "resource", "id", "folder", "action", "by", "result", "change"}, entries[from:to], func(e *entry) []string {
			return []string{
				minuteText(e.began), textIf(!oneResource, e.title()), textIf(len(subject.named) > 1, e.id),
				textIf(!oneResource && len(r.historyFolderIDs()) > 1, r.pastFolderName(e.folderID)),
				e.description, r.authorOf(e), e.resultText(), r.differencesText(e, limit),
			}
		})
		if slices.ContainsFunc(entries[from:to], func(e *entry) bool { return e.action == audittrail.Delete && e.result == "" }) {
			reply.Note("Deleted with no author: it left its folder, and may instead have moved to one that is not visible.")
		}
		r.noteRecalled(reply, "a folder")
		notes, complete := r.Gaps()
		reply.NoteGaps(notes, complete && (deletionsKnown || q.action != audittrail.Delete))
		return reply
	})
}

// historySubject reads the live resources that the history is about. It returns the reader to go on with.
func (r *Reader) historySubject(in historyInput, ks []*kind) (*Reader, historySubject, error) {
	ks = lists.Filter(ks, func(k *kind) bool { return len(in.Kind) > 0 || k.scope == inFolder })
	if in.ID != "" {
		rec, deleted, err := r.resolveLiveOrDeleted(in.ID, ks, len(in.Kind) == 0)
		switch {
		case op.CodeOf(err) == op.NotFound:
			return nil, historySubject{}, op.AsError(err).WithHint("%s No deletion of it is on record; %s", op.AsError(err).Hint, r.deletionsHint())
		case err != nil:
			return nil, historySubject{}, err
		case rec == nil:
			return r, historySubject{named: placesOf(deleted)}, nil
		case rec.kind != folders.kind:
			// Whoever asks about a name may mean the resource that had it before.
			if rec.ID != in.ID && deleted == nil {
				deleted = r.Within([]string{rec.FolderID}).deletedCalled(in.ID, []*kind{rec.kind})
			}
			earlier := lists.Filter(placesOf(deleted), func(p place) bool { return p.id != rec.ID })
			return r, historySubject{[]*record{rec}, append([]place{placeOf(rec)}, earlier...)}, nil
		}
		r.chosen, r.narrowed = []*record{rec}, true
	}
	r = r.recalling(ks)
	if in.Action != string(audittrail.Delete) {
		return r, historySubject{live: r.readKinds(ks)}, nil
	}
	// No operations tell of the deleted, but the listings of a remembered folder show what has just gone.
	if state, err := r.pastState(); err == nil {
		r.Within(pastFolderIDs(r.pastFolders(state))).readKinds(ks)
	}
	return r, historySubject{}, nil
}

func (in historyInput) query(now time.Time, aboutFolders bool) (q historyQuery, err error) {
	q.action = audittrail.Action(in.Action)
	end := now
	if in.Until != "" {
		if q.until, err = ParseTime("until", in.Until, now); err != nil {
			return q, err
		}
		// A day is included, as in the periods of costs.
		if _, err := time.Parse(time.DateOnly, in.Until); err == nil || slices.Contains([]string{"today", "yesterday"}, strings.ToLower(in.Until)) {
			q.until = q.until.Add(oneDay)
		}
		if q.until.Before(now) {
			end = q.until
		}
	}
	if in.Since != "" {
		q.since, err = ParseTime("since", in.Since, now)
	} else if aboutFolders {
		q.since = end.Add(-oneDay)
	}
	switch {
	case err != nil:
	case q.since.After(now):
		err = op.Invalid("since is in the future").WithHint("It is now %s.", now.UTC().Format(time.RFC3339))
	case !q.until.IsZero() && !q.since.Before(q.until):
		err = op.Invalid("until is not after since")
	}
	return q, err
}

// historyHead is the reply without its rows.
func (r *Reader) historyHead(q historyQuery, subject historySubject, entries []*entry) (head *op.Reply, deletionsKnown bool) {
	head = &op.Reply{}
	if len(subject.named) == 1 {
		head.Fact("resource", op.Text(subject.named[0].title()+textIf(len(subject.live) == 0, deletedSuffix)))
	}
	head.Fact("since_utc", op.Text(minuteText(q.since)))
	head.Fact("until_utc", op.Text(minuteText(q.until)))
	head.Fact("total", op.Count(len(entries)))
	var actions counter
	for _, e := range entries {
		actions.add(string(e.action))
	}
	head.Fact("by_action", op.Text(textIf(len(actions) > 1, actions.String())))
	unlisted := lists.Map(subject.live, func(rec *record) string { return textIf(!rec.hasMethod(listOperations), rec.kind.noun) })
	if nouns := distinct(unlisted); len(nouns) > 0 {
		head.Note("The API lists no changes to a %s since its creation.", strings.Join(nouns, " or "))
	}
	if len(subject.named) == 0 {
		return head, r.noteCoverage(head, q, true)
	}
	// Only the time in which the resources existed matters.
	if n := len(entries); n > 0 && entries[n-1].action == audittrail.Create {
		q.since = later(q.since, entries[n-1].began)
	} else if len(subject.named) == 1 && len(subject.live) == 1 {
		q.since = later(q.since, subject.live[0].Created)
	}
	if len(subject.live) == 0 && len(entries) > 0 && entries[0].action == audittrail.Delete {
		q.until = entries[0].began
	}
	q.kinds = lists.Map(subject.named, func(p place) *kind { return p.kind })
	r.Within(lists.Map(subject.named, func(p place) string { return p.folderID })).noteCoverage(head, q, false)
	return head, true
}

// resultText says, of a change that only a survey saw, how long before its time it may have happened.
func (e *entry) resultText() string {
	if e.result != "" || e.change == nil || e.change.LastRead.IsZero() || !e.began.Equal(e.change.At) {
		return e.result
	}
	return "noticed within " + durationText(e.change.At.Sub(e.change.LastRead).Round(time.Second))
}
