package infra

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/semaphore"

	"yclens/infra/past"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const (
	// maxLiveRequests is the most that an overview or a search sends to the cloud when it could answer from memory, whatever the rate.
	maxLiveRequests = 750
	// maxRecalledAge is the age past which a remembered listing is read again.
	maxRecalledAge = oneDay
	// usualCallTime stands for the time limit of a call that has none.
	usualCallTime = 30 * time.Second
)

// copies holds the remembered folders in this process, decoded, each until it changes.
type copies struct {
	// loading lets a call wait for a load in progress, and not repeat it.
	loading  *semaphore.Weighted
	byFolder map[string]*folderCopy // replaced, never modified
}

type folderCopy struct {
	changed  time.Time
	listings map[string]*listing
}

// of returns copies that are at least as new as the given states.
func (c *copies) of(ctx context.Context, store *past.Store, wanted []*past.Folder) (map[string]*folderCopy, error) {
	if err := c.loading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.loading.Release(1)
	held := c.byFolder
	stale := lists.Filter(wanted, func(f *past.Folder) bool { return held[f.ID] == nil || !held[f.ID].changed.Equal(f.Changed) })
	if len(stale) == 0 {
		return held, nil
	}
	current, err := store.Current(ctx, pastFolderIDs(stale)...)
	if err != nil {
		return nil, err
	}
	loaded := map[string]*folderCopy{}
	for _, f := range stale {
		loaded[f.ID] = &folderCopy{f.Changed, map[string]*listing{}}
	}
	for _, change := range current {
		k := kinds[change.Kind]
		if k == nil { // another version of the program stored it
			continue
		}
		it, err := k.decodeItem(change.After)
		if err != nil {
			return nil, err
		}
		listings, key := loaded[change.Folder].listings, change.Listing()
		if listings[key] == nil {
			listings[key] = &listing{Noun: k.noun}
		}
		listings[key].Items = append(listings[key].Items, it)
	}
	all := maps.Collect(maps.All(held))
	maps.Copy(all, loaded)
	c.byFolder = all
	return all, nil
}

// warmCopies decodes the remembered folders ahead of the calls that will need them.
func (e *Estate) warmCopies(ctx context.Context) error {
	state, err := e.memory.Store.State(ctx)
	if err != nil {
		return err
	}
	var connected []*past.Folder
	for _, f := range state.Folders {
		if !f.Gone && (hasID(e.folders, f.ID) || hasID(e.clouds, f.CloudID)) {
			connected = append(connected, f)
		}
	}
	if e.memory.tooManyToRead(searchedKinds(), len(connected), usualCallTime) {
		_, err = e.copies.of(ctx, e.memory.Store, connected)
	}
	return err
}

// tooManyToRead reports whether listing the kinds in so many folders would take over half of a call's time, or over maxLiveRequests.
func (m Memory) tooManyToRead(ks []*kind, folders int, callTime time.Duration) bool {
	requests := 0
	for _, k := range lists.Filter(ks, (*kind).isInFolders) {
		requests += folders * len(k.sources)
	}
	return float64(requests) > min(maxLiveRequests, m.Rate*callTime.Seconds()/2)
}

// recalled is the memory that one call answers from.
type recalled struct {
	state  *past.State
	copies map[string]*folderCopy
	// oldest is when the oldest listing that was used had been read. The call's mutex guards it.
	oldest time.Time
}

// recalling returns a reader that answers from memory, if there is one and the kinds are too many to read now. Otherwise it returns r.
// What memory lacks is still read from the cloud.
func (r *Reader) recalling(ks []*kind) *Reader {
	memory := r.recallOf(lists.Filter(ks, r.may), r.chosen)
	if memory == nil {
		return r
	}
	r = r.fork()
	r.recalled = memory
	return r
}

// recallOf returns the memory of the folders, or nil if there is none or the kinds can be read in them now.
func (s *callState) recallOf(ks []*kind, folders []*record) *recalled {
	m := s.estate.memory
	if m.Store == nil || !m.tooManyToRead(ks, len(folders), s.callTime()) {
		return nil
	}
	state, err := s.pastState()
	if err != nil {
		return nil
	}
	known := lists.Map(folders, func(folder *record) *past.Folder { return state.Folders[folder.ID] })
	ctx, cancel := s.storeContext()
	defer cancel()
	held, err := s.estate.copies.of(ctx, m.Store, lists.Filter(known, func(f *past.Folder) bool { return f != nil && !f.Gone }))
	if err != nil {
		s.call.InputFailed()
		return nil
	}
	return &recalled{state: state, copies: held}
}

// recall returns a listing as the last survey found it, or the cloud's refusal of it. It returns neither if the listing has to be read now.
func (s *callState) recall(k *kind, src *source, parent *record) (*index, error) {
	if s.recalled == nil {
		return nil, nil
	}
	folderID, key, maxAge := parent.FolderID, past.ListingKey(k.noun, sourceName(src.method), parent.ID), maxRecalledAge
	if k == folders.kind {
		// A folder that cannot be read is not surveyed at all, so one that is overdue is asked for again.
		folderID, key, maxAge = parent.ID, folderListing(), min(maxAge, 2*s.estate.memory.Config.Every)
	}
	folder, held := s.recalled.state.Folders[folderID], s.recalled.copies[folderID]
	if folder == nil || held == nil || held.changed.Before(folder.Changed) || s.call.Started.Sub(folder.Last) > maxAge {
		return nil, nil
	}
	reading := folder.Listings[key]
	if failure := reading.Failure; failure != nil && (failure.Code == op.UpstreamDenied || failure.Code == op.NotFound) {
		s.usedMemoryOf(folder.Last)
		if reading.Off != "" {
			return nil, yc.ServiceOff(reading.Off).Err()
		}
		return nil, failure
	}
	if reading.Failure != nil || s.call.Started.Sub(reading.At) > maxAge {
		return nil, nil
	}
	s.usedMemoryOf(reading.At)
	l := held.listings[key]
	if l == nil {
		return &index{kind: k, parent: parent}, nil
	}
	l.once.Do(func() { l.index = indexOf(k, src.method, parent, normalizeItems(l.Items, parent)) })
	return l.index, nil
}

func (s *callState) usedMemoryOf(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recalled.oldest.IsZero() || at.Before(s.recalled.oldest) {
		s.recalled.oldest = at
	}
}

const memorySource = "remembered estate"

// noteRecalled says how old the answer is, if it came from memory.
func (r *Reader) noteRecalled(reply *op.Reply, forLiveAnswer string) {
	if r.recalled == nil || r.recalled.oldest.IsZero() {
		return
	}
	r.call.Saw(memorySource, r.recalled.oldest)
	reply.Note("From the estate as it was remembered up to %s ago, since it is too large to read in one call. For its state now, give %s.",
		durationText(max(r.call.Started.Sub(r.recalled.oldest), time.Second).Round(time.Second)), forLiveAnswer)
}
