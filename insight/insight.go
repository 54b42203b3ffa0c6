// Package insight holds the operations that combine costs with the inventory and metrics.
// finops and infra do not import each other, so it also gives finops the names of resources.
package insight

import (
	"context"
	"slices"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/op"
)

// Cloud is the connection to Yandex Cloud.
type Cloud interface {
	finops.Cloud
	// Configured reports whether there is a credential.
	Configured() bool
}

// CostOperations returns all the cost operations: those of finops, connected to the cloud, and cost_savings.
func CostOperations(store finops.Store, cloud Cloud, estate *infra.Estate, monitor *monitoring.Monitor) []*op.Operation {
	costs := finops.Deps{Store: store, Billing: finops.NewBillingAPI(cloud)}
	if cloud.Configured() {
		costs.Inventory = inventory{estate}
	}
	savings := advisor{estate: estate, monitor: monitor, charges: costs, prices: costs.Billing}.savingsOperation()
	return slices.Concat(finops.Operations(costs), finops.CloudOperations(costs), []*op.Operation{savings})
}

// inventory implements finops.Inventory.
type inventory struct{ estate *infra.Estate }

func (inventory) NeedsName(id string) bool { return infra.NeedsName(id) }

func (i inventory) Names(ctx context.Context, call *op.Call, folderByID map[string]string) map[string]string {
	r, err := i.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	return r.BilledNames(folderByID)
}

func (i inventory) BilledIDs(ctx context.Context, call *op.Call, name string) [][]string {
	r, err := i.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	return r.BilledCalled(name)
}
