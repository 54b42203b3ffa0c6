package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Rows are deleted only well after anyone could still need them. The margins also cover clocks that disagree.
const (
	maxSnapshotAge = 5 * time.Minute
	retiredGrace   = 2 * maxSnapshotAge
	maxImportTime  = 12 * time.Hour
	abandonedAfter = 2 * maxImportTime
)

// maxSweepWait keeps a deletion that cannot run, as on a full disk, from holding up imports. ClickHouse goes on with it.
const maxSweepWait = time.Minute

// discardAllBut marks the loads first..last, except those kept, as never to be published. They need no grace.
func (s *Store) discardAllBut(first, last uint64, kept []*Load) {
	keep := idsOf(kept)
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	for id := first; id <= last; id++ {
		if !keep[id] {
			s.discarded = append(s.discarded, id)
		}
	}
}

func idsOf(loads []*Load) map[uint64]bool {
	ids := map[uint64]bool{}
	for _, load := range loads {
		ids[load.id] = true
	}
	return ids
}

// Sweep deletes the rows of replaced loads and of imports that failed or crashed. Every import ends with one.
func (s *Store) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxSweepWait)
	defer cancel()
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	snapshot, err := s.snapshotWithin(ctx, 0)
	if err != nil {
		return err
	}
	m := snapshot.manifest
	expired := func(id uint64) bool {
		retiredAt, ok := m.retired[id]
		return ok && snapshot.takenAt.Sub(retiredAt) > retiredGrace
	}
	published, dead := idsOf(m.all), slices.Clone(s.discarded)
	err = s.scanEach(ctx, "SELECT DISTINCT load FROM "+servicesTable.name, func(rows driver.Rows) error {
		var id uint64
		err := rows.Scan(&id)
		began := time.Unix(int64(id>>32), 0)
		if expired(id) || !published[id] && snapshot.takenAt.Sub(began) > abandonedAfter {
			dead = append(dead, id)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, t := range amountTables {
		if err := s.deleteFrom(ctx, t.name, "load", dead); err != nil {
			return err
		}
	}
	s.discarded = nil
	return s.deleteFrom(ctx, "billing_loads", "id", m.forgettable(expired))
}

// forgettable returns the expired loads that changed no total, and so are no part of the history of restatements.
func (m *manifest) forgettable(expired func(id uint64) bool) (ids []uint64) {
	restating := map[uint64]bool{}
	previous := map[unit]*Load{}
	for _, load := range m.history {
		if old := previous[load.unit()]; old == nil || !maps.EqualFunc(old.Totals, load.Totals, Amounts.equal) {
			restating[load.id] = true
		}
		previous[load.unit()] = load
	}
	for _, load := range m.all {
		if expired(load.id) && !restating[load.id] {
			ids = append(ids, load.id)
		}
	}
	return ids
}

func (s *Store) deleteFrom(ctx context.Context, table, column string, ids []uint64) error {
	if len(ids) == 0 {
		return nil
	}
	return s.db.ExecEach(withSettings(ctx),
		"ALTER TABLE "+s.db.Local(table)+" DELETE WHERE "+in(column, ids, spellID)+" SETTINGS mutations_sync = 1")
}
