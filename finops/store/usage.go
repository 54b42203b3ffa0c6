package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/shopspring/decimal"

	"yclens/internal/parallel"
)

// SumWithUsage is Sum that also gives the Usage of each row and of the whole result, if all the quantities that q selects
// are in one unit. Quantities are slower to sum than amounts, so they are read only then. Known is the dictionary of q's scope.
func (s *Snapshot) SumWithUsage(ctx context.Context, q Query, known *Dictionary) (*Result, error) {
	if q.hasUsage() || !s.mayHaveOneUnit(q.Filter, known) {
		return s.Sum(ctx, q)
	}
	metered := q
	if metered.withUsage = true; known.units[unitsKey{}].hasOneUnit() {
		return s.Sum(ctx, metered)
	}
	var amounts, withUsage *Result
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) { amounts, err = s.Sum(ctx, q); return err },
		func(ctx context.Context) error {
			units, err := s.twoUnits(ctx, q)
			if err == nil && len(units) == 1 {
				withUsage, err = s.Sum(ctx, metered)
			}
			return err
		})
	return cmp.Or(withUsage, amounts), err
}

// mayHaveOneUnit spares the usual calls a query for their units. It takes a filter on SKUs, resources or workloads to
// be narrow enough, and any other only if its folders, its services or the whole scope have always had one unit.
func (s *Snapshot) mayHaveOneUnit(filter Filter, known *Dictionary) bool {
	return slices.ContainsFunc(filter, func(c Condition) bool {
		var all usageSum
		for _, id := range c.Values {
			all = all.add(known.units[unitsKey{c.Dimension, id}])
		}
		_, isWorkload := s.defined[c.Dimension].(*Workloads)
		return known.units[unitsKey{}].hasOneUnit() || !c.Exclude && (c.Dimension == SKU || c.Dimension == Resource || isWorkload || all.hasOneUnit())
	})
}

// A unitsKey is a folder or a service. The zero key is the whole scope.
type unitsKey struct {
	dimension Dimension
	id        string
}

// readUnits returns the usage of all the plan's rows, and of each folder and service.
func (s *Snapshot) readUnits(ctx context.Context, p *plan) (map[unitsKey]usageSum, error) {
	units := map[unitsKey]usageSum{}
	query := "SELECT folder, service, min(unit), max(unit), sum(abs(quantity)) FROM " +
		p.from([]string{"folder", "service", "unit", "quantity"}, "quantity != 0") + " GROUP BY folder, service"
	return units, s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		var (
			folder, service string
			usage           usageSum
		)
		err := rows.Scan(&folder, &service, &usage.leastUnit, &usage.greatestUnit, &usage.quantity)
		for _, key := range []unitsKey{{}, {Folder, folder}, {Service, service}} {
			units[key] = units[key].add(usage)
		}
		return err
	})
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

func (a usageSum) hasOneUnit() bool { return !a.quantity.IsZero() && a.leastUnit == a.greatestUnit }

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
