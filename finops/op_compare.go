package finops

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

func (d Deps) compareOperation() *op.Operation {
	return define(d, namedReply, (*view).compare, op.Def[compareInput]{
		Name: "cost_compare", Risk: op.RiskRead,
		Description: "Why spend differs between two periods: top movers, new and gone items, effect of days, usage, price and credits.",
	})
}

type compareInput struct {
	selectionArgs
	Against string  `json:"against" desc:"previous (default), last_year or a period"`
	By      op.List `json:"by" default:"service" desc:"service,folder,sku,resource,label.KEY"`
	op.Ranking
}

func (v *view) compare(ctx context.Context, in compareInput) (renderer, error) {
	s, by, err := v.selectionBy(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	p, err := v.newComparison(s, in.Against)
	if err != nil {
		return nil, err
	}
	head := v.newCompareReply(s, p, by)
	if !p.possible {
		return withoutTables(head), nil
	}
	read, err := v.readComparison(ctx, s, p, store.Comparison{Top: in.Top}, by,
		s.query(p.before, store.SKU), s.query(p.after, store.SKU), s.query(p.before, store.Account))
	if err != nil {
		return nil, err
	}
	before, after, byAccount := read.sums[0], read.sums[1], read.sums[2]
	overall := p.totalDeltas(head, before, after, s.basis)
	if len(before.Totals)+len(after.Totals) == 0 {
		head.Note("Nothing that matches was billed in either period.")
	}
	addChangeFacts(head, overall, totals(after, s.basis))
	scaled := scaleTotals(byAccount, p.equalDays(v.dictionary.Entries[store.Account]))
	if len(scaled.scalings) > 0 {
		head.Fact("per_day_change_pct", perCurrency(overall, func(currency string, m delta) string {
			return percentChange(scaled.totals[currency].On(s.basis), m.after)
		}))
	}
	explained, movers, longest := &op.Reply{}, map[string][]delta{}, 0
	for _, currency := range currencies(overall) {
		explained.Table("effects "+currency, []string{"effect", "change"}, effects(before, after, scaled.totals[currency], currency, s.basis))
		movers[currency] = p.deltas(read.changes[currency], currency)
		longest = max(longest, read.changes[currency].Changed)
	}
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return v.fitRows(ranks.Len(), by, func(n int, names resourceNames) *op.Reply {
		reply, keys, from, to := head.Clone(), v.keyColumns(by, names), ranks.From, ranks.From+n
		p.addNewAndGoneCounts(reply, read.changes, movers, from, to)
		for _, currency := range currencies(overall) {
			reply.Table(currency, keys.header("amount", "change", "pct"), moverRows(keys, overall[currency], RankRange(movers[currency], from, to), read.changes[currency].Groups))
		}
		reply.Tables = append(reply.Tables, explained.Tables...)
		return ranks.WithCursor(reply, n)
	}), nil
}

func (v *view) newCompareReply(s selection, p comparison, by []store.Dimension) *op.Reply {
	reply := v.newReply(p.after, s.basis)
	reply.Fact("status", v.status(s.coverage, p.after))
	reply.Facts = slices.Insert(reply.Facts, 1, op.Fact{Key: "against", Value: op.Text(p.before.String())})
	if !p.possible {
		p.noteImpossible(reply, s.coverage)
		if s.count(p.after) == 0 {
			v.noteDays(reply, s, p.after)
		}
		return reply
	}
	p.notePreviousUsed(reply)
	v.noteDays(reply, s, p.before)
	v.noteDays(reply, s, p.after)
	s.noteResourceGaps(reply, p.before, by)
	s.noteResourceGaps(reply, p.after, by)
	return withoutRepeatedNotes(reply)
}

func addChangeFacts(reply *op.Reply, overall map[string]delta, total op.Money) {
	for currency, m := range overall {
		total[currency] = FormatAmount(m.after)
	}
	reply.Fact("total", total)
	reply.Fact("before", moneyOf(overall, func(m delta) decimal.Decimal { return m.before }))
	reply.Fact("change", moneyOf(overall, delta.change))
	reply.Fact("change_pct", perCurrency(overall, func(_ string, m delta) string { return m.percent() }))
}

// addNewAndGoneCounts counts the new and the gone items, unless the ranks [from, to) show all of them.
// Where a period lacks a whole account, they cannot be told from items with no data.
func (p comparison) addNewAndGoneCounts(reply *op.Reply, changes map[string]store.Changes, movers map[string][]delta, from, to int) {
	all, shown := map[string]int{}, map[string]int{}
	for currency, top := range movers {
		if !p.coverage.lacksAnAccount(currency, p.before) {
			all[isNew] += changes[currency].New
		}
		if !p.coverage.lacksAnAccount(currency, p.after) {
			all[isGone] += changes[currency].Gone
		}
		for _, m := range RankRange(top, from, to) {
			shown[m.status]++
		}
	}
	for _, status := range []string{isNew, isGone} {
		if all[status] > shown[status] {
			reply.Fact(status+"_items", op.Count(all[status]))
		}
	}
}

func moverRows(keys keyColumns, total delta, shown []delta, groups int) [][]string {
	after, change := NewAmountColumn(total.after), NewAmountColumn(total.change())
	var rows [][]string
	for _, m := range shown {
		rows = append(rows, keys.row(m.keys, after.Cell(m.after), change.Cell(m.change()), m.percent()))
	}
	if name := RemainderRow(groups-len(rows), after, change); name != "" {
		rows = append(rows, keys.remainderRow(name, FormatAmount(after.Remainder), FormatAmount(change.Remainder), ""))
	}
	return rows
}

// effects splits the change in one currency into days, usage, price and credits, given both periods by SKU.
// Days is the difference between the earlier total and scaled, which is that total scaled to the later number of days.
// Price is the change in each SKU's unit price times its later quantity. Usage is the rest of the change in gross cost.
func effects(before, after *store.Result, scaled store.Total, currency string, basis store.Basis) [][]string {
	earlier := map[string]store.Row{}
	for _, row := range rowsIn(before, currency) {
		earlier[row.Keys[0]] = row
	}
	var price decimal.Decimal
	for _, now := range rowsIn(after, currency) {
		then := earlier[now.Keys[0]]
		if now.Keys[0] != "" && now.Unit == then.Unit && now.Quantity.IsPositive() && then.Quantity.IsPositive() {
			price = price.Add(now.MeteredCost.Sub(Divide(then.MeteredCost.Mul(now.Quantity), then.Quantity)))
		}
	}
	then, now := before.Totals[currency], after.Totals[currency]
	change := NewAmountColumn(delta{before: then.On(basis), after: now.On(basis)}.change())
	rows := [][]string{
		{"days", change.Cell(scaled.On(basis).Sub(then.On(basis)))},
		{"usage", change.Cell(now.Cost.Sub(scaled.Cost).Sub(price))},
		{"price", change.Cell(price)},
		{"credits", change.Cell(creditOn(now, basis).Sub(creditOn(scaled, basis)))},
	}
	if basis == store.Amortized {
		rows = append(rows, []string{"amortization", change.Cell(now.Amortization.Sub(scaled.Amortization))})
	}
	if name := RemainderRow(0, change); name != "" {
		rows = append(rows, []string{name, FormatAmount(change.Remainder)})
	}
	return rows
}
