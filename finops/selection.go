package finops

import (
	"context"
	"slices"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// selectionArgs are the arguments that most cost operations share.
type selectionArgs struct {
	Period string `json:"period" desc:"mtd (default), last_month, 30d, YYYY[-MM[-DD]], YYYY-Q3, from..to"`
	rowArgs
}

// rowArgs say which rows count, and how.
type rowArgs struct {
	Filter string `json:"filter" desc:"e.g. folder=prod,service=Compute Cloud,label.team=ml"`
	Basis  string `json:"basis" enum:"net,gross,before_grants" default:"net"`
}

// modelled returns the arguments with the basis that forecasts and anomalies work on.
func (a rowArgs) modelled() rowArgs {
	a.Basis = string(modelled(store.Basis(a.Basis)))
	return a
}

func (a *selectionArgs) normalise(today period.Day) error {
	days, err := parsePeriod("period", a.Period, today)
	if err != nil {
		return err
	}
	terms, err := parseFilter(a.Filter)
	a.Period, a.Filter = days.String(), spellFilter(terms)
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
	loads, err := v.loadsBehind(ctx, filter)
	if err != nil {
		return selection{}, err
	}
	s := selection{asked: asked, days: asked, filter: filter, basis: store.Basis(args.Basis), coverage: newCoverage(loads, v.today)}
	if asked.From <= v.today {
		s.days = asked.Through(v.today)
	}
	return s, nil
}

// grouped reads the arguments of a question that splits the selected rows.
func (v *view) grouped(ctx context.Context, args selectionArgs, by op.List) (selection, []store.Dimension, error) {
	dimensions, err := v.dimensions(by)
	if err != nil {
		return selection{}, nil, err
	}
	s, err := v.selection(ctx, args)
	return s, dimensions, err
}

// wholeMonthFor returns this month for its days through today, which is how a reply spells mtd, and other days as they are.
func (v *view) wholeMonthFor(days period.Period) period.Period {
	if month := period.Month(v.today); days == month.Through(v.today) {
		return month
	}
	return days
}

func andAccount(by []store.Dimension) []store.Dimension {
	return append(slices.Clone(by), store.Account)
}

// query asks for the selected rows of some days.
func (s selection) query(days period.Period, by ...store.Dimension) store.Query {
	return store.Query{From: days.From, To: days.To, Filter: s.filter, Basis: s.basis, By: by}
}

// heading starts a reply with what was selected.
func (v *view) heading(days period.Period, basis store.Basis) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("period", op.Text(days.String()))
	reply.Fact("basis", op.Text(basis))
	v.factScope(reply)
	return reply
}

// factScope keeps a limited role's total from being taken for the whole bill.
func (v *view) factScope(reply *op.Reply) {
	if !v.scope.All {
		reply.Fact("only_folders", op.List(firstFew(v.names(store.Folder), 5)))
	}
}

// totalled starts a reply with what was selected, its total, and what the total lacks.
func (v *view) totalled(s selection, result *store.Result, by ...store.Dimension) *op.Reply {
	reply := v.heading(s.days, s.basis)
	reply.Fact("status", v.status(s.coverage, s.days))
	reply.Fact("total", totals(result, s.basis))
	v.noteGaps(reply, s.coverage, s.days)
	if len(result.Totals) == 0 && s.count(s.days) > 0 {
		reply.Note("Nothing that matches was billed on the days that have data.")
	} else {
		noteUnfinished(reply, s.coverage, s.days)
	}
	s.noteDetail(reply, s.days, by)
	return reply
}

func (s selection) noteDetail(reply *op.Reply, days period.Period, by []store.Dimension) {
	if _, filtered := s.filter[store.Resource]; filtered || slices.Contains(by, store.Resource) {
		noteGeneralDetail(reply, s.coverage, days)
	}
}
