package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
	"yclens/internal/fair"
	"yclens/internal/lists"
	"yclens/internal/parallel"
)

// Entry is an id with its latest name, which may be empty, and the days between which it was billed.
type Entry struct {
	ID, Name    string
	First, Last Day
}

// IDs returns the ids of entries.
func IDs(entries []Entry) []string {
	return lists.Map(entries, func(e Entry) string { return e.ID })
}

// Dictionary is what a scope can see, over all loaded days. It is shared between calls; do not change it.
type Dictionary struct {
	Entries    map[Dimension][]Entry // Account, Cloud, Folder, Service and SKU, sorted by id, without the empty id
	LabelKeys  []string              // sorted
	Currencies []string              // sorted

	units     map[unitsKey]usageSum
	committed []Entry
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
	m, key := s.manifest, s.scopeKey(scope)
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
			func(ctx context.Context) (err error) { d.units, err = s.readUnits(ctx, names); return err },
			func(ctx context.Context) (err error) {
				d.LabelKeys, err = s.distinct(ctx, scope, Label(""), fmt.Sprintf("substringIndex(arrayJoin(splitByChar(%s, labels)), %s, 1)",
					literal(export.LabelStart), literal(export.LabelValue)), "ORDER BY value")
				return err
			})
	}
	if err != nil {
		return nil, err
	}
	d.committed = lists.Filter(d.Entries[SKU], isCommitted)
	m.dictionaries[key] = d
	return d, nil
}

// readNames fills in each id with the name of its last day that had one. A deleted folder has none on its last days.
func (s *Snapshot) readNames(ctx context.Context, p *plan, d *Dictionary) error {
	ids := list(namedDimensions[:], s.defined.expression) + ",currency"
	query := fmt.Sprintf(`SELECT toUInt8(place), id, argMax(name, (name != '', last, name)), toInt32(min(first)), toInt32(max(last)) FROM (
			SELECT [%[1]s] AS ids, arrayResize(splitByChar(%[2]s, names), length(ids)) AS all_names, min(day) AS first, max(last_day) AS last
			FROM %[3]s GROUP BY %[1]s, names
		) ARRAY JOIN ids AS id, all_names AS name, arrayEnumerate(ids) AS place WHERE id != '' GROUP BY place, id ORDER BY place, id`,
		ids, literal(nameSeparator), p.from(append(s.defined.columns(namedDimensions[:]), "currency", "names", "day", "last_day"), ""))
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

// scopeKey tells apart scopes that have different rows, also after a dimension was defined anew.
func (s *Snapshot) scopeKey(scope Scope) string { return hashOf(s.defined.where(scope.rows())) }

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
