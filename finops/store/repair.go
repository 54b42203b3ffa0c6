package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/period"
	"yclens/internal/lists"
)

// findLosses marks the loads of some states whose rows are not all there, and returns the ids of the months whose sums must be built again.
func (s *Store) findLosses(ctx context.Context, months []*Month, states map[uint64]*monthState) (map[uint64]bool, error) {
	if len(months) == 0 {
		return nil, nil
	}
	if err := s.detachBrokenParts(ctx, spanOf(months), chargesTable, sumsTable); err != nil {
		return nil, err
	}
	var ids []uint64
	for _, m := range months {
		ids = append(ids, m.ids()...)
	}
	counts, err := s.countByID(ctx, fmt.Sprintf("SELECT load, count() FROM %s WHERE %s AND %s GROUP BY load", chargesTable, within(spanOf(months)), hasID("load", ids)))
	if err != nil {
		return nil, err
	}
	incomplete, err := s.withoutAllSums(ctx, months)
	losses := map[uint64]bool{}
	for _, m := range months {
		rows := counts[m.build]
		for _, l := range states[m.id].loads(anyLoad) {
			if l.Lost = l.Lost || counts[l.ID] != l.Rows; l.InForce && !l.Lost {
				rows += l.Rows
			}
		}
		states[m.id].drop(func(l *load) bool { return l.Lost && !l.InForce })
		losses[m.id] = rows != m.storedRows || slices.Contains(incomplete, m)
	}
	return losses, err
}

// brokenParts has the engine test against their checksums the files of a table that have any of some days. It returns
// the days of each part that fails, by name. On a cluster, that is left to its administrator.
func (s *Store) brokenParts(ctx context.Context, table string, days period.Period) (map[string]period.Period, error) {
	broken, partitions := map[string]period.Period{}, map[string]period.Period{}
	if s.db.Local(table) != table || days.Empty() {
		return broken, nil
	}
	err := s.scanEach(ctx, fmt.Sprintf(`SELECT partition_id, toInt32(min(min_date)), toInt32(max(max_date)) FROM system.parts
		WHERE database = currentDatabase() AND table = '%s' AND active AND min_date <= '%s' AND max_date >= '%s' GROUP BY partition_id`, table, days.To, days.From),
		func(rows driver.Rows) error {
			var (
				id          string
				first, last int32
			)
			err := rows.Scan(&id, &first, &last)
			partitions[id] = period.Month(Day(first)).Hull(period.Month(Day(last)))
			return err
		})
	for id, days := range partitions {
		query := fmt.Sprintf("CHECK TABLE %s PARTITION ID %s SETTINGS check_query_single_value_result = 0", table, literal(id))
		err = errors.Join(err, s.scanEach(ctx, query, func(rows driver.Rows) error {
			var (
				part, message string
				passed        uint8
			)
			err := rows.Scan(&part, &passed, &message)
			if err == nil && passed == 0 {
				broken[part] = days
			}
			return err
		}))
	}
	return broken, err
}

