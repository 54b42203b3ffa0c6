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
	terms, err := parseFilter(a.Filter)
	a.Period, a.Filter = days.String(), formatFilter(terms)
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
	loads, err := v.loadsForFilter(ctx, filter)
	if err != nil {
		return selection{}, err
	}
	s := selection{asked: asked, days: asked, filter: filter, basis: store.Basis(args.Basis), coverage: newCoverage(loads, v.today)}
	if asked.From <= v.today {
		s.days = asked.Through(v.today)
	}
	return s, nil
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

// newReply starts a reply with what was selected.
func (v *view) newReply(days period.Period, basis store.Basis) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("period", op.Text(days.String()))
	reply.Fact("basis", op.Text(basis))
	reply.Fact("only_folders", v.onlyFolders())
	return reply
}

// onlyFolders names a limited role's folders, so that its total is not mistaken for the whole bill.
func (v *view) onlyFolders() op.List {
	if v.scope.All {
		return nil
	}
	return abbreviate(v.names(store.Folder), 5)
}

// replyWithTotal starts a reply with what was selected, its total, and notes on missing data.
func (v *view) replyWithTotal(s selection, result *store.Result, by ...store.Dimension) *op.Reply {
	reply := v.newReply(s.days, s.basis)
	reply.Fact("status", v.status(s.coverage, s.days))
	reply.Fact("total", totals(result, s.basis))
	v.noteGaps(reply, s.coverage, s.days)
	if len(result.Totals) == 0 && s.count(s.days) > 0 {
		reply.Note("Nothing that matches was billed on the days that have data.")
	} else {
		noteUnfinished(reply, s.coverage, s.days)
	}
	s.noteResourceGaps(reply, s.days, by)
	return reply
}

func (s selection) noteResourceGaps(reply *op.Reply, days period.Period, by []store.Dimension) {
	if _, filtered := s.filter[store.Resource]; filtered || slices.Contains(by, store.Resource) {
		noteMissingResources(reply, s.coverage, days)
	}
}
