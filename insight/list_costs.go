package insight

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"yclens/finops"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/op"
)

// Sources gives the inventory's lists their costs and metrics.
func Sources(billing finops.Store, monitor *monitoring.Monitor) infra.Sources {
	return infra.Sources{Costs: listCosts{finops.Deps{Store: billing}}, Metrics: monitor}
}

// listCosts implements infra.Costs.
type listCosts struct{ finops.Deps }

// idsInQuery keeps a query's text well within ClickHouse's limit.
const idsInQuery = 2500

func (c listCosts) RecentCosts(ctx context.Context, call *op.Call, r *infra.Reader, ids []string) (map[string][]infra.Cost, []string, error) {
	if len(ids) == 0 {
		return nil, nil, nil
	}
	snapshot, err := c.Store.Snapshot(ctx)
	if err != nil {
		call.InputFailed()
		return nil, nil, err
	}
	today := period.Today(call.Now)
	q := store.Query{From: today - 30, To: today - 1, Scope: store.Everything, By: []store.Dimension{store.Resource}}
	if call.Scope.Restricted() {
		q.Scope = store.Scope{}
		for _, folder := range r.Everywhere().Folders() {
			q.Scope.Folders = append(q.Scope.Folders, folder.ID)
		}
	}
	digest := sha256.Sum256([]byte(op.Key(ids...)))
	key := op.Key("list", snapshot.Version, today.String(), op.Key(q.Scope.Folders...), hex.EncodeToString(digest[:]))
	costs, err := op.Cached(ctx, call, "cost_resource", key, func(ctx context.Context) (map[string][]infra.Cost, error) {
		return sumByResource(ctx, snapshot, q, ids)
	})
	if err != nil {
		return nil, nil, err
	}
	// The caveats are about the days, so those of any one billed resource hold for all. That call also records the billing store as an input.
	at := max(slices.IndexFunc(ids, func(id string) bool { return costs[id] != nil }), 0)
	_, caveats, err := c.RecentCost(ctx, call, ids[at:at+1])
	return costs, caveats, err
}

func sumByResource(ctx context.Context, snapshot *store.Snapshot, q store.Query, ids []string) (map[string][]infra.Cost, error) {
	costs := map[string][]infra.Cost{}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), idsInQuery) {
		q.Filter = store.Filter{store.Resource: chunk}
		result, err := snapshot.Sum(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, row := range result.Rows {
			costs[row.Keys[0]] = append(costs[row.Keys[0]], infra.Cost{Currency: row.Currency, Millionths: row.On(store.Net).Shift(6).IntPart()})
		}
	}
	return costs, nil
}
