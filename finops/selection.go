package finops

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// selectionArgs are the arguments that most cost operations share.
type selectionArgs struct {
	Period string `json:"period" desc:"mtd (default), last_month, 30d, YYYY[-MM[-DD]], YYYY-Q3, from..to"`
	rowArgs
}

// rowArgs say which rows count, and how.
type rowArgs struct {
	Filter string `json:"filter" desc:"e.g. folder!=prod,service=Managed*,label.team=ml"`
	Basis  string `json:"basis" enum:"net,gross,before_grants,amortized" default:"net"`
}

// withForecastBasis returns the arguments with the basis that forecasts and anomalies work on.
func (a rowArgs) withForecastBasis() rowArgs {
	a.Basis = string(forecastBasis(store.Basis(a.Basis)))
	return a
}

func (a *selectionArgs) normalise(today period.Day) error {
	days, err := parsePeriod("period", a.Period, today)
	if err != nil {
		return err
	}
	terms, err := filter.Parse(a.Filter)
	a.Period, a.Filter = days.String(), filter.Format(terms)
	return err
}

func parsePeriod(argument, text string, today period.Day) (period.Period, error) {
	days, err := period.Parse(text, today)
	if err != nil {
		return days, op.Invalid("%s %q: %v", argument, op.Shorten(text, 60), err).
			WithHint("Use mtd, last_month, yesterday, 30d, 2026, 2026-09, 2026-Q3, 2026-09-14 or 2026-09-01..2026-09-15. Today is %s.", today)
	}
	return days, nil
}

// A selection is the rows that a question is about, and how their amounts are counted.
type selection struct {
	asked  period.Period // may run past today
	days   period.Period // what was asked, through today
	filter store.Filter
	basis  store.Basis
	// unused has, on the amortized basis, what is left of commitments on its days.
	unused *store.Result
	*coverage
}

func (v *view) selection(ctx context.Context, args selectionArgs) (selection, error) {
	asked, err := parsePeriod("period", args.Period, v.today)
	if err != nil {
		return selection{}, err
	}
	filter, err := v.filter(ctx, args.Filter)
	if err != nil {
		return selection{}, err
	}
	months, err := v.monthsForFilter(ctx, filter)
	if err != nil {
		return selection{}, err
	}
	s := selection{asked: asked, days: asked, filter: filter, basis: store.Basis(args.Basis), coverage: newCoverage(months, v.today)}
	if asked.From <= v.today {
		s.days = asked.Through(v.today)
	}
	if s.basis == store.Amortized {
		s.unused, err = v.snapshot.UnusedCommitments(ctx, v.withinView(s.query(s.days)))
	}
	return s, err
}

// selectionBy parses the selection and the dimensions to group it by.
func (v *view) selectionBy(ctx context.Context, args selectionArgs, by op.List) (selection, []store.Dimension, error) {
	dimensions, err := v.dimensions(by)
	if err != nil {
		return selection{}, nil, err
	}
	s, err := v.selection(ctx, args)
	return s, dimensions, err
}

// wholeMonthFor widens this month's days through today, which is how a reply shows mtd, to the whole month. Other periods are unchanged.
func (v *view) wholeMonthFor(days period.Period) period.Period {
	if month := period.Month(v.today); days == month.Through(v.today) {
		return month
	}
	return days
}

func withAccount(by []store.Dimension) []store.Dimension {
	return append(slices.Clone(by), store.Account)
}

// query asks for the selected rows of some days.
func (s selection) query(days period.Period, by ...store.Dimension) store.Query {
	return store.Query{From: days.From, To: days.To, Filter: s.filter, Basis: s.basis, By: by}
}

// ranking asks for the top groups of the selected rows, and the total of all.
func (s selection) ranking(days period.Period, top int, by ...store.Dimension) store.Query {
	q := s.query(days, by...)
	q.Top = top
	return q
}

// newReply starts a reply with what was selected.
func (v *view) newReply(days period.Period, basis store.Basis) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("period", op.Text(days.String()))
	reply.Fact("basis", op.Text(basis))
	reply.Facts = append(reply.Facts, v.limitFacts()...)
	return reply
}

// replyWithTotal starts a reply with what was selected, its total, and notes on missing data.
func (v *view) replyWithTotal(s selection, result *store.Result, by ...store.Dimension) *op.Reply {
	reply := v.newReply(s.days, s.basis)
	reply.Fact("status", v.status(s.coverage, s.days))
	reply.Fact("total", totals(result, s.basis))
	s.addUnusedCommitments(reply)
	v.noteDays(reply, s, s.days)
	if len(result.Totals) == 0 && s.count(s.days) > 0 {
		reply.Note("Nothing that matches was billed on the days that have data.")
	} else {
		noteUnfinished(reply, s.coverage, s.days)
	}
	s.noteResourceGaps(reply, s.days, by)
	addAmortized(reply, result, s.basis)
	noteCoveredUse(reply, result, s.basis)
	return reply
}

// replyWithSpend is replyWithTotal for a reply that does not list credits. It says what grants paid, and gives
// the credits if other kinds paid for most of the cost, so that a net amount of zero is not read as no usage.
func (v *view) replyWithSpend(s selection, result *store.Result, by ...store.Dimension) *op.Reply {
	reply := v.replyWithTotal(s, result, by...)
	for _, total := range result.Totals {
		if creditsMatter(total.Credit.Sub(total.Grant), total.Cost) {
			reply.Fact("credits", nonZero(moneyOf(result.Totals, func(total store.Total) decimal.Decimal { return creditOn(total, s.basis) })))
		}
	}
	reply.Fact("paid_by_grants", paidByGrants(result, s.basis))
	return reply
}

// addAmortized points out usage that a commitment paid for at another time, which no other basis shows.
func addAmortized(reply *op.Reply, result *store.Result, basis store.Basis) {
	differs := slices.ContainsFunc(result.Rows, func(row store.Row) bool { return !Round(row.Amortization).IsZero() })
	for _, total := range result.Totals {
		differs = differs || !Round(total.Amortization).IsZero()
	}
	if differs && basis != store.Amortized {
		reply.Fact("total_if_basis_amortized", totals(result, store.Amortized))
	}
}

// noteCoveredUse warns that use which a commitment covered looks nearly free, as Yandex Cloud may bill its fee apart.
func noteCoveredUse(reply *op.Reply, result *store.Result, basis store.Basis) {
	covered := func(row store.Row) bool { return creditsMatter(row.CUD, row.Cost) }
	if basis != store.Amortized && basis != store.Gross && slices.ContainsFunc(result.Rows, covered) {
		reply.Note("A commitment covers much of this use; basis=amortized charges its fee to those who used it.")
	}
}

func (s selection) noteResourceGaps(reply *op.Reply, days period.Period, by []store.Dimension) {
	if used := slices.Concat(s.filter.Dimensions(), by); slices.Contains(used, store.Resource) || slices.Contains(used, workload) {
		noteMissingResources(reply, s.coverage, days)
	}
}

// narrowed returns the query for those of its rows that also pass a filter.
func narrowed(q store.Query, filter store.Filter) store.Query {
	q.Filter = q.Filter.And(filter)
	return q
}
