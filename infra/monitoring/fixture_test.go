package monitoring_test

import (
	"testing"
	"time"

	"yclens/cache"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/internal/testenv"
	"yclens/internal/yc"
)

// now is when the company's data ends and when every call starts, so that no count depends on the clock.
var now = time.Date(2026, time.October, 8, 9, 0, 30, 0, time.UTC)

type company struct{ estate *estate.Estate }

func demoCompany() company { return company{estate.New(estate.Options{Now: now})} }

// A replica is one server's operations, with a caller.
type replica struct {
	optest.Caller
	t     *testing.T
	cloud *fakecloud.Server
}

func (c company) serve(t *testing.T) replica {
	cloud, err := fakecloud.Start(c.estate)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	return c.replicaOn(t, cloud, nil, monitoring.DefaultConfig())
}

func (c company) replicaOn(t *testing.T, cloud *fakecloud.Server, shared *cache.Redis, limits monitoring.Config) replica {
	cfg := yc.LoopbackConfig(cloud.Addr, cloud.URL, fakecloud.Token)
	cfg.Retries, cfg.ServiceRates = 0, map[string]float64{"log-reading": 1000}
	client, err := yc.New(cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	monitor := monitoring.New(infra.New(client, infra.Config{Folders: c.estate.Connected}), client, cache.NewCounter(shared), limits)
	return replica{optest.Caller{Operations: monitoring.Operations(monitor), Cache: &optest.Cache{}, Started: now}, t, cloud}
}

func openRedis(t *testing.T, server *testenv.Redis) *cache.Redis {
	shared, err := cache.OpenRedis(cache.RedisConfig{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shared.Close() })
	return shared
}

func (r replica) only(folders ...string) replica {
	r.Folders = folders
	return r
}

func (r replica) without(denied ...string) replica {
	r.Without = denied
	return r
}

// want checks a reply or an error by the rules of optest.Mismatches.
func (r replica) want(name, args string, wants ...string) {
	r.t.Helper()
	var text string
	if reply, err := r.Call(r.t.Context(), name, args); err != nil {
		text = op.AsError(err).Text()
	} else {
		text = reply.Text()
	}
	if wrong := optest.Mismatches(text, append(wants, "!error: internal")...); len(wrong) > 0 {
		r.t.Errorf("%s %s: want %q in:\n%s", name, args, wrong, text)
	}
}
