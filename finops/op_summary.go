package finops

import (
	"context"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/parallel"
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
	var (
		scale    = p.equalDays(v.dictionary.Entries[store.Account])
		read     compared
		spent    *store.Result
		estimate spendForecast
		target   = v.wholeMonthFor(s.asked)
		forecast = s
	)
	forecast.basis = forecastBasis(s.basis)
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) {
			spent, err = v.sum(ctx, s.ranking(s.days, in.Top, by...))
			return err
		},
		func(ctx context.Context) (err error) {
			if p.possible {
				read, err = v.readComparison(ctx, s, p, store.Comparison{Scale: scale, Top: moversInSummary}, by, s.query(p.before, store.Account), s.query(p.after))
			}
			return err
		},
		func(ctx context.Context) (err error) {
			if s.loaded.Len() > 0 && isRunning(target, v.today) {
				estimate, err = v.forecastSpend(ctx, forecast, target)
			}
			return err
		})
	if err != nil {
		return nil, err
	}
	head := v.replyWithTotal(s, spent, by...)
	head.Fact("credits", credits(spent))
	var movers map[string][]delta
	if p.possible {
		movers = v.addChange(head, s, p, read, scale)
	} else if len(spent.Totals) > 0 {
		p.noteImpossible(head, s.coverage)
	}
	if len(estimate.byCurrency) > 0 {
		head.Estimate("for", op.Text(target.String()+", "+string(forecast.basis)))
	}
	estimate.addTo(head)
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
func (v *view) addChange(reply *op.Reply, s selection, p comparison, read compared, scale map[string]map[string]store.Ratio) map[string][]delta {
	before, after := read.sums[0], read.sums[1]
	overall := p.totalDeltas(reply, before, after, s.basis)
	if len(overall) == 0 {
		return nil
	}
	reply.Fact("compared", op.Text(p.after.String()+" against "+p.before.String()))
	scaled, change := scaleTotals(before, scale), "change"
	if len(scaled.scalings) > 0 { // so that it is not read as the difference between two bills
		change = "change_for_equal_days"
		reply.Fact("before", moneyOf(overall, func(m delta) decimal.Decimal { return m.before }))
	}
	fromCredits, movers := op.Money{}, map[string][]delta{}
	for currency, m := range overall {
		movers[currency] = p.deltas(read.changes[currency], currency)
		overall[currency] = delta{before: scaled.totals[currency].On(s.basis), after: m.after}
		fromCredits[currency] = FormatAmount(creditOn(after.Totals[currency], s.basis).Sub(creditOn(scaled.totals[currency], s.basis)))
	}
	reply.Fact(change, moneyOf(overall, delta.change))
	reply.Fact("change_pct", perCurrency(overall, func(_ string, m delta) string { return m.percent() }))
	reply.Fact("change_from_credits", nonZero(fromCredits))
	p.notePreviousUsed(reply)
	v.noteDays(reply, s, p.before)
	switch {
	case len(scaled.scalings) == 1 && len(s.accounts) <= 1:
		reply.Note("Changes are for equal days: %s.", scaled.scalings[0])
	case len(scaled.scalings) > 0:
		reply.Note("Changes are for equal days: each account's earlier days are scaled to its later ones.")
	}
	return movers
}
