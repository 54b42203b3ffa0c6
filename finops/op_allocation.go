package finops

import (
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

func (d Deps) allocationOperation() *op.Operation {
	return define(d, cachedReply, (*view).allocation, op.Def[allocationInput]{
		Name: "cost_allocation", Risk: op.RiskRead,
		Description: "Chargeback by one label key: direct, shared and unlabelled cost, and label coverage. For a plain split, use cost_breakdown.",
		ExtraArgs:   op.ExtraArgs{"by": {AliasOf: "label"}},
	})
}

type allocationInput struct {
	Label string `json:"label" required:"true" desc:"key, e.g. team"`
	selectionArgs
	Shared string `json:"shared" desc:"filter that selects shared cost; default: unlabelled charges outside folders"`
	Split  string `json:"split" enum:"apart,even,proportional" default:"apart" desc:"of shared cost"`
	op.Ranking
}

// A chargeback is the allocation of one currency.
type chargeback struct {
	total, direct, shared, unlabelled store.Amounts
	owners                            []owner
	split                             bool
	// small counts the owners past maxOwners, which take their part of the shared cost together.
	small       int
	smallDirect decimal.Decimal
}

// An owner is one value of the label.
type owner struct {
	value          string
	direct, shared decimal.Decimal
}

func (v *view) allocation(ctx context.Context, in allocationInput) (*op.Reply, error) {
	s, err := v.selection(ctx, in.selectionArgs)
	if err != nil {
		return nil, err
	}
	if s.loaded.Len() == 0 {
		return v.replyWithTotal(s, &store.Result{}), nil
	}
	label, err := v.label(strings.TrimPrefix(in.Label, string(store.Label(""))))
	if d, fixed := fixedDimension(in.Label); err != nil && fixed {
		return nil, op.AsError(err).WithHint("Allocation is by a label key; cost_breakdown with by=%s splits by %[1]s.", d)
	} else if err != nil {
		return nil, err
	}
	all, shared, err := v.sumWithShared(ctx, s, label, in.Shared)
	if err != nil {
		return nil, err
	}
	head, chargebacks, longest := v.replyWithSpend(s, all), map[string]chargeback{}, 0
	for _, currency := range currencies(all.Totals) {
		cb := newChargeback(all, shared, currency, s.basis)
		if in.Split != "apart" {
			cb.splitShared(head, s.basis, in.Split == "even")
		}
		chargebacks[currency], longest = cb, max(longest, len(cb.owners))
	}
	addAllocationFacts(head, chargebacks, s.basis)
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return v.fit(ranks.Len(), nil, func(n int) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(chargebacks) {
			columns, rows := chargebacks[currency].table(label, s.basis, ranks.From, ranks.From+n)
			reply.Table(currency, columns, rows)
		}
		return ranks.WithCursor(reply, n)
	}), nil
}

// maxOwners is how many values of the label are allocated to one by one. It is the largest top, so a row never depends on top.
const maxOwners = 10_000

// sumWithShared returns two sums by label: of all the selected rows, and of the shared ones. Both have the rows of the
// largest values and of no value, and the totals of all.
func (v *view) sumWithShared(ctx context.Context, s selection, label store.Dimension, sharedFilter string) (all, shared *store.Result, err error) {
	rule := store.Filter{store.Folder: {""}, label: {""}}
	if sharedFilter != "" {
		if rule, err = v.filter(ctx, sharedFilter); err != nil {
			return nil, nil, err
		}
	}
	q := s.ranking(s.days, maxOwners, label)
	results, err := v.sums(ctx, q, narrowed(q, rule))
	if err != nil {
		return nil, nil, err
	}
	all, shared = results[0], results[1]
	if !slices.ContainsFunc(currencies(all.Totals), func(currency string) bool { return all.Totals[currency].Groups > maxOwners }) {
		return all, shared, nil
	}
	largest := store.Filter{label: {""}}
	for _, row := range all.Rows {
		largest[label] = append(largest[label], row.Keys[0])
	}
	q = narrowed(s.query(s.days, label), largest)
	if results, err = v.sums(ctx, q, narrowed(q, rule)); err == nil {
		all.Rows, shared.Rows = results[0].Rows, results[1].Rows
	}
	return all, shared, err
}

