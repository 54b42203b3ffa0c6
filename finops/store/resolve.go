package store

import (
	"maps"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/internal/lists"

	"github.com/shopspring/decimal"
)

// maxUnmatched bounds the replaced loads that are kept for one day because they have charges that the newer ones lack.
const maxUnmatched = 16

// A resolution decides which loads of an account's month are in force.
type resolution struct {
	state    *monthState
	overlaps *overlaps

	relations     map[[2]*source]relation
	assumedExport map[*source]time.Time
}

// An outcome is the decision for one slot.
type outcome struct {
	winners []*load
	// standby is the newest export at the other detail level, which a later file can bring back into force.
	standby []*load
	losers  []*load
}

// resolve puts the newest version of each part of each day in force, holds back the sources that would lose data,
// and drops the loads that no longer matter.
func resolve(state *monthState, overlaps *overlaps) {
	r := &resolution{state, overlaps, map[[2]*source]relation{}, map[*source]time.Time{}}
	r.correctCopiedOrder()
	for _, s := range state.Sources {
		s.Hold = nil
	}
	r.settleMonthlyExports()
	r.clearForForced()
	outcomes := r.decide()
	for r.holdBack(outcomes) {
		outcomes = r.decide()
	}
	r.apply(outcomes)
}

func (r *resolution) decide() map[slot]outcome {
	eligible := r.state.loads(func(l *load) bool { return l.InForce || l.source.Hold == nil })
	outcomes := map[slot]outcome{}
	for at, loads := range bySlot(eligible) {
		slices.SortStableFunc(loads, r.compareAge)
		var o outcome
		for i, l := range loads {
			if slices.ContainsFunc(loads[i+1:], func(other *load) bool { return r.areVersions(l, other) }) || r.emptiedBy(l) != nil {
				o.losers = append(o.losers, l)
			} else {
				o.winners = append(o.winners, l)
			}
		}
		outcomes[at] = r.chooseDetailLevel(o)
	}
	return outcomes
}

func (r *resolution) areVersions(a, b *load) bool {
	return a.source.General == b.source.General && r.relate(a.source, b.source) == versions
}

// emptiedBy returns a load of a newer version that has days before and after l's, and nothing for that day: its charges have moved or gone.
func (r *resolution) emptiedBy(l *load) *load {
	for _, s := range r.newerVersionsWithout(l) {
		if days := daysOf(r.loadsOfRun(s)); s.Hold == nil && days[0] < l.Day && l.Day < days[len(days)-1] {
			return s.Loads[0]
		}
	}
	return nil
}

// newerVersionsWithout returns the newer versions of l's file whose runs have its billing period, but not its day.
func (r *resolution) newerVersionsWithout(l *load) []*source {
	return lists.Filter(r.state.Sources, func(s *source) bool {
		if s == l.source || s.loadIn(l.slot()) != nil || !rewrites(s, l.source) {
			return false
		}
		shared := lists.Filter(l.source.Loads, func(own *load) bool { return own.BillingPeriod == l.BillingPeriod && s.loadIn(own.slot()) != nil })
		return len(shared) > 0 && r.compareAge(s.loadIn(shared[0].slot()), shared[0]) > 0 && r.areVersions(s.loadIn(shared[0].slot()), shared[0]) &&
			!slices.ContainsFunc(r.loadsOfRun(s), func(other *load) bool { return other.slot() == l.slot() })
	})
}

// isOutdated reports whether a newer version in force ends before l's day, or is a whole run that lacks it.
// A file that is rewritten with the last few days lacks its earlier ones as a matter of course.
func (r *resolution) isOutdated(l *load) bool {
	return slices.ContainsFunc(r.newerVersionsWithout(l), func(s *source) bool { return s.Hold == nil && (s.CertainRun || s.days().To < l.Day) })
}

// competeAcrossLevels reports whether a general and a per-resource load may hold the same charges.
func (r *resolution) competeAcrossLevels(a, b *load) bool {
	hasNoFolders := func(l *load) bool { return l.Folders[len(l.Folders)-1] == "" }
	switch {
	case a.source.General == b.source.General:
		return false
	case a.source.Format == export.FOCUS && !sameFile(a.source, b.source): // a part with only taxes or fees names no resource either
		return r.overlaps.between(a.source, b.source).shared > 0 || sameTotals([]*load{a}, []*load{b})
	}
	return shareFolder(a.Folders, b.Folders) || hasNoFolders(a) || hasNoFolders(b)
}

