package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
)

var stepExpressions = map[Grain]string{
	"":      "toInt32(0)",
	Daily:   "toInt32(day)",
	Weekly:  "toInt32(toMonday(day))",
	Monthly: "toInt32(toStartOfMonth(day))",
}

func (b Basis) expression() string {
	switch b {
	case Gross:
		return "sum(cost)"
	case BeforeGrants:
		return "sum(cost) + sum(credit) - sum(grant_credit)"
	default:
		return "sum(cost) + sum(credit)"
	}
}

func (d Dimension) isLabel() bool {
	_, ok := d.LabelKey()
	return ok
}

func (q Query) labels() []Dimension {
	labels := slices.DeleteFunc(q.dimensions(), func(d Dimension) bool { return !d.isLabel() })
	slices.Sort(labels)
	return slices.Compact(labels)
}

// table returns the smallest table that has all the dimensions of q.
func (q Query) table() table {
	labels, bySKU := q.labels(), slices.Contains(q.dimensions(), SKU)
	switch {
	case slices.Contains(q.dimensions(), Resource), len(labels) > 1:
		return rowsTable
	case len(labels) == 1 && (bySKU || slices.Contains(q.Filter[labels[0]], "")):
		return rowsTable
	case len(labels) == 1:
		return q.labelTable()
	case bySKU:
		return skusTable
	}
	return servicesTable
}

// labelTable returns the smaller rollup by label if q has nothing to do with what it leaves out.
func (q Query) labelTable() table {
	if q.Scope.All && !slices.ContainsFunc(q.dimensions(), func(d Dimension) bool { return d != Account && !d.isLabel() }) {
		return labelTotalsTable
	}
	return labelsTable
}

// expression is the value of a dimension in a table.
func (t table) expression(d Dimension) string {
	key, isLabel := d.LabelKey()
	switch {
	case !isLabel:
		return string(d)
	case t.byLabel():
		return "label_value"
	case t.name == rowsTable.name:
		// The value lies between the key, replaced here by one byte that no text has, and the next label. With
		// labels named only once, ClickHouse works this out for each distinct set and not for each row.
		return fmt.Sprintf(`substringIndex(substringIndex(replaceOne(labels, %s, '\xFD'), '\xFD', -1), %s, 1)`,
			literal(export.LabelStart+key+export.LabelValue), literal(export.LabelStart))
	}
	return "''"
}

// keyExpressions lists what q groups by, the currency first.
func (s *Snapshot) keyExpressions(t table, q Query) []string {
	currencies := map[string]bool{}
	for _, load := range s.Between(q.From, q.To) {
		for currency := range load.Totals {
			currencies[currency] = true
		}
	}
	keys := []string{"currency"}
	if len(currencies) == 1 {
		keys[0] = literal(slices.Collect(maps.Keys(currencies))[0]) // a second key doubles the cost of grouping
	}
	for _, dimension := range q.By {
		keys = append(keys, t.expression(dimension))
	}
	return keys
}

// where selects the rows of q in a table. Every read of amounts or names goes through it.
func (s *Snapshot) where(t table, q Query) string {
	conditions := []string{ofLoads(s.Between(q.From, q.To))}
	if !q.Scope.All {
		conditions = append(conditions, "folder != ''", in("folder", q.Scope.Folders, literal))
	}
	for _, dimension := range slices.Sorted(maps.Keys(q.Filter)) {
		conditions = append(conditions, in(t.expression(dimension), q.Filter[dimension], literal))
	}
	if labels := q.labels(); t.byLabel() && len(labels) > 0 {
		key, _ := labels[0].LabelKey()
		conditions = append(conditions, "label_key = "+literal(key))
	}
	return strings.Join(conditions, " AND ")
}

// ofLoads selects the rows of some loads, which are sorted by day.
func ofLoads(loads []Load) string {
	if len(loads) == 0 {
		return "0"
	}
	ids := make([]uint64, len(loads))
	for i := range loads {
		ids[i] = loads[i].id
	}
	slices.Sort(ids)
	// One import numbers its loads in a row, and a range is much cheaper to test than a set.
	selection := fmt.Sprintf("load BETWEEN %d AND %d", ids[0], ids[len(ids)-1])
	if ids[len(ids)-1]-ids[0] != uint64(len(ids)-1) {
		selection = in("load", ids, spellID)
	}
	// A load has one day, so the days are only for the index.
	return fmt.Sprintf("indexHint(day BETWEEN '%s' AND '%s') AND %s", loads[0].Day, loads[len(loads)-1].Day, selection)
}

// scanEach runs a query on the snapshot's loads, and fails if they may have been swept before it ended.
func (s *Snapshot) scanEach(ctx context.Context, query string, scan func(driver.Rows) error) error {
	if err := s.store.scanEach(ctx, query, scan); err != nil {
		return err
	}
	if s.store.now().Sub(s.takenAt) > maxSnapshotAge {
		return errors.New("the billing query took too long to be sure of its rows; ask again")
	}
	return nil
}
