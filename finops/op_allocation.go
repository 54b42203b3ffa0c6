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
	if len(s.loaded) == 0 {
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
	head, chargebacks, longest := v.replyWithTotal(s, all), map[string]chargeback{}, 0
	for _, currency := range currencies(all.Totals) {
		cb := newChargeback(rowsIn(all, currency), rowsIn(shared, currency), s.basis)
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

// sumWithShared returns two sums by label: of all the selected rows, and of the shared ones.
func (v *view) sumWithShared(ctx context.Context, s selection, label store.Dimension, sharedFilter string) (all, shared *store.Result, err error) {
	rule := store.Filter{store.Folder: {""}, label: {""}}
	if sharedFilter != "" {
		if rule, err = v.filter(ctx, sharedFilter); err != nil {
			return nil, nil, err
		}
	}
	q := s.query(s.days, label)
	both, possible := intersect(s.filter, rule)
	if !possible {
		all, err = v.sum(ctx, q)
		return all, &store.Result{}, err
	}
	// A rollup cannot filter for rows without a label, so the label's values are filtered here, after the query.
	values, picked := both[label]
	delete(both, label)
	sharedOnly := q
	sharedOnly.Filter = both
	results, err := v.sums(ctx, q, sharedOnly)
	if err != nil {
		return nil, nil, err
	}
	rows := slices.DeleteFunc(results[1].Rows, func(row store.Row) bool { return picked && !slices.Contains(values, row.Keys[0]) })
	return results[0], &store.Result{Rows: rows}, nil
}

func newChargeback(all, shared []store.Row, basis store.Basis) chargeback {
	var cb chargeback
	sharedOf := map[string]store.Amounts{}
	for _, row := range shared {
		sharedOf[row.Keys[0]], cb.shared = row.Amounts, cb.shared.Add(row.Amounts)
	}
	for _, row := range all {
		cb.total = cb.total.Add(row.Amounts)
		part, isShared := sharedOf[row.Keys[0]]
		own := store.Amounts{Cost: row.Cost.Sub(part.Cost), Credit: row.Credit.Sub(part.Credit), Grant: row.Grant.Sub(part.Grant)}
		switch {
		case row.Keys[0] == "":
			cb.unlabelled = own
		case isShared && own.Cost.IsZero() && own.Credit.IsZero(): // a label value that only marks shared cost is not an owner
		default:
			cb.direct = cb.direct.Add(own)
			cb.owners = append(cb.owners, owner{value: row.Keys[0], direct: own.On(basis)})
		}
	}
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
	if c.split = slices.ContainsFunc(weights, decimal.Decimal.IsPositive); !c.split {
		reply.Note("Shared cost is left apart, as there is no direct cost to split it by.")
		return
	}
	for i, part := range apportion(c.shared.On(basis), weights) {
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
	if name := RemainderRow(len(c.owners)-len(shown), amounts); name != "" {
		add(name, amounts.Remainder.Sub(shared.Remainder), shared.Remainder)
	}
	return columns, rows
}