// chooseDetailLevel keeps one of a general and a per-resource export: the newer, except that detail wins if their totals are the same.
func (r *resolution) chooseDetailLevel(o outcome) outcome {
	competing := lists.Filter(o.winners, func(l *load) bool {
		return slices.ContainsFunc(o.winners, func(other *load) bool { return r.competeAcrossLevels(l, other) })
	})
	if len(competing) == 0 {
		return o
	}
	general := lists.Filter(competing, func(l *load) bool { return l.source.General })
	detailed := lists.Filter(competing, func(l *load) bool { return !l.source.General })
	o.standby = general
	if newest := competing[len(competing)-1].source; newest.General && (newest.forced || !sameTotals(general, detailed)) {
		o.standby = detailed
	}
	o.winners = lists.Filter(o.winners, func(l *load) bool { return !slices.Contains(o.standby, l) })
	return o
}

// The two detail levels round their rows apart, so their totals can differ in far decimal places.
var roundingSlack = decimal.New(1, -3)

func sameTotals(a, b []*load) bool {
	return maps.EqualFunc(totalsOf(a), totalsOf(b), func(x, y total) bool {
		return x.Cost.Sub(y.Cost).Abs().LessThan(roundingSlack) && x.Credit.Sub(y.Credit).Abs().LessThan(roundingSlack)
	})
}

// apply records the outcomes in the state. A loser stays only while it has charges that the winners lack, so that replies can say so.
func (r *resolution) apply(outcomes map[slot]outcome) {
	dropped := map[*load]bool{}
	for _, o := range outcomes {
		kept, forced := 0, slices.ContainsFunc(o.winners, func(w *load) bool { return w.source.forced })
		for _, l := range slices.Backward(slices.Concat(o.losers, o.standby)) {
			if l.Unmatched = kept < maxUnmatched && r.isUnmatched(l, o.winners); l.Unmatched {
				kept++
			}
			l.InForce, dropped[l] = false, !l.Unmatched && (l.Lost || forced || !slices.Contains(o.standby, l))
		}
		for _, l := range o.winners {
			l.InForce, l.Unmatched, l.Outdated = true, false, l.Outdated || r.isOutdated(l)
		}
	}
	r.state.drop(func(l *load) bool { return dropped[l] })
}

// isUnmatched reports whether a load that is not counted may hold money that the winners do not.
func (r *resolution) isUnmatched(l *load, winners []*load) bool {
	if l.Lost || sameTotals([]*load{l}, winners) || slices.ContainsFunc(winners, func(w *load) bool {
		confirmedAgain := l.Unmatched && !w.InForce && sameFile(l.source, w.source) // a second rewrite lacks them too
		return w.Lost || w.source.trusted || confirmedAgain
	}) {
		return false
	}
	rivals := lists.Filter(winners, func(w *load) bool { return r.areVersions(l, w) || r.competeAcrossLevels(l, w) })
	if _, unmatched := r.overlaps.unmatched(l, rivals); unmatched > 0 {
		return true
	}
	return slices.ContainsFunc(winners, func(w *load) bool { return r.areVersions(l, w) && r.orderIsDoubtful(l, w) })
}

// orderIsDoubtful reports whether nothing shows the winner to be the later of two versions with other totals.
func (r *resolution) orderIsDoubtful(loser, winner *load) bool {
	a, b := loser.source, winner.source
	if sameFile(a, b) { // a rewrite that lost its latest rows looks older than it is
		return a.Dated && a.ModifiedAt.After(b.ModifiedAt)
	}
	if a.Dated || b.Dated {
		return loser.ExportedAt.Equal(winner.ExportedAt) && a.ModifiedAt.Sub(b.ModifiedAt).Abs() <= closeInTime
	}
	growsToDate := a.days().From == b.days().From && a.days().To < b.days().To
	// A file that ends earlier may be an older month to date that was copied later, unless another chunk has the rest.
	endsEarlier := len(b.Loads) > 1 && b.days().To < a.days().To && !slices.ContainsFunc(r.state.Sources, func(s *source) bool {
		return s.ModifiedAt.After(a.ModifiedAt) && s.days().To >= a.days().To
	})
	return endsEarlier && !rewrites(a, b) || !growsToDate && !rewrites(a, b) && a.ModifiedAt.Sub(b.ModifiedAt).Abs() < time.Minute
}
