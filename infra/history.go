package infra

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/lists"
)

// An entry is one change in a history. Up to three sources tell of it: the API's operations, audit trails, and the remembered estate.
type entry struct {
	place
	began, ended time.Time
	action       audittrail.Action
	description  string
	// result is empty for a change that no operation is known for.
	result string

	authorID string
	event    *audittrail.Event
	// change is what a survey found to be different afterwards, and differences are those that the caller may see.
	change      *past.Change
	differences []difference
}

// A place is the resource that an entry is about.
type place struct {
	kind *kind // nil for what only a trail knows of
	// noun is the kind's, or else the trail's own word.
	noun, id, name, folderID string
}

func placeOf(rec *record) place {
	return place{rec.kind, rec.kind.noun, rec.ID, rec.Name, rec.FolderID}
}

func (p place) title() string { return strings.TrimSpace(p.noun + " " + cmp.Or(p.name, p.id)) }

const (
	resultDone    = "done"
	resultRunning = "running"
)

// tookEffect is true of an operation that is still running, too: a survey can see its effect.
func (e *entry) tookEffect() bool {
	return e.result == "" || e.result == resultDone || e.result == resultRunning
}

// A historyQuery selects entries in the reader's folders. Each field that is set narrows it.
type historyQuery struct {
	ids    []string
	called string
	kinds  []*kind
	action audittrail.Action
	// until is the first moment that is left out.
	since, until time.Time
}

func (q historyQuery) keeps(e *entry) bool {
	return (q.action == "" || e.action == q.action) && (q.kinds == nil || slices.Contains(q.kinds, e.kind)) &&
		!e.began.Before(q.since) && (q.until.IsZero() || e.began.Before(q.until))
}

// entries joins what the three sources say, newest first. operations are those of the live resources.
func (r *Reader) entries(q historyQuery, live []*record, operations []*entry) []*entry {
	remembered := r.rememberedEntries(q)
	known := map[string]place{}
	wider := q
	for _, e := range remembered {
		known[e.id] = e.place
		// The operation behind a change can be older than the period.
		if from := e.change.LastRead; !from.IsZero() && from.Before(wider.since) {
			wider.since = from
		}
	}
	for _, rec := range live {
		known[rec.ID] = placeOf(rec)
	}
	if q.action != audittrail.Delete { // what else happened decides which operation a change belongs to
		wider.action = ""
	}
	var joined timeline
	for _, e := range operations {
		joined.add(e)
	}
	for _, e := range r.trailEntries(wider, known) {
		joined.addEvent(e)
	}
	for _, e := range slices.Concat(remembered, creations(live)) {
		joined.addObserved(e)
	}
	found := lists.Filter(joined.all, q.keeps)
	slices.SortStableFunc(found, func(a, b *entry) int { return cmp.Or(b.began.Compare(a.began), cmp.Compare(a.title(), b.title())) })
	return found
}

// creations returns an entry for the creation of each resource that tells its time.
func creations(resources []*record) []*entry {
	return lists.Map(lists.Filter(resources, func(rec *record) bool { return !rec.Created.IsZero() }), func(rec *record) *entry {
		return &entry{place: placeOf(rec), began: rec.Created, ended: rec.Created, action: audittrail.Create, description: "Created"}
	})
}

// A timeline gathers entries, and makes one of those that tell of the same change.
type timeline struct {
	all  []*entry
	byID map[string][]*entry
}

func (t *timeline) add(e *entry) {
	if t.byID == nil {
		t.byID = map[string][]*entry{}
	}
	if t.all = append(t.all, e); e.id != "" {
		t.byID[e.id] = append(t.byID[e.id], e)
	}
}

// clockSlack is how much two sources may differ on the time of one change.
const clockSlack = time.Minute

func (e *entry) overlaps(from, to time.Time) bool {
	return !e.ended.Add(clockSlack).Before(from) && !e.began.Add(-clockSlack).After(to)
}

func verbOf(description string) string {
	verb, _, _ := strings.Cut(strings.ToLower(description), " ")
	return verb
}

// addEvent gives a trail's operation to the nearest of the API's that agrees with it, or else adds it.
func (t *timeline) addEvent(e *entry) {
	same := lists.Filter(t.byID[e.id], func(o *entry) bool {
		agrees := verbOf(o.description) == verbOf(e.description) || o.action == e.action && o.authorID == e.authorID && o.began.Sub(e.began).Abs() < 2*time.Second
		return o.event == nil && agrees && o.overlaps(e.began, e.ended) && (o.authorID == e.authorID || o.authorID == "" || e.authorID == "")
	})
	if len(same) == 0 {
		t.add(e)
		return
	}
	nearest := slices.MinFunc(same, func(a, b *entry) int { return cmp.Compare(a.began.Sub(e.began).Abs(), b.began.Sub(e.began).Abs()) })
	nearest.event, nearest.action = e.event, e.action
}

// addObserved gives a change that was only seen afterwards to the operation that made it, or else adds it.
// If several operations could have, it stands alone, so that nobody is blamed for another's change.
func (t *timeline) addObserved(e *entry) {
	from, to := e.began, e.ended
	if e.change != nil && e.action != audittrail.Create {
		from = e.change.LastRead
	}
	causes := lists.Filter(t.byID[e.id], func(o *entry) bool {
		// An id is created once, but the name of a bucket or of a part can be used again.
		sameLife := e.action == audittrail.Create && e.kind.parent == nil && !e.kind.billedByName
		isOperation := o.result != ""
		return o.action == e.action && o.tookEffect() && (sameLife || o.overlaps(from, to)) && (isOperation || e.change == nil)
	})
	if len(causes) == 0 || e.action == audittrail.Update && len(causes) > 1 {
		t.add(e)
		return
	}
	cause := causes[len(causes)-1]
	switch {
	case e.change == nil:
	case cause.change != nil && e.action == audittrail.Update: // a long operation was seen by two surveys
		cause.differences = append(cause.differences, e.differences...)
	default:
		cause.change, cause.differences = e.change, e.differences
		if e.action == audittrail.Delete && cause.result == resultRunning {
			cause.result = resultDone
		}
	}
}

// authorOf names who made a change, as far as the caller may know.
func (r *Reader) authorOf(e *entry) string {
	name := func(id, name string) string {
		if name != "" {
			return r.Author(Event{FolderID: e.folderID, SubjectID: id, SubjectName: name})
		}
		return textIf(id != "", r.subjectName(id, "", e.folderID))
	}
	if e.event == nil || e.event.SubjectID+e.event.SubjectName == "" {
		return name(e.authorID, "")
	}
	author := name(e.event.SubjectID, e.event.SubjectName)
	if impersonator := name(e.event.ImpersonatorID, e.event.ImpersonatorName); impersonator != "" {
		return impersonator + " as " + author
	}
	return author
}
