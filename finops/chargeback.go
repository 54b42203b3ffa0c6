package finops

import (
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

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
func (c *chargeback) splitShared(reply *op.Reply, label store.Dimension, basis store.Basis, evenly bool) {
	if Round(c.shared.On(basis)).IsZero() {
		if len(c.owners) > 0 && !Round(c.unlabelled.On(basis)).IsZero() {
			reply.Note("No cost is shared. To split the unlabelled cost, set shared to %s=%s.", label, noneRow)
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

// only returns the bills of some owners, given the sums of their own rows.
func (c chargeback) only(own []store.Row) chargeback {
	part, chosen := chargeback{split: c.split}, map[string]bool{}
	for _, row := range own {
		if chosen[row.Keys[0]] = true; row.Keys[0] == "" {
			part.unlabelled = row.Amounts
		} else {
			part.direct = part.direct.Add(row.Amounts)
		}
	}
	for _, o := range c.owners {
		if chosen[o.value] {
			part.owners, part.shared.Cost = append(part.owners, o), part.shared.Cost.Add(o.shared)
		}
	}
	part.total = part.direct.Add(part.unlabelled).Add(part.shared)
	return part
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
