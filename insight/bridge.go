// Package insight joins cost to inventory and metrics. finops and infra know nothing of each other;
// each says what it needs, and this package provides it from the other.
package insight

import (
	"context"
	"maps"
	"slices"
	"strings"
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

// billedKinds are the nouns of what is billed by id, the usual big spenders first.
var billedKinds = [][]string{
	{"instance", "disk"},
	{"app_balancer", "k8s_cluster", "function", "ydb_database", "snapshot", "address", "filesystem", "log_group"},
	{"image", "network_balancer", "gateway", "container", "registry", "api_gateway", "workflow", "kms_key", "secret", "dns_zone"},
}

func open(r *infra.Reader, nouns ...string) []infra.Named {
	return r.Named(slices.DeleteFunc(slices.Clone(nouns), func(noun string) bool { return !r.May(noun) })...)
}

// Names implements finops.ResourceNames. It looks only in the folders where the ids are billed, and stops once it has them all.
func (b *bridge) Names(ctx context.Context, call *op.Call, ids []string) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !isID(id) && !isHost(id) })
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
	names := map[string]string{}
	foldersOf := func(shape func(string) bool) *infra.Reader {
		wanted := maps.Clone(billedIn)
		maps.DeleteFunc(wanted, func(id, _ string) bool { return names[id] != "" || !shape(id) })
		return r.Within(slices.Collect(maps.Values(wanted)))
	}
	for _, nouns := range billedKinds {
		for _, resource := range open(foldersOf(isID), nouns...) {
			if _, wanted := billedIn[resource.ID]; wanted && resource.Name != "" {
				names[resource.ID] = resource.Name
			}
		}
	}
	for _, cluster := range open(foldersOf(isHost), "db_cluster") {
		for _, id := range r.BilledAs(cluster) {
			if _, wanted := billedIn[id]; wanted {
				names[id] = cluster.Name
			}
		}
	}
	return names
}

// isID tells a resource's id from a bucket's name and the like, which need no other name.
func isID(id string) bool { return len(id) == 20 && !strings.ContainsAny(id, "-./") }

func isHost(id string) bool { return strings.Contains(id, ".mdb.") }

// IDs implements finops.ResourceNames.
func (b *bridge) IDs(ctx context.Context, call *op.Call, name string) (found [][]string) {
	r, err := b.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	for _, resource := range open(r, append(slices.Concat(billedKinds...), "db_cluster")...) {
		if !strings.EqualFold(resource.Name, name) && resource.ID != name {
			continue
		}
		if billedIn, _ := b.costs.Whereabouts(ctx, call, r.BilledAs(resource)); len(billedIn) > 0 {
			found = append(found, slices.Sorted(maps.Keys(billedIn)))
		}
	}
	return found
}
