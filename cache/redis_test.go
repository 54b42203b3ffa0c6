package cache_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/cache"
	"yclens/internal/engine"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, config cache.RedisConfig) *cache.Redis {
	shared, err := cache.OpenRedis(config)
	check(t, err)
	t.Cleanup(func() { _ = shared.Close() })
	return shared
}

// slowTimeout keeps a busy test machine from looking like an outage.
func slowTimeout(url string) cache.RedisConfig {
	return cache.RedisConfig{URL: url, Timeout: time.Minute}
}

func replica(t *testing.T, config cache.RedisConfig) *cache.Cache {
	c := cache.New(cache.DefaultConfig(), connect(t, config))
	t.Cleanup(c.Close)
	return c
}

func freePort(t *testing.T) string {
	port, err := engine.FreePort()
	check(t, err)
	return fmt.Sprint(port)
}

func TestReplicasMakeOneFetchBetweenThem(t *testing.T) {
	for kind, start := range map[string]func(*testing.T) string{
		"single": func(t *testing.T) string {
			return "redis://:p%40ss@" + testenv.NewRedis(t, "--requirepass", "p@ss").Addr + "/3"
		},
		"sentinel": startSentinel,
		"cluster":  startCluster,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			config, s := slowTimeout(start(t)), &source{takes: 50 * time.Millisecond}
			replicas := []*cache.Cache{replica(t, config), replica(t, config)}
			var callers sync.WaitGroup
			for n := range 200 {
				callers.Go(func() {
					if got := get(t.Context(), replicas[n%2], name, "key", s.load); !strings.HasSuffix(got, " 1") {
						t.Error(got)
					}
				})
			}
			callers.Wait()
			if s.want(t, replica(t, config), "hit 1"); s.loads.Load() != 1 {
				t.Errorf("%d loads", s.loads.Load())
			}
		})
	}
}

func startSentinel(t *testing.T) string {
	host, port, err := net.SplitHostPort(testenv.NewRedis(t).Addr)
	check(t, err)
	path := filepath.Join(t.TempDir(), "sentinel.conf")
	check(t, os.WriteFile(path, []byte("sentinel monitor main "+host+" "+port+" 1\n"), 0o600))
	return "redis+sentinel://127.0.0.1:" + freePort(t) + "," + testenv.NewRedis(t, path, "--sentinel").Addr + "?master_name=main"
}

func startCluster(t *testing.T) string {
	node := testenv.NewRedis(t, "--cluster-enabled", "yes", "--cluster-port", freePort(t), "--cluster-announce-ip", "127.0.0.1")
	admin := connect(t, slowTimeout(node.URL)).Client()
	check(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	testenv.Eventually(t, "the cluster is up", func() bool { return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "state:ok") })
	return "redis+cluster://" + node.Addr
}

func TestRulesApplyToSharedEntries(t *testing.T) {
	config, s := slowTimeout(testenv.NewRedis(t).URL), &source{}
	s.want(t, replica(t, config), "miss 1")
	shortLived := replica(t, config)
	shortLived.SetRules(lifetime(time.Nanosecond))
	s.want(t, shortLived, "miss 2")

	for _, want := range []string{"miss 3", "hit 3"} {
		purged := replica(t, config)
		purged.SetRules(cache.Rules{Purges: map[string]uint64{"compute": 7}})
		s.want(t, purged, want)
	}
	config.Prefix = "staging:"
	s.want(t, replica(t, config), "miss 4")
}

func TestStaleCopiesAndRefusalsAreShared(t *testing.T) {
	config, s := slowTimeout(testenv.NewRedis(t).URL), &source{}
	a, b := replica(t, config), replica(t, config)
	a.SetRules(lifetime(time.Nanosecond))
	b.SetRules(lifetime(time.Nanosecond))
	s.want(t, a, "miss 1")
	s.fails = outage
	s.want(t, b, "stale 1")
	s.fails = op.Errorf(op.UpstreamDenied, "no role")
	s.want(t, a, "upstream_denied")
	s.fails = outage
	s.want(t, b, "unavailable")
	s.want(t, replica(t, config), "unavailable")
}

func TestAnUnreadableEntryIsLoadedAgain(t *testing.T) {
	config := slowTimeout(testenv.NewRedis(t).URL)
	get(t.Context(), replica(t, config), name, "key", func(context.Context) (string, error) { return "not a number", nil })
	(&source{}).want(t, replica(t, config), "miss 1")
}

func TestAReplicaThatDiesWhileLoadingIsReplaced(t *testing.T) {
	t.Parallel()
	config, stuck := slowTimeout(testenv.NewRedis(t).URL), &source{takes: time.Hour}
	shared := connect(t, config)
	dying := cache.New(cache.DefaultConfig(), shared)
	defer dying.Close()
	go get(t.Context(), dying, name, "key", stuck.load)
	testenv.Eventually(t, "the load begins", func() bool { return stuck.loads.Load() == 1 })
	check(t, shared.Close())
	(&source{}).want(t, replica(t, config), "miss 1")
}

