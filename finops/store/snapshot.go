package store

import (
	"context"
	"sort"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/period"
	"yclens/internal/fair"
	"yclens/internal/op"
)

// Snapshot is the store at one moment. All its queries see the same loads. Take one for each call; do not change it.
type Snapshot struct {
	Version string   // the store's identity and content, for cache keys; it does not cover Stalled
	Months  []*Month // by month and account

	store    *Store
	defined  definitions
	manifest *manifest
	verified *verification
	syncs    [2]SyncStatus // of the followed export, and of the last one that was synced by hand
	takenAt  time.Time
}

var errStale = op.Errorf(op.Unavailable, "the billing data changed while it was being read")

// Snapshot returns a state that has every import that has returned, for the price of one small query at most.
func (s *Store) Snapshot(ctx context.Context) (*Snapshot, error) {
	ctx = fair.Exempt(ctx) // other callers wait for this work, so it must not wait in one caller's queue
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	return s.mergedSnapshot(ctx, s.versionTTL)
}

// mergedSnapshot first merges the months that two importers changed at once. The later of the two does so before it
// returns, so a reader has this to do only if it comes in between, or if that importer was killed.
func (s *Store) mergedSnapshot(ctx context.Context, maxAge time.Duration) (*Snapshot, error) {
	const attempts = 10
	for range attempts {
		snapshot, err := s.snapshotWithin(ctx, maxAge)
		if err != nil || len(snapshot.manifest.conflicts) == 0 {
			return snapshot, err
		}
		if maxAge == 0 {
			if _, err := s.update(ctx, s.newIDs(), snapshot.manifest.conflicts, nil); err != nil {
				return nil, err
			}
		}
		maxAge = 0
	}
	return nil, errStale
}

func (s *Store) snapshotWithin(ctx context.Context, maxAge time.Duration) (snapshot *Snapshot, err error) {
	err = s.mendingRecords(ctx, func() error {
		snapshot, err = s.readSnapshot(ctx, maxAge)
		maxAge = 0
		return err
	})
	return snapshot, err
}

func (s *Store) readSnapshot(ctx context.Context, maxAge time.Duration) (*Snapshot, error) {
	snapshot := &Snapshot{store: s, takenAt: s.now()}
	poll, err := s.polls.within(ctx, s.db, maxAge)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.digest != poll.manifest {
		latest, err := s.readManifest(ctx, poll.manifest)
		if err != nil {
			return nil, err
		}
		s.latest = latest
	}
	if s.verified == nil || s.verified.sizes != poll.sizes {
		s.verified = &verification{sizes: poll.sizes}
	}
	snapshot.manifest, snapshot.verified, snapshot.syncs = s.latest, s.verified, poll.syncs
	snapshot.Version, snapshot.Months = s.latest.version, s.latest.months
	return snapshot, nil
}

// Span returns the days from the first that is loaded to the last.
func (s *Snapshot) Span() period.Period {
	span := period.Period{From: 1}
	for _, m := range s.Months {
		if days := m.List(m.Loaded); len(days) > 0 {
			span = span.Hull(period.Period{From: days[0], To: days[len(days)-1]})
		}
	}
	return span
}

// Doubtful returns the days that have imported rows which do not count, or that count rows which may be gone.
func (s *Snapshot) Doubtful() (found []AccountDays) {
	for _, m := range s.Months {
		if days := m.List(m.Unmatched | m.Outdated | m.Held); len(days) > 0 {
			found = append(found, AccountDays{m.Account, days})
		}
	}
	return found
}

// Between returns the months that have any of some days.
func (s *Snapshot) Between(days period.Period) []*Month {
	first := sort.Search(len(s.Months), func(i int) bool { return s.Months[i].Days.To >= days.From })
	end := max(first, sort.Search(len(s.Months), func(i int) bool { return s.Months[i].Days.From > days.To }))
	return s.Months[first:end:end]
}

// scanEach runs a query on the snapshot's rows of some days, and fails if they may have been swept before it ended.
func (s *Snapshot) scanEach(ctx context.Context, days period.Period, query string, scan func(driver.Rows) error) error {
	if err := s.store.scanEach(ctx, query, scan); err != nil {
		return s.store.explainUnreadable(err, days)
	}
	if s.store.now().Sub(s.takenAt) > maxSnapshotAge {
		return errStale
	}
	return nil
}