// detachBrokenParts turns rows that cannot be read into rows that are missing, which an import can replace.
func (s *Store) detachBrokenParts(ctx context.Context, days period.Period, tables ...string) error {
	for _, table := range tables {
		broken, err := s.brokenParts(ctx, table, days)
		for part := range broken {
			err = errors.Join(err, s.db.Exec(ctx, fmt.Sprintf("ALTER TABLE %s DETACH PART %s", table, literal(part))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mendingRecords reads the manifest or the records of sync. If a file of theirs cannot be read, it sets that aside and
// reads again: the manifest has a second copy, and sync reads again the files that it has no record of.
func (s *Store) mendingRecords(ctx context.Context, read func() error) error {
	err := read()
	if isUnreadable(err) {
		_ = s.detachBrokenRecords(ctx) // another process may have been first
		err = read()
	}
	return err
}

// detachBrokenRecords asks for day 0, which is what the engine gives as the days of a table that has none.
func (s *Store) detachBrokenRecords(ctx context.Context) error {
	return s.detachBrokenParts(ctx, period.Single(0), monthsTable, "billing_files", "billing_sync")
}

// unlistedDays returns the days that have sums but that the manifest does not know, if damage has taken parts from both its copies.
func (s *Snapshot) unlistedDays(ctx context.Context) (found []AccountDays, err error) {
	query := fmt.Sprintf(`SELECT account, arraySort(groupUniqArray(toInt32(day))) FROM %[1]s
		WHERE (SELECT uniqExact(partition_id) FROM system.detached_parts WHERE database = currentDatabase() AND table = '%[2]s') = %[3]d
			AND rollup = 1 AND build GLOBAL NOT IN (SELECT build FROM %[2]s) GROUP BY account, toStartOfMonth(day)`, sumsTable, monthsTable, manifestCopies)
	err = s.store.scanEach(ctx, query, func(rows driver.Rows) error {
		var (
			account string
			numbers []int32
		)
		err := rows.Scan(&account, &numbers)
		days := lists.Filter(lists.Map(numbers, func(n int32) Day { return Day(n) }), func(day Day) bool {
			return !slices.ContainsFunc(s.Between(period.Single(day)), func(m *Month) bool { return m.Account == account && m.Loaded&m.Set(period.Single(day)) != 0 })
		})
		if len(days) > 0 {
			found = append(found, AccountDays{account, days})
		}
		return err
	})
	return found, err
}

// Damage counts every stored row, and returns the days that must be loaded again. With checksums, it also reads every file.
func (s *Snapshot) Damage(ctx context.Context, checksums bool) (damage []AccountDays, err error) {
	if damage, err = s.unlistedDays(ctx); err != nil && !isUnreadable(err) {
		return nil, err
	}
	var unreadable []period.Period
	for _, table := range []string{chargesTable, sumsTable} {
		broken, err := s.store.brokenParts(ctx, table, spanOf(lists.Filter(s.Months, func(*Month) bool { return checksums })))
		if err != nil {
			return nil, err
		}
		for _, days := range broken {
			unreadable = append(unreadable, days)
		}
	}
	isUnreadableIn := func(m *Month) bool {
		return slices.ContainsFunc(unreadable, func(days period.Period) bool { return days.Contains(m.Days.From) })
	}
	for _, run := range batches(s.Months, 20_000, func(m *Month) uint64 { return uint64(len(m.loads)) }) {
		readable := lists.Filter(run, func(m *Month) bool { return !isUnreadableIn(m) })
		ofSums, sumsErr := s.store.withoutAllSums(ctx, readable)
		ofCharges, chargesErr := s.store.withoutAllCharges(ctx, readable)
		if err := errors.Join(sumsErr, chargesErr); isUnreadable(err) && !checksums {
			return s.Damage(ctx, true)
		} else if err != nil {
			return nil, err
		}
		for _, m := range run {
			days := m.damaged
			if isUnreadableIn(m) || slices.Contains(ofSums, m) || slices.Contains(ofCharges, m) {
				days = m.Loaded
			}
			if days != 0 {
				damage = append(damage, AccountDays{m.Account, m.List(days)})
			}
		}
	}
	return damage, nil
}

// Repair builds damaged sums again from their charges, and returns the days whose charges are lost.
// It reads every file with checksums, or if a query of this process has met one that cannot be read.
func (s *Store) Repair(ctx context.Context, checksums bool) ([]AccountDays, error) {
	snapshot, err := s.freshSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	damage, err := snapshot.Damage(ctx, s.metUnreadable.Swap(false) || checksums)
	if len(damage) == 0 {
		return nil, err
	}
	keys := lists.Unique(lists.Map(damage, func(d AccountDays) monthKey { return monthKey{period.Month(d.Days[0]).From, d.Account} }))
	if _, err := s.update(ctx, s.newIDs(), lists.Filter(keys, func(key monthKey) bool { return snapshot.manifest.current[key] != nil }), nil); err != nil {
		return nil, err
	}
	if snapshot, err = s.freshSnapshot(ctx); err != nil {
		return nil, err
	}
	return snapshot.Damage(ctx, false)
}

func (s *Store) freshSnapshot(ctx context.Context) (*Snapshot, error) {
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	return s.mergedSnapshot(ctx, 0)
}
