package finops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// A comparison is two periods of finished days, chosen to be comparable.
type comparison struct {
	after, before period.Period
	possible      bool // whether both have days with data
	usesPrevious  bool
	coverage      *coverage
}

// newComparison chooses the periods to compare. With equalDays, a period that is still running is compared with the same
// number of days from the start of the other. A period with no finished day yet is replaced by the one before it.
func (v *view) newComparison(s selection, against string, equalDays bool) (comparison, error) {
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
	if gap := asked.Days() - other.Days(); equalDays && running && max(gap, -gap) <= maxLengthGap {
		n := min(p.after.Days(), p.before.Days())
		p.after, p.before = p.after.First(n), p.before.First(n)
	}
	p.possible = s.count(p.after) > 0 && s.count(p.before) > 0
	if p.after.Empty() || p.before.Empty() {
		p.after, p.before = asked, other
	}
	return p, nil
}

// equalDays returns, by currency and account, what the earlier spend is multiplied by to cover as many days as the later.
// An account with equal days is left out.
func (p comparison) equalDays(accounts []store.Entry) map[string]map[string]store.Ratio {
	scale := map[string]map[string]store.Ratio{}
	for currency := range p.coverage.byCurrency {
		own := p.coverage.in(currency)
		scale[currency] = map[string]store.Ratio{}
		for _, account := range accounts {
			known := func(days period.Period) int { return days.Days() - len(own.unknown(account.ID, days)) }
			if earlier, later := known(p.before), known(p.after); earlier != later && earlier > 0 {
				scale[currency][account.ID] = store.Ratio{Times: later, Over: earlier}
			}
		}
	}
	return scale
}

// scaledTotals is the earlier period's spend, as if each account had had as many days as in the later period.
type scaledTotals struct {
	totals map[string]store.Total
	ratios []store.Ratio // each that was used, once
}

// scaleTotals scales a result by account, and adds it up.
func scaleTotals(before *store.Result, scale map[string]map[string]store.Ratio) scaledTotals {
	scaled := scaledTotals{totals: map[string]store.Total{}}
	for _, row := range before.Rows {
		if ratio, ok := scale[row.Currency][row.Keys[0]]; ok {
			times := func(amount decimal.Decimal) decimal.Decimal {
				return Divide(amount.Mul(decimalOf(ratio.Times)), decimalOf(ratio.Over))
			}
			row.Amounts = store.Amounts{Cost: times(row.Cost), Credit: times(row.Credit), Grant: times(row.Grant), Amortization: times(row.Amortization)}
			if !slices.Contains(scaled.ratios, ratio) {
				scaled.ratios = append(scaled.ratios, ratio)
			}
		}
		scaled.totals[row.Currency] = store.Total{Amounts: scaled.totals[row.Currency].Add(row.Amounts)}
	}
	return scaled
}

// deltas returns the changes of the totals over equal days.
func (scaled scaledTotals) deltas(overall map[string]delta, basis store.Basis) map[string]delta {
	deltas := map[string]delta{}
	for currency, m := range overall {
		deltas[currency] = delta{before: scaled.totals[currency].On(basis), after: m.after}
	}
	return deltas
}

// compared is what was read for a comparison.
type compared struct {
	changes map[string]store.Changes
	sums    []*store.Result
}

// readComparison ranks the top changes between the two periods, and runs other queries at the same time.
func (v *view) readComparison(ctx context.Context, s selection, p comparison, c store.Comparison, by []store.Dimension, queries ...store.Query) (read compared, err error) {
	c.Before, c.After = s.query(p.before, by...), s.query(p.after, by...)
	c.Loaded, c.Today = s.loaded, v.today
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) { read.changes, err = v.changes(ctx, c); return err },
		func(ctx context.Context) (err error) { read.sums, err = v.sums(ctx, queries...); return err })
	return read, err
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

// orNoData is added to new or gone when the other period lacks a whole account, which the group may belong to.
const orNoData = " or no data"

// A delta is one group's amounts on both sides of a comparison.
type delta struct {
	keys          []string
	before, after decimal.Decimal
	fromCredits   decimal.Decimal
	status        store.Status
}

// deltas returns the changes of some groups in one currency.
func (p comparison) deltas(changes []store.Change, currency string) []delta {
	unsure := map[store.Status]bool{store.NewGroup: p.mayLackData(store.NewGroup, currency), store.GoneGroup: p.mayLackData(store.GoneGroup, currency)}
	return lists.Map(changes, func(change store.Change) delta {
		if unsure[change.Status] {
			change.Status += orNoData
		}
		return delta{change.Keys, change.Before, change.After, change.FromCredits, change.Status}
	})
}

// mayLackData reports whether groups that look new, or gone, may instead belong to an account that the other period lacks.
func (p comparison) mayLackData(status store.Status, currency string) bool {
	if status == store.NewGroup {
		return p.coverage.lacksAnAccount(currency, p.before)
	}
	return p.coverage.lacksAnAccount(currency, p.after)
}

// change is the difference of the rounded amounts, so that the cells of a row agree.
func (m delta) change() decimal.Decimal { return Round(m.after).Sub(Round(m.before)) }

func (m delta) percent() string { return cmp.Or(string(m.status), percentChange(m.before, m.after)) }

func percents(byCurrency map[string]delta) op.Text {
	return perCurrency(byCurrency, func(_ string, m delta) string { return m.percent() })
}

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
