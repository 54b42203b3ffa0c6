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

// A comparison is two periods of finished days, chosen to be comparable.
type comparison struct {
	after, before period.Period
	possible      bool // whether both have days with data
	usesPrevious  bool
	coverage      *coverage
}

// newComparison chooses the periods to compare. A period that is still running is compared with the same number
// of days from the start of the other. A period with no finished day yet is replaced by the one before it.
func (v *view) newComparison(s selection, against string) (comparison, error) {
	p := comparison{coverage: s.coverage}
	if s.asked.Days() > 1 {
		s.asked = v.wholeMonthFor(s.asked)
	}
	asked := s.asked
	if asked.From > s.finished && asked.Contains(v.today) && asked.From-1 <= s.finished+lagDays {
		asked, p.usesPrevious = asked.Previous(), true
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
		asked, p.usesPrevious = s.asked, false
	}
	p.after, p.before = asked.Through(s.finished), other.Through(s.finished)
	// Months, quarters and years differ in length by at most three days.
	const maxLengthGap = 3
	running := p.usesPrevious || p.after != asked || p.before != other
	if gap := asked.Days() - other.Days(); running && max(gap, -gap) <= maxLengthGap {
		n := min(p.after.Days(), p.before.Days())
		p.after, p.before = p.after.First(n), p.before.First(n)
	}
	p.possible = s.count(p.after) > 0 && s.count(p.before) > 0
	if p.after.Empty() || p.before.Empty() {
		p.after, p.before = asked, other
	}
	return p, nil
}

// A scaledResult is the earlier period's spend, as if each account had had as many days as in the later period.
type scaledResult struct {
	*store.Result
	scalings []string // descriptions for a note; empty if nothing was scaled
}

// scaleToEqualDays scales a result of the earlier days whose last key is the account, and sums over that key.
func (p comparison) scaleToEqualDays(before *store.Result) scaledResult {
	e, at := scaledResult{Result: &store.Result{Totals: map[string]store.Total{}}}, map[string]int{}
	for _, row := range before.Rows {
		last, own := len(row.Keys)-1, p.coverage.in(row.Currency)
		known := func(days period.Period) int { return days.Days() - len(own.unknown(row.Keys[last], days)) }
		if earlier, later := known(p.before), known(p.after); earlier != later && earlier > 0 {
			scale := func(amount decimal.Decimal) decimal.Decimal {
				return Divide(amount.Mul(decimalOf(later)), decimalOf(earlier))
			}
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

func (p comparison) noteImpossible(reply *op.Reply, c *coverage) {
	lacking := p.before
	if c.count(p.after.Through(c.finished)) == 0 {
		lacking = p.after
	}
	reply.Note("Nothing to compare: %s has no finished day with billing data.", lacking)
}

func (p comparison) notePreviousUsed(reply *op.Reply) {
	if p.usesPrevious {
		reply.Note("The period has no finished day yet, so the one before it is compared.")
	}
}

// The status of a group that has rows in only one of the periods.
const (
	isNew  = "new"
	isGone = "gone"
	// orNoData is added when the other period lacks a whole account, which the group may belong to.
	orNoData = " or no data"
)

// A delta is one group's amounts on both sides of a comparison.
type delta struct {
	keys          []string
	before, after decimal.Decimal
	status        string
	size          decimal.Decimal
}

// deltas joins the groups of one currency, largest absolute change first.
func (p comparison) deltas(before, after *store.Result, currency string, basis store.Basis) []delta {
	added, gone := isNew, isGone
	if p.coverage.lacksAnAccount(currency, p.before) {
		added += orNoData
	}
	if p.coverage.lacksAnAccount(currency, p.after) {
		gone += orNoData
	}
	var all []delta
	at := map[string]int{}
	for _, row := range rowsIn(before, currency) {
		at[op.Key(row.Keys...)] = len(all)
		all = append(all, delta{keys: row.Keys, before: row.On(basis), status: gone})
	}
	for _, row := range rowsIn(after, currency) {
		if i, ok := at[op.Key(row.Keys...)]; ok {
			all[i].after, all[i].status = row.On(basis), ""
		} else {
			all = append(all, delta{keys: row.Keys, after: row.On(basis), status: added})
		}
	}
	for i := range all {
		all[i].size = all[i].after.Sub(all[i].before).Abs()
	}
	slices.SortFunc(all, func(a, b delta) int { return cmp.Or(b.size.Cmp(a.size), slices.Compare(a.keys, b.keys)) })
	return all
}

// changed returns how many of the sorted deltas are not zero.
func changed(all []delta) int {
	return sort.Search(len(all), func(i int) bool { return Round(all[i].size).IsZero() })
}

// change is the difference of the rounded amounts, so that the cells of a row agree.
func (m delta) change() decimal.Decimal { return Round(m.after).Sub(Round(m.before)) }

func (m delta) percent() string { return cmp.Or(m.status, percentChange(m.before, m.after)) }

// totalDeltas returns the delta of the total in each currency that has data in both periods, and notes the other currencies.
func (p comparison) totalDeltas(reply *op.Reply, before, after *store.Result, basis store.Basis) map[string]delta {
	all := map[string]delta{}
	for _, currency := range slices.Concat(currencies(before.Totals), currencies(after.Totals)) {
		all[currency] = delta{before: before.Totals[currency].On(basis), after: after.Totals[currency].On(basis)}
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
