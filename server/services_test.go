package server

import (
	"os"
	"slices"
	"strings"
	"testing"

	"yclens/internal/op"
	"yclens/server/connected"
)

func TestServicesAreThoseOfTheOperations(t *testing.T) {
	unused := slices.Clone(Services)
	for _, o := range defaultServer(t).Gateway.Operations() {
		if !slices.Contains(Services, o.Service) {
			t.Errorf("the service of %s is not in Services", o.Name)
		}
		unused = slices.DeleteFunc(unused, func(service *op.Service) bool { return service == o.Service })
	}
	for _, service := range unused {
		t.Errorf("the service %s has no operation", service.Name)
	}
}

func TestTheConsoleHasEveryPurposeInRussian(t *testing.T) {
	russian, err := os.ReadFile("console/static/lib/ru.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, service := range Services {
		if !strings.Contains(string(russian), `"`+service.Purpose+`": "`) {
			t.Errorf("ru.js lacks %q", service.Purpose)
		}
	}
}

func TestDeclaredLifetimesReachTheCache(t *testing.T) {
	cache := defaultServer(t).Stores.cache
	for name, want := range map[string]string{"compute_instances": "1m0s", "cost_trend": "1h0m0s", "cost_savings": "24h0m0s", "vpc_subnets": "5m0s"} {
		if got, _ := cache.Lifetime(name); got.String() != want {
			t.Errorf("%s is cached for %s, want %s", name, got, want)
		}
	}
}

func TestAConnectedServiceCannotTakeABuiltinName(t *testing.T) {
	settings := defaultServer(t).Settings
	settings.Connected = connected.Config{"cost": {URL: "http://127.0.0.1:1/mcp", Purpose: "costs"}}
	const want = "connected: cost: that prefix is built in; choose another"
	if _, err := Open(settings, Options{}); err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}