func TestReadsGoOnWithoutRedisAndItIsTakenUpAgain(t *testing.T) {
	for fault, steps := range map[string]struct {
		begin func(*testenv.Redis)
		end   func(*testenv.Redis, testing.TB)
	}{
		"killed": {(*testenv.Redis).Kill, (*testenv.Redis).Restart},
		"hung":   {(*testenv.Redis).Pause, func(r *testenv.Redis, _ testing.TB) { r.Resume() }},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			server, s := testenv.NewRedis(t), &source{}
			c := replica(t, cache.RedisConfig{URL: server.URL})
			// Were each read to wait for Redis, these would take over eight minutes, longer than this deadline on any machine.
			ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
			defer cancel()
			var readers sync.WaitGroup
			for reader := range 4 {
				readers.Go(func() {
					for n := range 1000 {
						if reader == 0 && n == 10 {
							steps.begin(server)
						}
						if got := get(ctx, c, name, fmt.Sprint(reader, n), s.load); !strings.HasPrefix(got, "miss") {
							t.Error(got)
							return
						}
					}
				})
			}
			readers.Wait()
			if got := c.Stats().Redis; got != "down" {
				t.Errorf("Redis is reported %s", got)
			}

			steps.end(server, t)
			other := replica(t, slowTimeout(server.URL))
			testenv.Eventually(t, "entries are shared again", func() bool {
				key := fmt.Sprint("later", s.loads.Load())
				get(t.Context(), c, name, key, s.load)
				return strings.HasPrefix(get(t.Context(), other, name, key, s.load), "hit")
			})
		})
	}
}

func TestReplicasShareARateLimit(t *testing.T) {
	server := testenv.NewRedis(t)
	join := func(want int) *cache.Limiter {
		l := cache.NewLimiter(connect(t, slowTimeout(server.URL)))
		t.Cleanup(func() { _ = l.Close() })
		testenv.Eventually(t, "the replicas are counted", func() bool { return l.Replicas() == want })
		return l
	}
	first := join(1)
	check(t, join(2).Close()) // a command that has ended takes no share
	replicas := []*cache.Limiter{first, join(2)}
	// The fourth and fifth would wait too long, so they book nothing.
	for n, want := range []time.Duration{0, time.Hour, 2 * time.Hour, 3 * time.Hour, 3 * time.Hour} {
		if wait := replicas[n%2].Reserve(t.Context(), "compute", time.Hour, 2*time.Hour); wait.Round(time.Hour) != want {
			t.Errorf("request %d: %v; want %v", n, wait, want)
		}
	}
	if wait := replicas[1].Reserve(t.Context(), "vpc", time.Hour, 0); wait != 0 || replicas[1].Shares() != 1 {
		t.Errorf("another limit: %v in %d shares", wait, replicas[1].Shares())
	}
	server.Kill()
	if wait := replicas[1].Reserve(t.Context(), "compute", time.Hour, 0); wait != 0 || replicas[1].Shares() != 2 {
		t.Errorf("without Redis: %v in %d shares", wait, replicas[1].Shares())
	}
}

func TestCounter(t *testing.T) {
	server := testenv.NewRedis(t)
	a, b, alone := cache.NewCounter(connect(t, slowTimeout(server.URL))), cache.NewCounter(connect(t, slowTimeout(server.URL))), cache.NewCounter(nil)
	add := func(counter *cache.Counter, key string, n int64, ttl time.Duration) int64 {
		total, err := counter.Add(t.Context(), key, n, ttl)
		check(t, err)
		return total
	}
	for _, counter := range []*cache.Counter{a, alone} {
		add(counter, "brief", 5, 20*time.Millisecond)
		testenv.Eventually(t, "the total expires", func() bool { return add(counter, "brief", 0, time.Hour) == 0 })
	}
	totals := []int64{add(a, "day", 5, time.Hour), add(b, "day", 2, time.Hour), add(a, "day", -1, time.Hour), add(b, "day", 0, time.Hour)}
	check(t, connect(t, slowTimeout(server.URL)).Client().FlushAll(t.Context()).Err())
	totals = append(totals, add(a, "day", 1, time.Hour))
	server.Kill()
	totals = append(totals, add(a, "day", 1, time.Hour))
	if got := fmt.Sprint(totals); got != "[5 7 6 6 7 8]" {
		t.Error(got)
	}
}

func TestBadURLsAreRefusedWithoutThePassword(t *testing.T) {
	for _, url := range []string{
		"localhost:6379", "redis://:CANARY@host:port", "redis://:CAN/ARY@host", "redis://:CANARY@host/zero", "redis://:CANARY@a,b",
		"redis+sentinel://:CANARY@a", "redis+cluster://:CANARY@a/1", "redis://host?password=CANARY", "redis://:12#CANARY@host",
	} {
		if err := (cache.RedisConfig{URL: url}).Validate(); err == nil || strings.Contains(err.Error(), "CAN") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAReplicaThatStartsWithoutRedisTakesAQuarterOfTheRate(t *testing.T) {
	server := testenv.NewRedis(t)
	server.Kill()
	l := cache.NewLimiter(connect(t, slowTimeout(server.URL)))
	defer l.Close()
	if l.Reserve(t.Context(), "compute", time.Hour, 0); l.Shares() != 4 {
		t.Errorf("it takes one of %d shares", l.Shares())
	}
	server.Restart(t)
	testenv.Eventually(t, "it finds that it is alone", func() bool { return l.Replicas() == 1 && l.Shares() == 1 })
}
