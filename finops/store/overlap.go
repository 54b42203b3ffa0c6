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
	// The last three are not steps of that scale, but second looks at files that seem to share nothing.
	byAmount        // finds a file whose SKUs or services go by other names
	byResourceAlone // finds a file whose resources were billed again under other SKUs
	byMonth         // finds the daily rows of a file with monthly ones
	precisions
)

// chargeKeys identify a charge. They leave out what a later export may change, such as labels and names.
var chargeKeys = [precisions]string{
	byHour:          "day, folder, service, sku, lower(resource), start, category",
	byResource:      "day, folder, service, sku, lower(resource)",
	bySKU:           "day, folder, service, sku",
	byAmount:        "day, folder, lower(resource), start, net",
	byResourceAlone: "day, folder, lower(resource), start, if(resource = '', load, 0)",
	byMonth:         "toStartOfMonth(day), folder, service, sku",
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

// readOverlaps asks the engine which charges the files of each month have in common.
func (s *Store) readOverlaps(ctx context.Context, states []*monthState) (*overlaps, error) {
	o := &overlaps{}
	for p := range precisions {
		var contested [][]*load
		for _, state := range states {
			contested = append(contested, o.contested(state, p)...)
		}
		o[p] = map[uint64][]*chargeGroup{}
		slices.SortFunc(contested, func(a, b []*load) int { return compareSlots(a[0].slot(), b[0].slot()) })
		for _, batch := range batches(contested, rowsPerStatement, func(loads []*load) uint64 { return rowsOf(loads) + loadWeight }) {
			if err := s.readGroups(ctx, p, slices.Concat(batch...), o[p]); err != nil {
				return nil, err
			}
		}
	}
	return o, nil
}

// contested returns the sets of loads that have to be matched at a precision, given what the finer ones have shown.
func (o *overlaps) contested(state *monthState, p precision) (sets [][]*load) {
	if p == byMonth {
		if slices.ContainsFunc(state.Sources, func(s *source) bool { return s.Monthly != state.Sources[0].Monthly }) {
			sets = append(sets, state.loads(anyLoad))
		}
		return sets
	}
	needsMatching := func(a, b *load) bool {
		if p == byAmount || p == byResourceAlone {
			return !inOneRun(a.source, b.source) && !sameFile(a.source, b.source) && o.between(a.source, b.source).shared == 0
		}
		return precisionOf(a.source, b.source) == p
	}
	for _, loads := range bySlot(state.loads(anyLoad)) {
		if slices.ContainsFunc(loads, func(a *load) bool {
			return slices.ContainsFunc(loads, func(b *load) bool { return a.ID != b.ID && needsMatching(a, b) })
		}) {
			sets = append(sets, loads)
		}
	}
	return sets
}

func (s *Store) readGroups(ctx context.Context, p precision, loads []*load, into map[uint64][]*chargeGroup) error {
	query := fmt.Sprintf(`SELECT loads, count(), countIf(billed), countIf(equal) FROM (
			SELECT arraySort(arrayDistinct(groupArray(load))) AS loads, max(net != 0 OR credit != 0) AS billed, min(net) = max(net) AS equal
			FROM %s WHERE %s GROUP BY cityHash64(account, %s)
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

func (o *overlaps) between(a, b *source) sharing { return o.at(precisionOf(a, b), a, b) }

func (o *overlaps) at(p precision, a, b *source) sharing {
	var (
		s        sharing
		ofA, ofB uint64
		groups   = o[p]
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

// shareAMonthsCharge reports whether two sources bill one thing, on whichever days.
func (o *overlaps) shareAMonthsCharge(a, b *source) bool {
	others := idsOf(b.Loads)
	return slices.ContainsFunc(a.Loads, func(l *load) bool {
		return slices.ContainsFunc(o[byMonth][l.ID], func(group *chargeGroup) bool {
			return slices.ContainsFunc(group.loads, func(id uint64) bool { return slices.Contains(others, id) })
		})
	})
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
