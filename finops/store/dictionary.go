package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
	"yclens/internal/fair"
	"yclens/internal/parallel"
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

// namesIn is a query for ids and names, over all loaded days.
func namesIn(scope Scope) Query {
	q := allDays(scope)
	q.namesOnly = true
	return q
}

// Dictionary returns the ids, names and label keys in a scope. It is read once for each version and scope.
func (s *Snapshot) Dictionary(ctx context.Context, scope Scope) (*Dictionary, error) {
	m, key := s.manifest, scope.key()
	m.mu.Lock()
	defer m.mu.Unlock()
	if d, ok := m.dictionaries[key]; ok {
		return d, nil
	}
	ctx = fair.Exempt(ctx) // other callers wait for the lock
	d := &Dictionary{Entries: map[Dimension][]Entry{}}
	names, err := s.plan(ctx, namesIn(scope), "names")
	if err != nil {
		return nil, err
	}
	if len(names.reads) > 0 {
		err = parallel.All(ctx,
			func(ctx context.Context) error { return s.readNames(ctx, names, d) },
			func(ctx context.Context) (err error) {
				d.LabelKeys, err = s.distinctLabels(ctx, scope, fmt.Sprintf("substringIndex(arrayJoin(splitByChar(%s, labels)), %s, 1)",
					literal(export.LabelStart), literal(export.LabelValue)), "ORDER BY value")
				return err
			})
	}
	if err != nil {
		return nil, err
	}
	m.dictionaries[key] = d
	return d, nil
}

// readNames fills in each id with the name of its last day that had one. A deleted folder has none on its last days.
func (s *Snapshot) readNames(ctx context.Context, p *plan, d *Dictionary) error {
	ids := list(namedDimensions[:], Dimension.column) + ",currency"
	query := fmt.Sprintf(`SELECT toUInt8(place), id, argMax(name, (name != '', last, name)), toInt32(min(first)), toInt32(max(last)) FROM (
			SELECT [%[1]s] AS ids, arrayResize(splitByChar(%[2]s, names), length(ids)) AS all_names, min(day) AS first, max(last_day) AS last
			FROM %[3]s GROUP BY %[1]s, names
		) ARRAY JOIN ids AS id, all_names AS name, arrayEnumerate(ids) AS place WHERE id != '' GROUP BY place, id ORDER BY place, id`,
		ids, literal(nameSeparator), p.from(nil, ""))
	return s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		var (
			place       uint8
			entry       Entry
			first, last int32
		)
		if err := rows.Scan(&place, &entry.ID, &entry.Name, &first, &last); err != nil {
			return err
		}
		if entry.First, entry.Last = Day(first), Day(last); int(place) > len(namedDimensions) {
			d.Currencies = append(d.Currencies, entry.ID)
		} else {
			d.Entries[namedDimensions[place-1]] = append(d.Entries[namedDimensions[place-1]], entry)
		}
		return nil
	})
}

// labelsInMemory is the most values of one label key that are kept between calls.
const labelsInMemory = 1000

// LabelValuesNear returns values that a label key has in a scope: all of them, sorted, or if they are many, those most like a text.
func (s *Snapshot) LabelValuesNear(ctx context.Context, scope Scope, key, text string) (values []string, err error) {
	cacheKey := scope.key() + key
	if cached, ok := s.manifest.labelValues.Load(cacheKey); ok {
		values = cached.([]string)
	} else if values, err = s.LabelValues(ctx, scope, key, "", labelsInMemory+1); err != nil {
		return nil, err
	}
	if s.manifest.labelValues.Store(cacheKey, values); len(values) <= labelsInMemory {
		return values, nil
	}
	const nearest = 100
	return s.distinctLabels(ctx, scope, Label(key).expression(),
		fmt.Sprintf("ORDER BY lowerUTF8(value) != lowerUTF8(%[1]s), ngramDistanceCaseInsensitiveUTF8(value, %[1]s), value LIMIT %d", literal(text), nearest))
}

// LabelValues returns the first values, in order, that a label key has in a scope and that contain a text in any letter case.
func (s *Snapshot) LabelValues(ctx context.Context, scope Scope, key, containing string, limit int) ([]string, error) {
	return s.distinctLabels(ctx, scope, Label(key).expression(),
		fmt.Sprintf("AND positionCaseInsensitiveUTF8(value, %s) > 0 ORDER BY value LIMIT %d", literal(containing), limit))
}

func (s Scope) key() string { return fmt.Sprintf("%t%q", s.All, s.Folders) }

// distinctLabels returns the values that an expression of the column labels has in a scope, without the empty one.
// The clauses follow the condition on value.
func (s *Snapshot) distinctLabels(ctx context.Context, scope Scope, expression, clauses string) (values []string, err error) {
	p, err := s.plan(ctx, namesIn(scope), "labels")
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	query := fmt.Sprintf("SELECT DISTINCT %s AS value FROM (SELECT labels FROM %s GROUP BY labels) WHERE value != '' %s", expression, p.from(nil, ""), clauses)
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	})
	return values, err
}
