package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
)

// Sum answers q from the smallest table that can.
func (s *Snapshot) Sum(ctx context.Context, q Query) (*Result, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	if len(s.Between(q.From, q.To)) == 0 {
		return &Result{}, nil
	}
	var (
		rows []Row
		err  error
	)
	switch {
	case q.Top > 0 && slices.Contains(q.By, Resource):
		return s.topResources(ctx, q)
	case q.needsUnlabelled():
		rows, err = s.groupsWithUnlabelled(ctx, q)
	default:
		rows, err = s.groups(ctx, q.table(), q, "1")
	}
	if err != nil {
		return nil, err
	}
	return q.result(rows), s.checkComplete(q, rows)
}

func (q Query) validate() error {
	for _, dimension := range q.dimensions() {
		if !dimension.isLabel() && !slices.Contains(FixedDimensions, dimension) {
			return fmt.Errorf("unknown dimension %q", dimension)
		}
	}
	if _, ok := stepExpressions[q.Grain]; !ok {
		return fmt.Errorf("unknown grain %q", q.Grain)
	}
	if q.Top > 0 && q.Grain != "" {
		return errors.New("a query cannot have both a top and a grain")
	}
	return nil
}

// checkComplete compares an unfiltered answer with the manifest, so that rows lost in ClickHouse cannot pass for a smaller bill.
func (s *Snapshot) checkComplete(q Query, rows []Row) error {
	if !q.unfiltered() {
		return nil
	}
	var want, seen uint64
	for _, load := range s.Between(q.From, q.To) {
		want += load.Rows
	}
	for i := range rows {
		seen += rows[i].charges
	}
	if seen != want {
		return fmt.Errorf("ClickHouse shows %d of the %d billing rows loaded for %s..%s: a replica is behind, or data was lost", seen, want, q.From, q.To)
	}
	return nil
}

// groups returns every group of q in a table, among the rows that also meet a condition.
func (s *Snapshot) groups(ctx context.Context, t table, q Query, condition string) ([]Row, error) {
	keys := append(s.keyExpressions(t, q), stepExpressions[q.Grain]+" AS step")
	selected := slices.Clone(keys)
	for _, column := range measureColumns[:export.Quantity] {
		selected = append(selected, "sum("+column+")")
	}
	selected = append(selected, "sum(charges)")
	bySKU := slices.Contains(q.By, SKU)
	if bySKU {
		// Grouping by unit too, and merging below, is much faster than comparing units in an aggregate.
		keys, selected = append(keys, "unit"), append(selected, "sum(quantity)", "unit")
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s GROUP BY %s",
		strings.Join(selected, ", "), t.name, s.where(t, q), condition, strings.Join(keys, ", "))

	var groups []Row
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
		row := Row{Keys: make([]string, len(q.By))}
		var step int32
		targets := append(row.keyTargets(), &step)
		for _, field := range row.fields() {
			targets = append(targets, field)
		}
		if targets = append(targets, &row.charges); bySKU {
			targets = append(targets, &row.Quantity, &row.Unit)
		}
		err := rows.Scan(targets...)
		row.Day, row.MeteredCost = Day(step), row.Cost
		if row.Quantity.IsZero() {
			row.Usage = Usage{}
		}
		groups = append(groups, row)
		return err
	})
	if bySKU {
		groups = merge(groups)
	}
	return groups, err
}

func (r *Row) keyTargets() []any {
	targets := []any{&r.Currency}
	for i := range r.Keys {
		targets = append(targets, &r.Keys[i])
	}
	return targets
}

// merge adds up the rows of each group, and drops groups that are left with no charges.
func merge(rows []Row) []Row {
	type identity struct {
		currency, keys string
		day            Day
	}
	places := map[identity]int{}
	merged := rows[:0]
	for _, row := range rows {
		id := identity{row.Currency, strings.Join(row.Keys, export.LabelStart), row.Day}
		at, ok := places[id]
		if !ok {
			places[id], merged = len(merged), append(merged, row)
			continue
		}
		first := &merged[at]
		first.Amounts, first.Usage, first.charges = first.Add(row.Amounts), first.with(row.Usage), first.charges+row.charges
	}
	return slices.DeleteFunc(merged, func(row Row) bool { return row.charges == 0 })
}

// topResources ranks on one amount, which reads a fraction of the columns, and then sums only the winners in full.
func (s *Snapshot) topResources(ctx context.Context, q Query) (*Result, error) {
	keys := s.keyExpressions(rowsTable, q)
	query := fmt.Sprintf(`SELECT %[1]s, count() OVER (PARTITION BY %[2]s) FROM %[3]s WHERE %[4]s GROUP BY %[1]s
		ORDER BY abs(%[5]s) DESC, %[1]s LIMIT %[6]d BY %[2]s`,
		strings.Join(keys, ", "), keys[0], rowsTable.name, s.where(rowsTable, q), q.Basis.expression(), q.Top)
	var resources []string
	counts := map[string]uint64{}
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
		row := Row{Keys: make([]string, len(q.By))}
		var count uint64
		err := rows.Scan(append(row.keyTargets(), &count)...)
		resources, counts[row.Currency] = append(resources, row.Keys[slices.Index(q.By, Resource)]), count
		return err
	})
	if err != nil {
		return nil, err
	}
	rows, err := s.groups(ctx, rowsTable, q, in("resource", resources, literal))
	if err != nil {
		return nil, err
	}
	result := q.result(rows)
	q.By, q.Top = nil, 0
	whole, err := s.Sum(ctx, q)
	if err != nil {
		return nil, err
	}
	for currency, total := range whole.Totals {
		result.Totals[currency] = Total{total.Amounts, int(counts[currency])}
	}
	return result, nil
}

func (q Query) result(rows []Row) *Result {
	if len(rows) == 0 {
		return &Result{}
	}
	result := &Result{Totals: map[string]Total{}}
	for i := range rows {
		rows[i].size = rows[i].On(q.Basis).Abs()
	}
	slices.SortFunc(rows, func(a, b Row) int {
		if order := cmp.Or(cmp.Compare(a.Currency, b.Currency), cmp.Compare(a.Day, b.Day)); order != 0 {
			return order
		}
		return cmp.Or(b.size.Cmp(a.size), slices.Compare(a.Keys, b.Keys))
	})
	for _, row := range rows {
		total := result.Totals[row.Currency]
		result.Totals[row.Currency] = Total{total.Add(row.Amounts), total.Groups + 1}
		if q.Top <= 0 || total.Groups < q.Top {
			result.Rows = append(result.Rows, row)
		}
	}
	return result
}

func (q Query) unfiltered() bool { return q.Scope.All && len(q.Filter) == 0 }

func (q Query) dimensions() []Dimension {
	return slices.Concat(q.By, slices.Sorted(maps.Keys(q.Filter)))
}
