package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// DailySeries is what one group cost on each day that it was billed. It is in floating point, for
// models and never for sums that are shown.
type DailySeries struct {
	Currency string
	Keys     []string // one for each of Query.By
	Days     []int32  // in no order
	Amounts  []float64
}

// Daily returns a series on q's basis for each group of q, sorted by currency and keys. It is several
// times faster than Sum with a daily grain.
func (s *Snapshot) Daily(ctx context.Context, q Query) ([]DailySeries, error) {
	if err := q.validate(); err != nil || len(s.Between(q.From, q.To)) == 0 {
		return nil, err
	}
	t := q.table()
	if slices.ContainsFunc(q.By, Dimension.isLabel) {
		t = rowsTable // the rollups lack the rows without the label
	}
	keys, aliases := s.keyExpressions(t, q), make([]string, 1+len(q.By))
	for i := range keys {
		aliases[i] = fmt.Sprint("key", i)
		keys[i] += " AS " + aliases[i]
	}
	query := fmt.Sprintf(`SELECT %[1]s, groupArray(toInt32(day)), groupArray(amount), sum(counted) FROM (
		SELECT %[2]s, day, toFloat64(%[3]s) AS amount, sum(charges) AS counted FROM %[4]s WHERE %[5]s GROUP BY %[1]s, day) GROUP BY %[1]s`,
		strings.Join(aliases, ", "), strings.Join(keys, ", "), q.Basis.expression(), t.name, s.where(t, q))
	var (
		all    []DailySeries
		groups []Row
	)
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
		var series DailySeries
		group := Row{Keys: make([]string, len(q.By))}
		err := rows.Scan(append(group.keyTargets(), &series.Days, &series.Amounts, &group.charges)...)
		series.Currency, series.Keys = group.Currency, group.Keys
		all, groups = append(all, series), append(groups, group)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b DailySeries) int {
		return cmp.Or(cmp.Compare(a.Currency, b.Currency), slices.Compare(a.Keys, b.Keys))
	})
	return all, s.checkComplete(q, groups)
}

// A Shift is a change in the spend of one service between two sets of days, neither of them empty.
type Shift struct {
	Currency, Service string
	Folders           []string // nil for all
	Usual, Changed    []Day
	Down              bool
}

// A Cause is the resource that moved most in the direction of a Shift, with its SKU that moved most.
type Cause struct {
	Folder, SKU, Resource string
	PerDay                float64 // the size of the resource's move
}

// Causes returns the cause of each shift among the rows of q, in one pass over them.
func (s *Snapshot) Causes(ctx context.Context, q Query, shifts []Shift) ([]Cause, error) {
	if err := q.validate(); err != nil || len(shifts) == 0 {
		return nil, err
	}
	var conditions, weights []string
	for i, shift := range shifts {
		condition := fmt.Sprintf("currency = %s AND service = %s AND %s",
			literal(shift.Currency), literal(shift.Service), in("day", slices.Concat(shift.Usual, shift.Changed), spellDay))
		if shift.Folders != nil {
			condition += " AND " + in("folder", shift.Folders, literal)
		}
		sign := 1
		if shift.Down {
			sign = -1
		}
		conditions = append(conditions, condition)
		weights = append(weights, fmt.Sprintf("(%d, multiIf(NOT (%s), 0, %s, %d / %d, %d / %d))",
			i, condition, in("day", shift.Changed, spellDay), sign, len(shift.Changed), -sign, len(shift.Usual)))
	}
	query := fmt.Sprintf(`SELECT shift, folder, argMax(sku, (part, sku)), resource, round(sum(part), 6) AS moved FROM (
			SELECT toInt32(weight.1) AS shift, folder, sku, resource, round(sum(amount * weight.2), 6) AS part FROM (
				SELECT currency, service, folder, sku, resource, day, toFloat64(%s) AS amount FROM %s WHERE %s AND (%s)
				GROUP BY currency, service, folder, sku, resource, day
			) ARRAY JOIN [%s] AS weight WHERE weight.2 != 0 GROUP BY shift, folder, sku, resource
		) GROUP BY shift, folder, resource ORDER BY moved DESC, resource, folder LIMIT 1 BY shift`,
		q.Basis.expression(), rowsTable.name, s.where(rowsTable, q), strings.Join(conditions, " OR "), strings.Join(weights, ", "))
	causes := make([]Cause, len(shifts))
	return causes, s.scanEach(ctx, query, func(rows driver.Rows) error {
		var (
			shift int32
			cause Cause
		)
		err := rows.Scan(&shift, &cause.Folder, &cause.SKU, &cause.Resource, &cause.PerDay)
		causes[shift] = cause
		return err
	})
}
