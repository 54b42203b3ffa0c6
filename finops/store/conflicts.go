package store

import (
	"fmt"
	"slices"

	"yclens/internal/lists"
)

// settleMonthlyExports keeps a file with monthly rows from being added to one with daily rows for the same things.
// They cannot replace each other day by day, so one of the two goes whole, or is held back until an administrator chooses.
func (r *resolution) settleMonthlyExports() {
	gone := map[*source]bool{}
	for _, monthly := range r.state.Sources {
		for _, daily := range r.state.Sources {
			if !monthly.Monthly || daily.Monthly || inOneRun(monthly, daily) && !sameFile(monthly, daily) || !r.overlaps.shareAMonthsCharge(monthly, daily) {
				continue
			}
			switch monthlyIsNewer := r.compareAge(monthly.Loads[0], daily.Loads[0]) > 0; {
			case monthly.forced != daily.forced, sameFile(monthly, daily):
				gone[daily], gone[monthly] = gone[daily] || monthlyIsNewer, gone[monthly] || !monthlyIsNewer
			case sameTotals(monthly.Loads, r.loadsOfRun(daily)):
				gone[monthly] = true
			case !slices.ContainsFunc(monthly.Loads, inForce):
				monthly.Hold = holdOtherStep(daily)
			case !slices.ContainsFunc(daily.Loads, inForce):
				daily.Hold = holdOtherStep(monthly)
			}
		}
	}
	r.state.drop(func(l *load) bool { return gone[l.source] })
}

func holdOtherStep(other *source) *hold {
	return &hold{Reason: fmt.Sprintf("it and %s bill the same things, one by the month and one by the day, with other totals; pass --replace with the one that is right", other.Name)}
}

// clearForForced lets a new file that --replace puts in force become the whole of its days, if it is no version of any stored file.
// A version replaces only the file that it is a version of, and the other parts of the day stay.
func (r *resolution) clearForForced() {
	cleared := map[slot]bool{}
	for _, s := range lists.Filter(r.state.Sources, func(s *source) bool { return s.forced && !s.known }) {
		replacesSome := slices.ContainsFunc(s.Loads, func(l *load) bool {
			return len(r.state.loads(func(old *load) bool {
				return !old.source.forced && old.slot() == l.slot() && (r.areVersions(l, old) || r.competeAcrossLevels(l, old) || inOneRun(s, old.source))
			})) > 0
		})
		for _, l := range s.Loads {
			cleared[l.slot()] = cleared[l.slot()] || !replacesSome
		}
	}
	r.state.drop(func(l *load) bool { return cleared[l.slot()] && !l.source.forced })
}
