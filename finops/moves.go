package finops

import (
	"cmp"
	"slices"
	"sort"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// The turnover of a group that has rows on one side only.
const (
	isNew  = "new"
	isGone = "gone"
	// unsure is added when the other side lacks a whole account, which the group may belong to.
	unsure = " or no data"
)

// A move is one group's amounts on both sides of a comparison.
type move struct {
	keys          []string
	before, after decimal.Decimal
	turnover      string
	size          decimal.Decimal
}

// moves joins the groups of one currency, largest absolute change first.
func (p pairing) moves(before, after *store.Result, currency string, basis store.Basis) []move {
	added, gone := isNew, isGone
	if p.coverage.lacksAnAccount(currency, p.before) {
		added += unsure
	}
	if p.coverage.lacksAnAccount(currency, p.after) {
		gone += unsure
	}
	var all []move
	at := map[string]int{}
	for _, row := range rowsIn(before, currency) {
		at[op.Key(row.Keys...)] = len(all)
		all = append(all, move{keys: row.Keys, before: row.On(basis), turnover: gone})
	}
	for _, row := range rowsIn(after, currency) {
		if i, ok := at[op.Key(row.Keys...)]; ok {
			all[i].after, all[i].turnover = row.On(basis), ""
		} else {
			all = append(all, move{keys: row.Keys, after: row.On(basis), turnover: added})
		}
	}
	for i := range all {
		all[i].size = all[i].after.Sub(all[i].before).Abs()
	}
	slices.SortFunc(all, func(a, b move) int { return cmp.Or(b.size.Cmp(a.size), slices.Compare(a.keys, b.keys)) })
	return all
}

// changed returns how many of the sorted moves are not nothing.
func changed(all []move) int {
	return sort.Search(len(all), func(i int) bool { return rounded(all[i].size).IsZero() })
}

// change is taken between the rounded amounts, so that a row adds up across.
func (m move) change() decimal.Decimal { return rounded(m.after).Sub(rounded(m.before)) }

func (m move) percent() string { return cmp.Or(m.turnover, percentChange(m.before, m.after)) }

// totalMoves returns the move of the total in each currency that has data on both sides, and notes the others.
func (p pairing) totalMoves(reply *op.Reply, before, after *store.Result, basis store.Basis) map[string]move {
	all := map[string]move{}
	for _, currency := range slices.Concat(currencies(before.Totals), currencies(after.Totals)) {
		all[currency] = move{before: before.Totals[currency].On(basis), after: after.Totals[currency].On(basis)}
	}
	for _, currency := range currencies(all) {
		for _, side := range []period.Period{p.before, p.after} {
			if p.coverage.in(currency).count(side) == 0 {
				reply.Note("%s is not compared: it has no billing data for %s.", currency, side)
				delete(all, currency)
			}
		}
	}
	return all
}
