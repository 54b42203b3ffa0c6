package store

import (
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/internal/parallel"
)

// SumWithUsage is Sum that also gives the Usage of each row and of the whole result, if q has a filter and all the
// quantities that it selects are in one unit. Quantities are slower to sum than amounts, so they are read only then.
func (s *Snapshot) SumWithUsage(ctx context.Context, q Query) (result *Result, err error) {
	if len(q.Filter) == 0 {
		return s.Sum(ctx, q)
	}
	var units []string
	sum := func(ctx context.Context) (err error) { result, err = s.Sum(ctx, q); return err }
	bySKU := q.hasUsage()
	if bySKU {
		if err = sum(ctx); err == nil {
			units = unitsOf(result.Rows)
		}
	} else {
		err = parallel.All(ctx, sum, func(ctx context.Context) (err error) { units, err = s.twoUnits(ctx, q); return err })
	}
	if err != nil || len(units) != 1 {
		return result, err
	}
	q.withUsage = true
	var byUnit *Result
	tasks := []func(context.Context) error{func(ctx context.Context) (err error) {
		whole := q
		whole.By, whole.Top = nil, 0
		byUnit, err = s.Sum(ctx, whole)
		return err
	}}
	if !bySKU {
		tasks = append(tasks, sum)
	} else { // the rows may be only the top ones
		tasks = append(tasks, func(ctx context.Context) (err error) { units, err = s.twoUnits(ctx, q); return err })
	}
	if err := parallel.All(ctx, tasks...); err != nil || len(units) != 1 {
		return result, err
	}
	result.Usage.Unit = units[0]
	for _, row := range byUnit.Rows {
		result.Usage.Quantity = result.Usage.Quantity.Add(row.Quantity)
	}
	return result, nil
}

func (q Query) hasUsage() bool { return q.withUsage || slices.Contains(q.By, SKU) }

func unitsOf(rows []Row) (units []string) {
	for _, row := range rows {
		if row.Unit != "" && !slices.Contains(units, row.Unit) {
			units = append(units, row.Unit)
		}
	}
	return units
}

// twoUnits returns at most two of the units that the rows of q have a quantity in. The engine stops reading at the second.
func (s *Snapshot) twoUnits(ctx context.Context, q Query) (units []string, err error) {
	q.By = nil
	p, err := s.plan(ctx, q, "unit")
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	query := "SELECT DISTINCT unit FROM " + p.from([]string{"unit"}, "quantity != 0") + " LIMIT 2 SETTINGS max_threads = 1, max_block_size = 8192"
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		units = append(units, "")
		return rows.Scan(&units[len(units)-1])
	})
	return units, err
}
