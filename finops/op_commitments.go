package finops

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const commitmentsName = "cost_commitments"

func (d Deps) commitmentsOperation() *op.Operation {
	const wholeBill = "For spend with commitments charged to their users, use cost_breakdown with basis=amortized."
	return op.Define(Service, op.Def[commitmentsInput]{
		Name: commitmentsName, Risk: op.RiskRead, InputsDeclared: true,
		Description: "Commitments (CVoS, reservations): use, waste, coverage, end dates; what to commit to, with saving and break-even.",
		ExtraArgs:   op.ExtraArgs{"by": {Hint: wholeBill}, "basis": {Hint: wholeBill}, "top": {Hint: "Narrow it with filter."}},
		Run: func(ctx context.Context, call *op.Call, in commitmentsInput) (*op.Reply, error) {
			v, err := d.openView(ctx, call, mentionsIn(in))
			if err != nil {
				return nil, err
			}
			inputs := d.adviceInputs(ctx, call, v)
			v.keyParts = append(v.keyParts, digestOf(inputs))
			return cachedReply(ctx, call, v, commitmentsName, in, func(v *view, ctx context.Context, in commitmentsInput) (*op.Reply, error) {
				return v.commitments(ctx, in, inputs)
			})
		},
	})
}

type commitmentsInput struct {
	Period string `json:"period" desc:"of use; default mtd"`
	Filter string `json:"filter"`
}

func (v *view) commitments(ctx context.Context, in commitmentsInput, inputs adviceInputs) (*op.Reply, error) {
	s, err := v.selection(ctx, selectionArgs{in.Period, rowArgs{Filter: in.Filter}})
	if err != nil {
		return nil, err
	}
	var (
		use    commitmentUse
		advice CommitmentAdvice
	)
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) { use, err = v.commitmentUse(ctx, s); return err },
		func(ctx context.Context) (err error) { advice, err = v.commitmentAdvice(ctx, s, inputs); return err })
	if err != nil {
		return nil, err
	}
	head := &op.Reply{}
	head.Fact("period", op.Text(s.days.String()))
	head.Facts = append(head.Facts, v.limitFacts()...)
	if v.noteDays(head, s, s.days); s.count(s.days) > 0 {
		use.addFacts(head)
		v.noteLackingUse(head, s, use)
	}
	byCurrency := map[string][]Purchase{}
	for _, p := range advice.Purchases {
		byCurrency[p.Currency] = append(byCurrency[p.Currency], p)
	}
	head.Estimate("total", moneyOf(byCurrency, savingOf))
	head.Notes = append(head.Notes, advice.Notes...)
	const most = 20
	return v.fit(most, nil, func(n int) *op.Reply {
		reply := head.Clone()
		v.addHeldTables(reply, use, n)
		for _, currency := range currencies(byCurrency) {
			v.addPurchases(reply, currency, byCurrency[currency], n)
		}
		return reply
	}), nil
}

func (v *view) noteLackingUse(reply *op.Reply, s selection, use commitmentUse) {
	if old := s.converted.Within(s.days); len(old) > 0 {
		reply.Note("%s was loaded before commitments were kept; import it again to see them.", period.FormatDays(old))
	}
	switch {
	case len(use.held) == 0 && len(use.byCurrency) == 0:
		reply.Note("No commitment shows in these rows.")
	case !v.scope.All:
		reply.Note("This role sees only its own use of commitments, not their size, waste or end.")
	}
}

func savingOf(purchases []Purchase) (sum decimal.Decimal) {
	for _, p := range purchases {
		sum = sum.Add(p.Saving)
	}
	return sum
}

func (v *view) addPurchases(reply *op.Reply, currency string, purchases []Purchase, n int) {
	var rows [][]string
	for _, p := range purchases[:min(n, len(purchases))] {
		rows = append(rows, []string{v.withAccountName(p.SKU, p.Account), strconv.Itoa(p.Quantity), p.Term, FormatAmount(p.Saving), p.BreakEven})
	}
	if rest := purchases[len(rows):]; len(rest) > 0 {
		rows = append(rows, []string{RemainderRow(len(rest)), "", "", FormatAmount(savingOf(rest)), ""})
	}
	reply.Table("commit to "+currency, []string{"sku", "quantity", "term", "monthly_saving", "break_even"}, rows)
}

