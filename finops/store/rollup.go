package store

import (
	"context"
	"fmt"
	"slices"

	"yclens/finops/export"
	"yclens/internal/parallel"
)

// A rollup is the charges summed by day or by month, and by some columns. All rollups share one table.
type rollup struct {
	id      uint8 // stored with its rows
	daily   bool
	columns []string
}

func serviceAnd(more ...string) []string {
	return append([]string{"currency", "account", "cloud", "folder", "service"}, more...)
}

// rollups go from the smallest to the largest. The last of the daily ones, and of the monthly, has the columns of the others.
var rollups = []rollup{
	{1, true, serviceAnd()},
	{2, true, serviceAnd("labels")},
	{3, false, serviceAnd("sku", "unit", "names")},
	{4, false, serviceAnd("labels")},
	{5, false, serviceAnd("labels", "resource_key", "resource", "resource_name")},
	{6, false, serviceAnd("labels", "resource_key", "resource", "resource_name", "sku", "unit", "names")},
}

// smallestRollup returns the first rollup that has all the columns.
func smallestRollup(daily bool, columns []string) (rollup, bool) {
	for _, r := range rollups {
		if r.daily == daily && !slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(r.columns, column) }) {
			return r, true
		}
	}
	return rollup{}, false
}

const (
	// rowsPerStatement bounds the memory that the engine needs to group charges.
	rowsPerStatement = 600_000
	// loadWeight makes a load count as that many rows, which bounds the ids in one statement.
	loadWeight = 50
)

// buildSums gives each revision's month its sums: the stored ones if its loads are the same, and else new ones.
func (s *Store) buildSums(ctx context.Context, ids *idSequence, revisions []*revision) error {
	var building []*revision
	for _, r := range revisions {
		m, old := r.month, r.stored
		if r.intact && !m.spread && slices.Equal(slices.Sorted(slices.Values(m.loads)), slices.Sorted(slices.Values(old.loads))) {
			m.build = old.build
		} else if len(m.loads) > 0 {
			m.build, building = ids.next(), append(building, r)
		}
	}
	runs := batches(building, rowsPerStatement, func(r *revision) uint64 { return r.month.storedRows + loadWeight*uint64(len(r.month.loads)) })
	for _, run := range runs {
		months := make([]*Month, len(run))
		for i, r := range run {
			if months[i] = r.month; r.month.spread {
				if err := s.spreadLongRows(ctx, r.month, r.state.loads(inForce)); err != nil {
					return err
				}
			}
		}
		err := parallel.All(ctx,
			func(ctx context.Context) error { return s.db.Exec(withSettings(ctx), insertSums(true, months)) },
			func(ctx context.Context) error { return s.db.Exec(withSettings(ctx), insertSums(false, months)) })
		if err != nil {
			return err
		}
		// The sums count the charges that they were made of, so this also shows that every row was written.
		incomplete, err := s.withoutAllSums(ctx, months)
		if err != nil {
			return err
		}
		if len(incomplete) > 0 {
			return fmt.Errorf("ClickHouse does not show all the rows that were written for %s; nothing was published", incomplete[0].Days)
		}
	}
	return nil
}

// insertSums is the statement that sums the months' charges into the largest daily or monthly rollup, and that into the others.
func insertSums(daily bool, months []*Month) string {
	family := filter(rollups, func(r rollup) bool { return r.daily == daily })
	columns := family[len(family)-1].columns
	var (
		loads, builds []uint64
		nonzero       measureSet
	)
	for _, m := range months {
		for _, id := range m.chargeIDs() {
			loads, builds = append(loads, id), append(builds, m.build)
		}
		nonzero |= m.measures
	}
	measures := append(nonzero.columns(append(slices.Clone(moneyMeasures), export.Quantity)...), "charges")
	kept := make([]string, len(columns))
	for i, column := range columns {
		having := filter(family, func(r rollup) bool { return slices.Contains(r.columns, column) })
		if kept[i] = column; len(having) < len(family) {
			kept[i] = fmt.Sprintf("if(%s, %s, defaultValueOfArgumentType(%[2]s))", in("rollup", having, rollup.sql), column)
		}
	}
	step := ""
	if daily {
		step = ", day"
	}
	return fmt.Sprintf(`INSERT INTO %[1]s (build, rollup, day, last_day, %[2]s, %[3]s)
		SELECT build, rollup, min(first), max(last), %[4]s, %[5]s FROM (
			SELECT %[6]s AS build, min(day) AS first, max(day) AS last, %[2]s, %[7]s%[8]s FROM %[9]s WHERE %[10]s GROUP BY build, %[2]s%[8]s
		) ARRAY JOIN [%[11]s] AS rollup GROUP BY build, rollup, %[4]s%[8]s`,
		sumsTable, commas(columns), commas(measures), commas(kept), commas(each("sum(sum_%s)", measures)),
		lookUp("load", loads, builds), commas(each("sum(%[1]s) AS sum_%[1]s", measures)), step, chargesTable, countedCharges(months),
		list(family, rollup.sql))
}

func (r rollup) sql() string { return fmt.Sprint(r.id) }
