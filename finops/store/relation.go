package store

import (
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
	if found == unclear && a.forced != b.forced {
		found = versions
	}
	r.relations[key], r.relations[[2]*source{b, a}] = found, found
	return found
}

func (r *resolution) findRelation(a, b *source) relation {
	switch {
	case sameFile(a, b), r.otherRunOfOneExport(a, b):
		return versions
	case inOneRun(a, b):
		return r.relateChunks(a, b)
	case a.within(b) && b.within(a), sharesLostRows(a, b):
		return versions
	}
	switch s := r.overlaps.between(a, b); {
	case s.shared == 0:
		return r.relateDisjoint(a, b)
	case coversOtherFolders(a, b) && s.equal == 0: // each has its own tax or support row
		return parts
	case coversOtherFolders(a, b), lacksHours(a, b), lacksHours(b, a), !r.olderIsReplaced(a, b):
		return unclear
	}
	return versions
}

// relateChunks decides for two files that are named as chunks of one run. One that is overwritten in place keeps its name from run to run.
func (r *resolution) relateChunks(a, b *source) relation {
	s := r.overlaps.between(a, b)
	certain, mostlyShared := a.CertainRun && b.CertainRun, 2*s.shared >= s.smaller
	// A run writes its chunks in order, so one that is older than a chunk before it is left from an earlier run.
	outOfOrder := (a.Name < b.Name) == a.ModifiedAt.After(b.ModifiedAt) && !a.ModifiedAt.Equal(b.ModifiedAt)
	switch together := r.writtenTogether(a, b); {
	case s.shared == 0, certain && (together || !mostlyShared), together && s.shared*chunkOverlap <= s.smaller && s.equal == 0:
		return parts
	case !together, outOfOrder && mostlyShared && 2*s.equal >= s.shared:
		return versions
	}
	return unclear
}

// relateDisjoint decides for two files that share no charge. They are parts, unless they look like two downloads of one export.
func (r *resolution) relateDisjoint(a, b *source) relation {
	mostlyShare := func(p precision) bool { s := r.overlaps.at(p, a, b); return 2*s.shared > s.smaller }
	apart := newestExport(a.Loads).Sub(newestExport(b.Loads)).Abs() > closeInTime
	switch {
	case apart && mostlyShare(byAmount):
		return versions
	case mostlyShare(byAmount), apart && mostlyShare(byResourceAlone), export.IsCopyName(a.Name, b.Name) && !coversOtherFolders(a, b):
		return unclear
	}
	return parts
}

// coversOtherFolders reports whether each file has folders, and none that the other has.
func coversOtherFolders(a, b *source) bool {
	named := func(s *source) []string {
		return lists.Filter(foldersOf(s.Loads), func(folder string) bool { return folder != "" })
	}
	ofA, ofB := named(a), named(b)
	return len(ofA) > 0 && len(ofB) > 0 && !slices.ContainsFunc(ofA, func(folder string) bool { return slices.Contains(ofB, folder) })
}

// lacksHours reports whether a file has only some hours of the days that it shares with rows of format 1, which do not say which hours they are.
func lacksHours(file, converted *source) bool {
	return converted.Converted && file.Hourly &&
		!slices.ContainsFunc(file.Loads, func(l *load) bool { return l.Hours == allHours && converted.loadIn(l.slot()) != nil })
}

// olderIsReplaced reports whether newer files together have at least half of the older file's charges on the days that the two share.
// Two runs that are cut in different places can share few charges chunk by chunk.
func (r *resolution) olderIsReplaced(a, b *source) bool {
	var all, unmatched uint64
	for _, x := range a.Loads {
		if y := b.loadIn(x.slot()); y != nil {
			older := slices.MinFunc([]*load{x, y}, r.compareAge)
			newer := r.state.loads(func(l *load) bool {
				return l.slot() == x.slot() && l.source.General == a.General && r.compareAge(l, older) > 0
			})
			own, missing := r.overlaps.unmatched(older, newer)
			all, unmatched = all+own, unmatched+missing
		}
	}
	return 2*unmatched <= all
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
	ofA, ofB := bySlot(r.loadsOfRun(a)), bySlot(r.loadsOfRun(b))
	for at, x := range ofA {
		y := ofB[at]
		if hours := hoursOf(x) & hoursOf(y); len(y) > 0 && (hours == hoursOf(x) || hours == hoursOf(y)) && shareFolder(foldersOf(x), foldersOf(y)) {
			return true
		}
	}
	return false
}

func (r *resolution) loadsOfRun(s *source) []*load {
	return r.state.loads(func(l *load) bool { return l.source == s || s.Run != "" && l.source.Run == s.Run })
}

func hoursOf(loads []*load) (hours uint32) {
	for _, l := range loads {
		hours |= l.Hours
	}
	return hours
}

// sharesLostRows guesses by folders where damage has left no rows to compare. Taking a part for a version only keeps the day an error.
func sharesLostRows(a, b *source) bool {
	return slices.ContainsFunc(a.Loads, func(l *load) bool {
		other := b.loadIn(l.slot())
		return other != nil && (l.Lost || other.Lost) && (!l.InForce || !other.InForce) && shareFolder(l.Folders, other.Folders)
	})
}

// shareFolder takes sorted ids. It counts account-wide rows as a folder only where there is nothing else.
func shareFolder(a, b []string) bool {
	return slices.ContainsFunc(a, func(folder string) bool {
		_, shared := slices.BinarySearch(b, folder)
		return shared && (folder != "" || len(a) == 1 && len(b) == 1)
	})
}
