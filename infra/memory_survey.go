package infra

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"yclens/infra/past"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

// A Survey reads the whole estate, past the cache, and stores what has changed since the last one.
type Survey struct {
	// Cloud, if set, replaces the estate's connection.
	Cloud Cloud
	// Now, if set, replaces the clock.
	Now func() time.Time
	// Fresh skips the folders that were read less than so long ago, so that an interrupted survey goes on where it stopped.
	Fresh time.Duration
	// Folders, if set, limits it to these.
	Folders op.List
}

// Remember surveys the estate on schedule, through a connection that keeps to its share of the rate, until ctx ends.
// Of the replicas that share a store, one surveys at a time.
func (e *Estate) Remember(ctx context.Context, paced Cloud, log *slog.Logger) {
	config, store := e.memory.Config, e.memory.Store
	if config.Every == 0 || !e.Connected() {
		return
	}
	scope := strings.Join(lists.Map(slices.Concat(e.folders, e.clouds), func(rec *record) string { return rec.ID }), ",")
	for {
		wait := min(config.Every/4, time.Minute)
		warmErr := e.warmCopies(ctx)
		_, err := store.InTurn(ctx, scope, config.Every, func(ctx context.Context) error {
			return parallel.All(ctx, func(ctx context.Context) error { // a panic must not end the server
				return e.Survey(ctx, Survey{Cloud: paced, Fresh: config.Every / 2})
			})
		})
		if err = cmp.Or(warmErr, err, e.warmCopies(ctx)); err != nil && ctx.Err() == nil {
			log.Warn("the estate could not be remembered", "cause", err)
			wait = min(config.Every, 5*time.Minute)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// unrestrictedCall reads everything, with no cache.
func unrestrictedCall() *op.Call {
	return &op.Call{Started: time.Now(), May: func(string) bool { return true }}
}

// Survey runs one survey. A listing that fails is no error: it stays as it was, and the failure is recorded with it.
func (e *Estate) Survey(ctx context.Context, s Survey) error {
	e = new(*e)
	if s.Cloud != nil {
		e.cloud = s.Cloud
	}
	if s.Now == nil {
		s.Now = time.Now
	}
	r, err := e.Read(ctx, unrestrictedCall(), s.Folders)
	if err != nil {
		return err
	}
	state, err := r.pastState()
	if err != nil {
		return err
	}
	for _, folder := range r.chosen {
		known := state.Folders[folder.ID]
		if known != nil && s.Now().Sub(known.Last).Abs() < s.Fresh {
			continue
		}
		if err := e.record(ctx, known, r.surveyFolder(folder, s.Now)); err != nil {
			return err
		}
	}
	for _, former := range r.formerFolders(state) {
		// A folder is gone only if its cloud was listed without it.
		if !former.Gone && !r.foldersMissing {
			gone := &folderSurvey{folder: past.Folder{ID: former.ID, Name: former.Name, CloudID: former.CloudID, Gone: true, Last: s.Now()}}
			if err := e.record(ctx, former, gone); err != nil {
				return err
			}
		}
	}
	return nil
}

// A folderSurvey is what one survey read of one folder.
type folderSurvey struct {
	folder past.Folder
	// targetsWhole means that every balancer could be followed to its target groups.
	targetsWhole bool

	mu       sync.Mutex
	listings map[string]surveyedListing
}

type surveyedListing struct {
	kind    *kind
	parent  *record
	records []*record
	at      time.Time
	err     error
}

func (r *Reader) surveyFolder(folder *record, now func() time.Time) *folderSurvey {
	s := &folderSurvey{folder: past.Folder{ID: folder.ID, Name: folder.Name, CloudID: folder.item.(*folderItem).CloudID, Last: now()}}
	s.listings = map[string]surveyedListing{
		folderListing(): {kind: folders.kind, parent: anyScope[0], records: []*record{folder}, at: now()},
	}
	own := r.fork().Within([]string{folder.ID})
	own.onListing = func(k *kind, src *source, parent *record, ix *index, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if parent.FolderID == folder.ID {
			s.listings[past.ListingKey(k.noun, sourceName(src.method), parent.ID)] = surveyedListing{k, parent, cmp.Or(ix, &index{}).records, now(), err}
		}
	}
	own.readKinds(folderKinds()) // first, so that no parent is listed twice
	own.readKinds(append(slices.Clone(rememberedKinds()), nodes.kind, groupMemberships.kind))
	own.targetStates(own.attachments(own.readKinds(balancerKinds()), nil))
	s.targetsWhole = !slices.ContainsFunc(nounsOf(targetPath()), own.hasFailed)
	return s
}

// targetPath holds the kinds that lead from a balancer to its targets.
func targetPath() []*kind {
	return append(balancerKinds(), HTTPRouters.kind, BackendGroups.kind, NetworkTargetGroups.kind, AppTargetGroups.kind)
}

// isGone reports whether a listing that was not asked for has lost its parent, and not just the way to it.
func (s *folderSurvey) isGone(listing string) bool {
	if _, asked := s.listings[listing]; asked {
		return false
	}
	noun, _, parentID := past.SplitListingKey(listing)
	switch k := kinds[noun]; {
	case s.folder.Gone:
		return true
	case k == networkTargets.kind || k == appTargets.kind:
		return s.targetsWhole
	case k == nil || k.parent == nil:
		return false
	default:
		return !slices.ContainsFunc(k.parent.sources, func(src source) bool {
			parents, asked := s.listings[past.ListingKey(k.parent.noun, sourceName(src.method), s.folder.ID)]
			return !asked || parents.err != nil || hasID(parents.records, parentID)
		})
	}
}

// maxPauses bounds a folder's state.
const maxPauses = 50

// record stores how a folder differs from what is remembered of it. known is nil for a new folder.
func (e *Estate) record(ctx context.Context, known *past.Folder, s *folderSurvey) error {
	if err := ctx.Err(); err != nil { // its listings failed through no fault of the cloud
		return err
	}
	folder := s.folder
	known = cmp.Or(known, &past.Folder{First: folder.Last, Last: folder.Last})
	folder.First, folder.Pauses = known.First, known.Pauses
	if folder.Last.Sub(known.Last) > e.memory.longestInterval() {
		folder.Pauses = append(slices.Clone(known.Pauses[max(len(known.Pauses)-maxPauses+1, 0):]), past.Pause{From: known.Last, To: folder.Last})
	}
	folder.Listings = map[string]past.Reading{}
	for key, reading := range known.Listings {
		if !s.isGone(key) {
			folder.Listings[key] = reading
		}
	}
	for key, l := range s.listings {
		reading := past.Reading{At: l.at, Shape: l.kind.shape()}
		if l.err != nil {
			failure := op.AsError(l.err)
			reading = known.Listings[key]
			reading.Failure = &op.Error{Code: failure.Code, Message: failure.Message, Hint: failure.Hint}
			off, _ := errors.AsType[yc.ServiceOff](l.err)
			reading.Off = string(off)
		}
		folder.Listings[key] = reading
	}
	current, err := e.memory.Store.Current(ctx, folder.ID)
	if err != nil {
		return err
	}
	found, err := s.changesFrom(current, known)
	if err != nil {
		return err
	}
	return e.memory.Store.Record(ctx, &folder, found)
}

// changesFrom compares the listings that were read with the resources that were current.
func (s *folderSurvey) changesFrom(current []past.Change, known *past.Folder) (found []past.Change, err error) {
	type place struct{ listing, key string }
	unseen := make(map[place]past.Change, len(current))
	newest := known.Changed
	for _, c := range current {
		if unseen[place{c.Listing(), c.Key}] = c; c.At.After(newest) {
			newest = c.At
		}
	}
	add := func(c past.Change, at time.Time) {
		c.LastRead, c.At = known.Listings[c.Listing()].At, at.Truncate(time.Millisecond)
		if !c.At.After(newest) { // another replica's clock was ahead
			c.At = newest.Add(time.Millisecond)
		}
		found = append(found, c)
	}
	for _, listing := range slices.Sorted(maps.Keys(s.listings)) {
		l, taken := s.listings[listing], map[string]bool{}
		noun, source, parentID := past.SplitListingKey(listing)
		reshaped := known.Listings[listing].Shape != l.kind.shape()
		for _, rec := range l.records {
			key := itemKey(rec.item.(item))
			if taken[key] && rec.ID != "" { // two pages overlapped
				continue
			}
			for taken[key] {
				key += "+"
			}
			taken[key] = true
			after, encodeErr := encodeItem(rec.item)
			err = errors.Join(err, encodeErr)
			before := unseen[place{listing, key}].After
			if delete(unseen, place{listing, key}); after != before {
				add(past.Change{
					Folder: s.folder.ID, Kind: noun, Source: source, Parent: parentID, ParentName: textIf(l.kind.parent != nil, l.parent.Name),
					Key: key, Name: rec.Name, Created: rec.Created, Before: before, After: after, Reshaped: reshaped && before != "",
				}, l.at)
			}
		}
	}
	for at, c := range unseen {
		c.Before, c.After = c.After, ""
		if l, asked := s.listings[at.listing]; asked && l.err == nil {
			add(c, l.at)
		} else if s.isGone(at.listing) {
			add(c, s.folder.Last)
		}
	}
	return found, err
}
