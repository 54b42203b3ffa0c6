package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// valuesInMemory is the most values of one dimension that are kept between calls.
const valuesInMemory = 1000

// ValuesNear returns values that a dimension has in a scope: all of them, sorted, or if they are many, those most like a text.
func (s *Snapshot) ValuesNear(ctx context.Context, scope Scope, d Dimension, text string) (values []string, err error) {
	key := s.scopeKey(scope) + hashOf(s.defined.expression(d))
	if cached, ok := s.manifest.values.Load(key); ok {
		values = cached.([]string)
	} else if values, err = s.Values(ctx, scope, d, Containing(""), valuesInMemory+1); err != nil {
		return nil, err
	}
	if s.manifest.values.Store(key, values); len(values) <= valuesInMemory {
		return values, nil
	}
	const nearest = 100
	return s.distinct(ctx, scope, d, s.defined.expression(d),
		fmt.Sprintf("ORDER BY lowerUTF8(value) != lowerUTF8(%[1]s), ngramDistanceCaseInsensitiveUTF8(value, %[1]s), value LIMIT %d", literal(text), nearest))
}

// Values returns the first values, in order, that a dimension has in a scope and that fit a pattern.
func (s *Snapshot) Values(ctx context.Context, scope Scope, d Dimension, pattern Pattern, limit int) ([]string, error) {
	return s.distinct(ctx, scope, d, s.defined.expression(d), fmt.Sprintf("AND %s ORDER BY value LIMIT %d", fitsAny("value", []Pattern{pattern}), limit))
}

// distinct returns the values that an expression of a dimension's columns has in a scope, without the empty one.
// The clauses follow the condition on value.
func (s *Snapshot) distinct(ctx context.Context, scope Scope, d Dimension, expression, clauses string) (values []string, err error) {
	q := namesIn(scope)
	q.By = []Dimension{d}
	p, err := s.plan(ctx, q)
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	columns := slices.Concat(s.defined.columns(q.By), []string{"currency"})
	query := fmt.Sprintf("SELECT DISTINCT %s AS value FROM (SELECT DISTINCT %s FROM %s) WHERE value != '' %s", expression, commas(columns), p.from(columns, ""), clauses)
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	})
	return values, err
}
