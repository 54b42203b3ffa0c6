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
	"yclens/internal/op"
)

// A lack is a time for which a source has nothing on a folder. A zero end is that of the period.
type lack struct {
	folder   *record
	from, to time.Time
}

func (l lack) when() string {
	switch {
	case l.from.IsZero() && l.to.IsZero():
		return "for the whole period"
	case l.from.IsZero():
		return "before " + minuteText(l.to)
	case l.to.IsZero():
		return "after " + minuteText(l.from)
	}
	return "from " + minuteText(l.from) + " to " + minuteText(l.to)
}

func (l lack) overlaps(other lack) bool {
	return l.folder == other.folder && (l.to.IsZero() || l.to.After(other.from)) && (other.to.IsZero() || other.to.After(l.from))
}

// within keeps the lacks that fall in the query's period, and cuts them to it.
func within(q historyQuery, lacks []lack) (kept []lack) {
	for _, l := range lacks {
		if !l.overlaps(lack{l.folder, q.since, q.until}) {
			continue
		}
		if !l.from.After(q.since) {
			l.from = time.Time{}
		}
		if !q.until.IsZero() && !l.to.Before(q.until) {
			l.to = time.Time{}
		}
		kept = append(kept, l)
	}
	return kept
}

// memoryLacks returns when the folders were not remembered.
func (r *Reader) memoryLacks(state *past.State) (lacks []lack) {
	for _, folder := range r.chosen {
		known := state.Folders[folder.ID]
		if known == nil {
			lacks = append(lacks, lack{folder: folder})
			continue
		}
		lacks = append(lacks, lack{folder: folder, to: later(known.First, r.estate.memory.Config.Cutoff(r.call.Started))})
		for _, pause := range known.Pauses {
			lacks = append(lacks, lack{folder, pause.From, pause.To})
		}
		if r.call.Started.Sub(known.Last) > r.estate.memory.longestInterval() {
			lacks = append(lacks, lack{folder: folder, from: known.Last})
		}
	}
	return lacks
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// trailLacks returns when the folders have no loaded events. A trail does not say what it covers, so this goes by the first and the last event.
func (r *Reader) trailLacks() (lacks []lack, status audittrail.SyncStatus, err error) {
	var spans []audittrail.Span
	if _, err := r.pastState(); err != nil {
		return nil, status, err
	}
	if store := r.estate.memory.Trails; store != nil {
		if spans, status, err = store.Coverage(r.ctx, lists.Map(r.chosen, func(folder *record) string { return folder.ID })); err != nil {
			return nil, status, err
		}
	}
	for _, folder := range r.chosen {
		at := slices.IndexFunc(spans, func(s audittrail.Span) bool { return s.Folder == folder.ID })
		if at < 0 {
			lacks = append(lacks, lack{folder: folder})
			continue
		}
		lacks = append(lacks, lack{folder: folder, to: spans[at].First})
		if !status.IsCurrent(r.call.Started) {
			lacks = append(lacks, lack{folder: folder, from: spans[at].Last})
		}
	}
	return lacks, status, nil
}

// lacksText names the folders of each time, or only the time if it holds for them all. Many times are given by their bounds.
func (r *Reader) lacksText(lacks []lack) string {
	const mostTimes = 3
	if len(distinct(lists.Map(lacks, lack.when))) > mostTimes {
		var latestEnd, earliestStart time.Time
		for _, l := range lacks {
			if l.from.IsZero() {
				latestEnd = later(latestEnd, l.to)
			} else if l.to.IsZero() && (earliestStart.IsZero() || l.from.Before(earliestStart)) {
				earliestStart = l.from
			}
		}
		lacks = lists.Map(lacks, func(l lack) lack {
			if l.from.IsZero() && !l.to.IsZero() {
				l.to = latestEnd
			} else if l.to.IsZero() && !l.from.IsZero() {
				l.from = earliestStart
			}
			return l
		})
	}
	times := lists.Unique(lists.Map(lacks, lack.when))
	return strings.ReplaceAll(joinFirstFunc(len(times), 2*mostTimes, func(i int) string {
		names := distinct(lists.Map(lacks, func(l lack) string { return textIf(l.when() == times[i], r.displayName(l.folder)) }))
		return times[i] + textIf(len(names) < len(r.chosen), " ("+joinFirst(names, 5)+")")
	}), "), ", "); ")
}

// noteCoverage says what the history lacks of the remembered estate and of the audit trails.
// It returns whether one of the two would have shown every deletion.
func (r *Reader) noteCoverage(reply *op.Reply, q historyQuery, aboutFolders bool) (deletionsKnown bool) {
	state, stateErr := r.pastState()
	noTrail, status, trailErr := r.trailLacks()
	if trailErr != nil {
		r.addGap(gap{what: "audit trail events", err: trailErr})
	}
	var noMemory []lack
	if stateErr == nil { // otherwise it is a gap already
		if noMemory = within(q, r.memoryLacks(state)); len(noMemory) > 0 {
			reply.Note("Lacks remembered changes, which give old values, %s.", r.lacksText(noMemory))
		}
		if failed := r.unrememberedKinds(state, q.kinds); len(failed) > 0 {
			reply.Note("Lacks the latest remembered changes of what could not be listed: %s.", joinFirst(failed, 6))
		}
	}
	if noTrail = within(q, noTrail); len(noTrail) > 0 {
		reply.Note("Lacks audit trail events, which say who deleted, %s.%s", r.lacksText(noTrail), textIf(status.Failed, " The last trails sync failed."))
	}
	unloaded := lists.Filter(noTrail, func(l lack) bool { return l.from.IsZero() && l.to.IsZero() })
	if aboutFolders && len(unloaded) > 0 {
		there := r.Within(lists.Map(unloaded, func(l lack) string { return l.folder.ID }))
		reply.Note("The API lists no deleted resources: %s", there.deletionsHint())
	}
	if aboutFolders && len(noTrail) > 0 {
		reply.Note("%s", UnreadServicesNote)
	}
	return cmp.Or(stateErr, trailErr) == nil && !slices.ContainsFunc(noMemory, func(l lack) bool { return slices.ContainsFunc(noTrail, l.overlaps) })
}

// unrememberedKinds names the kinds whose listing failed in the last survey of a chosen folder.
func (r *Reader) unrememberedKinds(state *past.State, asked []*kind) (nouns []string) {
	for _, folder := range r.pastFolders(state) {
		for key := range maps.Keys(folder.Listings) {
			if failure := folder.Listings[key].Failure; failure != nil && failure.Code != op.NotFound {
				noun, _, _ := past.SplitListingKey(key)
				if k := kinds[noun]; slices.Contains(rememberedKinds(), k) && r.may(k) && (asked == nil || slices.Contains(asked, k)) {
					nouns = append(nouns, noun)
				}
			}
		}
	}
	return distinct(nouns)
}

// deletionsHint says where the chosen folders' audit trails write, for when their events are not loaded.
func (r *Reader) deletionsHint() string {
	if !r.may(trails.kind) {
		return "only Audit Trails records them."
	}
	var inLogs, elsewhere []string
	all, _ := trails.All(r.Everywhere())
	uncovered := slices.Clone(r.chosen)
	for _, t := range all {
		covered := func(folder *record) bool { return r.isCovered(folder, t) }
		if !slices.ContainsFunc(r.chosen, covered) {
			continue
		}
		uncovered = slices.DeleteFunc(uncovered, covered)
		if group := LogGroups.ByID(r, t.LogGroupID, t.FolderID); group != nil && r.call.May("monitoring_logs") {
			inLogs = append(inLogs, "group="+group.ID)
		} else {
			elsewhere = append(elsewhere, t.Title()+" to "+r.valueText(t.destination(), t.FolderID))
		}
	}
	var ways []string
	if len(inLogs) > 0 {
		ways = append(ways, "call monitoring_logs with text=Delete, since and "+strings.Join(distinct(inLogs), " or ")+", where an audit trail writes")
	}
	if len(elsewhere) > 0 {
		ways = append(ways, "a person can look where an audit trail writes ("+joinFirst(elsewhere, 3)+")")
	}
	if len(uncovered) > 0 {
		ways = append(ways, "no active audit trail is known for "+joinFirst(lists.Map(uncovered, r.displayName), 5))
	}
	return strings.Join(ways, "; ") + "."
}
