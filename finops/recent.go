package finops

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// Wholes are resources of which none is a part of another, with the links to their parts.
type Wholes struct {
	IDs   []string
	Links []Link
	// AreClusters is set for Kubernetes clusters, whose parts the export's labels name too.
	AreClusters bool
}

// RecentCosts is what some wholes cost in the last 30 days, with notes on what that lacks.
type RecentCosts struct {
	ByID  map[string][]Amount // without those that have no charges
	Notes []string
}

// Amount is an exact sum in one currency.
type Amount struct {
	Currency string
	Net      decimal.Decimal
}

// RecentCosts returns the net cost of each whole with its parts.
func (d Deps) RecentCosts(ctx context.Context, call *op.Call, of Wholes) (RecentCosts, error) {
	v, err := d.openView(ctx, call, mentions{})
	if err != nil {
		return RecentCosts{}, err
	}
	return op.Cached(ctx, call, resourceName, v.key("recent", strconv.FormatBool(of.AreClusters), digestOfLinks(of.Links, of.IDs)), func(ctx context.Context) (RecentCosts, error) {
		days, costs, clusters := period.Period{From: v.today - 30, To: v.today - 1}, RecentCosts{ByID: map[string][]Amount{}}, []string(nil)
		if of.AreClusters {
			clusters = of.IDs
		}
		snapshot, grants := v.snapshot.Defining(whole, wholes(of.Links, of.IDs, clusters)), map[string]decimal.Decimal{}
		for ids := range slices.Chunk(of.IDs, store.MaxGroups) {
			result, err := snapshot.Sum(ctx, v.withinView(store.Query{From: days.From, To: days.To, Filter: store.Only(whole, ids...), By: []store.Dimension{whole}}))
			if err != nil {
				return costs, err
			}
			for currency, total := range result.Totals {
				grants[currency] = grants[currency].Sub(total.Grant)
			}
			for _, row := range result.Rows {
				costs.ByID[row.Keys[0]] = append(costs.ByID[row.Keys[0]], Amount{row.Currency, row.On(store.Net)})
			}
		}
		notes, c := &op.Reply{}, v.coverage(nil)
		if len(costs.ByID) > 0 {
			if lacking := days.Days() - c.count(days.Through(c.finished)); lacking > 0 {
				notes.Note("cost_30d lacks some or all of %s.", english.Plural(lacking, "day", ""))
			}
			noteUncounted(notes, c, days)
		}
		if paid := nonZero(moneyOf(grants, func(amount decimal.Decimal) decimal.Decimal { return amount })); len(paid) > 0 {
			notes.Note("cost_30d is after grants, which paid another %s.", paid)
		}
		for _, d := range slices.Sorted(maps.Keys(v.limits)) {
			notes.Note("cost_30d has only the charges whose %s is %s.", d, v.limits[d])
		}
		costs.Notes = notes.Notes
		return costs, nil
	})
}
