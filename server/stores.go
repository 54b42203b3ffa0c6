package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"yclens/cache"
	"yclens/docsearch"
	"yclens/finops/follow"
	"yclens/finops/store"
	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/clickhouse"
	"yclens/internal/feed"
	"yclens/policy"
	"yclens/server/state"
)

// Stores is where a server keeps data: ClickHouse, Redis, memory and the data directory.
type Stores struct {
	DB      *clickhouse.DB
	Billing *store.Store
	Past    *past.Store
	Trails  *audittrail.Store
	Docs    *docsearch.Library
	Audit   *state.Audit

	redis         *cache.Redis // nil if none is configured
	cache         *cache.Cache
	counter       *cache.Counter
	state         *state.Store
	auditLog      *policy.AuditLog
	confirmations *policy.Confirmations
}

func openStores(settings Settings, closers *closers) (_ *Stores, err error) {
	dir, s := settings.Dir, &Stores{}
	if s.DB, err = clickhouse.Open(settings.ClickHouse, dir.Path("clickhouse"), os.Stderr); err != nil {
		return nil, err
	}
	closers.add(s.DB.Close)
	if s.redis, err = cache.OpenRedis(settings.Redis); err != nil {
		return nil, err
	}
	s.confirmations = &policy.Confirmations{Ledger: policy.FileLedger(dir.Path("confirmations.json"))}
	if s.redis != nil {
		closers.add(s.redis.Close)
		s.confirmations.Ledger = policy.RedisLedger{Client: s.redis.Client(), Key: s.redis.Key("confirmations")}
	}
	s.cache, s.counter = cache.New(settings.Cache, s.redis), cache.NewCounter(s.redis)
	closers.add(func() error { s.cache.Close(); return nil })
	s.state = state.New(s.DB, string(dir), s.cache.SetRules)
	s.Billing, s.Docs = store.New(s.DB), docsearch.Open(dir.Path("docs"))
	closers.add(s.Docs.Close)
	s.Past, s.Trails = past.New(s.DB), audittrail.New(s.DB)
	s.auditLog = &policy.AuditLog{Dir: dir.Path("audit")}
	closers.add(s.auditLog.Rotate)
	s.Audit = state.NewAudit(s.DB, s.auditLog, settings.Audit)
	return s, nil
}

// ready reports why calls would fail. None is answered without its audit line, so a full disk counts too.
func (s *Stores) ready(ctx context.Context) error {
	return errors.Join(s.auditLog.Check(), s.DB.Ping(ctx))
}

// refreshState reads the issued tokens and cache lifetimes. If it cannot, the last known ones stay in use.
func (s *Stores) refreshState(ctx context.Context) {
	if err := s.state.Refresh(ctx); err != nil {
		slog.Warn("cannot read tokens and cache lifetimes; the last known ones hold", "cause", err)
	}
}

// withKeyFromEnvironment gives a bucket the key in the environment, where the config has none.
func withKeyFromEnvironment(c feed.Config) feed.Config {
	c.AccessKeyID, c.SecretKey = cmp.Or(c.AccessKeyID, os.Getenv("AWS_ACCESS_KEY_ID")), os.Getenv("AWS_SECRET_ACCESS_KEY")
	return c
}

// BillingFollower returns what loads an export into the billing store.
func (s *Stores) BillingFollower(c follow.Config) (*follow.Follower, error) {
	c.Config = withKeyFromEnvironment(c.Config)
	return follow.New(c, s.Billing)
}

// followBilling syncs the export on a schedule. If it cannot start, it records that, so that cost replies report it.
func (s *Stores) followBilling(ctx context.Context, c follow.Config) {
	if c.Source == "" {
		return
	}
	follower, err := s.BillingFollower(c)
	if err != nil {
		status := store.SyncStatus{CheckedAt: time.Now(), StaleAfter: c.StaleAfter, Problem: "its settings do not work"}
		slog.Error("billing sync cannot start", "cause", errors.Join(err, s.Billing.SetSyncStatus(ctx, status)))
		return
	}
	follower.Run(ctx, slog.Default())
}