func newChargeback(all, shared *store.Result, currency string, basis store.Basis) chargeback {
	cb := chargeback{total: all.Totals[currency].Amounts, shared: shared.Totals[currency].Amounts}
	sharedOf, rows := map[string]store.Amounts{}, rowsIn(all, currency)
	for _, row := range rowsIn(shared, currency) {
		sharedOf[row.Keys[0]] = row.Amounts
	}
	var listed decimal.Decimal
	for _, row := range rows {
		part, isShared := sharedOf[row.Keys[0]]
		switch own := row.Sub(part); {
		case row.Keys[0] == "":
			cb.unlabelled = own
		case isShared && own.Cost.IsZero() && own.Credit.IsZero() && own.Amortization.IsZero(): // a value that only marks shared cost is not an owner
		default:
			cb.owners, listed = append(cb.owners, owner{value: row.Keys[0], direct: own.On(basis)}), listed.Add(own.On(basis))
		}
	}
	cb.direct = cb.total.Sub(cb.shared).Sub(cb.unlabelled)
	cb.small, cb.smallDirect = all.Totals[currency].Groups-len(rows), cb.direct.On(basis).Sub(listed)
	slices.SortStableFunc(cb.owners, func(a, b owner) int { return b.direct.Abs().Cmp(a.direct.Abs()) })
	return cb
}

// splitShared divides the shared cost among the owners, evenly or in proportion to their direct cost.
func (c *chargeback) splitShared(reply *op.Reply, basis store.Basis, evenly bool) {
	if Round(c.shared.On(basis)).IsZero() {
		if len(c.owners) > 0 && !Round(c.unlabelled.On(basis)).IsZero() {
			reply.Note("No cost is shared. To split the unlabelled cost, set shared to label.KEY=%s.", noneRow)
		}
		return
	}
	weights := make([]decimal.Decimal, len(c.owners))
	for i, o := range c.owners {
		if weights[i] = decimal.Max(o.direct, decimal.Zero); evenly {
			weights[i] = decimalOf(1)
		}
	}
	if c.small > 0 && evenly {
		weights = append(weights, decimalOf(c.small))
	} else if c.small > 0 {
		weights = append(weights, decimal.Max(c.smallDirect, decimal.Zero))
	}
	if c.split = slices.ContainsFunc(weights, decimal.Decimal.IsPositive); !c.split {
		reply.Note("Shared cost is left apart, as there is no direct cost to split it by.")
		return
	}
	for i, part := range apportion(c.shared.On(basis), weights)[:len(c.owners)] {
		c.owners[i].shared = part
	}
}

func addAllocationFacts(reply *op.Reply, chargebacks map[string]chargeback, basis store.Basis) {
	direct, shared, unlabelled, residue := op.Money{}, op.Money{}, op.Money{}, op.Money{}
	for currency, cb := range chargebacks {
		total := NewAmountColumn(cb.total.On(basis))
		direct[currency] = total.Cell(cb.direct.On(basis))
		shared[currency] = total.Cell(cb.shared.On(basis))
		unlabelled[currency] = total.Cell(cb.unlabelled.On(basis))
		residue[currency] = FormatAmount(total.Remainder)
	}
	reply.Fact("direct", direct)
	reply.Fact("shared", shared)
	reply.Fact("unlabelled", unlabelled)
	reply.Fact(roundingRow, nonZero(residue))
	// Coverage uses gross cost, because a grant can reduce labelled cost to zero.
	reply.Fact("coverage", perCurrency(chargebacks, func(_ string, cb chargeback) string {
		if percent := share(cb.direct.Cost, cb.total.Cost); percent != "" {
			return percent + "% of gross"
		}
		return ""
	}))
}

func (c chargeback) table(label store.Dimension, basis store.Basis, from, to int) (columns []string, rows [][]string) {
	total := c.total.On(basis)
	amounts, shared := NewAmountColumn(total), NewAmountColumn(c.shared.On(basis))
	add := func(name string, direct, part decimal.Decimal) {
		amount := Round(direct).Add(part)
		cells := []string{name, amounts.Cell(amount), share(direct.Add(part), total)}
		if c.split {
			cells = append(cells, FormatAmount(direct), shared.Cell(part))
		}
		rows = append(rows, cells)
	}
	shown := RankRange(c.owners, from, to)
	for _, o := range shown {
		add(escapeName(o.value), o.direct, o.shared)
	}
	if amount := c.unlabelled.On(basis); !amount.IsZero() {
		add(noneRow, amount, decimal.Zero)
	}
	columns = []string{string(label), "amount", "share"}
	if c.split {
		columns = append(columns, "direct", "shared")
	} else if amount := c.shared.On(basis); !amount.IsZero() {
		add(sharedRow, amount, decimal.Zero)
		shared.Cell(amount)
	}
	if name := RemainderRow(len(c.owners)+c.small-len(shown), amounts); name != "" {
		add(name, amounts.Remainder.Sub(shared.Remainder), shared.Remainder)
	}
	return columns, rows
}
