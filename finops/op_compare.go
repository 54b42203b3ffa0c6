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
	results, err := v.sums(ctx, s.query(p.before, by...), s.query(p.after, by...),
		s.query(p.before, store.SKU), s.query(p.after, store.SKU), s.query(p.before, store.Account))
	if err != nil {
		return nil, err
	}
	overall := p.totalDeltas(head, results[0], results[1], s.basis)
	if len(results[0].Totals)+len(results[1].Totals) == 0 {
		head.Note("Nothing that matches was billed in either period.")
	}
	addChangeFacts(head, overall, totals(results[1], s.basis))
	scaled := p.scaleToEqualDays(results[4])
	if len(scaled.scalings) > 0 {
		head.Fact("per_day_change_pct", perCurrency(overall, func(currency string, m delta) string {
			return percentChange(scaled.Totals[currency].On(s.basis), m.after)
		}))
	}
	explained, movers, longest := &op.Reply{}, map[string][]delta{}, 0
	for _, currency := range currencies(overall) {
		explained.Table("effects "+currency, []string{"effect", "change"}, effects(results[2], results[3], scaled.Totals[currency], currency, s.basis))
		movers[currency] = p.deltas(results[0], results[1], currency, s.basis)
		longest = max(longest, changed(movers[currency]))
	}
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return v.fitRows(ranks.Len(), by, func(n int, names resourceNames) *op.Reply {
		reply, keys, from, to := head.Clone(), v.keyColumns(by, names), ranks.From, ranks.From+n
		addNewAndGoneCounts(reply, movers, from, to)
		for _, currency := range currencies(overall) {
			reply.Table(currency, keys.header("amount", "change", "pct"), moverRows(keys, overall[currency], movers[currency], from, to))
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
			v.noteGaps(reply, s.coverage, p.after)
		}
		return reply
	}
	p.notePreviousUsed(reply)
	v.noteGaps(reply, s.coverage, p.before)
	v.noteGaps(reply, s.coverage, p.after)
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
func addNewAndGoneCounts(reply *op.Reply, movers map[string][]delta, from, to int) {
	for _, status := range []string{isNew, isGone} {
		var count op.Count
		hidden := false
		for _, all := range movers {
			shown := min(to, changed(all))
			for rank, m := range all {
				if m.status == status {
					count, hidden = count+1, hidden || rank < from || rank >= shown
				}
			}
		}
		if hidden {
			reply.Fact(status+"_items", count)
		}
	}
}

func moverRows(keys keyColumns, total delta, all []delta, from, to int) [][]string {
	after, change := NewAmountColumn(total.after), NewAmountColumn(total.change())
	var rows [][]string
	for _, m := range RankRange(all[:changed(all)], from, to) {
		rows = append(rows, keys.row(m.keys, after.Cell(m.after), change.Cell(m.change()), m.percent()))
	}
	if name := RemainderRow(len(all)-len(rows), after, change); name != "" {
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
	if name := RemainderRow(0, change); name != "" {
		rows = append(rows, []string{name, FormatAmount(change.Remainder)})
	}
	return rows
}
