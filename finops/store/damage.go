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

func (s *Store) explainUnreadable(err error, days period.Period) error {
	if isUnreadable(err) {
		s.metUnreadable.Store(true)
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
			return s.store.explainUnreadable(err, spanOf(unknown))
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
