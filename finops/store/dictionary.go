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

// Entry is an id with its latest name, which may be empty, and the days between which it was billed.
type Entry struct {
	ID, Name    string
	First, Last Day
}

// Dictionary is what a scope can see, over all loaded days. It is shared between calls; do not change it.
type Dictionary struct {
	Entries    map[Dimension][]Entry // Account, Cloud, Folder, Service and SKU, sorted by id, without the empty id
	LabelKeys  []string              // sorted
	Currencies []string              // sorted
}

// Name returns the latest name of an id, or "" if it has none.
func (d *Dictionary) Name(dimension Dimension, id string) string {
	entries := d.Entries[dimension]
	if i, ok := slices.BinarySearchFunc(entries, id, func(e Entry, id string) int { return cmp.Compare(e.ID, id) }); ok {
		return entries[i].Name
	}
	return ""
}

func allDays(scope Scope) Query { return Query{To: math.MaxInt32, Scope: scope} }

// Dictionary returns the ids, names and label keys in a scope. It is read once for each version and scope.
func (s *Snapshot) Dictionary(ctx context.Context, scope Scope) (*Dictionary, error) {
	m, key := s.manifest, fmt.Sprintf("%t%q", scope.All, scope.Folders)
	m.mu.Lock()
	defer m.mu.Unlock()
	if d, ok := m.dictionaries[key]; ok {
		return d, nil
	}
	d, err := s.readNames(ctx, scope)
	if err != nil {
		return nil, err
	}
	if d.LabelKeys, err = s.distinct(ctx, "label_key", allDays(scope)); err != nil {
		return nil, err
	}
	m.dictionaries[key] = d
	return d, nil
}

// LabelValues returns the sorted values that a label key has in a scope.
func (s *Snapshot) LabelValues(ctx context.Context, scope Scope, key string) ([]string, error) {
	q := allDays(scope)
	q.By = []Dimension{Label(key)}
	return s.distinct(ctx, "label_value", q)
}

func (s *Snapshot) distinct(ctx context.Context, column string, q Query) ([]string, error) {
	var values []string
	query := fmt.Sprintf("SELECT %[1]s FROM %s WHERE %s GROUP BY %[1]s", column, q.labelTable().name, s.where(q.labelTable(), q))
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	})
	slices.Sort(values)
	return values, err
}

// ResourceInfo describes a billed resource as of its last day.
type ResourceInfo struct {
	Entry                           // only FOCUS exports name resources
	Account, Cloud, Folder, Service string
	Labels                          map[string]string
}

// ResourceQuery selects resources by IDs, else by Name, else by Containing.
type ResourceQuery struct {
	Scope      Scope
	Until      Day      // later days are ignored; zero for no limit
	IDs        []string // exact ids: the fast way
	Name       string   // an id or a name, in any letter case
	Containing string   // a part of an id or a name, in any letter case
	Limit      int      // zero for no limit
}

// Resources returns the matching resources, sorted by id.
func (s *Snapshot) Resources(ctx context.Context, q ResourceQuery) ([]ResourceInfo, error) {
	days := allDays(q.Scope)
	days.To = cmp.Or(q.Until, days.To)
	where := s.where(rowsTable, days) + " AND resource != ''"
	limit := fmt.Sprintf("ORDER BY resource LIMIT %d", cmp.Or(q.Limit, math.MaxInt32))
	ids := q.IDs
	if len(ids) == 0 && q.Name+q.Containing != "" {
		// Only two columns are read to find the ids. The rest are then read by the table's key.
		match := "positionCaseInsensitiveUTF8(%s, " + literal(q.Containing) + ") > 0"
		if q.Name != "" {
			match = "lowerUTF8(%s) = lowerUTF8(" + literal(q.Name) + ")"
		}
		query := fmt.Sprintf("SELECT resource FROM %s WHERE %s AND (%s OR %s) GROUP BY resource %s",
			rowsTable.name, where, fmt.Sprintf(match, "resource"), fmt.Sprintf(match, "resource_name"), limit)
		err := s.scanEach(ctx, query, func(rows driver.Rows) error {
			ids = append(ids, "")
			return rows.Scan(&ids[len(ids)-1])
		})
		if err != nil {
			return nil, err
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return s.describeResources(ctx, where+" AND "+in("resource", ids, literal), limit)
}

func (s *Snapshot) describeResources(ctx context.Context, where, limit string) ([]ResourceInfo, error) {
	// Of the last day's rows the dearest speaks for the resource; the texts after it only break ties.
	details := "account, cloud, folder, service, labels"
	query := fmt.Sprintf(`SELECT resource, toInt32(min(first)), toInt32(max(last)), argMax(resource_name, (resource_name != '', last, resource_name)),
			argMax([%[1]s], (last, dearest, %[1]s))
		FROM (SELECT resource, resource_name, %[1]s, min(day) AS first, max(day) AS last, max((day, cost)) AS dearest
			FROM %[2]s WHERE %[3]s GROUP BY resource, resource_name, %[1]s)
		GROUP BY resource %[4]s`, details, rowsTable.name, where, limit)
	var resources []ResourceInfo
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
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
