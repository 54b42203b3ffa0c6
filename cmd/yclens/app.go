package main

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"

	"yclens/cache"
	"yclens/demo"
	"yclens/docsearch"
	"yclens/finops/store"
	"yclens/infra"
	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/internal/yc"
	"yclens/policy"
	"yclens/server/connected"
	"yclens/server/gateway"
	"yclens/server/metrics"
	"yclens/server/state"
)

// app is the parts of one process, wired together. Opening it dials nothing and
// starts nothing, so every command can afford it.
type app struct {
	settings
	log *slog.Logger

	db      *clickhouse.DB
	redis   *cache.Redis // nil without one
	cache   *cache.Cache
	counter *cache.Counter
	state   *state.Store
	audit   *state.Audit

	demo *demo.Demo // nil outside the demo

	billing *store.Store

	cloud  *yc.Client
	estate *infra.Estate

	docs *docsearch.Library

	connected *connected.Services

	builtin       []*op.Operation
	gateway       *gateway.Gateway
	confirmations *policy.Confirmations
	metrics       *metrics.Metrics
	// generated lists the data directory's own tokens, and secrets holds theirs by name.
	generated []policy.Grant
	secrets   map[string]string
	// notice is added to every reply.
	notice string
	// url is where this process serves, once it does, and certificate the fingerprint of its TLS certificate.
	url, certificate string

	// upkeep runs beside a server of either kind; scheduled only beside `serve` and `demo`.
	upkeep, scheduled []func(context.Context)
	closers           []func()
}

func (s settings) runApp(work func(a *app) error) error {
	a, err := openApp(s)
	if err != nil {
		return err
	}
	defer a.close()
	return work(a)
}

func openApp(s settings) (*app, error) {
	a := &app{settings: s, log: newLogger(), metrics: metrics.New()}
	a.generated = []policy.Grant{{Name: "admin", Role: policy.RoleAdmin}, {Name: "assistant", Role: policy.RoleAssistant}}
	slog.SetDefault(a.log)
	for _, open := range []func() error{a.openStores, a.openDemo, a.openCloud, a.openOperations, a.openDataCatalog, a.openConnected, a.openGateway} {
		if err := open(); err != nil {
			a.close()
			return nil, err
		}
	}
	return a, nil
}

// newLogger writes for a person on a terminal, and JSON anywhere else.
func newLogger() *slog.Logger {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return slog.New(slog.NewTextHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, nil))
}

func (a *app) openStores() (err error) {
	if a.db, err = clickhouse.Open(a.ClickHouse, a.dir.Path("clickhouse"), os.Stderr); err != nil {
		return err
	}
	a.onClose(a.db.Close)
	if a.redis, err = cache.OpenRedis(a.Redis); err != nil {
		return err
	}
	if a.redis != nil {
		a.onClose(a.redis.Close)
		a.metrics.Flag("yclens_redis_up", "Whether Redis answers.", func() bool { return a.cache.Stats().Redis == "up" })
	}
	a.cache, a.counter = cache.New(a.Cache, a.redis), cache.NewCounter(a.redis)
	a.closers = append(a.closers, a.cache.Close)
	a.state = state.New(a.db, string(a.dir), a.cache.SetRules)
	a.upkeep = append(a.upkeep, a.state.Watch)
	return nil
}

// readState loads the issued tokens and cache rules, or else the last known ones.
func (a *app) readState(ctx context.Context) {
	if err := a.state.Refresh(ctx); err != nil {
		a.log.Warn("cannot read tokens and cache lifetimes; the last known ones hold", "cause", err)
	}
}

// readStateFor spares the generated assistant token an engine start, unless there are shared entries for cache rules to govern.
func (a *app) readStateFor(ctx context.Context, secret string) {
	if secret != a.secrets[policy.RoleAssistant] || a.redis != nil {
		a.readState(ctx)
	}
}

func (a *app) onClose(closer func() error) {
	a.closers = append(a.closers, func() {
		if err := closer(); err != nil {
			a.log.Warn("closing", "cause", err)
		}
	})
}

func (a *app) close() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
}

// startAll runs tasks until stop is called, which waits for them.
func startAll(ctx context.Context, tasks []func(context.Context)) (stop func()) {
	// They outlast a signal, to ship the audit of the calls that are still finishing.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
