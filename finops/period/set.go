package period

import "github.com/bits-and-blooms/bitset"

// Set is a set of days. A nil Set is empty, and can be read but not added to.
type Set struct{ days bitset.BitSet }

// Add puts days in the set.
func (s *Set) Add(days ...Day) {
	for _, d := range days {
		s.days.Set(uint(d))
	}
}

// AddAll puts another set's days in the set.
func (s *Set) AddAll(other *Set) { s.days.InPlaceUnion(&other.days) }

// Has reports whether d is in the set.
func (s *Set) Has(d Day) bool { return s != nil && d >= 0 && s.days.Test(uint(d)) }

// Len returns the number of days in the set.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return int(s.days.Count())
}

// Within returns the days of p that are in the set, in order.
func (s *Set) Within(p Period) []Day { return s.pick(p, true) }

// Missing returns the days of p that are not in the set, in order.
func (s *Set) Missing(p Period) []Day { return s.pick(p, false) }

func (s *Set) pick(p Period, in bool) (days []Day) {
	for d := p.From; d <= p.To; d++ {
		if s.Has(d) == in {
			days = append(days, d)
		}
	}
	return days
}
