package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/period"
)

// A precision is how finely the charges of two files can be matched: as finely as the coarser file tells them apart.
type precision int

const (
	byHour precision = iota
	byResource
	bySKU
	precisions
)

// chargeKeys identify a charge on its day. They leave out amounts, names and labels, which a later export may change.
var chargeKeys = [precisions]string{
	byHour:     "folder, service, sku, resource_key, start, category",
	byResource: "folder, service, sku, resource_key",
	bySKU:      "folder, service, sku",
}

func precisionOf(a, b *source) precision {
	switch {
	case a.General != b.General:
		return bySKU
	case a.Converted || b.Converted || a.Hourly != b.Hourly:
		return byResource
	}
	return byHour
}

// A chargeGroup counts the charges that are in all of some loads and in no other.
type chargeGroup struct {
	loads   []uint64
	charges uint64
	billed  uint64 // those with an amount
	equal   uint64 // those with the same amount in every row
}

// overlaps holds the groups that each load is in, by precision and load id.
type overlaps [precisions]map[uint64][]*chargeGroup

// readOverlaps asks the engine which charges the loads of each contested slot have in common.
func (s *Store) readOverlaps(ctx context.Context, states []*monthState) (*overlaps, error) {
	var contested [precisions][][]*load
	for _, state := range states {
		for _, loads := range bySlot(state.loads(anyLoad)) {
			var needed [precisions]bool
			for i, a := range loads {
				for _, b := range loads[:i] {
					needed[precisionOf(a.source, b.source)] = needed[precisionOf(a.source, b.source)] || a.ID != b.ID
				}
			}
			for p := range precisions {
				if needed[p] {
					contested[p] = append(contested[p], loads)
				}
			}
		}
	}
	o := &overlaps{}
	for p, slots := range contested {
		o[p] = map[uint64][]*chargeGroup{}
		slices.SortFunc(slots, func(a, b []*load) int { return compareSlots(a[0].slot(), b[0].slot()) })
		for _, batch := range batches(slots, rowsPerStatement, func(loads []*load) uint64 { return rowsOf(loads) + loadWeight }) {
			if err := s.readGroups(ctx, precision(p), slices.Concat(batch...), o[p]); err != nil {
				return nil, err
			}
		}
	}
	return o, nil
}

func (s *Store) readGroups(ctx context.Context, p precision, loads []*load, into map[uint64][]*chargeGroup) error {
	query := fmt.Sprintf(`SELECT loads, count(), countIf(billed), countIf(equal) FROM (
			SELECT arraySort(arrayDistinct(groupArray(load))) AS loads, max(net != 0 OR credit != 0) AS billed, min(net) = max(net) AS equal
			FROM %s WHERE %s GROUP BY cityHash64(account, day, %s)
		) GROUP BY loads`, chargesTable, ofLoads(loads), chargeKeys[p])
	return s.scanEach(ctx, query, func(rows driver.Rows) error {
		group := &chargeGroup{}
		err := rows.Scan(&group.loads, &group.charges, &group.billed, &group.equal)
		for _, id := range group.loads {
			into[id] = append(into[id], group)
		}
		return err
	})
}

// ofLoads selects the rows of some loads. The days are only for the index.
func ofLoads(loads []*load) string {
	if len(loads) == 0 {
		return "0"
	}
	days := period.Single(loads[0].Day)
	for _, l := range loads {
		days = days.Hull(period.Single(l.Day))
	}
	return within(days) + " AND " + hasID("load", idsOf(loads))
}

// sharing is what two sources have in common on the days that both have.
type sharing struct {
	shared, equal uint64
	smaller       uint64 // the charges of the source that has fewer
}

func (o *overlaps) between(a, b *source) sharing {
	var (
		s        sharing
		ofA, ofB uint64
		groups   = o[precisionOf(a, b)]
	)
	for _, x := range a.Loads {
		y := b.loadIn(x.slot())
		if y == nil {
			continue
		}
		for _, group := range groups[x.ID] {
			ofA += group.charges
			if slices.Contains(group.loads, y.ID) {
				s.shared, s.equal = s.shared+group.charges, s.equal+group.equal
			}
		}
		for _, group := range groups[y.ID] {
			ofB += group.charges
		}
	}
	s.smaller = min(ofA, ofB)
	return s
}

// unmatched counts the billed charges of a load, and those of them that none of the others has.
func (o *overlaps) unmatched(l *load, others []*load) (all, unmatched uint64) {
	if len(others) == 0 {
		return l.Rows, l.Rows
	}
	p, ids := byHour, idsOf(others)
	for _, other := range others {
		p = max(p, precisionOf(l.source, other.source))
	}
	for _, group := range o[p][l.ID] {
		if all += group.billed; !slices.ContainsFunc(group.loads, func(id uint64) bool { return slices.Contains(ids, id) }) {
			unmatched += group.billed
		}
	}
	return all, unmatched
}
