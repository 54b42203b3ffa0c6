package cache_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"yclens/cache"
	"yclens/internal/fair"
	"yclens/internal/op"
)

const name = "compute_instances"

// source counts its loads, and answers with their number unless told to fail.
type source struct {
	loads atomic.Int32
	takes time.Duration
	fails error
}

func (s *source) load(ctx context.Context) (int, error) {
	n := s.loads.Add(1)
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(s.takes):
		return int(n), s.fails
	}
}

// get returns the cache state and the value, such as "hit 1", or the error's code.
func get[T any](ctx context.Context, c *cache.Cache, name, key string, load func(context.Context) (T, error)) string {
	call := &op.Call{Cache: c, Budget: op.DefaultBudget, Started: time.Now()}
	value, err := op.Cached(ctx, call, name, key, load)
	if err != nil {
		return string(op.CodeOf(err))
	}
	return fmt.Sprint(call.Finish(name, &op.Reply{}).Meta.Cache, " ", value)
}

func (s *source) want(t *testing.T, c *cache.Cache, want string) {
	t.Helper()
	if got := get(t.Context(), c, name, "key", s.load); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// inMemory runs a test on a fake clock, which also fails it if a goroutine is left behind.
func inMemory(t *testing.T, config cache.Config, test func(*testing.T, *cache.Cache, *source)) {
	synctest.Test(t, func(t *testing.T) {
		c := cache.New(config, nil)
		defer c.Close()
		c.Declare([]*op.Operation{
			{Name: "compute_instances", Service: &op.Service{Name: "compute"}, Lifetime: time.Minute},
			{Name: "cost_budgets", Service: &op.Service{Name: "cost", Lifetime: time.Hour}, Lifetime: time.Minute},
			{Name: "docs_read", Service: &op.Service{Name: "docs", Lifetime: time.Hour}},
		})
		test(t, c, &source{})
	})
}

func lifetime(d time.Duration) cache.Rules {
	return cache.Rules{Lifetimes: map[string]time.Duration{"compute": d}}
}

var outage = op.Errorf(op.Unavailable, "down")

func TestFiftyCallersShareOneLoadThoughTheFirstLeaves(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		s.takes = time.Second
		empty := func(ctx context.Context) ([]string, error) {
			_, err := s.load(ctx)
			return nil, err
		}
		first, leave := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		callers.Go(func() { get(first, c, name, "key", empty) })
		synctest.Wait()
		for range 49 {
			callers.Go(func() {
				if got := get(t.Context(), c, name, "key", empty); got != "hit []" {
					t.Error(got)
				}
			})
		}
		synctest.Wait()
		leave()
		callers.Wait()
		if got := get(t.Context(), c, name, "key", empty); got != "hit []" || s.loads.Load() != 1 {
			t.Errorf("%s after %d loads", got, s.loads.Load())
		}
	})
}

func TestAnImpatientFirstCallerFailsAlone(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		s.takes = time.Second
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		go get(impatient, c, name, "key", s.load)
		synctest.Wait()
		s.want(t, c, "miss 2")
	})
}

func TestFailuresAndPanicsAreNotCached(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		if got := get(t.Context(), c, name, "key", func(context.Context) (int, error) { panic("bug") }); got != "internal" {
			t.Error(got)
		}
		s.fails = outage
		s.want(t, c, "unavailable")
		s.fails = nil
		s.want(t, c, "miss 2")
	})
}

func TestALifetimeAppliesToExistingEntries(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		s.want(t, c, "miss 1")
		time.Sleep(59 * time.Second)
		s.want(t, c, "hit 1")
		time.Sleep(time.Second)
		s.want(t, c, "miss 2")

		time.Sleep(10 * time.Minute)
		c.SetRules(lifetime(time.Hour))
		s.want(t, c, "hit 2")
		c.SetRules(lifetime(time.Minute))
		s.want(t, c, "miss 3")

		c.SetRules(lifetime(0))
		s.want(t, c, "miss 4")
		s.fails = outage
		s.want(t, c, "unavailable")
	})
}

func TestWhichLifetimeWins(t *testing.T) {
	config := cache.DefaultConfig()
	config.Lifetimes = map[string]time.Duration{"cost": 1, "vpc": 2, "vpc_subnets": 3, "db_hosts": 4, cache.Default: 5}
	inMemory(t, config, func(t *testing.T, c *cache.Cache, _ *source) {
		c.SetRules(cache.Rules{Lifetimes: map[string]time.Duration{"db": 6, "db_users": 7}})
		for name, want := range map[string]time.Duration{
			"cost_budgets": 1, "vpc_networks": 2, "vpc_subnets": 3, "dns_zones": 5, "db_hosts": 6, "db_users": 7, "docs_read": time.Hour,
		} {
			if got, _ := c.Lifetime(name); got != want {
				t.Errorf("%s: %v, want %v", name, got, want)
			}
		}
	})
}

