package finops

import (
	"fmt"
	"slices"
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
	if s.asked.Days() > 1 {
		s.asked = v.wholeMonthFor(s.asked)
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
