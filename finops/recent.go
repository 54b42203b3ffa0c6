package finops

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// RecentCost returns the net cost of the last 30 days of the ids that a resource is billed under, and what it lacks.
// The amount is empty if there are no such rows.
func (d Deps) RecentCost(ctx context.Context, call *op.Call, ids []string) (amount op.Money, caveats []string, err error) {
	v, err := d.open(ctx, call)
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
		}
		return cost, err
	})
	if err != nil {
		return nil, nil, err
	}
	amount, _ = cost.Facts.Get("cost_30d").(op.Money)
	return amount, cost.Notes, nil
}

// Whereabouts maps those of some resource ids that have billed rows within the caller's folders to their latest folder.
func (d Deps) Whereabouts(ctx context.Context, call *op.Call, ids []string) (map[string]string, error) {
	v, err := d.open(ctx, call)
	if err != nil {
		return nil, err
	}
	return op.Cached(ctx, call, resourceName, v.key("folders", op.Key(ids...)), func(ctx context.Context) (map[string]string, error) {
		found, err := v.snapshot.Resources(ctx, store.ResourceQuery{Scope: v.scope, IDs: ids})
		folders := map[string]string{}
		for _, resource := range found {
			folders[resource.ID] = resource.Folder
		}
		return folders, err
	})
}
