package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"
)

// Snapshot is the store at one moment. All its queries see the same loads. Take one for each call; do not change it.
type Snapshot struct {
	Version string // the store's identity and loads, for cache keys; it does not cover Sync
	Loads   []Load // those in force, by day, account and billing period
	Sync    SyncStatus

	store    *Store
	manifest *manifest
	takenAt  time.Time
}

// manifest is what follows from one state of the manifest table. Snapshots of that state share it.
type manifest struct {
	digest   digest
	version  string
	all      []*Load // in the order of loading
	contests map[unit]contest
	retired  map[uint64]time.Time // by id: when a load left its contest
	inForce  []Load
	history  []*Load

	mu           sync.Mutex
	dictionaries map[string]*Dictionary // by scope
}

// digest changes whenever the manifest does.
type digest struct{ count, ids uint64 }

// Snapshot returns a state that has every import that has returned, for the price of one small query at most.
func (s *Store) Snapshot(ctx context.Context) (*Snapshot, error) {
	return s.snapshotWithin(ctx, s.lease)
}

func (s *Store) snapshotWithin(ctx context.Context, age time.Duration) (*Snapshot, error) {
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	snapshot := &Snapshot{store: s, takenAt: s.now()}
	poll, err := s.polls.within(ctx, s.db, age)
	if err != nil {
		return nil, err
	}
	if snapshot.manifest, err = s.manifestAt(ctx, poll.digest); err != nil {
		return nil, err
	}
	snapshot.Version, snapshot.Loads, snapshot.Sync = snapshot.manifest.version, snapshot.manifest.inForce, poll.sync.status()
	return snapshot, nil
}

func (s *Store) manifestAt(ctx context.Context, current digest) (*manifest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.digest != current {
		var rows []manifestRow
		if err := s.db.Select(ctx, &rows, "SELECT * FROM billing_loads"); err != nil {
			return nil, err
		}
		s.latest = replay(rows)
		s.latest.version = fmt.Sprintf("%s/%d-%x", s.db.Identity(), s.latest.digest.count, s.latest.digest.ids)
	}
	return s.latest, nil
}

// replay enters the loads into their contests in the order in which they were published.
func replay(rows []manifestRow) *manifest {
	slices.SortFunc(rows, func(a, b manifestRow) int {
		return cmp.Or(cmp.Compare(a.LoadedAt, b.LoadedAt), cmp.Compare(a.ID, b.ID))
	})
	m := &manifest{contests: map[unit]contest{}, retired: map[uint64]time.Time{}, dictionaries: map[string]*Dictionary{}}
	for _, row := range rows {
		m.digest = digest{m.digest.count + 1, m.digest.ids + row.ID}
		load := row.load()
		before := m.contests[load.unit()]
		after := before.with(load)
		for _, entrant := range []*Load{before.general, before.detailed, load} {
			if entrant != nil && !after.holds(entrant) {
				m.retired[entrant.id] = load.LoadedAt
			}
		}
		if winner := after.winner(); winner != before.winner() {
			event := *winner
			event.LoadedAt = load.LoadedAt // an earlier load can come back into force
			m.history = append(m.history, &event)
		}
		m.all, m.contests[load.unit()] = append(m.all, load), after
	}
	for _, c := range m.contests {
		m.inForce = append(m.inForce, *c.winner())
	}
	slices.SortFunc(m.inForce, compareUnits)
	return m
}

// Between returns the loads in force for the days from..to.
func (s *Snapshot) Between(from, to Day) []Load {
	first := sort.Search(len(s.Loads), func(i int) bool { return s.Loads[i].Day >= from })
	end := sort.Search(len(s.Loads), func(i int) bool { return s.Loads[i].Day > to })
	end = max(first, end)
	return s.Loads[first:end:end]
}

// History returns every load of the days from..to that has been in force, oldest LoadedAt first. Each replaced the
// one before it with the same account, day and billing period; loads that changed no total may be left out.
func (s *Snapshot) History(from, to Day) []Load {
	var loads []Load
	for _, load := range s.manifest.history {
		if from <= load.Day && load.Day <= to {
			loads = append(loads, *load)
		}
	}
	return loads
}
