package store

import (
	"cmp"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/internal/lists"
)

// compareAge orders loads by what the files say, never by when they were loaded. Only --replace overrules that.
func (r *resolution) compareAge(a, b *load) int {
	exported := func(l *load) time.Time { return cmp.Or(r.assumedExport[l.source], l.ExportedAt) }
	return cmp.Or(compareFlags(a.source.forced, b.source.forced), exported(a).Compare(exported(b)), a.source.ModifiedAt.Compare(b.source.ModifiedAt),
		compareFlags(b.source.Converted, a.source.Converted),
		cmp.Compare(a.Rows, b.Rows), cmp.Compare(a.Fingerprint, b.Fingerprint), cmp.Compare(a.source.Name, b.source.Name))
}

// correctCopiedOrder finds month-to-date files that are newer than those written just after them, since they reach a later day.
// FOCUS has no export time, and a copy gives files new modification times in any order.
func (r *resolution) correctCopiedOrder() {
	undated := lists.Filter(r.state.Sources, func(s *source) bool { return s.Format == export.FOCUS && !s.Dated })
	lastDay := func(s *source) Day { return slices.Max(daysOf(r.loadsOfRun(s))) }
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

// compareFlags puts false before true.
func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
