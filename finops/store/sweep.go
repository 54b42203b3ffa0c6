package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"yclens/internal/lists"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Rows are deleted only well after anyone could still need them. The margins also cover clocks that disagree.
const (
	maxSnapshotAge = 5 * time.Minute
	replacedGrace  = 2 * maxSnapshotAge
	maxImportTime  = 12 * time.Hour
	abandonedAfter = 2 * maxImportTime
)

// maxSweepWait keeps a deletion that cannot run, as on a full disk, from holding up imports. ClickHouse goes on with it.
const maxSweepWait = time.Minute

// discardAllBut marks the rows of a change that no published month needs. Nobody has seen them, so they need no grace.
func (s *Store) discardAllBut(ids *idSequence, published []*Month) {
	needed := map[uint64]bool{}
	for _, m := range published {
		for _, id := range append(m.ids(), m.id) {
			needed[id] = true
		}
	}
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	for id := ids.first; id <= ids.last; id++ {
		if !needed[id] {
			s.discarded = append(s.discarded, id)
		}
	}
}

// Sweep deletes what was replaced, and the rows of imports that failed or crashed. Every import ends with one.
func (s *Store) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxSweepWait)
	defer cancel()
	snapshot, err := s.freshSnapshot(ctx)
	if err != nil {
		return err
	}
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	months, dead := snapshot.manifest.expired(snapshot.takenAt.Add(-replacedGrace))
	dead = append(dead, s.discarded...)
	abandonedBefore := uint64(snapshot.takenAt.Add(-abandonedAfter).Unix()) << 32
	for table, column := range map[string]string{chargesTable: "load", sumsTable: "build"} {
		// Asking first spares the table a mutation when it has nothing to delete.
		query := fmt.Sprintf(`SELECT DISTINCT %[1]s FROM %[2]s WHERE %[3]s OR %[1]s < %[4]d
			AND %[1]s GLOBAL NOT IN (SELECT arrayJoin(arrayConcat(loads, other_loads, [build])) FROM %[5]s)`,
			column, table, hasID(column, dead), abandonedBefore, monthsTable)
		var found []uint64
		err := s.scanEach(ctx, query, func(rows driver.Rows) error {
			found = append(found, 0)
			return rows.Scan(&found[len(found)-1])
		})
		if err == nil && len(found) > 0 {
			err = s.db.ExecEach(withSettings(ctx), fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s SETTINGS mutations_sync = 1", s.db.Local(table), hasID(column, found)))
		}
		if err != nil {
			return err
		}
	}
	s.discarded = nil
	if len(months) > 0 {
		if err := s.db.ExecEach(withSettings(ctx), fmt.Sprintf("DELETE FROM %s WHERE %s", s.db.Local(monthsTable), hasID("id", months))); err != nil {
			return err
		}
	}
	return s.restoreCopies(ctx, snapshot.manifest)
}

// expired returns the rows of the manifest that were replaced before a moment, and the ids that only they need.
func (m *manifest) expired(before time.Time) (months, dead []uint64) {
	for _, all := range m.all {
		isExpired := func(month *Month) bool {
			if len(all) == 1 { // a month that was forgotten goes last, since it hides the rows that it replaced
				return len(month.loads)+len(month.otherLoads) == 0 && month.Loaded == 0 && month.publishedAt.Before(before)
			}
			return slices.ContainsFunc(all, func(other *Month) bool {
				return other.publishedAt.Before(before) && slices.Contains(other.replaces, month.id)
			})
		}
		gone := lists.Filter(all, isExpired)
		if len(gone) == 0 {
			continue
		}
		var needed []uint64
		for _, month := range all {
			if !slices.Contains(gone, month) {
				needed = append(needed, month.ids()...)
			}
		}
		for _, month := range gone {
			months = append(months, month.id)
			dead = append(dead, lists.Filter(month.ids(), func(id uint64) bool { return !slices.Contains(needed, id) })...)
		}
	}
	return months, dead
}

// restoreCopies writes again the second copy of any row of the manifest that damage has left with one.
func (s *Store) restoreCopies(ctx context.Context, m *manifest) error {
	rows := 0
	for _, all := range m.all {
		rows += len(all)
	}
	if m.digest.count == uint64(manifestCopies*rows) {
		return nil
	}
	return s.db.Exec(withSettings(ctx), fmt.Sprintf(`INSERT INTO %[1]s SELECT * REPLACE (1 - copy AS copy) FROM %[1]s
		WHERE id GLOBAL IN (SELECT id FROM %[1]s GROUP BY id HAVING uniqExact(copy) = 1)`, monthsTable))
}
