package finops

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

func (d Deps) trendOperation() *op.Operation {
	return define(d, cachedReply, (*view).trend, op.Def[trendInput]{
		Name: "cost_trend", Risk: op.RiskRead,
		Description: "Spend over time, by day, week or month. For why it changed, use cost_compare.",
	})
}

type trendInput struct {
	selectionArgs
	Step string  `json:"step" enum:"day,week,month"`
	By   op.List `json:"by" desc:"adds a column per top service, folder, label.KEY etc."`
	Top  int     `json:"top" default:"4" min:"1" max:"20"`
	Per  string  `json:"per" desc:"unit cost, e.g. orders"`
	// Cursor counts the latest steps, which earlier pages have shown.
	Cursor string `json:"cursor"`
}

// A step is one row of a trend.
type step struct {
	start period.Day // as the store gives it: a week or a month may start before the period
	label string
	days  period.Period
}

// A cell is the place of an amount in a trend. The total's series is "".
type cell struct {
	currency, series string
	start            period.Day
}

func (v *view) trend(ctx context.Context, in trendInput) (*op.Reply, error) {
	if others, at := withoutMonth(in.By); at >= 0 {
		in.By, in.Step = others, cmp.Or(in.Step, string(store.Monthly))
	}
	s, by, err := v.selectionBy(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	var units *figures
	if in.Per != "" {
		if units, err = v.unit.figures(); err != nil {
			return nil, err
		}
		if units.Monthly && cmp.Or(in.Step, string(store.Monthly)) != string(store.Monthly) {
			return nil, op.Invalid("the figures of %s are by month", v.unit.name).WithHint("Use step=month, and whole months such as last_month or ytd.")
		} else if units.Monthly {
			in.Step = string(store.Monthly)
		}
		if s.days.From <= s.finished { // a part of a day's cost would be divided by all its units
			s.days = s.days.Through(s.finished)
		}
	}
	q := s.query(s.days)
	q.Grain = s.grain(in.Step, len(by) > 0)
	overall, err := v.sum(ctx, q)
	if err != nil {
		return nil, err
	}
	topGroups, split, err := v.topSeries(ctx, q, by, in.Top)
	if err != nil {
		return nil, err
	}
	amounts := map[cell]decimal.Decimal{}
	for _, row := range slices.Concat(overall.Rows, split.Rows) {
		amounts[cell{row.Currency, op.Key(row.Keys...), row.Day}] = row.On(s.basis)
	}
	head, steps, keys := v.replyWithSpend(s, overall, by...), s.steps(q.Grain), v.keyColumns(by, nil)
	noteCurrencyGaps(head, s, overall)
	tables := map[string]trendTable{}
	for currency := range overall.Totals {
		table := trendTable{currency: currency, coverage: s.in(currency), grain: q.Grain, groups: topGroups.Totals[currency].Groups, amounts: amounts, units: units}
		for _, row := range rowsIn(topGroups, currency) {
			table.series = append(table.series, op.Key(row.Keys...))
			table.names = append(table.names, strings.Join(keys.row(row.Keys), " / "))
		}
		tables[currency] = table
	}
	if units != nil {
		units.addPerUnit(head, v.unit.name, tables, steps)
	}
	ranks, err := op.Ranking{Top: len(steps), Cursor: in.Cursor}.Ranks(len(steps))
	if err != nil {
		return nil, err
	}
	return v.fit(ranks.Len(), nil, func(n int) *op.Reply {
		reply, hidden := head.Clone(), ranks.Len()-n
		for _, currency := range currencies(overall.Totals) {
			tables[currency].addTo(reply, overall.Totals[currency].On(s.basis), steps, hidden, hidden+n)
		}
		switch {
		case ranks.From > 0:
			reply.Note("Cut to fit: other holds the steps of the other pages.")
		case hidden > 0:
			reply.Note("Cut to fit: other holds %s. Ask for that period, or for a longer step.", s.days.Through(steps[hidden].start-1))
		}
		if hidden > 0 {
			reply.Next = strconv.Itoa(ranks.From + n)
		}
		return reply
	}), nil
}

// noteCurrencyGaps names the days that a currency's table lacks although another currency has them.
func noteCurrencyGaps(reply *op.Reply, s selection, result *store.Result) {
	for _, currency := range currencies(result.Totals) {
		if gaps := s.missingOnlyFrom(s.days, s.in(currency).loaded); len(gaps) > 0 {
			reply.Note("No billing data in %s for %s.", currency, period.FormatDays(gaps))
		}
	}
}

// grain returns the step that was asked for, or else one that keeps the table short. A wide table gets fewer rows.
func (s selection) grain(asked string, wide bool) store.Grain {
	byDay, byWeek := 31, 92
	if wide {
		byDay, byWeek = 7, 42
	}
	switch days := s.days.Within(s.span).Days(); {
	case asked != "":
		return store.Grain(asked)
	case days <= byDay:
		return store.Daily
	case s.days.Days() <= byWeek && s.days.WholeMonths() < 3:
		return store.Weekly
	default:
		return store.Monthly
	}
}

// topSeries returns the top groups of the whole period, and then their amounts step by step.
func (v *view) topSeries(ctx context.Context, q store.Query, by []store.Dimension, top int) (topGroups, split *store.Result, err error) {
	if len(by) == 0 {
		return &store.Result{}, &store.Result{}, nil
	}
	q.By = by
	ranking := q
	ranking.Grain, ranking.Top = "", top
	if topGroups, err = v.sum(ctx, ranking); err != nil || len(topGroups.Rows) == 0 {
		return topGroups, topGroups, err
	}
	var only store.Filter
	for i, d := range by {
		only = only.And(store.Only(d, lists.Map(topGroups.Rows, func(row store.Row) string { return row.Keys[i] })...))
	}
	split, err = v.sum(ctx, narrowed(q, only))
	return topGroups, split, err
}

// steps returns the steps that have data. The others are named in a note, not shown as zero.
func (s selection) steps(grain store.Grain) []step {
	span := map[store.Grain]func(period.Day) period.Period{
		store.Daily: period.Single, store.Weekly: period.Week, store.Monthly: period.Month,
	}[grain]
	var steps []step
	for unit := span(s.days.From); unit.From <= s.days.To; unit = span(unit.To + 1) {
		days := unit.Within(s.days)
		label := days.From.String()
		if grain == store.Monthly {
			label = label[:len("2006-01")]
		}
		if s.count(days) > 0 {
			steps = append(steps, step{unit.From, label, days})
		}
	}
	return steps
}