func TestPurgeTakesStaleCopiesAndLoadsInProgress(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		purges := map[string]uint64{}
		purge := func(name string) {
			purges = maps.Clone(purges)
			purges[name] = uint64(len(purges) + 1)
			c.SetRules(cache.Rules{Purges: purges})
		}
		s.want(t, c, "miss 1")
		purge("vpc")
		s.want(t, c, "hit 1")
		purge("compute")
		s.fails = outage
		s.want(t, c, "unavailable")

		s.fails, s.takes = nil, time.Second
		time.AfterFunc(time.Millisecond, func() { purge(name) })
		s.want(t, c, "miss 3")
		s.want(t, c, "miss 4")
		if purge(cache.Everything); c.Stats().Total.Bytes != 0 {
			t.Error("purged entries still take memory")
		}
	})
}

func TestAStaleCopyStandsInOnlyForAnOutage(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		s.want(t, c, "miss 1")
		time.Sleep(2 * time.Minute)
		for failure, want := range map[error]string{
			outage: "stale 1", op.Errorf(op.RateLimited, "slow down"): "stale 1", errors.New("bug"): "internal", op.Invalid("bad"): "invalid_argument",
		} {
			s.fails = failure
			s.want(t, c, want)
		}

		s.takes = time.Hour
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if got := get(ctx, c, name, "key", s.load); got != "stale 1" || ctx.Err() != nil {
			t.Errorf("from a source that hangs: %s, %v", got, ctx.Err())
		}

		s.takes, s.fails = 0, outage
		time.Sleep(time.Hour)
		s.want(t, c, "unavailable")
	})
}

func TestNoStaleCopyAfterAPermissionError(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		s.want(t, c, "miss 1")
		time.Sleep(2 * time.Minute)
		s.fails = op.Errorf(op.UpstreamDenied, "no role")
		s.want(t, c, "upstream_denied")
		s.fails = outage
		s.want(t, c, "unavailable")
	})
}

func TestStatistics(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		for _, key := range []string{"a", "a", "a", "b"} {
			get(t.Context(), c, name, key, s.load)
			time.Sleep(10 * time.Second)
		}
		got := c.Stats().Operations[0]
		want := cache.Usage{Hits: 2, Misses: 2, HitRate: 0.5, UpstreamSaved: 2, Entries: 2, MeanAgeSeconds: 25, OldestAgeSeconds: 40, Bytes: got.Bytes}
		if got.Name != name || got.TTL != "1m0s" || got.Usage != want || c.Stats().Total != want {
			t.Errorf("%+v", got)
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	inMemory(t, cache.Config{MemoryMB: 1}, func(t *testing.T, c *cache.Cache, _ *source) {
		for n := range 500 {
			get(t.Context(), c, name, fmt.Sprint(n), func(context.Context) (string, error) { return strings.Repeat("x", 10_000), nil })
		}
		time.Sleep(5 * time.Second)
		if held := c.Stats().Total.Bytes; held == 0 || held > 1<<20 {
			t.Errorf("holds %d bytes", held)
		}
	})
}

func BenchmarkMemoryHit(b *testing.B) {
	c := cache.New(cache.DefaultConfig(), nil)
	defer c.Close()
	ctx := b.Context()
	lookup := op.Lookup{Name: name, Key: strings.Repeat("k", 100), Load: func(context.Context) (any, error) { return 1, nil }}
	for b.Loop() {
		if _, err := c.Fetch(ctx, lookup); err != nil {
			b.Fatal(err)
		}
	}
}

func TestALifetimeIsFromZeroToAWeek(t *testing.T) {
	const week = 168 * time.Hour
	for lifetime, valid := range map[time.Duration]bool{-1: false, 0: true, week: true, week + 1: false} {
		config := cache.DefaultConfig()
		config.Lifetimes = map[string]time.Duration{"compute": lifetime}
		if err := config.Validate(); (err == nil) != valid {
			t.Errorf("%s: %v", lifetime, err)
		}
	}
}

func TestACallerThatJoinedAQueuedLoadIsNotHeldUpByItsOwner(t *testing.T) {
	inMemory(t, cache.DefaultConfig(), func(t *testing.T, c *cache.Cache, s *source) {
		s.takes = time.Minute
		queue := fair.NewQueue(fair.Limits{Shared: 1, Reserved: 1})
		query := func(ctx context.Context) (int, error) {
			ctx, release, err := queue.Acquire(ctx)
			if err != nil {
				return 0, err
			}
			defer release()
			return s.load(ctx)
		}
		ask := func(token, key string) (answer chan string, leave func()) {
			ctx, leave := context.WithCancel(t.Context())
			answer = make(chan string, 1)
			go func() { answer <- get(fair.WithCall(ctx, fair.Caller{Token: token}), c, name, key, query) }()
			synctest.Wait()
			return answer, leave
		}
		ask("greedy", "slow")
		_, leave := ask("greedy", "shared")
		answer, _ := ask("other", "shared")
		if started := s.loads.Load(); started != 2 {
			t.Errorf("%d loads have begun", started)
		}
		leave() // which stops the query, so that the other caller runs its own
		if got := <-answer; got != "miss 3" {
			t.Errorf("got %q", got)
		}
	})
}
