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
	Only    string  `json:"only" enum:"new,gone" desc:"lists just these, e.g. by=resource"`
	op.Ranking
}

func (v *view) compare(ctx context.Context, in compareInput) (renderer, error) {
	s, by, err := v.selectionBy(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	p, err := v.newComparison(s, in.Against, in.Only == "")
	if err != nil {
		return nil, err
	}
	head := v.newCompareReply(s, p, by)
	if !p.possible {
		return withoutTables(head), nil
	}
	if in.Only != "" {
		return v.listOneSided(ctx, in, s, p, by, head)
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
	if len(scaled.ratios) > 0 {
		head.Fact("per_day_change_pct", percents(scaled.deltas(overall, s.basis)))
	}
	head.Fact("paid_by_grants", paidByGrants(after, s.basis))
	head.Fact("paid_by_grants_before", paidByGrants(before, s.basis))
	explained, movers, longest := &op.Reply{}, map[string][]delta{}, 0
	for _, currency := range currencies(overall) {
		explained.Table("effects "+currency, []string{"effect", "change"}, effects(before, after, scaled.totals[currency], currency, s.basis))
		changes := read.changes[currency]
		listed := changes.Changed
		if in.Top == op.MaxTop { // every row is wanted
			listed = changes.Groups
		}
		movers[currency], longest = p.deltas(RankRange(changes.Top, 0, listed), currency), max(longest, listed)
	}
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return v.fitRows(ranks.Len(), by, func(n int, names resourceNames) *op.Reply {
		reply, keys, from, to := head.Clone(), v.keyColumns(by, names), ranks.From, ranks.From+n
		p.addNewAndGoneCounts(reply, read.changes, movers, from, to)
		for _, currency := range currencies(overall) {
			total := overall[currency]
			total.fromCredits = read.changes[currency].Total.FromCredits
			columns := withCredits([]deltaColumn{laterColumn, changeColumn, percentColumn}, fromCreditsColumn, movers)
			addDeltas(reply, currency, keys, columns, total, RankRange(movers[currency], from, to), read.changes[currency].Groups)
		}
		reply.Tables = append(reply.Tables, explained.Tables...)
		return ranks.WithCursor(withoutRepeatedNotes(reply), n)
	}), nil
}

// listOneSided ranks the groups that are new by what they cost, or those that are gone by what they used to.
func (v *view) listOneSided(ctx context.Context, in compareInput, s selection, p comparison, by []store.Dimension, head *op.Reply) (renderer, error) {
	status := store.Status(in.Only)
	read, err := v.readComparison(ctx, s, p, store.Comparison{Only: status, Top: in.Top}, by, s.query(p.before), s.query(p.after))
	if err != nil {
		return nil, err
	}
	fact, amount, credits := "total", laterColumn, deltaColumn{name: "credits", amount: fromCreditsColumn.amount}
	if status == store.GoneGroup {
		fact, amount, credits.amount = "before", earlierColumn, func(m delta) decimal.Decimal { return m.fromCredits.Neg() }
	}
	overall, groups, count, longest := p.totalDeltas(head, read.sums[0], read.sums[1], s.basis), map[string][]delta{}, 0, 0
	for _, currency := range currencies(overall) {
		changes := read.changes[currency]
		overall[currency] = delta{before: changes.Total.Before, after: changes.Total.After, fromCredits: changes.Total.FromCredits}
		groups[currency], count, longest = p.deltas(changes.Top, currency), count+changes.Groups, max(longest, changes.Groups)
		if changes.Groups > 0 && p.mayLackData(status, currency) {
			head.Note("Some of these may not be %s: one period has no data for a whole account.", status)
		}
	}
	head.Fact(in.Only+"_items", op.Count(count))
	head.Fact(fact, moneyOf(overall, amount.amount))
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	head, columns := withoutRepeatedNotes(head), withCredits([]deltaColumn{amount}, credits, groups)
	return v.fitRows(ranks.Len(), by, func(n int, names resourceNames) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(overall) {
			addDeltas(reply, currency, v.keyColumns(by, names), columns, overall[currency], RankRange(groups[currency], ranks.From, ranks.From+n), read.changes[currency].Groups)
		}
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
	reply.Fact("before", moneyOf(overall, earlierColumn.amount))
	reply.Fact("change", moneyOf(overall, delta.change))
	reply.Fact("change_pct", percents(overall))
}

// addNewAndGoneCounts counts the new and the gone items, unless the ranks [from, to) show all of them.
// Where a period lacks a whole account, they cannot be told from items with no data.
func (p comparison) addNewAndGoneCounts(reply *op.Reply, changes map[string]store.Changes, movers map[string][]delta, from, to int) {
	all, shown := map[store.Status]int{}, map[store.Status]int{}
	for currency, top := range movers {
		if !p.mayLackData(store.NewGroup, currency) {
			all[store.NewGroup] += changes[currency].New
		}
		if !p.mayLackData(store.GoneGroup, currency) {
			all[store.GoneGroup] += changes[currency].Gone
		}
		for _, m := range RankRange(top, from, to) {
			shown[m.status]++
		}
	}
	for _, status := range []store.Status{store.NewGroup, store.GoneGroup} {
		if all[status] > shown[status] {
			reply.Fact(string(status)+"_items", op.Count(all[status]))
		}
	}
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
