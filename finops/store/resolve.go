package store

import (
	"maps"
	"slices"
	"time"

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
	outcomes := r.decide()
	for r.holdBack(outcomes) {
		outcomes = r.decide()
	}
	r.apply(outcomes)
}

func (r *resolution) decide() map[slot]outcome {
	eligible := r.state.loads(func(l *load) bool { return l.InForce || l.source.Hold == nil })
	// A file with a row for the whole month has the charges of every day, though all its rows are on the first.
	monthly := lists.Filter(eligible, func(l *load) bool {
		return !slices.ContainsFunc(l.source.Loads, func(own *load) bool { return own.Hours != 0 })
	})
	outcomes := map[slot]outcome{}
	for at, loads := range bySlot(eligible) {
		slices.SortStableFunc(loads, r.compareAge)
		covering := lists.Filter(monthly, func(l *load) bool {
			return l.BillingPeriod == at.billingPeriod && l.Day < at.day && at.day <= l.LongUntil
		})
		var o outcome
		for i, l := range loads {
			newer := slices.Concat(loads[i+1:], lists.Filter(covering, func(other *load) bool { return other.source != l.source && r.compareAge(other, l) > 0 }))
			if slices.ContainsFunc(newer, func(other *load) bool { return r.areVersions(l, other) }) {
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

// competeAcrossLevels reports whether a general and a per-resource load may hold the same charges.
func competeAcrossLevels(a, b *load) bool {
	hasNoFolders := func(l *load) bool { return l.Folders[len(l.Folders)-1] == "" }
	return a.source.General != b.source.General && (shareFolder(a, b) || hasNoFolders(a) || hasNoFolders(b))
}

// chooseDetailLevel keeps one of a general and a per-resource export: the newer, except that detail wins if their totals are the same.
func (r *resolution) chooseDetailLevel(o outcome) outcome {
	competing := lists.Filter(o.winners, func(l *load) bool {
		return slices.ContainsFunc(o.winners, func(other *load) bool { return competeAcrossLevels(l, other) })
	})
	if len(competing) == 0 {
		return o
	}
	general := lists.Filter(competing, func(l *load) bool { return l.source.General })
	detailed := lists.Filter(competing, func(l *load) bool { return !l.source.General })
	o.standby = general
	if competing[len(competing)-1].source.General && !sameTotals(general, detailed) {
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
		kept := 0
		for _, l := range slices.Backward(slices.Concat(o.losers, o.standby)) {
			l.InForce, l.Unmatched = false, kept < maxUnmatched && r.isUnmatched(l, o.winners)
			if l.Unmatched {
				kept++
			}
			dropped[l] = !l.Unmatched && (l.Lost || !slices.Contains(o.standby, l))
		}
		for _, l := range o.winners {
			l.InForce, l.Unmatched = true, false
		}
	}
	r.state.drop(func(l *load) bool { return dropped[l] })
}

// isUnmatched reports whether a load that is not counted may hold money that the winners do not.
func (r *resolution) isUnmatched(l *load, winners []*load) bool {
	if l.Lost || slices.ContainsFunc(winners, func(w *load) bool { return w.Lost || w.source.trusted }) {
		return false
	}
	if _, unmatched := r.overlaps.unmatched(l, winners); unmatched > 0 {
		return true
	}
	return !sameTotals([]*load{l}, winners) && slices.ContainsFunc(winners, func(w *load) bool {
		if !r.areVersions(l, w) || !l.source.Dated {
			return false
		}
		if sameFile(l.source, w.source) { // a rewrite that lost its latest rows looks older than it is
			return l.source.ModifiedAt.After(w.source.ModifiedAt)
		}
		return l.ExportedAt.Equal(w.ExportedAt) && l.source.ModifiedAt.Sub(w.source.ModifiedAt).Abs() <= closeInTime // neither is the later
	})
}
