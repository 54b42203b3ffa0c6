package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
)

// ResourceInfo describes a billed resource as of its last day.
type ResourceInfo struct {
	Entry                           // only FOCUS exports name resources
	Account, Cloud, Folder, Service string
	Labels                          map[string]string
}

// ResourceQuery selects resources by a filter of their rows, or else by a pattern for their ids and names.
type ResourceQuery struct {
	Scope   Scope
	Until   Day // later days are ignored; zero for no limit
	Filter  Filter
	Fitting Pattern
	Limit   int // zero for no limit
}

// Resources returns the matching resources, sorted by id.
func (s *Snapshot) Resources(ctx context.Context, q ResourceQuery) ([]ResourceInfo, error) {
	days := namesIn(q.Scope)
	days.To = cmp.Or(q.Until, days.To)
	limit := fmt.Sprintf("ORDER BY resource LIMIT %d", cmp.Or(q.Limit, math.MaxInt32))
	if days.Filter = q.Filter; q.Fitting == nil {
		return s.describeResources(ctx, days, limit)
	}
	// Only two columns are read to find the ids. The rest are then read by the table's key.
	days.Filter = Filter{{Dimension: Resource, Patterns: []Pattern{q.Fitting}}}
	p, err := s.plan(ctx, days)
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	var ids []string
	query := fmt.Sprintf("SELECT resource FROM %s GROUP BY resource %s", p.from([]string{"resource"}, "resource != ''"), limit)
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		ids = append(ids, "")
		return rows.Scan(&ids[len(ids)-1])
	})
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	days.Filter = Only(Resource, ids...)
	return s.describeResources(ctx, days, limit)
}

func (s *Snapshot) describeResources(ctx context.Context, q Query, limit string) (resources []ResourceInfo, err error) {
	p, err := s.plan(ctx, q)
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	// Of the rows that last longest, the dearest speaks for the resource; the texts after it only break ties.
	details := []string{"account", "cloud", "folder", "service", "labels"}
	gross, measures := p.amount(Gross)
	query := fmt.Sprintf(`SELECT resource, toInt32(min(day)), toInt32(max(last_day)), argMax(resource_name, (resource_name != '', last_day, resource_name)),
		argMax([%[1]s], (last_day, %[2]s, %[1]s)) FROM %[3]s GROUP BY resource %[4]s`,
		commas(details), gross, p.from(slices.Concat(details, measures, []string{"resource", "resource_name", "day", "last_day"}), "resource != ''"), limit)
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		var (
			r           ResourceInfo
			first, last int32
			latest      []string
		)
		if err := rows.Scan(&r.ID, &first, &last, &r.Name, &latest); err != nil {
			return err
		}
		r.First, r.Last = Day(first), Day(last)
		r.Account, r.Cloud, r.Folder, r.Service, r.Labels = latest[0], latest[1], latest[2], latest[3], export.DecodeLabels(latest[4])
		resources = append(resources, r)
		return nil
	})
	return resources, err
}
