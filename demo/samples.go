package demo

import "cmp"

// samples holds arguments for the operations that cannot be called without any.
var samples = map[string]string{
	"cost_allocation":     `{"label":"team","period":"last_month"}`,
	"cost_resource":       `{"id":"shop-assets","period":"last_month"}`,
	"cost_price":          `{"query":"Ice Lake"}`,
	"cost_whatif":         `{"change":"preemptible","filter":"folder=dev"}`,
	"datacatalog_asset":   `{"urn":"urn:table:shop.orders"}`,
	"datacatalog_lineage": `{"urn":"urn:table:shop.orders"}`,
	"datacatalog_search":  `{"query":"orders"}`,
	"docs_read":           `{"page":"architecture"}`,
	"docs_search":         `{"query":"add an operation"}`,
	"infra_find":          `{"query":"web"}`,
	"infra_get":           `{"id":"web-1","kind":"instance"}`,
	"vpc_reachability":    `{"from":"web-1","to":"orders-pg","port":6432}`,
}

// SampleArguments returns a JSON object with which an operation answers on the made-up company.
func SampleArguments(operation string) string { return cmp.Or(samples[operation], "{}") }
