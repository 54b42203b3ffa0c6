package finops

import (
	"context"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const summaryDescription = "Start here for how much was spent: total, credits, like-for-like change, month-end estimate, top services and movers."

type summaryInput struct {
	selectionArgs
	By  op.List `json:"by" default:"service"`
	Top int     `json:"top" default:"5" min:"1" max:"100"` // ten would take a typical reply past 400 tokens
}

const moversInSummary = 3

func (v *view) summary(ctx context.Context, in summaryInput) (*op.Reply, error) {
	s, by, err := v.grouped(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	p, err := v.pair(s, "")
	if err != nil {
		return nil, err
	}
	results, err := v.sums(ctx, s.query(s.days, by...), s.query(p.before, andAccount(by)...), s.query(p.after, by...))
	if err != nil {
		return nil, err
	}
	spent := results[0]
	head := v.totalled(s, spent, by...)
	head.Fact("credits", credits(spent))
	if p.possible {
		v.addChange(head, s, p, by, results[1], results[2])
	} else if len(spent.Totals) > 0 {
		p.noteImpossible(head, s.coverage)
	}
	if target := v.wholeMonthFor(s.asked); len(s.loaded) > 0 && isRunning(target, v.today) {
		if err := v.addEstimate(ctx, head, s, target); err != nil {
			return nil, err
		}
	}
	head = withoutRepeatedNotes(head)
	return v.fit(in.Top, by, func(n int) *op.Reply {
		reply := head.Clone()
		reply.Tables = nil
		v.addBreakdown(reply, spent, s.basis, by, 0, n)
		reply.Tables = append(reply.Tables, head.Tables...)
		return reply
	}), nil
}

// isRunning reports whether days are the current month, quarter or year.
func isRunning(days period.Period, today period.Day) bool {
	return days == period.Month(today) || days == period.Quarter(today) || days == period.Year(today)
}

// addChange adds the change over equal days, and the groups that moved most.
func (v *view) addChange(reply *op.Reply, s selection, p pairing, by []store.Dimension, before, after *store.Result) {
	overall := p.totalMoves(reply, before, after, s.basis)
	if len(overall) == 0 {
		return
	}
	reply.Fact("compared", op.Text(p.after.String()+" against "+p.before.String()))
	even, change := p.even(before), "change"
	if len(even.scalings) > 0 { // so that it is not read as the difference between two bills
		change = "change_for_equal_days"
		reply.Fact("before", moneyOf(overall, func(m move) decimal.Decimal { return m.before }))
	}
	fromCredits := op.Money{}
	for currency, m := range overall {
		overall[currency] = move{before: even.Totals[currency].On(s.basis), after: m.after}
		fromCredits[currency] = spell(creditOn(after.Totals[currency], s.basis).Sub(creditOn(even.Totals[currency], s.basis)))
	}
	reply.Fact(change, moneyOf(overall, move.change))
	reply.Fact("change_pct", perCurrency(overall, func(_ string, m move) string { return m.percent() }))
	reply.Fact("change_from_credits", nonZero(fromCredits))
	names := v.keysNamer(by)
	for _, currency := range currencies(overall) {
		var rows [][]string
		for _, m := range ranks(p.moves(even.Result, after, currency, s.basis), 0, moversInSummary) {
			if !m.change().IsZero() {
				rows = append(rows, append(names(m.keys), spell(m.change()), m.percent()))
			}
		}
		reply.Table("movers "+currency, columnsOf(by, "change", "pct"), rows)
	}
	p.noteSteppedBack(reply)
	v.noteGaps(reply, s.coverage, p.before)
	switch {
	case len(even.scalings) == 1 && len(s.accounts) <= 1:
		reply.Note("Changes are for equal days: %s.", even.scalings[0])
	case len(even.scalings) > 0:
		reply.Note("Changes are for equal days: each account's earlier days are scaled to its later ones.")
	}
}

// addEstimate adds the forecast for target, which is that of cost_forecast.
func (v *view) addEstimate(ctx context.Context, reply *op.Reply, s selection, target period.Period) error {
	s.basis = modelled(s.basis)
	o, err := v.outlook(ctx, s, target)
	if err != nil {
		return err
	}
	if len(o.byCurrency) > 0 {
		reply.Estimate("for", op.Text(target.String()+", "+string(s.basis)))
	}
	o.addTo(reply)
	return nil
}
