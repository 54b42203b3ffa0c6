package insight

import (
	"context"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// Sources gives the inventory's lists their costs and metrics.
func Sources(costs finops.Deps, monitor *monitoring.Monitor) infra.Sources {
	return infra.Sources{Costs: listCosts{costs}, Metrics: monitor}
}

// listCosts implements infra.Costs.
type listCosts struct{ costs finops.Deps }

func (c listCosts) RecentCosts(ctx context.Context, call *op.Call, of infra.Wholes) (map[string][]infra.Cost, []string, error) {
	found, err := c.costs.RecentCosts(ctx, call, finops.Wholes{IDs: of.IDs, Links: asLinks(of.Links), AreClusters: of.AreClusters})
	costs := make(map[string][]infra.Cost, len(found.ByID))
	for id, amounts := range found.ByID {
		costs[id] = lists.Map(amounts, func(a finops.Amount) infra.Cost {
			return infra.Cost{Currency: a.Currency, Millionths: a.Net.Shift(6).IntPart()}
		})
	}
	return costs, found.Notes, err
}
