package finops

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// RecentCost returns the net cost of the last 30 days of the ids that a resource is billed under, with notes on missing days.
// The amount is empty if there are no such rows.
func (d Deps) RecentCost(ctx context.Context, call *op.Call, ids []string) (amount op.Money, caveats []string, err error) {
	v, err := d.openView(ctx, call)
	if err != nil {
		return nil, nil, err
	}
	cost, err := op.Cached(ctx, call, resourceName, v.key("recent", op.Key(ids...)), func(ctx context.Context) (*op.Reply, error) {
		s := selection{filter: store.Filter{store.Resource: ids}, basis: store.Net, coverage: v.coverage(nil)}
		days, cost := period.Period{From: v.today - 30, To: v.today - 1}, &op.Reply{}
		result, err := v.sum(ctx, s.query(days))
		if err == nil && len(result.Totals) > 0 {
			cost.Fact("cost_30d", totals(result, s.basis))
			if lacking := days.Days() - s.count(days.Through(s.finished)); lacking > 0 {
				cost.Note("cost_30d lacks some or all of %s.", english.Plural(lacking, "day", ""))
			}
			noteUncounted(cost, s.coverage, days)
		}
		return cost, err
	})
	if err != nil {
		return nil, nil, err
	}
	amount, _ = cost.Facts.Get("cost_30d").(op.Money)
	return amount, cost.Notes, nil
}

const (
	// recentDays is how far back billing rows count as a resource's present cost.
	recentDays = 7
	// resourcesInQuery keeps a query's rows, one for each resource, SKU and day, within the store's limit.
	resourcesInQuery = 500
	cpuUnit          = "core*hour"
)

// RecentCharges is what some resources were billed in the last week.
type RecentCharges struct {
	// Covered says that most of those days have rows by resource.
	Covered    bool
	ByResource map[string]RecentCharge
	// Currencies are those of all the caller's billing rows.
	Currencies []string
	// OnlyFolders names the folders of a role that is limited to some.
	OnlyFolders op.List
	// Stalled is a warning if the export has stopped arriving.
	Stalled string
}

// RecentCharge is one resource's cost before grants on the last finished day, which reflects its present state best.
type RecentCharge struct {
	Currency string // empty if it has no rows of that day
	All, CPU decimal.Decimal
	// Ran says that its vCPUs were billed on some day of the last week.
	Ran bool
}

// RecentCharges returns the charges of the resources with these ids, and caches them for the lifetime of an operation.
func (d Deps) RecentCharges(ctx context.Context, call *op.Call, operation string, ids []string) (RecentCharges, error) {
	v, err := d.openView(ctx, call)
	if err != nil {
		return RecentCharges{}, err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	charges, err := op.Cached(ctx, call, operation, v.key(ids...), func(ctx context.Context) (RecentCharges, error) {
		c, days := v.coverage(nil), period.Period{From: v.today - recentDays, To: v.today}
		recent := RecentCharges{Covered: c.count(days) > recentDays/2 && !c.withoutResources.Has(c.finished), ByResource: map[string]RecentCharge{}}
		for chunk := range slices.Chunk(ids, resourcesInQuery) {
			result, err := v.sum(ctx, store.Query{
				From: days.From, To: days.To, Filter: store.Filter{store.Resource: chunk}, By: []store.Dimension{store.Resource, store.SKU}, Grain: store.Daily,
			})
			if err != nil {
				return recent, err
			}
			for _, row := range result.Rows {
				charge, cpu := recent.ByResource[row.Keys[0]], row.Unit == cpuUnit && row.Quantity.IsPositive()
				charge.Ran = charge.Ran || cpu
				if row.Day == c.finished {
					charge.Currency, charge.All = row.Currency, charge.All.Add(row.On(store.BeforeGrants))
					if cpu {
						charge.CPU = charge.CPU.Add(row.On(store.BeforeGrants))
					}
				}
				recent.ByResource[row.Keys[0]] = charge
			}
		}
		return recent, nil
	})
	charges.Currencies, charges.OnlyFolders, charges.Stalled = v.dictionary.Currencies, v.onlyFolders(), v.stalled
	return charges, err
}
