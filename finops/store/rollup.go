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
	// It is summed from the parent rollup or, if it has none, from the charges by key, which stands for all its columns.
	parent uint8
	key    string
}

func serviceAnd(more ...string) []string {
	return append([]string{"currency", "account", "cloud", "folder", "service"}, more...)
}

// rollups go from the smallest to the largest.
var rollups = []rollup{
	{id: 1, parent: 2, daily: true, columns: serviceAnd()},
	{id: 2, key: "labels_key", daily: true, columns: serviceAnd("labels")},
	{id: 3, parent: 7, columns: serviceAnd("sku", "unit", "names")},
	{id: 4, parent: 7, columns: serviceAnd("labels")},
	{id: 5, parent: 7, columns: serviceAnd("labels", "resource_key", "resource", "resource_name")},
	{id: 6, parent: 7, columns: serviceAnd("labels", "sku", "unit")},
	{id: 7, key: "line_key", columns: serviceAnd("labels", "resource_key", "resource", "resource_name", "sku", "unit", "names")},
}

// smallestRollup returns the first rollup that has all the columns.
func smallestRollup(daily bool, columns []string) (rollup, bool) {
	for _, r := range rollups {
		if r.daily == daily && !slices.ContainsFunc(columns, func(column string) bool { return column != "day" && !slices.Contains(r.columns, column) }) {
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
	var months []*Month
	for _, r := range revisions {
		m, old := r.month, r.stored
		if r.intact && !m.spread && slices.Equal(slices.Sorted(slices.Values(m.loads)), slices.Sorted(slices.Values(old.loads))) {
			m.build = old.build
			continue
		}
		if len(m.loads) == 0 {
			continue
		}
		if m.build, months = ids.next(), append(months, m); m.spread {
			if err := s.spreadLongRows(ctx, m, r.state.loads(inForce)); err != nil {
				return err
			}
		}
	}
	// A parent has far fewer rows than the charges, so more months are summed from it at once, which leaves fewer parts.
	const parentShrinks = 12
	for _, fromCharges := range []bool{true, false} {
		limit := uint64(rowsPerStatement)
		if !fromCharges {
			limit *= parentShrinks
		}
		var statements []string
		for _, run := range batches(months, limit, func(m *Month) uint64 { return m.storedRows + loadWeight*uint64(len(m.loads)) }) {
			for _, r := range rollups {
				if fromCharges == (r.parent == 0) {
					statements = append(statements, r.insert(run))
				}
			}
		}
		if err := parallel.Run(ctx, len(statements), 2, func(ctx context.Context, i int) error { return s.db.Exec(withSettings(ctx), statements[i]) }); err != nil {
			return err
		}
	}
	// The sums count the charges that they were made of, so this also shows that every row was written.
	incomplete, err := s.withoutAllSums(ctx, months)
	if len(incomplete) > 0 && err == nil {
		return errNotWritten(incomplete[0])
	}
	return err
}

func errNotWritten(m *Month) error {
	return fmt.Errorf("ClickHouse does not show all the rows that were written for %s; nothing was published", m.Days)
}

// insert is the statement that writes the rollup's rows for some months.
func (r rollup) insert(months []*Month) string {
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
	build, texts, keys := lookUp("load", loads, builds), each("any(%s)", r.columns), []string{r.key}
	source := chargesTable + " WHERE " + countedCharges(months)
	if r.parent != 0 {
		build, texts, keys = "build", r.columns, r.columns
		source = sumsTable + " WHERE " + rollup{id: r.parent}.rowsOf(months, spanOf(months))
	}
	if r.daily {
		keys = append(slices.Clip(keys), "day")
	}
	measures := append(nonzero.columns(append(slices.Clone(moneyMeasures), export.Quantity)...), "charges")
	return fmt.Sprintf(`INSERT INTO %s (build, rollup, day, last_day, %s) SELECT %s AS id, %d, min(day), max(last_day), %s FROM %s GROUP BY id, %s
		SETTINGS max_threads = 1, max_bytes_before_external_group_by = %d`,
		sumsTable, commas(r.columns, measures), build, r.id, commas(texts, each("sum(%s)", measures)), source, commas(keys), 256<<20)
}
