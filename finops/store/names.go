package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

var namedDimensions = [...]Dimension{Account, Cloud, Folder, Service, SKU}

// naming is an entry while its names are being read.
type naming struct {
	Entry
	namedOn Day
}

func (n naming) with(id, name string, first, last Day) naming {
	n.ID, n.First, n.Last = id, min(cmp.Or(n.First, first), first), max(n.Last, last)
	if name != "" && cmp.Or(cmp.Compare(last, n.namedOn), cmp.Compare(name, n.Name)) > 0 {
		n.Name, n.namedOn = name, last
	}
	return n
}

// namings is a dictionary in the making.
type namings struct {
	byID       [len(namedDimensions)]map[string]naming
	currencies map[string]bool
}

// readNames reads only the days on which some id began or ended. Grouping all days by every name costs
// more than any cost query, and each new process and each load would pay for it.
func (s *Snapshot) readNames(ctx context.Context, scope Scope) (*Dictionary, error) {
	days, err := s.turningDays(ctx, scope)
	if err != nil {
		return nil, err
	}
	found := namings{currencies: map[string]bool{}}
	for i := range found.byID {
		found.byID[i] = map[string]naming{}
	}
	if err := found.read(ctx, s, scope, in("day", days, spellDay)); err != nil {
		return nil, err
	}
	if earlier := found.earlierNames(); earlier != "" {
		if err := found.read(ctx, s, scope, earlier); err != nil {
			return nil, err
		}
	}
	d := &Dictionary{Entries: map[Dimension][]Entry{}, Currencies: slices.Sorted(maps.Keys(found.currencies))}
	for i, dimension := range namedDimensions {
		for _, id := range slices.Sorted(maps.Keys(found.byID[i])) {
			d.Entries[dimension] = append(d.Entries[dimension], found.byID[i][id].Entry)
		}
	}
	return d, nil
}

// turningDays returns days that include the first and the last of every id.
func (s *Snapshot) turningDays(ctx context.Context, scope Scope) ([]Day, error) {
	ends := func(t table, by string) string {
		return fmt.Sprintf("SELECT [min(day), max(day)] AS ends FROM %s WHERE %s GROUP BY %s", t.name, s.where(t, allDays(scope)), by)
	}
	query := fmt.Sprintf("SELECT DISTINCT toInt32(arrayJoin(ends)) FROM (%s UNION ALL %s)",
		ends(servicesTable, "currency, account, cloud, folder, service"), ends(skusTable, "sku"))
	var days []Day
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
		var day int32
		err := rows.Scan(&day)
		days = append(days, Day(day))
		return err
	})
	return days, err
}

// earlierNames selects the rows that name an id which had no name on its last day, as a deleted folder has not.
func (n namings) earlierNames() string {
	var conditions []string
	for i, dimension := range namedDimensions {
		var ids []string
		for id, entry := range n.byID[i] {
			if entry.namedOn != entry.Last {
				ids = append(ids, id)
			}
		}
		if len(ids) > 0 {
			conditions = append(conditions, fmt.Sprintf("%s AND %s_name != ''", in(string(dimension), ids, literal), dimension))
		}
	}
	return strings.Join(conditions, " OR ")
}

// read takes in the ids and names of the rows that meet a condition.
func (n namings) read(ctx context.Context, s *Snapshot, scope Scope, condition string) error {
	columns := "currency"
	for _, dimension := range namedDimensions {
		columns += fmt.Sprintf(", %s, %[1]s_name", dimension)
	}
	query := fmt.Sprintf("SELECT toInt32(min(day)), toInt32(max(day)), %[1]s FROM %s WHERE %s AND (%s) GROUP BY %[1]s",
		columns, skusTable.name, s.where(skusTable, allDays(scope)), condition)
	return s.scanEach(ctx, query, func(rows driver.Rows) error {
		var (
			first, last int32
			currency    string
			ids, names  [len(namedDimensions)]string
		)
		targets := []any{&first, &last, &currency}
		for i := range ids {
			targets = append(targets, &ids[i], &names[i])
		}
		err := rows.Scan(targets...)
		n.currencies[currency] = true
		for i, id := range ids {
			if id != "" {
				n.byID[i][id] = n.byID[i][id].with(id, names[i], Day(first), Day(last))
			}
		}
		return err
	})
}
