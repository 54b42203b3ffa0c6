package finops

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// A pairing is two runs of finished days that are fair to compare.
type pairing struct {
	after, before         period.Period
	afterDays, beforeDays int // that have data
	steppedBack           bool
	coverage              *coverage
}

// pair finds what to compare a selection with. A period that is still running is compared with as
// many days from the start of the other. One that has no finished day yet gives way to the one before it.
func (v *view) pair(s selection, against string) (pairing, error) {
	p := pairing{coverage: s.coverage}
	if month := period.Month(v.today); s.asked == month.Through(v.today) && s.asked.Days() > 1 {
		s.asked = month // mtd, as a reply spells it
	}
	asked := s.asked
	if asked.From > s.finished && asked.Contains(v.today) && asked.From-1 <= s.finished+lagDays {
		asked, p.steppedBack = asked.Previous(), true
	}
	var other period.Period
	switch strings.ToLower(against) {
	case "", "previous":
		other = asked.Previous()
	case "last_year", "last year":
		other = asked.YearEarlier()
	default:
		var err error
		if other, err = parsePeriod("against", against, v.today); err != nil {
			return p, err
		}
		asked, p.steppedBack = s.asked, false
	}
	p.after, p.before = asked.Through(s.finished), other.Through(s.finished)
	// Months, quarters and years differ in length by at most three days.
	const sameKind = 3
	running := p.after != asked || p.before != other
	if gap := asked.Days() - other.Days(); running && max(gap, -gap) <= sameKind {
		n := min(p.after.Days(), p.before.Days())
		p.after, p.before = p.after.First(n), p.before.First(n)
	}
	p.afterDays, p.beforeDays = s.count(p.after), s.count(p.before)
	if !p.possible() {
		p.after, p.before = asked, other
	}
	return p, nil
}

func (p pairing) possible() bool { return p.afterDays > 0 && p.beforeDays > 0 }

// in returns the pairing of one currency, whose accounts may have fewer of the days.
func (p pairing) in(currency string) pairing {
	own := p.coverage.in(currency)
	p.afterDays, p.beforeDays = own.count(p.after), own.count(p.before)
	return p
}

// unequal reports whether the sides have different numbers of days in a currency of some moves.
func (p pairing) unequal(overall map[string]move) bool {
	return slices.ContainsFunc(currencies(overall), func(currency string) bool {
		own := p.in(currency)
		return own.afterDays != own.beforeDays
	})
}

// scaled returns an amount of the earlier days as if there had been as many of them as of the later.
func (p pairing) scaled(before decimal.Decimal) decimal.Decimal {
	if p.afterDays == p.beforeDays {
		return before
	}
	return divide(before.Mul(whole(p.afterDays)), whole(p.beforeDays))
}

func (p pairing) noteImpossible(reply *op.Reply, c *coverage) {
	lacking := p.before
	if c.count(p.after.Through(c.finished)) == 0 {
		lacking = p.after
	}
	reply.Note("Nothing to compare: %s has no finished day with billing data.", lacking)
}

func (p pairing) noteSteppedBack(reply *op.Reply) {
	if p.steppedBack {
		reply.Note("The period has no finished day yet, so the one before it is compared.")
	}
}

// A move is one group's amounts on both sides of a comparison.
type move struct {
	keys          []string
	before, after decimal.Decimal
	isNew, isGone bool
	size          decimal.Decimal
}

// moves joins the groups of one currency, largest absolute change first. adjust is applied to the earlier amounts.
func moves(before, after *store.Result, currency string, basis store.Basis, adjust func(decimal.Decimal) decimal.Decimal) []move {
	var all []move
	at := map[string]int{}
	for _, row := range rowsIn(before, currency) {
		at[op.Key(row.Keys...)] = len(all)
		all = append(all, move{keys: row.Keys, before: adjust(row.On(basis)), isGone: true})
	}
	for _, row := range rowsIn(after, currency) {
		if i, ok := at[op.Key(row.Keys...)]; ok {
			all[i].after, all[i].isGone = row.On(basis), false
		} else {
			all = append(all, move{keys: row.Keys, after: row.On(basis), isNew: true})
		}
	}
	for i := range all {
		all[i].size = all[i].after.Sub(all[i].before).Abs()
	}
	slices.SortFunc(all, func(a, b move) int { return cmp.Or(b.size.Cmp(a.size), slices.Compare(a.keys, b.keys)) })
	return all
}

// changed returns how many of the sorted moves are not nothing.
func changed(all []move) int {
	return sort.Search(len(all), func(i int) bool { return rounded(all[i].size).IsZero() })
}

// change is taken between the rounded amounts, so that a row adds up across.
func (m move) change() decimal.Decimal { return rounded(m.after).Sub(rounded(m.before)) }

func (m move) percent() string {
	switch {
	case m.isNew:
		return "new"
	case m.isGone:
		return "gone"
	default:
		return percentChange(m.before, m.after)
	}
}

// totalMoves returns the move of the total in each currency that has data on both sides, and notes the others.
func (p pairing) totalMoves(reply *op.Reply, before, after *store.Result, basis store.Basis) map[string]move {
	all := map[string]move{}
	for _, currency := range slices.Concat(currencies(before.Totals), currencies(after.Totals)) {
		all[currency] = move{before: before.Totals[currency].On(basis), after: after.Totals[currency].On(basis)}
	}
	for _, currency := range currencies(all) {
		if own := p.in(currency); !own.possible() {
			lacking := p.before
			if own.afterDays == 0 {
				lacking = p.after
			}
			reply.Note("%s is not compared: it has no billing data for %s.", currency, lacking)
			delete(all, currency)
		}
	}
	return all
}
