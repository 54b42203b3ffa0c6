package finops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// A Digest is what the billing data and the budgets say that a person should know about a period.
type Digest struct {
	// Spend has the total, its change, the month's forecast and the notes.
	Spend   *op.Reply
	Actions []Action
}

// An Action is something that needs a person's attention, in one sentence.
type Action struct {
	Kind, What string
	// Expected is set for a warning, as opposed to something that has happened.
	Expected bool
}

// A DigestRequest is the arguments of a digest.
type DigestRequest struct{ Period, Filter string }

// soonDays is how far ahead a digest warns of something that ends.
const soonDays = 30

// Digest returns the parts of a digest whose own operations the caller may call, and caches them for the lifetime of an operation.
func (d Deps) Digest(ctx context.Context, call *op.Call, operation string, in DigestRequest) (Digest, error) {
	withBudgets, withAnomalies := call.May(budgetsName), call.May(anomaliesName)
	v, err := d.openView(ctx, call, mentions{terms: termsOf(in.Filter), budgets: withBudgets})
	if err != nil {
		return Digest{}, err
	}
	args := selectionArgs{in.Period, rowArgs{in.Filter, string(store.Net)}}
	if err := args.normalise(v.today); err != nil {
		return Digest{}, err
	}
	var accounts cloudAccounts
	if withBudgets {
		accounts = d.readAccounts(ctx, call, v)
	}
	key := v.key(digestOf([]any{args, accounts, withBudgets, withAnomalies}))
	digest, err := op.Cached(ctx, call, operation, key, func(ctx context.Context) (Digest, error) {
		s, err := v.selection(ctx, args)
		if err != nil {
			return Digest{}, err
		}
		return v.digest(ctx, s, in.Filter, accounts, withBudgets, withAnomalies)
	})
	if err != nil {
		return digest, err
	}
	digest.Spend = digest.Spend.Clone()
	if in.Filter != "" {
		digest.Spend.Facts = slices.Insert(digest.Spend.Facts, 0, op.Fact{Key: "filter", Value: op.Text(op.Shorten(in.Filter, 200))})
	}
	if digest.Spend.Notes = append(digest.Spend.Notes, v.caveats...); v.stalled != "" {
		digest.Actions = slices.Concat([]Action{{Kind: "data gap", What: v.stalled}}, digest.Actions)
	}
	if !call.May(commitmentsName) {
		return digest, nil
	}
	days, _ := parsePeriod("period", args.Period, v.today) // it was normalised
	alerts, err := d.CommitmentAlerts(ctx, call, days, args.Filter)
	digest.Actions = slices.Concat(digest.Actions, lists.Map(alerts, func(a CommitmentAlert) Action {
		return Action{Kind: "commitment", What: a.String(), Expected: a.Unused.IsZero()}
	}))
	return digest, err
}

func (v *view) digest(ctx context.Context, s selection, filter string, accounts cloudAccounts, withBudgets, withAnomalies bool) (digest Digest, err error) {
	var (
		budgets, anomalies, ended []Action
		budgetNotes, anomalyNotes op.Reply
	)
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) { digest.Spend, err = v.digestSpend(ctx, s); return err },
		func(ctx context.Context) (err error) {
			if withBudgets {
				budgets, err = v.budgetActions(ctx, &budgetNotes, s, filter, accounts)
			}
			return err
		},
		func(ctx context.Context) (err error) {
			if withAnomalies {
				anomalies, err = v.anomalyActions(ctx, &anomalyNotes, s)
			}
			return err
		},
		func(ctx context.Context) error {
			grants, err := v.endedGrants(ctx, s, s.days)
			ended = lists.Map(grants, func(g endedGrant) Action { return Action{Kind: "grant", What: g.String()} })
			return err
		})
	if err != nil {
		return digest, err
	}
	digest.Spend.Notes = slices.Concat(digest.Spend.Notes, budgetNotes.Notes, anomalyNotes.Notes)
	digest.Spend, digest.Actions = withoutRepeatedNotes(digest.Spend), slices.Concat(ended, budgets, anomalies)
	if missing := s.loaded.Missing(s.days.Through(v.today - 1)); len(missing) > 0 {
		gap := Action{Kind: "data gap", What: fmt.Sprintf("There is no billing data for %s, so nothing could be checked there.", period.FormatDays(missing))}
		digest.Actions = slices.Insert(digest.Actions, 0, gap)
	}
	return digest, nil
}

// notableShare is the part of the total by which a service must change to be named.
const notableShare = 0.02

