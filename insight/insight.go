// Package insight holds the operations that combine costs with the inventory and metrics.
// finops and infra do not import each other, so it also gives finops the names and parts of resources.
package insight

import (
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

// Costs connects the cost operations to the billing store, the config and the cloud.
func Costs(store finops.Store, config *finops.LiveConfig, cloud Cloud, estate *infra.Estate) finops.Deps {
	costs := finops.Deps{Store: store, Config: config, Billing: finops.NewBillingAPI(cloud)}
	if cloud.Configured() {
		costs.Inventory = inventory{estate}
	}
	return costs
}

// CostOperations returns all the cost operations: those of finops, and this package's own.
func CostOperations(costs finops.Deps, estate *infra.Estate, monitor *monitoring.Monitor) []*op.Operation {
	savings := advisor{costs, estate, monitor}
	return slices.Concat(finops.Operations(costs), finops.CloudOperations(costs), []*op.Operation{
		allocator{costs, estate, monitor}.operation(), savings.savingsOperation(), digester{costs, savings}.operation(),
	})
}
