package finops

import (
	"context"
	"slices"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const forecastDescription = "Expected spend to the end of this month, quarter or year, before grants, with an 80% range. Not budgets."

type forecastInput struct {
	Until  string `json:"until" enum:"month,quarter,year" default:"month"`
	Period string `json:"period" desc:"instead of until, e.g. next_month"`
	rowArgs
	By  op.List `json:"by" default:"service"`
	Top int     `json:"top" default:"10" min:"1" max:"100"`
}

// target returns the days to forecast. This month is the default of both period and until, so the other one decides.
func (v *view) target(in forecastInput) (period.Period, error) {
	asked, err := parsePeriod("period", in.Period, v.today)
	if err != nil {
		return asked, err
	}
	until, err := parsePeriod("until", "this_"+in.Until, v.today)
	switch asked = v.wholeMonthFor(asked); {
	case asked == period.Month(v.today):
		return until, err
	case in.Until != "month" && asked != until:
		return asked, op.Invalid("period and until differ").WithHint("Give only one of them.")
	case asked.To < v.today:
		return asked, op.Invalid("the period %s is over", asked).
			WithHint("cost_summary gives what it cost. To forecast, use mtd, qtd, ytd, next_month or today..DATE; today is %s.", v.today)
	case asked.To > v.today+horizonDays:
		return asked, op.Invalid("a forecast looks at most %d days ahead", horizonDays).WithHint("End the period by %s.", v.today+horizonDays)
	}
	return asked, nil
}

func (v *view) forecast(ctx context.Context, in forecastInput) (*op.Reply, error) {
	target, err := v.target(in)
	if err != nil {
		return nil, err
	}
	s, by, err := v.grouped(ctx, selectionArgs{target.String(), in.modelled()}, in.By)
	if err != nil {
		return nil, err
	}
	if slices.Contains(by, store.Resource) {
		return nil, op.Invalid("a forecast is not split by resource").WithHint("Forecast one with filter=resource=ID, or rank them with cost_breakdown.")
	}
	o, err := v.outlook(ctx, s, target)
	if err != nil {
		return nil, err
	}
	groups, err := v.splitOutlook(ctx, s, o, by)
	if err != nil {
		return nil, err
	}
	head, past := v.heading(target, s.basis), target.Through(s.finished)
	if s.count(past) > 0 {
		head.Fact("spent", totals(o.spent, s.basis))
		head.Fact("spent_through", op.Text(past.To.String()))
	}
	if expected := target.Through(v.today - 1); !expected.Empty() || len(s.loaded) == 0 {
		v.noteGaps(head, s.coverage, expected)
	}
	o.addTo(head)
	return v.fit(in.Top, nil, func(n int) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(groups) {
			rows := v.prospectRows(by, groups[currency], n, tallyOf(o.spent.Totals[currency].On(s.basis)), tallyOf(o.byCurrency[currency].total))
			if s.in(currency).count(past) == 0 {
				for _, row := range rows {
					row[len(by)] = "" // no day is finished, which is not to say that nothing was spent
				}
			}
			reply.CompactTable(currency, columnsOf(by, "spent", "estimated_total"), rows)
		}
		return reply
	}), nil
}

func (v *view) prospectRows(by []store.Dimension, groups []groupProspect, top int, spent, total *tally) (rows [][]string) {
	names := v.keysNamer(by)
	for _, g := range ranks(groups, 0, top) {
		rows = append(rows, append(names(g.keys), spent.take(g.spent), total.take(g.total)))
	}
	if rest := restRow(len(groups)-len(rows), spent, total); rest != "" {
		rows = append(rows, append(padded(len(by), rest), spell(spent.left), spell(total.left)))
	}
	return rows
}
