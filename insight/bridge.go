// Package insight joins cost to inventory and metrics. finops and infra know nothing of each other;
// each says what it needs, and this package provides it from the other.
package insight

import (
	"context"
	"maps"
	"slices"
	"time"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/op"
)

// Cloud is the guarded connection to Yandex Cloud.
type Cloud interface {
	infra.Cloud
	// Configured reports whether there is a credential.
	Configured() bool
}

type bridge struct {
	cloud   Cloud
	estate  *infra.Estate
	monitor *monitoring.Monitor
	costs   finops.Deps
}

// CostOperations returns all the cost operations, joined to the cloud.
func CostOperations(store finops.Store, cloud Cloud, estate *infra.Estate, monitor *monitoring.Monitor) []*op.Operation {
	b := &bridge{cloud, estate, monitor, finops.Deps{Store: store}}
	deps := finops.Deps{Store: store, Usage: b}
	if cloud.Configured() {
		deps.Names = b
	}
	return append(finops.Operations(deps), finops.CloudOperations(deps, b)...)
}

// namesTimeout bounds what a slow cloud can add to a cost reply, which is whole without names.
const namesTimeout = 2 * time.Second

// Names implements finops.ResourceNames. It looks only in the folders where the ids are billed, and stops once it has them all.
func (b *bridge) Names(ctx context.Context, call *op.Call, ids []string) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !infra.NeedsName(id) })
	if len(ids) == 0 {
		return nil
	}
	billedIn, err := b.costs.Whereabouts(ctx, call, ids)
	if err != nil {
		return nil
	}
	r, err := b.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	return r.BilledNames(billedIn)
}

// IDs implements finops.ResourceNames.
func (b *bridge) IDs(ctx context.Context, call *op.Call, name string) (found [][]string) {
	r, err := b.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	for _, ids := range r.BilledCalled(name) {
		if billedIn, _ := b.costs.Whereabouts(ctx, call, ids); len(billedIn) > 0 {
			found = append(found, slices.Sorted(maps.Keys(billedIn)))
		}
	}
	return found
}
