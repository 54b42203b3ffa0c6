package store

import (
	"slices"
	"time"
)

// add enters a source in the state, to be resolved with the others. Rows that are stored already are used again.
func (m *monthState) add(next *source, now time.Time) {
	for _, old := range m.Sources {
		if old.Name != next.Name {
			continue
		}
		// A run that the provider vouches for is another version even if it wrote one of its chunks again with the same rows.
		otherRun := old.CertainRun && next.CertainRun && old.Run != next.Run && old.Series != "" && !old.ModifiedAt.Equal(next.ModifiedAt)
		same := !otherRun && old.within(next) && (next.within(old) || old.ModifiedAt.Equal(next.ModifiedAt))
		if next.known = true; same {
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
		s.Run, s.Chunk, s.CertainRun, s.Series = old.Run, true, true, old.Series
	}
	if old.ModifiedAt.After(s.ModifiedAt) {
		s.ModifiedAt = old.ModifiedAt
	}
	for _, l := range old.Loads {
		twin := s.loadIn(l.slot())
		twin.InForce, twin.Outdated = l.InForce, l.Outdated && !s.trusted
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
