package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
	"yclens/finops/period"
)

// format1Tables begins with the manifest. Once that is dropped, the conversion is complete.
var format1Tables = []string{"billing_loads", "billing_rows", "billing_skus", "billing_labels", "billing_label_totals", "billing_services", "billing_objects"}

// convertFormat1 moves the data of storage format 1 into today's tables, a month at a time, and then drops the old ones.
// It goes on where an interrupted run stopped, and several processes may run it at once.
func (s *Store) convertFormat1(ctx context.Context) error {
	if s.converted.Load() {
		return nil
	}
	if err := s.converting.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.converting.Release(1)
	left, err := s.format1TablesLeft(ctx)
	// A large store takes longer than one call may, so only a cancellation stops the conversion itself.
	unhurried, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})()
	if err == nil && slices.Contains(left, format1Tables[0]) {
		if err = s.convertLoads(unhurried); err != nil {
			if left, again := s.format1TablesLeft(unhurried); again == nil && !slices.Contains(left, format1Tables[0]) {
				err = nil // another process finished first, and dropped the tables
			}
		}
	}
	for _, table := range format1Tables {
		for _, name := range slices.Compact([]string{table, s.db.Local(table)}) {
			if err == nil && slices.Contains(left, name) {
				err = s.db.ExecEach(unhurried, "DROP TABLE IF EXISTS "+name+" SYNC SETTINGS max_table_size_to_drop = 0")
			}
		}
	}
	if err != nil {
		return fmt.Errorf("convert the billing data of storage format 1: %w", err)
	}
	s.converted.Store(true)
	return nil
}

func (s *Store) format1TablesLeft(ctx context.Context) (left []string, err error) {
	names := slices.Clone(format1Tables)
	for _, table := range format1Tables {
		names = append(names, s.db.Local(table))
	}
	err = s.scanEach(ctx, "SELECT name FROM system.tables WHERE database = currentDatabase() AND "+in("name", names, literal), func(rows driver.Rows) error {
		left = append(left, "")
		return rows.Scan(&left[len(left)-1])
	})
	return left, err
}

func (s *Store) convertLoads(ctx context.Context) error {
	var months []int32
	err := s.scanEach(ctx, "SELECT DISTINCT toInt32(toStartOfMonth(toDate(day))) AS month FROM billing_loads ORDER BY month", func(rows driver.Rows) error {
		months = append(months, 0)
		return rows.Scan(&months[len(months)-1])
	})
	if err != nil {
		return err
	}
	for _, first := range months {
		if err := s.convertMonth(ctx, period.Month(Day(first))); err != nil {
			return err
		}
	}
	// FOCUS files are left unmarked, so that the next sync reads what format 1 dropped: their other parts, and EffectiveCost.
	// Format 1 did not tell a failed sync by hand from a followed export. A followed one is synced again when the server starts.
	return errors.Join(
		s.db.Exec(withSettings(ctx), `INSERT INTO billing_files SELECT origin, name, stamp, [], 0, 65535, seen_at FROM billing_objects
			WHERE (SELECT countIf(format = 'focus') FROM billing_loads) = 0`),
		s.db.Exec(ctx, "INSERT INTO billing_sync SELECT 1, checked_at, changed_at, stale_after, problem FROM billing_sync WHERE id = 0"),
		s.db.ExecEach(ctx, "ALTER TABLE "+s.db.Local("billing_sync")+" DELETE WHERE id = 0 SETTINGS mutations_sync = 1"))
}

func (s *Store) convertMonth(ctx context.Context, days period.Period) error {
	var rows []format1Load
	query := fmt.Sprintf("SELECT * FROM billing_loads WHERE day BETWEEN %d AND %d ORDER BY loaded_at, id", days.From, days.To)
	if err := s.db.Select(ctx, &rows, query); err != nil {
		return err
	}
	snapshot, err := s.snapshotWithin(ctx, 0)
	if err != nil {
		return err
	}
	byAccount := map[string][]*format1Load{}
	for i, row := range rows {
		if snapshot.manifest.current[monthKey{days.From, row.Account}] == nil {
			byAccount[row.Account] = append(byAccount[row.Account], &rows[i])
		}
	}
	states := map[monthKey]*monthState{}
	for account, loads := range byAccount {
		states[monthKey{days.From, account}] = replayFormat1(loads)
	}
	keys := slices.SortedFunc(maps.Keys(states), compareKeys)
	for _, batch := range batches(keys, rowsPerStatement, func(key monthKey) uint64 { return rowsOf(states[key].loads(anyLoad)) }) {
		var loads []*load
		for _, key := range batch {
			loads = append(loads, states[key].loads(anyLoad)...)
		}
		ids := s.newIDs()
		if err := s.copyFormat1Rows(ctx, loads, ids); err != nil {
			return err
		}
		_, err := s.update(ctx, ids, batch, func(r *revision) {
			if r.stored == nil {
				*r.state = *states[r.key]
				r.before = r.state.loads(inForce)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyFormat1Rows copies the loads' rows under new ids, so that a second attempt cannot add to the first. Label keys become lower case.
func (s *Store) copyFormat1Rows(ctx context.Context, loads []*load, ids *idSequence) error {
	selected, oldIDs := ofLoads(loads), idsOf(loads)
	for _, l := range loads {
		l.ID = ids.next()
	}
	const (
		place  = "load, cloud, folder, service, sku"
		same   = "day, currency, account, cloud, folder, service, sku, unit, resource, resource_name, credit, grant_credit, volume_credit, cud_credit, misc_credit, quantity"
		pairs  = `arraySort(arrayMap(p -> (lowerUTF8(substringIndex(p, '\xFE', 1)), substringIndex(p, '\xFE', -1)), arrayFilter(p -> p != '', splitByChar('\xFF', toString(labels)))))`
		folded = `arrayStringConcat(arrayMap((p, n) -> if(n = 1, concat('\xFF', p.1, '\xFE', p.2), ''), pairs, arrayEnumerateUniq(arrayMap(p -> p.1, pairs)))) || '\xFF'`
	)
	labels := "labels"
	if slices.ContainsFunc(loads, func(l *load) bool { return l.source.Format == export.FOCUS }) {
		labels = fmt.Sprintf("if(empty(%s AS pairs), '', %s)", pairs, folded)
	}
	err := s.db.Exec(withSettings(ctx), fmt.Sprintf(`INSERT INTO %[1]s (load, net, resource_key, labels_key, line_key, labels, names, %[2]s)
		SELECT %[3]s, cost + credit, xxHash64(resource), sipHash64(currency, account, cloud, folder, service, labels) AS labels_key,
			sipHash64(labels_key, sku, unit, resource, resource_name, names), %[4]s, names, %[2]s
		FROM (SELECT * FROM billing_rows WHERE %[5]s) AS charges
		LEFT JOIN (
			SELECT %[6]s, concatWithSeparator('\xFF', max(account_name), max(cloud_name), max(folder_name), max(service_name), max(sku_name)) AS names
			FROM billing_skus WHERE %[5]s GROUP BY %[6]s
		) AS named USING (%[6]s)`, chargesTable, same, lookUp("load", oldIDs, idsOf(loads)), labels, selected, place))
	if err != nil {
		return err
	}
	counts, err := s.countByID(ctx, fmt.Sprintf("SELECT load, count() FROM %s WHERE %s GROUP BY load", chargesTable, ofLoads(loads)))
	for _, l := range loads {
		l.Lost = counts[l.ID] != l.Rows
	}
	return err
}
