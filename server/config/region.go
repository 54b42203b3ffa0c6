package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A region is a separate installation of Yandex Cloud, with addresses of its own.
type region struct{ api, monitoring, storage string }

const russia, kazakhstan = "ru-central1", "kz1"

var regions = map[string]region{
	russia:     {Default().Cloud.Client.Endpoint, Default().Cloud.Client.MonitoringURL, Default().Billing.Endpoint},
	kazakhstan: {"api.yandexcloud.kz:443", "https://monitoring.api.yandexcloud.kz", "https://storage.yandexcloud.kz"},
}

// defaultFor returns the defaults of the region that a cloud section names, or else of the one whose endpoint it has.
func defaultFor(cloud Cloud) (Config, error) {
	name, config := cloud.Region, Default()
	for other, r := range regions {
		if name == "" && r.api == cloud.Client.Endpoint {
			name = other
		}
	}
	if name == "" {
		return config, nil
	}
	r, known := regions[name]
	if !known {
		return config, fmt.Errorf("cloud: region must be %s", strings.Join(slices.Sorted(maps.Keys(regions)), " or "))
	}
	config.Cloud.Client.Endpoint, config.Cloud.Client.MonitoringURL = r.api, r.monitoring
	config.Billing.Endpoint, config.Billing.Region = r.storage, name
	config.Trails.Endpoint, config.Trails.Region = r.storage, name
	return config, nil
}
