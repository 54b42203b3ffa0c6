package insight_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"yclens/cache"
	"yclens/demo/charges"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/finops"
	"yclens/finops/export"
	"yclens/finops/store"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/insight"
	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/internal/testenv"
	"yclens/internal/yc"
)

// A company is the demo's estate with the last weeks of its billing in a real store.
type company struct {
	estate *estate.Estate
	store  *store.Store
	db     *clickhouse.DB
}

func unbilledCompany(t *testing.T) company {
	db := testenv.Open(t, testenv.HTTP(t))
	return company{estate.New(estate.Options{Now: time.Now()}), store.New(db), db}
}

func billedCompany(t *testing.T) company {
	c, dir := unbilledCompany(t), t.TempDir()
	if err := charges.New(c.estate).Export(dir); err != nil {
		t.Fatal(err)
	}
	files, err := export.FilesAt(dir)
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(files, func(a, b export.File) int { return strings.Compare(a.Name, b.Name) })
	report, err := c.store.Import(t.Context(), files[len(files)-64:], store.ImportOptions{})
	if err != nil || report.Err() != nil {
		t.Fatal(err, report.Err())
	}
	return c
}

// A replica is one server's operations, with a caller.
type replica struct {
	optest.Caller
	t      *testing.T
	cloud  *fakecloud.Server
	cache  *optest.Cache
	estate *infra.Estate
	config *finops.LiveConfig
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
	var limiter yc.SharedLimiter
	if shared != nil {
		replicas := cache.NewLimiter(shared)
		t.Cleanup(func() { _ = replicas.Close() })
		limiter = replicas
	}
	client, err := yc.New(cfg, limiter)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	inventory := infra.New(client, infra.Config{Folders: c.estate.Connected})
	monitor := monitoring.New(inventory, client, cache.NewCounter(shared), limits).WithStore(c.db)
	r := replica{t: t, cloud: cloud, cache: &optest.Cache{}}
	r.Cache = r.cache
	r.estate, r.config = inventory, &finops.LiveConfig{}
	costs := insight.Costs(c.store, r.config, client, inventory)
	r.Operations = slices.Concat(insight.CostOperations(costs, inventory, monitor), infra.Operations(inventory, insight.Sources(costs, monitor)), monitoring.Operations(monitor))
	return r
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

func (r replica) without(closed ...string) replica {
	r.Without = closed
	return r
}

// text returns what a model reads, of a reply or an error.
func (r replica) text(name, args string) string {
	r.t.Helper()
	reply, err := r.Call(r.t.Context(), name, args)
	if op.CodeOf(err) == op.Internal {
		r.t.Errorf("%s %s: %v", name, args, err)
	}
	if err != nil {
		return op.AsError(err).Text()
	}
	return reply.Text()
}

// want checks a call's text with optest.Mismatches.
func (r replica) want(name, args string, wants ...string) {
	r.t.Helper()
	text := r.text(name, args)
	if mismatches := optest.Mismatches(text, wants...); len(mismatches) > 0 {
		r.t.Errorf("%s %s: want %q in:\n%s", name, args, mismatches, text)
	}
}