func (v *view) digestSpend(ctx context.Context, s selection) (*op.Reply, error) {
	p, err := v.newComparison(s, "", true)
	if err != nil {
		return nil, err
	}
	spent, err := v.sum(ctx, s.query(s.days))
	if err != nil {
		return nil, err
	}
	reply, by := v.replyWithSpend(s, spent), []store.Dimension{store.Service}
	if p.possible {
		scale := p.equalDays(v.dictionary.Entries[store.Account])
		read, err := v.readComparison(ctx, s, p, store.Comparison{Scale: scale, Top: moversInSummary}, by, s.query(p.before, store.Account), s.query(p.after))
		if err != nil {
			return nil, err
		}
		movers, keys, columns := v.addChange(reply, s, p, read, scale), v.keyColumns(by, nil), []deltaColumn{changeColumn, percentColumn}
		for _, currency := range currencies(movers) {
			least := spent.Totals[currency].On(s.basis).Abs().Mul(decimal.NewFromFloat(notableShare))
			notable := lists.Filter(movers[currency], func(m delta) bool { return m.change().Abs().GreaterThanOrEqual(least) })
			reply.Table("movers "+currency, deltaHeader(keys, columns), lists.Map(notable, func(m delta) []string { return m.row(keys, columns) }))
		}
	} else if len(spent.Totals) > 0 {
		p.noteImpossible(reply, s.coverage)
	}
	if s.basis = store.BeforeGrants; s.loaded.Len() == 0 {
		return reply, nil
	}
	month := period.Month(v.today)
	estimate, err := v.forecastPayable(ctx, s, month)
	if len(estimate.byCurrency) > 0 {
		reply.Estimate("for", op.Text(month.String()+", "+string(s.basis)))
	}
	estimate.addTo(reply)
	// cost_summary has these, and the space is needed for actions.
	isDetail := func(f op.Fact) bool { return slices.Contains([]string{"before", "low", "high"}, f.Key) }
	reply.Facts, reply.Estimates = slices.DeleteFunc(reply.Facts, isDetail), slices.DeleteFunc(reply.Estimates, isDetail)
	if len(v.config.Grants) > 0 && v.scope.All {
		reply.Estimates = slices.DeleteFunc(reply.Estimates, func(f op.Fact) bool { return f.Key == "net_if_no_more_grants" })
	}
	return reply, err
}

// budgetActions tells of the budgets within the selection that are or will be exceeded and, for the whole company, of a balance or a grant that ends soon.
func (v *view) budgetActions(ctx context.Context, notes *op.Reply, s selection, filter string, accounts cloudAccounts) (actions []Action, err error) {
	r, err := v.readBudgets(ctx, accounts, s.filter, filter)
	if err != nil {
		return nil, err
	}
	notes.Notes = r.unchecked
	add := func(kind, format string, args ...any) {
		actions = append(actions, Action{Kind: kind, What: fmt.Sprintf(format, args...)})
	}
	warn := func(kind, format string, args ...any) {
		actions = append(actions, Action{Kind: kind, What: fmt.Sprintf(format, args...), Expected: true})
	}
	for _, b := range r.budgets {
		limit := FormatAmount(b.Amount) + " " + b.currency
		switch {
		case b.Basis == "" && b.exceeded != "":
			add("balance", "The balance is below %s (%s).", limit, b.Name)
		case b.Basis == "" && b.breach != 0 && b.breach <= v.today+soonDays:
			warn("balance", "The balance is expected to fall below %s on %s (%s).", limit, b.breach, b.Name)
		case b.Basis == "":
		case b.exceeded != "":
			add("budget", "%s passed its %s on %s; %s is spent.", b.Name, limit, b.exceeded, b.spent)
		case b.breach != 0:
			warn("budget", "%s is expected to pass its %s on %s; %s is spent.", b.Name, limit, b.breach, cmp.Or(b.spent, "nothing"))
		}
	}
	if len(actions) > 0 { // they say what those warnings rest on
		notes.Notes = slices.Concat(notes.Notes, r.notes.Notes)
	}
	for _, b := range r.balances {
		if b.runsOut != 0 && b.runsOut <= v.today+soonDays {
			warn("balance", "The balance of %s, %s %s, is expected to last until %s.", b.Name, FormatAmount(b.Balance), b.Currency, b.runsOut)
		}
	}
	for _, currency := range currencies(r.grants) {
		for _, g := range r.grants[currency].grants {
			switch left := FormatAmount(g.left) + " " + currency; {
			case !g.isOpen(r.grants[currency].asOf):
			case g.runsOut != 0 && g.runsOut <= v.today+soonDays:
				warn("grant", "%s has %s left, and is expected to run out on %s.", g.name, left, g.runsOut)
			case g.days.To <= v.today+soonDays:
				warn("grant", "%s expires on %s, and has %s left.", g.name, g.days.To, left)
			}
		}
	}
	return actions, nil
}

// anomaliesInDigest are described; the rest are counted.
const anomaliesInDigest = 3

func (v *view) anomalyActions(ctx context.Context, notes *op.Reply, s selection) (actions []Action, err error) {
	s.basis = store.BeforeGrants
	found, checked, err := v.findAnomalies(ctx, s)
	if err != nil {
		return nil, err
	}
	if s.count(checked) == 0 && s.count(s.days) > 0 {
		notes.Note("Anomalies were not looked for: that takes a finished day with %d days of history.", forecast.MinHistory)
	}
	rises := lists.Filter(found, func(a anomaly) bool { return a.excess > 0 })
	top := RankRange(rises, 0, anomaliesInDigest)
	causes, err := v.causes(ctx, s, top)
	if err != nil {
		return nil, err
	}
	for i, a := range top {
		kind, days := a.describe()
		what := fmt.Sprintf("%s in %s: %s, %s, from about %s to %s %s a day; mostly %s.", v.namer(store.Service)(a.service), v.namer(store.Folder)(causes[i].Folder),
			kind, days, wholeAmount(a.Expected), wholeAmount(a.Actual), a.currency, op.Shorten(v.namer(store.SKU)(causes[i].SKU), 60))
		actions = append(actions, Action{Kind: "anomaly", What: what})
	}
	if more := len(rises) - len(top); more > 0 {
		notes.Note("cost_anomalies has %d smaller rises.", more)
	}
	return actions, nil
}

func wholeAmount(amount float64) string { return strconv.FormatFloat(math.Round(amount), 'f', 0, 64) }
