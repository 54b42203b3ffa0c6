package finops

import (
	"context"
	"slices"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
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

const moversInSummary, endedGrantsInSummary = 3, 2

func (v *view) summary(ctx context.Context, in summaryInput) (renderer, error) {
	s, by, err := v.selectionBy(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	p, err := v.newComparison(s, "", true)
	if err != nil {
		return nil, err
	}
	var (
		scale    = p.equalDays(v.dictionary.Entries[store.Account])
		read     compared
		spent    *store.Result
		estimate spendForecast
		ended    []endedGrant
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
				estimate, err = v.forecastPayable(ctx, forecast, target)
			}
			return err
		},
		func(ctx context.Context) (err error) {
			days := s.days
			if p.possible {
				days = days.Hull(p.before)
			}
			ended, err = v.endedGrants(ctx, s, days)
			return err
		})
	if err != nil {
		return nil, err
	}
	head := v.replyWithTotal(s, spent, by...)
	head.Fact("credits", credits(spent))
	head.Fact("paid_by_grants", paidByGrants(spent, s.basis))
	var movers map[string][]delta
	if p.possible {
		movers = v.addChange(head, s, p, read, scale)
	} else if len(spent.Totals) > 0 {
		p.noteImpossible(head, s.coverage)
	}
	for _, grant := range RankRange(ended, 0, endedGrantsInSummary) {
		head.Note("%s", grant)
	}
	if len(estimate.byCurrency) > 0 {
		head.Estimate("for", op.Text(target.String()+", "+string(forecast.basis)))
	}
	estimate.addTo(head)
	columns := withCredits([]deltaColumn{changeColumn, percentColumn}, fromCreditsColumn, movers)
	return v.fitRows(in.Top, by, func(n int, names resourceNames) *op.Reply {
		reply, keys := head.Clone(), v.keyColumns(by, names)
		addBreakdown(reply, spent, s.basis, keys, 0, n)
		for _, currency := range currencies(movers) {
			reply.Table("movers "+currency, deltaHeader(keys, columns), lists.Map(movers[currency], func(m delta) []string { return m.row(keys, columns) }))
			noteMonthly(reply, movers[currency])
		}
		return withoutRepeatedNotes(reply)
	}), nil
}

// isRunning reports whether days are the current month, quarter or year.
func isRunning(days period.Period, today period.Day) bool {
	return days == period.Month(today) || days == period.Quarter(today) || days == period.Year(today)
}

// addChange adds the change, and returns the groups that changed most over equal days in each currency.
func (v *view) addChange(reply *op.Reply, s selection, p comparison, read compared, scale map[string]map[string]store.Ratio) map[string][]delta {
	before, after := read.sums[0], read.sums[1]
	overall := p.totalDeltas(reply, before, after, s.basis)
	if len(overall) == 0 {
		return nil
	}
	reply.Fact("compared", op.Text(p.after.String()+" against "+p.before.String()))
	scaled := scaleTotals(before, scale)
	// Where days are missing, the plain difference would mostly measure that.
	whole := !slices.ContainsFunc(scaled.ratios, func(r store.Ratio) bool { return r != store.Ratio{Times: p.after.Days(), Over: p.before.Days()} })
	if whole {
		// Beside a total that has other days than were compared, the earlier amount would not agree with the change.
		if p.after.From == s.days.From && s.count(p.after) == s.count(s.days) {
			reply.Fact("before", moneyOf(overall, earlierColumn.amount))
		}
		reply.Fact("change", moneyOf(overall, delta.change))
	}
	equal, percent := scaled.deltas(overall, s.basis), "change_pct"
	if len(scaled.ratios) > 0 {
		reply.Fact("change_for_equal_days", moneyOf(equal, delta.change))
		if whole { // so that it is not read as the percentage of change
			percent = "per_day_change_pct"
		}
	}
	reply.Fact(percent, percents(equal))
	fromCredits, movers := op.Money{}, map[string][]delta{}
	for currency := range overall {
		changes := read.changes[currency]
		movers[currency] = lists.Filter(p.deltas(RankRange(changes.Top, 0, changes.Changed), currency), func(m delta) bool { return !m.change().IsZero() })
		fromCredits[currency] = FormatAmount(changes.Total.FromCredits)
	}
	reply.Fact("change_from_credits", nonZero(fromCredits))
	p.notePreviousUsed(reply)
	v.noteDays(reply, s, p.before)
	switch {
	case len(scaled.ratios) == 1 && (whole || len(s.accounts) <= 1):
		reply.Note("Movers and change_from_credits are also for equal days: the earlier %d are scaled to %d.", scaled.ratios[0].Over, scaled.ratios[0].Times)
	case len(scaled.ratios) > 0:
		reply.Note("Changes are for equal days: each account's earlier days are scaled to its later ones.")
	}
	return movers
}
