package server

import (
	"fmt"
	"slices"

	"yclens/cache"
	"yclens/docsearch"
	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/insight"
	"yclens/internal/op"
	"yclens/internal/yc"
	"yclens/server/config"
	"yclens/server/connected/datacatalog"
)

// cloud is the Yandex Cloud client, and the inventory of the connected folders.
type cloud struct {
	client *yc.Client
	estate *infra.Estate
}

func openCloud(c config.Cloud, redis *cache.Redis, closers *closers) (cloud, error) {
	var limiter yc.SharedLimiter
	if redis != nil {
		shared := cache.NewLimiter(redis)
		closers.add(shared.Close)
		limiter = shared
	}
	client, err := yc.New(c.Client, limiter)
	if err != nil {
		return cloud{}, fmt.Errorf("cloud: %w", err)
	}
	closers.add(client.Close)
	return cloud{client, infra.New(client, c.Scope)}, nil
}

// Services are the built-in services, in the order in which search_tools describes them to a model.
var Services = slices.Concat([]*op.Service{finops.Service, docsearch.Service}, infra.Services, []*op.Service{monitoring.Service, infra.DataCatalogService})

// IsBuiltin reports whether a name begins with that of a built-in service.
func IsBuiltin(operation string) bool {
	return slices.ContainsFunc(Services, func(service *op.Service) bool { return service.Name == op.ServiceOf(operation) })
}

// builtinOperations gives each domain what it needs, and returns the operations of all.
func builtinOperations(settings Settings, stores *Stores, cloud cloud, costConfig *finops.LiveConfig, dataCatalogURL string) []*op.Operation {
	// The IAM token of another region must not be sent to the hosted server.
	if dataCatalogURL == "" && settings.Cloud.Client.Endpoint == yc.DefaultConfig().Endpoint {
		dataCatalogURL = datacatalog.HostedURL
	}
	monitor := monitoring.New(cloud.estate, cloud.client, stores.counter, settings.Monitoring).WithStore(stores.DB)
	costs := insight.Costs(stores.Billing, costConfig, cloud.client, cloud.estate)
	return slices.Concat(
		insight.CostOperations(costs, cloud.estate, monitor),
		infra.Operations(cloud.estate, insight.Sources(costs, monitor)),
		monitoring.Operations(monitor),
		docsearch.Operations(stores.Docs),
		datacatalog.Operations(dataCatalogURL, cloud.client, cloud.estate.CatalogID),
	)
}
