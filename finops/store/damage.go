package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/period"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// The engine sets a broken part of a table aside and goes on without its rows. So before a month's charges or sums are
// first read, they are counted against the manifest, and again whenever the size of a table has changed.

type tableSizes struct{ months, charges, sums uint64 }

// verification remembers the months that were found whole while the tables had some sizes.
type verification struct {
	sizes         tableSizes
	charges, sums sync.Map // by Month.id
}

// AccountDays is some days of one account.
type AccountDays struct {
	Account string
	Days    []Day
}

func damageError(days []Day) error {
	slices.Sort(days)
	return damagedDays(period.FormatDays(slices.Compact(days)))
}

func damagedDays(days string) *op.Error {
	return op.Errorf(op.Unavailable, "the stored billing data of %s is damaged, so no sum is given", days).
		WithHint("Do not retry or guess; an administrator must import or sync those days again. yclens doctor lists them.")
}

// unreadableCodes are the engine's errors for a file that was damaged in place, or while the engine ran.
var unreadableCodes = []proto.Error{
	proto.ErrChecksumDoesntMatch, proto.ErrCannotReadAllData, proto.ErrCorruptedData, proto.ErrUnknownCodec, proto.ErrCannotDecompress,
	proto.ErrTooLargeSizeCompressed, proto.ErrFileDoesntExist, proto.ErrArgumentOutOfBound, proto.ErrCannotSeekThroughFile,
}

func isUnreadable(err error) bool {
	exception, ok := errors.AsType[*ch.Exception](err)
	return ok && (slices.Contains(unreadableCodes, proto.Error(exception.Code)) || strings.Contains(exception.Message, "while reading from part"))
}

func explainUnreadable(err error, days period.Period) error {
	if isUnreadable(err) {
		return damagedDays("some of " + days.String()).WithCause(err)
	}
	return err
}

// verify fails unless ClickHouse has all the sums of some months and all the charges of others.
func (s *Snapshot) verify(ctx context.Context, ofSums, ofCharges []*Month) error {
	var days []Day
	for _, table := range []struct {
		months     []*Month
		whole      *sync.Map
		incomplete func(context.Context, []*Month) ([]*Month, error)
	}{{ofSums, &s.verified.sums, s.store.withoutAllSums}, {ofCharges, &s.verified.charges, s.store.withoutAllCharges}} {
		unknown := lists.Filter(table.months, func(m *Month) bool { _, known := table.whole.Load(m.id); return !known })
		incomplete, err := table.incomplete(ctx, unknown)
		if err != nil {
			return explainUnreadable(err, spanOf(unknown))
		}
		for _, m := range unknown {
			if slices.Contains(incomplete, m) {
				days = append(days, m.List(m.Loaded)...)
			} else {
				table.whole.Store(m.id, true)
			}
		}
	}
	switch {
	case len(days) == 0:
		return nil
	case s.store.now().Sub(s.takenAt) > maxSnapshotAge:
		return errStale
	}
	return damageError(days)
}

// withoutAllSums returns those of the months that lack some of their sums.
func (s *Store) withoutAllSums(ctx context.Context, months []*Month) ([]*Month, error) {
	if len(months) == 0 {
		return nil, nil
	}
	counts, err := s.countByID(ctx, fmt.Sprintf("SELECT build, sum(charges) FROM %s WHERE %s AND %s GROUP BY build",
		sumsTable, within(spanOf(months)), hasID("build", buildsOf(months))))
	return lists.Filter(months, func(m *Month) bool { return counts[m.build] != m.summedRows*uint64(len(rollups)) }), err
}

// withoutAllCharges returns those of the months that lack some of their charges.
func (s *Store) withoutAllCharges(ctx context.Context, months []*Month) ([]*Month, error) {
	if len(months) == 0 {
		return nil, nil
	}
	counts, err := s.countByID(ctx, fmt.Sprintf("SELECT load, count() FROM %s WHERE %s GROUP BY load", chargesTable, storedCharges(months)))
	return lists.Filter(months, func(m *Month) bool {
		var rows uint64
		for _, id := range m.chargeIDs() {
			rows += counts[id]
		}
		return rows != m.storedRows
	}), err
}

// findLosses marks the loads of some states whose rows are not all there, and returns the ids of the months whose sums must be built again.
func (s *Store) findLosses(ctx context.Context, months []*Month, states map[uint64]*monthState) (map[uint64]bool, error) {
	if len(months) == 0 {
		return nil, nil
	}
	if err := s.detachBrokenParts(ctx, months); err != nil {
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
func (s *Store) detachBrokenParts(ctx context.Context, months []*Month) error {
	for _, table := range []string{chargesTable, sumsTable} {
		broken, err := s.brokenParts(ctx, table, spanOf(months))
		for part := range broken {
			err = errors.Join(err, s.db.Exec(ctx, fmt.Sprintf("ALTER TABLE %s DETACH PART %s", table, literal(part))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Damage counts every stored row, and returns the days that must be loaded again. With checksums, it also reads every file.
func (s *Snapshot) Damage(ctx context.Context, checksums bool) (damage []AccountDays, err error) {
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
func (s *Store) Repair(ctx context.Context) ([]AccountDays, error) {
	find := func() ([]AccountDays, error) {
		snapshot, err := s.freshSnapshot(ctx)
		if err != nil {
			return nil, err
		}
		return snapshot.Damage(ctx, false)
	}
	damage, err := find()
	if len(damage) == 0 {
		return nil, err
	}
	keys := make([]monthKey, len(damage))
	for i, d := range damage {
		keys[i] = monthKey{period.Month(d.Days[0]).From, d.Account}
	}
	if _, err := s.update(ctx, s.newIDs(), keys, nil); err != nil {
		return nil, err
	}
	return find()
}

func (s *Store) freshSnapshot(ctx context.Context) (*Snapshot, error) {
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	return s.mergedSnapshot(ctx, 0)
}
