package finops

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

const compareDescription = "Why spend differs between two periods: top movers, new and gone items, effect of days, usage, price and credits."

type compareInput struct {
	selectionArgs
	Against string  `json:"against" desc:"previous (default), last_year or a period"`
	By      op.List `json:"by" default:"service" desc:"service,folder,sku,resource,label.KEY"`
	rankArgs
}

func (v *view) compare(ctx context.Context, in compareInput) (*op.Reply, error) {
	s, by, err := v.grouped(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	p, err := v.pair(s, in.Against)
	if err != nil {
		return nil, err
	}
	head := v.compareHeading(s, p, by)
	if !p.possible {
		return head, nil
	}
	results, err := v.sums(ctx, s.query(p.before, by...), s.query(p.after, by...),
		s.query(p.before, store.SKU), s.query(p.after, store.SKU), s.query(p.before, store.Account))
	if err != nil {
		return nil, err
	}
	overall := p.totalMoves(head, results[0], results[1], s.basis)
	if len(results[0].Totals)+len(results[1].Totals) == 0 {
		head.Note("Nothing that matches was billed in either period.")
	}
	factChange(head, overall, totals(results[1], s.basis))
	even := p.even(results[4])
	if len(even.scalings) > 0 {
		head.Fact("per_day_change_pct", perCurrency(overall, func(currency string, m move) string {
			return percentChange(even.Totals[currency].On(s.basis), m.after)
		}))
	}
	explained, movers, longest := &op.Reply{}, map[string][]move{}, 0
	for _, currency := range currencies(overall) {
		explained.Table("effects "+currency, []string{"effect", "change"}, effects(results[2], results[3], even.Totals[currency], currency, s.basis))
		movers[currency] = p.moves(results[0], results[1], currency, s.basis)
		longest = max(longest, changed(movers[currency]))
	}
	return v.ranked(in.rankArgs, longest, by, func(from, to int) *op.Reply {
		reply := head.Clone()
		factTurnover(reply, movers, from, to)
		for _, currency := range currencies(overall) {
			reply.Table(currency, columnsOf(by, "amount", "change", "pct"), v.moverRows(by, overall[currency], movers[currency], from, to))
		}
		reply.Tables = append(reply.Tables, explained.Tables...)
		return reply
	})
}

func (v *view) compareHeading(s selection, p pairing, by []store.Dimension) *op.Reply {
	reply := v.heading(p.after, s.basis)
	reply.Fact("status", v.status(s.coverage, p.after))
	reply.Facts = slices.Insert(reply.Facts, 1, op.Fact{Key: "against", Value: op.Text(p.before.String())})
	if !p.possible {
		p.noteImpossible(reply, s.coverage)
		if s.count(p.after) == 0 {
			v.noteGaps(reply, s.coverage, p.after)
		}
		return reply
	}
	p.noteSteppedBack(reply)
	v.noteGaps(reply, s.coverage, p.before)
	v.noteGaps(reply, s.coverage, p.after)
	s.noteDetail(reply, p.before, by)
	s.noteDetail(reply, p.after, by)
	return withoutRepeatedNotes(reply)
}

func factChange(reply *op.Reply, overall map[string]move, total op.Money) {
	for currency, m := range overall {
		total[currency] = spell(m.after)
	}
	reply.Fact("total", total)
	reply.Fact("before", moneyOf(overall, func(m move) decimal.Decimal { return m.before }))
	reply.Fact("change", moneyOf(overall, move.change))
	reply.Fact("change_pct", perCurrency(overall, func(_ string, m move) string { return m.percent() }))
}

// factTurnover counts the new and the gone items, unless the ranks [from, to) show all of them.
func factTurnover(reply *op.Reply, movers map[string][]move, from, to int) {
	for _, turnover := range []string{isNew, isGone} {
		var count op.Count
		hidden := false
		for _, all := range movers {
			shown := min(to, changed(all))
			for rank, m := range all {
				if m.turnover == turnover {
					count, hidden = count+1, hidden || rank < from || rank >= shown
				}
			}
		}
		if hidden {
			reply.Fact(turnover+"_items", count)
		}
	}
}

func (v *view) moverRows(by []store.Dimension, total move, all []move, from, to int) [][]string {
	after, change, names := tallyOf(total.after), tallyOf(total.change()), v.keysNamer(by)
	var rows [][]string
	for _, m := range ranks(all[:changed(all)], from, to) {
		rows = append(rows, append(names(m.keys), after.take(m.after), change.take(m.change()), m.percent()))
	}
	if name := restRow(len(all)-len(rows), after, change); name != "" {
		rows = append(rows, append(padded(len(by), name), spell(after.left), spell(change.left), ""))
	}
	return rows
}

// effects splits the change in one currency, given both sides by SKU. Days takes the earlier
// total to even, what it would be over the later number of days. Price is the change in each SKU's unit
// price at its later quantity. Usage is the rest of the change in gross cost, new and gone SKUs included.
func effects(before, after *store.Result, even store.Total, currency string, basis store.Basis) [][]string {
	earlier := map[string]store.Row{}
	for _, row := range rowsIn(before, currency) {
		earlier[row.Keys[0]] = row
	}
	var price decimal.Decimal
	for _, now := range rowsIn(after, currency) {
		then := earlier[now.Keys[0]]
		if now.Keys[0] != "" && now.Unit == then.Unit && now.Quantity.IsPositive() && then.Quantity.IsPositive() {
			price = price.Add(now.MeteredCost.Sub(divide(then.MeteredCost.Mul(now.Quantity), then.Quantity)))
		}
	}
	then, now := before.Totals[currency], after.Totals[currency]
	change := tallyOf(move{before: then.On(basis), after: now.On(basis)}.change())
	rows := [][]string{
		{"days", change.take(even.On(basis).Sub(then.On(basis)))},
		{"usage", change.take(now.Cost.Sub(even.Cost).Sub(price))},
		{"price", change.take(price)},
		{"credits", change.take(creditOn(now, basis).Sub(creditOn(even, basis)))},
	}
	if name := restRow(0, change); name != "" {
		rows = append(rows, []string{name, spell(change.left)})
	}
	return rows
}
