package store

import (
	"cmp"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/internal/lists"
)

// A relation is what two files of one detail level are to each other on the days that they share.
type relation int

const (
	parts    relation = iota // they are added up
	versions                 // the newer replaces the older
	unclear                  // it cannot be told
)

const (
	// Files written within this time of each other may be chunks of one run, or have been copied together.
	closeInTime = time.Hour
	// Chunks of one run may share one charge in this many, because a provider can split a charge into several rows.
	chunkOverlap = 20
)

// relate tells parts from versions: by what the provider says of its runs, and else by the charges that the files share.
func (r *resolution) relate(a, b *source) relation {
	key := [2]*source{a, b}
	if known, ok := r.relations[key]; ok {
		return known
	}
	found := r.findRelation(a, b)
	r.relations[key], r.relations[[2]*source{b, a}] = found, found
	return found
}

func (r *resolution) findRelation(a, b *source) relation {
	oneRun := a.Run != "" && a.Run == b.Run
	if sameFile(a, b) || a.within(b) && b.within(a) || r.otherRunOfOneExport(a, b) || !oneRun && sharesLostRows(a, b) {
		return versions
	}
	s := r.overlaps.between(a, b)
	mostlyShared, mostlyEqual := 2*s.shared >= s.smaller, 2*s.equal >= s.shared
	switch certain := a.CertainRun && b.CertainRun; {
	case s.shared == 0:
		return parts
	case oneRun && !r.writtenTogether(a, b): // chunks that are overwritten in place keep their names from run to run
		if certain && !mostlyShared {
			return parts
		}
		return versions
	case oneRun && (certain || s.shared*chunkOverlap <= s.smaller && s.equal == 0):
		return parts
	case oneRun && !mostlyEqual, !mostlyShared && !r.olderIsReplaced(a, b):
		return unclear
	}
	return versions
}

// olderIsReplaced reports whether newer files together have most of the older file's charges on the days that the two share.
// Two runs that are cut in different places can share few charges chunk by chunk.
func (r *resolution) olderIsReplaced(a, b *source) bool {
	var all, unmatched uint64
	for _, x := range a.Loads {
		if y := b.loadIn(x.slot()); y != nil {
			older := slices.MinFunc([]*load{x, y}, r.compareAge)
			newer := r.state.loads(func(l *load) bool { return l.slot() == x.slot() && r.compareAge(l, older) > 0 })
			own, missing := r.overlaps.unmatched(older, newer)
			all, unmatched = all+own, unmatched+missing
		}
	}
	return 2*unmatched < all
}

// writtenTogether reports whether two chunks are close in time, and neither is closer to another version of the other.
func (r *resolution) writtenTogether(a, b *source) bool {
	apart := func(x, y *source) time.Duration { return x.ModifiedAt.Sub(y.ModifiedAt).Abs() }
	return apart(a, b) <= closeInTime && !slices.ContainsFunc(r.state.Sources, func(other *source) bool {
		return other.Name == a.Name && apart(other, b) < apart(a, b) || other.Name == b.Name && apart(other, a) < apart(a, b)
	})
}

// otherRunOfOneExport reports whether the files are of two runs that cover the same folder at the same time.
// Runs for other sub-accounts, or for other hours of a day, are laid out alike but are parts.
func (r *resolution) otherRunOfOneExport(a, b *source) bool {
	if a.Series == "" || a.Series != b.Series || a.Run == b.Run {
		return false
	}
	for _, x := range r.runOf(a) {
		for _, y := range r.runOf(b) {
			if slices.ContainsFunc(x.Loads, func(l *load) bool {
				other := y.loadIn(l.slot())
				return other != nil && l.Hours&other.Hours != 0 && shareFolder(l, other)
			}) {
				return true
			}
		}
	}
	return false
}

func (r *resolution) runOf(s *source) []*source {
	return lists.Filter(r.state.Sources, func(other *source) bool { return other == s || s.Run != "" && other.Run == s.Run })
}

// sharesLostRows guesses by folders where damage has left no rows to compare. Taking a part for a version only keeps the day an error.
func sharesLostRows(a, b *source) bool {
	return slices.ContainsFunc(a.Loads, func(l *load) bool {
		other := b.loadIn(l.slot())
		return other != nil && (l.Lost || other.Lost) && !(l.InForce && other.InForce) && shareFolder(l, other)
	})
}

// shareFolder counts account-wide rows as a folder only for a load that has nothing else.
func shareFolder(a, b *load) bool {
	onlyAccountWide := func(l *load) bool { return len(l.Folders) == 1 && l.Folders[0] == "" }
	return slices.ContainsFunc(a.Folders, func(folder string) bool {
		_, shared := slices.BinarySearch(b.Folders, folder)
		return shared && (folder != "" || onlyAccountWide(a) && onlyAccountWide(b))
	})
}

// compareAge orders loads by what the files say, never by when they were loaded.
func (r *resolution) compareAge(a, b *load) int {
	exported := func(l *load) time.Time { return cmp.Or(r.assumedExport[l.source], l.ExportedAt) }
	converted := func(l *load) int {
		if l.source.Converted {
			return 1
		}
		return 0
	}
	return cmp.Or(exported(a).Compare(exported(b)), a.source.ModifiedAt.Compare(b.source.ModifiedAt), converted(b)-converted(a),
		cmp.Compare(a.Rows, b.Rows), cmp.Compare(a.Fingerprint, b.Fingerprint), cmp.Compare(a.source.Name, b.source.Name))
}

// correctCopiedOrder finds month-to-date files that are newer than those written just after them, since they reach a later day.
// FOCUS has no export time, and a copy gives files new modification times in any order.
func (r *resolution) correctCopiedOrder() {
	undated := lists.Filter(r.state.Sources, func(s *source) bool { return s.Format == export.FOCUS && !s.Dated })
	lastDay := func(s *source) (last Day) {
		for _, chunk := range r.runOf(s) {
			last = max(last, chunk.Loads[len(chunk.Loads)-1].Day)
		}
		return last
	}
	for _, s := range undated {
		later := lists.Filter(undated, func(other *source) bool {
			return other.ModifiedAt.After(s.ModifiedAt) && (s.Run == "" || other.Run != s.Run)
		})
		if len(later) == 0 || slices.ContainsFunc(later, func(other *source) bool {
			monthToDate := other.Run != "" || len(other.Loads) > 1 && other.Loads[0].Day == s.Loads[0].Day
			return !monthToDate || sameFile(s, other) || other.ModifiedAt.Sub(s.ModifiedAt) > closeInTime || lastDay(other) >= lastDay(s)
		}) {
			continue
		}
		newest := slices.MaxFunc(later, func(a, b *source) int { return a.ModifiedAt.Compare(b.ModifiedAt) })
		r.assumedExport[s] = newest.ModifiedAt.Add(time.Duration(lastDay(s))) // a few microseconds later, in the order of their last days
	}
}
