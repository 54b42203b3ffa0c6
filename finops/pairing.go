package finops

import (
	"cmp"
	"fmt"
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
	after, before period.Period
	possible      bool // whether both have days with data
	steppedBack   bool
	coverage      *coverage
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
	running := p.steppedBack || p.after != asked || p.before != other
	if gap := asked.Days() - other.Days(); running && max(gap, -gap) <= sameKind {
		n := min(p.after.Days(), p.before.Days())
		p.after, p.before = p.after.First(n), p.before.First(n)
	}
	p.possible = s.count(p.after) > 0 && s.count(p.before) > 0
	if p.after.Empty() || p.before.Empty() {
		p.after, p.before = asked, other
	}
	return p, nil
}

// An evened result is the earlier side as if each account had had as many days as on the later.
type evened struct {
	*store.Result
	scalings []string // in words; none if all days were equal
}

// even scales a result of the earlier days whose last key is the account, and sums over that key.
func (p pairing) even(before *store.Result) evened {
	e, at := evened{Result: &store.Result{Totals: map[string]store.Total{}}}, map[string]int{}
	for _, row := range before.Rows {
		last, own := len(row.Keys)-1, p.coverage.in(row.Currency)
		known := func(days period.Period) int { return days.Days() - len(own.unknown(row.Keys[last], days)) }
		if earlier, later := known(p.before), known(p.after); earlier != later && earlier > 0 {
			scale := func(amount decimal.Decimal) decimal.Decimal { return divide(amount.Mul(whole(later)), whole(earlier)) }
			row.Amounts = store.Amounts{Cost: scale(row.Cost), Credit: scale(row.Credit), Grant: scale(row.Grant)}
			if scaling := fmt.Sprintf("the earlier %d are scaled to %d", earlier, later); !slices.Contains(e.scalings, scaling) {
				e.scalings = append(e.scalings, scaling)
			}
		}
		e.Totals[row.Currency] = store.Total{Amounts: e.Totals[row.Currency].Add(row.Amounts)}
		row.Keys = row.Keys[:last]
		key := op.Key(row.Currency, op.Key(row.Keys...))
		if i, ok := at[key]; ok {
			e.Rows[i].Amounts = e.Rows[i].Add(row.Amounts)
		} else {
			at[key], e.Rows = len(e.Rows), append(e.Rows, row)
		}
	}
	return e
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

// moves joins the groups of one currency, largest absolute change first.
func moves(before, after *store.Result, currency string, basis store.Basis) []move {
	var all []move
	at := map[string]int{}
	for _, row := range rowsIn(before, currency) {
		at[op.Key(row.Keys...)] = len(all)
		all = append(all, move{keys: row.Keys, before: row.On(basis), isGone: true})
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
		for _, side := range []period.Period{p.before, p.after} {
			if p.coverage.in(currency).count(side) == 0 {
				reply.Note("%s is not compared: it has no billing data for %s.", currency, side)
				delete(all, currency)
			}
		}
	}
	return all
}
