package finops

import (
	"context"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

func (d Deps) summaryOperation() *op.Operation {
	return define(d, namedReply, (*view).summary, op.Def[summaryInput]{
		Name: "cost_summary", Risk: op.RiskRead,
		Description: "Start here for how much was spent: total, credits, like-for-like change, month-end estimate, top services and movers.",
	})
}

type summaryInput struct {
	selectionArgs
	By  op.List `json:"by" default:"service"`
	Top int     `json:"top" default:"5" min:"1" max:"100"` // ten would take a typical reply past 400 tokens
}

const moversInSummary = 3

func (v *view) summary(ctx context.Context, in summaryInput) (renderer, error) {
	s, by, err := v.selectionBy(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	p, err := v.newComparison(s, "")
	if err != nil {
		return nil, err
	}
	results, err := v.sums(ctx, s.query(s.days, by...), s.query(p.before, withAccount(by)...), s.query(p.after, by...))
	if err != nil {
		return nil, err
	}
	spent := results[0]
	head := v.replyWithTotal(s, spent, by...)
	head.Fact("credits", credits(spent))
	var movers map[string][]delta
	if p.possible {
		movers = v.addChange(head, s, p, results[1], results[2])
	} else if len(spent.Totals) > 0 {
		p.noteImpossible(head, s.coverage)
	}
	if target := v.wholeMonthFor(s.asked); len(s.loaded) > 0 && isRunning(target, v.today) {
		if err := v.addEstimate(ctx, head, s, target); err != nil {
			return nil, err
		}
	}
	head = withoutRepeatedNotes(head)
	return v.fitRows(in.Top, by, func(n int, names resourceNames) *op.Reply {
		reply, keys := head.Clone(), v.keyColumns(by, names)
		addBreakdown(reply, spent, s.basis, keys, 0, n)
		for _, currency := range currencies(movers) {
			var rows [][]string
			for _, m := range movers[currency] {
				if !m.change().IsZero() {
					rows = append(rows, keys.row(m.keys, FormatAmount(m.change()), m.percent()))
				}
			}
			reply.Table("movers "+currency, keys.header("change", "pct"), rows)
		}
		return reply
	}), nil
}

// isRunning reports whether days are the current month, quarter or year.
func isRunning(days period.Period, today period.Day) bool {
	return days == period.Month(today) || days == period.Quarter(today) || days == period.Year(today)
}

// addChange adds the change over equal days, and returns the groups that changed most in each currency.
func (v *view) addChange(reply *op.Reply, s selection, p comparison, before, after *store.Result) map[string][]delta {
	overall := p.totalDeltas(reply, before, after, s.basis)
	if len(overall) == 0 {
		return nil
	}
	reply.Fact("compared", op.Text(p.after.String()+" against "+p.before.String()))
	scaled, change := p.scaleToEqualDays(before), "change"
	if len(scaled.scalings) > 0 { // so that it is not read as the difference between two bills
		change = "change_for_equal_days"
		reply.Fact("before", moneyOf(overall, func(m delta) decimal.Decimal { return m.before }))
	}
	fromCredits, movers := op.Money{}, map[string][]delta{}
	for currency, m := range overall {
		movers[currency] = RankRange(p.deltas(scaled.Result, after, currency, s.basis), 0, moversInSummary)
		overall[currency] = delta{before: scaled.Totals[currency].On(s.basis), after: m.after}
		fromCredits[currency] = FormatAmount(creditOn(after.Totals[currency], s.basis).Sub(creditOn(scaled.Totals[currency], s.basis)))
	}
	reply.Fact(change, moneyOf(overall, delta.change))
	reply.Fact("change_pct", perCurrency(overall, func(_ string, m delta) string { return m.percent() }))
	reply.Fact("change_from_credits", nonZero(fromCredits))
	p.notePreviousUsed(reply)
	v.noteGaps(reply, s.coverage, p.before)
	switch {
	case len(scaled.scalings) == 1 && len(s.accounts) <= 1:
		reply.Note("Changes are for equal days: %s.", scaled.scalings[0])
	case len(scaled.scalings) > 0:
		reply.Note("Changes are for equal days: each account's earlier days are scaled to its later ones.")
	}
	return movers
}

// addEstimate adds the forecast for target, which is that of cost_forecast.
func (v *view) addEstimate(ctx context.Context, reply *op.Reply, s selection, target period.Period) error {
	s.basis = forecastBasis(s.basis)
	f, err := v.forecastSpend(ctx, s, target)
	if err != nil {
		return err
	}
	if len(f.byCurrency) > 0 {
		reply.Estimate("for", op.Text(target.String()+", "+string(s.basis)))
	}
	f.addTo(reply)
	return nil
}
