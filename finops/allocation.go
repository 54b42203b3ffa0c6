package finops

import (
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

const allocationDescription = "Chargeback by one label key: direct, shared and unlabelled cost, and label coverage. For a plain split, use cost_breakdown."

type allocationInput struct {
	Label string `json:"label" required:"true" desc:"key, e.g. team"`
	selectionArgs
	Shared string `json:"shared" desc:"filter that selects shared cost; default: unlabelled charges outside folders"`
	Split  string `json:"split" enum:"apart,even,proportional" default:"apart" desc:"of shared cost"`
	rankArgs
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
		return v.totalled(s, &store.Result{}), nil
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
	head, books, longest := v.totalled(s, all), map[string]chargeback{}, 0
	for _, currency := range currencies(all.Totals) {
		book := newChargeback(rowsIn(all, currency), rowsIn(shared, currency), s.basis)
		if in.Split != "apart" {
			book.splitShared(head, s.basis, in.Split == "even")
		}
		books[currency], longest = book, max(longest, len(book.owners))
	}
	factAllocation(head, books, s.basis)
	return v.ranked(in.rankArgs, longest, nil, func(from, to int) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(books) {
			columns, rows := books[currency].table(label, s.basis, from, to)
			reply.Table(currency, columns, rows)
		}
		return reply
	})
}

// sumWithShared sums by a label all the selected rows, and those of them that are shared.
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
	// Picking the label's values afterwards keeps the query on a rollup, which cannot filter for no label.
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
	var book chargeback
	sharedOf := map[string]store.Amounts{}
	for _, row := range shared {
		sharedOf[row.Keys[0]], book.shared = row.Amounts, book.shared.Add(row.Amounts)
	}
	for _, row := range all {
		book.total = book.total.Add(row.Amounts)
		part, isShared := sharedOf[row.Keys[0]]
		own := store.Amounts{Cost: row.Cost.Sub(part.Cost), Credit: row.Credit.Sub(part.Credit), Grant: row.Grant.Sub(part.Grant)}
		switch {
		case row.Keys[0] == "":
			book.unlabelled = own
		case isShared && own.Cost.IsZero() && own.Credit.IsZero(): // a value that marks shared cost owns none
		default:
			book.direct = book.direct.Add(own)
			book.owners = append(book.owners, owner{value: row.Keys[0], direct: own.On(basis)})
		}
	}
	slices.SortStableFunc(book.owners, func(a, b owner) int { return b.direct.Abs().Cmp(a.direct.Abs()) })
	return book
}

// splitShared hands the shared cost to the owners, evenly or by their direct cost.
func (c *chargeback) splitShared(reply *op.Reply, basis store.Basis, evenly bool) {
	if rounded(c.shared.On(basis)).IsZero() {
		if len(c.owners) > 0 && !rounded(c.unlabelled.On(basis)).IsZero() {
			reply.Note("No cost is shared. To split the unlabelled cost, set shared to label.KEY=%s.", none)
		}
		return
	}
	weights := make([]decimal.Decimal, len(c.owners))
	for i, o := range c.owners {
		if weights[i] = decimal.Max(o.direct, decimal.Zero); evenly {
			weights[i] = whole(1)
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

func factAllocation(reply *op.Reply, books map[string]chargeback, basis store.Basis) {
	direct, shared, unlabelled, residue := op.Money{}, op.Money{}, op.Money{}, op.Money{}
	for currency, book := range books {
		total := tallyOf(book.total.On(basis))
		direct[currency] = total.take(book.direct.On(basis))
		shared[currency] = total.take(book.shared.On(basis))
		unlabelled[currency] = total.take(book.unlabelled.On(basis))
		residue[currency] = spell(total.left)
	}
	reply.Fact("direct", direct)
	reply.Fact("shared", shared)
	reply.Fact("unlabelled", unlabelled)
	reply.Fact(rounding, nonZero(residue))
	// Credits would distort it: a grant can bring labelled cost to nothing.
	reply.Fact("coverage", perCurrency(books, func(_ string, book chargeback) string {
		if percent := share(book.direct.Cost, book.total.Cost); percent != "" {
			return percent + "% of gross"
		}
		return ""
	}))
}

func (c chargeback) table(label store.Dimension, basis store.Basis, from, to int) (columns []string, rows [][]string) {
	total := c.total.On(basis)
	amounts, shared := tallyOf(total), tallyOf(c.shared.On(basis))
	add := func(name string, direct, part decimal.Decimal) {
		amount := rounded(direct).Add(part)
		cells := []string{name, amounts.take(amount), share(direct.Add(part), total)}
		if c.split {
			cells = append(cells, spell(direct), shared.take(part))
		}
		rows = append(rows, cells)
	}
	shown := ranks(c.owners, from, to)
	for _, o := range shown {
		add(plain(o.value), o.direct, o.shared)
	}
	if amount := c.unlabelled.On(basis); !amount.IsZero() {
		add(none, amount, decimal.Zero)
	}
	columns = []string{string(label), "amount", "share"}
	if c.split {
		columns = append(columns, "direct", "shared")
	} else if amount := c.shared.On(basis); !amount.IsZero() {
		add(sharedBy, amount, decimal.Zero)
		shared.take(amount)
	}
	if name := restRow(len(c.owners)-len(shown), amounts); name != "" {
		add(name, amounts.left.Sub(shared.left), shared.left)
	}
	return columns, rows
}
