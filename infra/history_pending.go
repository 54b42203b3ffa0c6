package infra

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"yclens/infra/past"
	"yclens/internal/lists"
)

// pendingChanges returns what the next survey would store, as far as the listings that this call has read can tell.
// So a change of a minute ago already has its old value. q selects the remembered resources to compare.
func (r *Reader) pendingChanges(state *past.State, q past.Query) ([]past.Change, error) {
	surveys := r.listingsNewerThan(state, q)
	if len(surveys) == 0 {
		return nil, nil
	}
	q.Folders, q.Latest = slices.Sorted(maps.Keys(surveys)), true
	q.Since, q.Until = time.Time{}, time.Time{}
	latest, err := r.estate.memory.Store.Changes(r.ctx, q)
	if err != nil || len(latest) > maxPastChanges {
		return nil, cmp.Or(err, error(errLongPast))
	}
	current, asked := map[string][]past.Change{}, map[[2]string]bool{}
	for _, c := range latest {
		if asked[[2]string{c.Kind, c.Key}] = true; !c.Gone() {
			current[c.Folder] = append(current[c.Folder], c)
		}
	}
	var pending []past.Change
	for _, id := range q.Folders {
		s := surveys[id]
		if len(q.Keys) > 0 || q.Called != "" { // the other resources were not selected, and would look new
			for key, l := range s.listings {
				l.records = lists.Filter(l.records, func(rec *record) bool { return asked[[2]string{l.kind.noun, itemKey(rec.item.(item))}] })
				s.listings[key] = l
			}
		}
		found, err := s.changesFrom(current[id], state.Folders[id])
		if err != nil {
			return nil, err
		}
		pending = append(pending, found...)
	}
	return pending, nil
}

// listingsNewerThan returns, by folder, the call's listings of the query's kinds and folders that were read after they were last surveyed.
func (r *Reader) listingsNewerThan(state *past.State, q past.Query) map[string]*folderSurvey {
	r.mu.Lock()
	defer r.mu.Unlock()
	surveys := map[string]*folderSurvey{}
	for key, ix := range r.listings {
		if ix == nil || ix.asked.IsZero() || !slices.Contains(q.Kinds, ix.kind.noun) || !slices.Contains(q.Folders, ix.parent.FolderID) {
			continue
		}
		id, listing := ix.parent.FolderID, past.ListingKey(ix.kind.noun, sourceName(key.source.method), key.parent)
		if surveyed := state.Folders[id].Listings[listing].At; !surveyed.IsZero() && ix.asked.After(surveyed) {
			if surveys[id] == nil {
				surveys[id] = &folderSurvey{folder: past.Folder{ID: id, Last: ix.asked}, listings: map[string]surveyedListing{}}
			}
			surveys[id].listings[listing] = surveyedListing{kind: ix.kind, parent: ix.parent, records: ix.records, at: ix.asked}
		}
	}
	return surveys
}
