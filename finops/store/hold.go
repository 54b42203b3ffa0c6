package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"
)

const (
	// settlingTime is how long a rewrite that loses data must stay unchanged before it counts.
	settlingTime = 30 * time.Minute
	// heldFor is how long a source that is held back is kept, in case the rest of its export follows.
	heldFor = 7 * 24 * time.Hour
)

// holdBack holds the sources that cannot be trusted in the first slot that has any, and reports whether it found one.
func (r *resolution) holdBack(outcomes map[slot]outcome) bool {
	for _, at := range slices.SortedFunc(maps.Keys(outcomes), compareSlots) {
		if o := outcomes[at]; r.holdUnclear(o) || r.holdLossy(at, o) {
			return true
		}
	}
	return false
}

func (r *resolution) holdUnclear(o outcome) (held bool) {
	for _, l := range o.winners {
		for _, other := range o.winners {
			if l != other && !l.InForce && l.source.General == other.source.General && r.relate(l.source, other.source) == unclear {
				l.source.Hold, held = &hold{Reason: fmt.Sprintf("it and %s both have %s, and may be parts of one export or two versions of it; "+
					"pass --parts with both to add them up, or --replace with the one that is right", other.source.Name, l.Day)}, true
			}
		}
	}
	return held
}

// holdLossy holds the sources that would replace a day with one that lacks folders or, for a rewrite, most of its rows.
func (r *resolution) holdLossy(at slot, o outcome) (held bool) {
	for _, old := range slices.Concat(o.losers, o.standby) {
		emptier := r.emptiedBy(old)
		challengers := lists.Filter(r.state.loads(anyLoad), func(l *load) bool {
			if l.slot() != at && l != emptier || l.InForce || l.source == old.source || l.source.Hold != nil || l.source.trusted || l.source.settled || l != emptier && r.compareAge(l, old) < 0 {
				return false
			}
			// Of two files in one import, the older is treated as if it had been loaded first. A finished history of runs is not.
			protected := old.InForce || old.source.report != nil && !rewrites(l.source, old.source)
			return protected && (r.areVersions(l, old) || r.competeAcrossLevels(l, old))
		})
		for _, l := range challengers {
			if loss := lossOf(o, old, l); loss != "" {
				l.source.Hold, held = newHold(loss, old, l), true
			}
		}
		if held {
			return true
		}
	}
	return false
}

// lossOf describes what a day would lose if next replaced old, or is empty if that is no cause for doubt.
func lossOf(o outcome, old, next *load) string {
	kept := foldersOf(o.winners)
	if lost := lists.Filter(old.Folders, func(folder string) bool { _, ok := slices.BinarySearch(kept, folder); return !ok }); len(lost) > 0 {
		return "the folders " + describeFolders(lost)
	}
	if !rewrites(old.source, next.source) || old.source.General != next.source.General || old.source.Hourly && !next.source.Hourly {
		return ""
	}
	had, has := rowsOf(lists.Filter(o.losers, inForce)), rowsOf(lists.Filter(o.winners, func(l *load) bool { return !l.InForce }))
	cutShort := sameFile(old.source, next.source) && next.source.Run == "" && next.source.days().To < old.source.days().To
	if 2*has < had || has < had && cutShort {
		return fmt.Sprintf("%d of the %d rows", had-has, had)
	}
	if sameFile(old.source, next.source) && next.source.EndsMidLine && !old.source.EndsMidLine && isLower(next, old) {
		return "a part of the amount"
	}
	return ""
}

func newHold(loss string, old, next *load) *hold {
	what := fmt.Sprintf("it would drop %s of %s, loaded from %s; ", loss, old.Day, old.source.Name)
	if !rewrites(old.source, next.source) {
		return &hold{Reason: what + "import the rest of its export too, or pass --replace to drop them"}
	}
	return &hold{Rewrite: true, Reason: what + fmt.Sprintf(
		"it may be half written, so it counts only once it is found unchanged after %d minutes, or with --replace", int(settlingTime.Minutes()))}
}

func describeFolders(folders []string) string {
	const shown = 3
	var names []string
	for _, folder := range folders[:min(len(folders), shown)] {
		if folder == "" {
			names = append(names, "(charges with no folder)")
		} else {
			names = append(names, fmt.Sprintf("%.60q", folder))
		}
	}
	if len(folders) > shown {
		names = append(names, fmt.Sprintf("%d more", len(folders)-shown))
	}
	return strings.Join(names, ", ")
}

func isLower(a, b *load) bool {
	for currency, t := range b.Totals {
		if a.Totals[currency].Cost.LessThan(t.Cost) {
			return true
		}
	}
	return false
}