// CommitmentAdvice returns what to commit to for the rows that the caller may see and the filter selects, less what is removed.
func (d Deps) CommitmentAdvice(ctx context.Context, call *op.Call, filter string, removed Removed) (CommitmentAdvice, error) {
	v, err := d.openView(ctx, call, mentions{terms: termsOf(filter)})
	if err != nil {
		return CommitmentAdvice{}, err
	}
	inputs := d.adviceInputs(ctx, call, v)
	inputs.Removed = removed
	return op.Cached(ctx, call, commitmentsName, v.key("advice", filter, digestOf(inputs)), func(ctx context.Context) (CommitmentAdvice, error) {
		s, err := v.selection(ctx, selectionArgs{rowArgs: rowArgs{Filter: filter}})
		if err != nil {
			return CommitmentAdvice{}, err
		}
		return v.commitmentAdvice(ctx, s, inputs)
	})
}

// A CommitmentAlert is a commitment that ends soon, or that is being wasted, or both.
type CommitmentAlert struct {
	Name, Currency string
	// Unused is zero unless it is being wasted.
	Unused      decimal.Decimal
	Utilization string
	// Ends is zero unless some of it ends soon. With AtLatest, it may end sooner.
	Ends     period.Day
	AtLatest bool
}

func (a CommitmentAlert) String() string {
	waste, end := fmt.Sprintf("was %s used, which wasted %s %s", a.Utilization, FormatAmount(a.Unused), a.Currency), "ends on "+a.Ends.String()
	if a.AtLatest {
		end = "ends by " + a.Ends.String()
	}
	switch {
	case a.Ends == 0:
		end = waste
	case !a.Unused.IsZero():
		end = waste + ", and " + end
	}
	return fmt.Sprintf("The commitment %q %s.", a.Name, end)
}

const (
	// A commitment needs attention from endingDays before its end, or when more than wastedPercent of it is unused.
	endingDays, wastedPercent = 30, 5
)

// CommitmentAlerts returns the commitments that end within 30 days or were wasted on the given days, among those that the filter's
// rows have to do with. The most wasted is first. A limited role gets none, as they are facts about a whole account.
func (d Deps) CommitmentAlerts(ctx context.Context, call *op.Call, days period.Period, filter string) ([]CommitmentAlert, error) {
	v, err := d.openView(ctx, call, mentions{terms: termsOf(filter)})
	if err != nil || !v.scope.All {
		return nil, err
	}
	return op.Cached(ctx, call, commitmentsName, v.key("alerts", days.String(), filter), func(ctx context.Context) (alerts []CommitmentAlert, err error) {
		s, err := v.selection(ctx, selectionArgs{days.String(), rowArgs{Filter: filter}})
		if err != nil {
			return nil, err
		}
		use, err := v.commitmentUse(ctx, s)
		for _, h := range use.held {
			alert := CommitmentAlert{Name: v.withAccountName(h.name, h.account), Currency: h.currency, Utilization: h.utilization()}
			if h.unused.Shift(2).GreaterThan(h.used.Add(h.unused).Mul(decimalOf(wastedPercent))) {
				alert.Unused = Round(h.unused)
			}
			for _, holding := range slices.Backward(h.holdings) {
				if v.today <= holding.Ends && holding.Ends <= v.today+endingDays {
					alert.Ends, alert.AtLatest = holding.Ends, holding.AtLatest
				}
			}
			if alert.Ends != 0 || !alert.Unused.IsZero() {
				alerts = append(alerts, alert)
			}
		}
		slices.SortStableFunc(alerts, func(a, b CommitmentAlert) int { return b.Unused.Cmp(a.Unused) })
		return alerts, err
	})
}
