package state_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/cache"
	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/policy"
	"yclens/server/state"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type replica struct {
	*state.Store
	cache *cache.Cache
}

func newReplica(t *testing.T, db *clickhouse.DB, dataDir string) replica {
	c := cache.New(cache.DefaultConfig(), nil)
	t.Cleanup(c.Close)
	return replica{state.New(db, dataDir, c.SetRules), c}
}

func (r replica) accepts(secret string) bool {
	_, ok := r.Token(policy.HashSecret(secret))
	return ok
}

func (r replica) lifetime(name string) time.Duration {
	lifetime, _ := r.cache.Lifetime(name)
	return lifetime
}

// background runs work until the test ends.
func background(t *testing.T, work func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { work(t.Context()) })
	t.Cleanup(running.Wait)
}

func TestTokenLife(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		ctx, dataDir := t.Context(), t.TempDir()
		r := newReplica(t, db, dataDir)
		grant := policy.Grant{Name: "бот", Role: "assistant", Trusted: true, ApprovesFor: `o'?\`}
		secret, err := r.IssueToken(ctx, grant)
		check(t, err)
		if token, _ := r.Token(policy.HashSecret(secret)); token.Grant != grant {
			t.Errorf("the token stands for %+v", token.Grant)
		}
		if _, err := r.IssueToken(ctx, grant); op.CodeOf(err) != op.InvalidArgument {
			t.Errorf("a second token of one name: %v", err)
		}

		var stored string
		check(t, db.QueryRow(ctx, "SELECT concat(key, value) FROM state_settings").Scan(&stored))
		saved, err := os.ReadFile(filepath.Join(dataDir, "state.json"))
		check(t, err)
		if strings.Contains(stored+string(saved), secret) {
			t.Error("the secret is stored in clear")
		}

		check(t, r.RevokeToken(ctx, "бот"))
		if err := r.RevokeToken(ctx, "бот"); op.CodeOf(err) != op.NotFound {
			t.Errorf("revoking twice: %v", err)
		}
		successor, err := r.IssueToken(ctx, grant)
		check(t, err)
		tokens, err := r.Tokens(ctx)
		if r.accepts(secret) || !r.accepts(successor) || len(tokens) != 2 || tokens[0].RevokedAt.IsZero() {
			t.Errorf("after a revocation and a new token: %+v, %v", tokens, err)
		}
	})
}

func TestChangesReachAnotherReplica(t *testing.T) {
	ctx, config := t.Context(), testenv.HTTP(t)
	admin, other := newReplica(t, testenv.Open(t, config), t.TempDir()), newReplica(t, testenv.Open(t, config), t.TempDir())
	cached := func() bool {
		entry, err := other.cache.Fetch(ctx, op.Lookup{Name: "docs_read", Load: func(context.Context) (any, error) { return 1, nil }})
		check(t, err)
		return entry.State == op.CacheHit
	}
	secret, err := admin.IssueToken(ctx, policy.Grant{Name: "bot", Role: "assistant"})
	check(t, err)
	check(t, admin.SetLifetime(ctx, "vpc", time.Hour))
	check(t, admin.SetLifetime(ctx, "compute", time.Hour))
	background(t, other.Watch)
	testenv.Eventually(t, "the token arrives", func() bool { return other.accepts(secret) })
	if cached() || !cached() {
		t.Fatal("the entry was not cached")
	}

	check(t, admin.RevokeToken(ctx, "bot"))
	check(t, admin.SetLifetime(ctx, "compute", 0))
	check(t, admin.ResetLifetime(ctx, "vpc"))
	check(t, admin.Purge(ctx, "docs"))
	testenv.Eventually(t, "the purge arrives", func() bool { return !cached() })
	if other.accepts(secret) || other.lifetime("compute_disks") != 0 || other.lifetime("vpc_subnets") != 5*time.Minute {
		t.Error("a change made before the purge did not arrive")
	}
	if err := admin.SetLifetime(ctx, "vpc", -time.Second); op.CodeOf(err) != op.InvalidArgument {
		t.Errorf("a negative lifetime: %v", err)
	}
}

func TestLastKnownStateHoldsWhileClickHouseIsDown(t *testing.T) {
	ctx, server, dataDir := t.Context(), testenv.NewCluster(t, 1), t.TempDir()
	config := server.Config(t)
	running := newReplica(t, testenv.Open(t, config), dataDir)
	kept, err := running.IssueToken(ctx, policy.Grant{Name: "kept"})
	check(t, err)
	revoked, err := running.IssueToken(ctx, policy.Grant{Name: "revoked"})
	check(t, err)
	check(t, running.RevokeToken(ctx, "revoked"))
	check(t, running.SetLifetime(ctx, "vpc", time.Hour))
	elsewhere := newReplica(t, testenv.Open(t, server.Config(t)), dataDir)

	server.Kill(0)
	restarted := newReplica(t, testenv.Open(t, config), dataDir)
	for _, r := range []replica{running, restarted} {
		if err := r.Refresh(ctx); op.CodeOf(err) != op.Unavailable {
			t.Errorf("refresh: %v", err)
		}
		if !r.accepts(kept) || r.accepts(revoked) || r.lifetime("vpc") != time.Hour {
			t.Error("the last known state was lost")
		}
	}
	if elsewhere.Refresh(ctx) == nil || elsewhere.accepts(kept) {
		t.Error("the copy of another database's tokens was used")
	}
	if err := running.RevokeToken(ctx, "kept"); err == nil {
		t.Error("a revocation that was not stored reported success")
	}

	server.Restart(t, 0)
	check(t, restarted.RevokeToken(ctx, "kept"))
}
