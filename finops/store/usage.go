package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/shopspring/decimal"

	"yclens/internal/parallel"
)

// SumWithUsage is Sum that also gives the Usage of each row and of the whole result, if q has a filter and all the
// quantities that it selects are in one unit. Quantities are slower to sum than amounts, so they are read only then.
func (s *Snapshot) SumWithUsage(ctx context.Context, q Query) (*Result, error) {
	if len(q.Filter) == 0 || q.hasUsage() {
		return s.Sum(ctx, q)
	}
	var amounts, withUsage *Result
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) { amounts, err = s.Sum(ctx, q); return err },
		func(ctx context.Context) error {
			units, err := s.twoUnits(ctx, q)
			if err == nil && len(units) == 1 {
				metered := q
				metered.withUsage = true
				withUsage, err = s.Sum(ctx, metered)
			}
			return err
		})
	return cmp.Or(withUsage, amounts), err
}

func (q Query) hasUsage() bool { return q.withUsage || slices.Contains(q.By, SKU) }

// A usageSum adds up quantities. They are all in one unit if the least and the greatest of their units are the same.
type usageSum struct {
	quantity                decimal.Decimal
	leastUnit, greatestUnit string
}

func (a usageSum) add(b usageSum) usageSum {
	switch {
	case b.quantity.IsZero():
		return a
	case a.quantity.IsZero():
		return b
	}
	return usageSum{a.quantity.Add(b.quantity), min(a.leastUnit, b.leastUnit), max(a.greatestUnit, b.greatestUnit)}
}

// costing returns the sum as the Usage that has some cost, or none if it has several units.
func (a usageSum) costing(cost decimal.Decimal) Usage {
	if a.leastUnit != a.greatestUnit {
		return Usage{}
	}
	return Usage{a.quantity, a.leastUnit, cost}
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
