package store

import (
	"slices"
	"time"

	"yclens/internal/lists"
)

// add enters a source in the state, to be resolved with the others. Rows that are stored already are used again.
func (m *monthState) add(next *source, now time.Time) {
	for _, old := range m.Sources {
		if old.Name != next.Name {
			continue
		}
		// A run that the provider vouches for is another version even if one of its chunks has not changed.
		otherRun := old.CertainRun && next.CertainRun && old.Run != next.Run && old.Series != ""
		same := !otherRun && old.within(next) && (next.within(old) || old.ModifiedAt.Equal(next.ModifiedAt))
		if same {
			next.takeOver(old, now)
		}
		for _, l := range old.Loads {
			if twin := next.loadIn(l.slot()); twin != nil && twin.sameRows(l) && !l.Lost {
				twin.ID = l.ID
			}
		}
		old.Loads = slices.DeleteFunc(old.Loads, func(l *load) bool {
			// Reading a damaged day again repairs it.
			if twin := next.loadIn(l.slot()); l.Lost && twin != nil && twin.sameRows(l) {
				twin.InForce = l.InForce
				return true
			}
			return same || old.Hold != nil && !l.InForce && !old.ModifiedAt.After(next.ModifiedAt)
		})
	}
	m.Sources = append(m.Sources, next)
	m.drop(func(l *load) bool { return !l.InForce && l.source.Hold != nil && now.Sub(l.source.SeenAt) > heldFor })
}

// takeOver makes the source stand for an earlier reading of the same rows.
func (s *source) takeOver(old *source, now time.Time) {
	s.SeenAt = old.SeenAt
	s.settled = old.Hold != nil && old.Hold.Rewrite && now.Sub(old.SeenAt) >= settlingTime
	if old.CertainRun && !s.CertainRun {
		s.Run, s.CertainRun, s.Series = old.Run, true, old.Series
	}
	if old.ModifiedAt.After(s.ModifiedAt) {
		s.ModifiedAt = old.ModifiedAt
	}
	for _, l := range old.Loads {
		twin := s.loadIn(l.slot())
		twin.InForce = l.InForce
		if l.ExportedAt.After(twin.ExportedAt) {
			twin.ExportedAt = l.ExportedAt
		}
	}
}

// dropReloaded removes the loads of format 1 whose files have been read again. They cannot be matched row by row.
func (m *monthState) dropReloaded() {
	reloaded := map[*load]bool{}
	for _, old := range m.loads(func(l *load) bool { return l.source.Converted }) {
		again := m.loads(func(l *load) bool {
			return !l.source.Converted && l.slot() == old.slot() && sameFile(l.source, old.source)
		})
		reloaded[old] = rowsOf(again) >= old.Rows && !newestModified(again).Before(old.source.ModifiedAt)
	}
	m.drop(func(l *load) bool { return reloaded[l] })
}

func newestModified(loads []*load) time.Time {
	return slices.MaxFunc(loads, func(a, b *load) int { return a.source.ModifiedAt.Compare(b.source.ModifiedAt) }).source.ModifiedAt
}

// clearFor removes what other files have for the days of the given sources, so that those become the whole of their days.
// The other parts of a file that is being rewritten stay.
func (m *monthState) clearFor(given []*source) {
	replaced := map[*load]bool{}
	for _, loads := range bySlot(m.loads(anyLoad)) {
		isGiven := func(l *load) bool { return slices.Contains(given, l.source) }
		own := lists.Filter(loads, isGiven)
		isRewritten := func(l *load) bool {
			return !isGiven(l) && slices.ContainsFunc(own, func(o *load) bool { return sameFile(o.source, l.source) })
		}
		rewritesAPart := slices.ContainsFunc(loads, func(l *load) bool { return l.InForce && isRewritten(l) })
		for _, l := range loads {
			inSameRun := slices.ContainsFunc(own, func(o *load) bool { return o.InForce && o.source.Series != "" && o.source.Run == l.source.Run })
			otherPart := l.InForce && !isRewritten(l) && (rewritesAPart || inSameRun)
			replaced[l] = len(own) > 0 && !isGiven(l) && !otherPart
		}
	}
	m.drop(func(l *load) bool { return replaced[l] })
}
