// Package cache shares loaded values between calls, in memory, and between
// replicas, through Redis. It also keeps the rate limits and counters that
// replicas share. Whatever Redis holds may be lost.
package cache

import (
	"context"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"yclens/internal/op"
)

// Cache implements op.Cache.
type Cache struct {
	config Config
	redis  *Redis
	memory *otter.Cache[entryKey, *entry]
	loads  singleflight.Group
	series sync.Map // operation name → *series
	since  time.Time

	open  context.Context // ends with Close
	close context.CancelFunc

	mu       sync.Mutex
	rules    Rules
	declared map[string]time.Duration // by operation or service
}

type entryKey struct{ name, key string }

type entry struct {
	value     any
	loadedAt  time.Time
	epoch     uint64
	size      int // of its JSON
	keepUntil time.Time
}

// New returns a cache in front of shared, which may be nil.
func New(config Config, shared *Redis) *Cache {
	open, closeCache := context.WithCancel(context.Background())
	return &Cache{
		config: config, redis: shared, since: time.Now(), open: open, close: closeCache,
		memory: otter.Must(&otter.Options[entryKey, *entry]{
			MaximumWeight: uint64(config.MemoryMB) << 20,
			Weigher:       weigh,
			ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[entryKey, *entry]) time.Duration {
				return max(time.Until(e.Value.keepUntil), time.Millisecond)
			}),
		}),
	}
}

// weigh estimates an entry's memory: decoded values take about twice their JSON.
func weigh(key entryKey, e *entry) uint32 {
	const overhead = 256
	return uint32(min(overhead+len(key.key)+2*e.size, math.MaxUint32))
}

// Close cancels the loads in progress.
func (c *Cache) Close() {
	c.close()
	c.memory.StopAllGoroutines()
}

// Fetch returns a value that is within its lifetime, loading it once for all
// concurrent callers. If the source is down it returns a recent expired copy.
func (c *Cache) Fetch(ctx context.Context, lookup op.Lookup) (op.Entry, error) {
	s := c.seriesOf(lookup.Name)
	rule := s.rule.Load()
	if e := c.inMemory(entryKey{lookup.Name, lookup.Key}, rule.epoch, rule.lifetime); e != nil {
		s.memoryHits.Add(1)
		return e.as(op.CacheHit), nil
	}
	for {
		own := &loader{cache: c, lookup: lookup, rule: *rule, counters: &s.counters}
		done := c.loads.DoChan(op.Key(lookup.Name, lookup.Key, strconv.FormatUint(rule.epoch, 36)), func() (any, error) {
			return own, own.run(ctx)
		})
		var result singleflight.Result
		select {
		case <-ctx.Done():
			return op.Entry{}, ctx.Err()
		case result = <-done:
		}
		ran := result.Val.(*loader)
		switch {
		case result.Err != nil && ran != own && ran.timedOut:
			continue // the load ran out of another caller's time, and this caller has time left
		case result.Err != nil:
			s.errors.Add(1)
			return op.Entry{}, result.Err
		case ran.state == op.CacheStale:
			s.stale.Add(1)
		case ran != own:
			s.joined.Add(1)
			return ran.entry.as(op.CacheHit), nil
		}
		return ran.entry.as(ran.state), nil
	}
}

// inMemory returns the entry in memory if it is younger than maxAge and not purged.
func (c *Cache) inMemory(key entryKey, epoch uint64, maxAge time.Duration) *entry {
	e, ok := c.memory.GetIfPresent(key)
	if !ok || e.epoch != epoch || time.Since(e.loadedAt) >= maxAge {
		return nil
	}
	return e
}

func (e *entry) as(state op.CacheState) op.Entry {
	return op.Entry{Value: e.value, LoadedAt: e.loadedAt, State: state}
}
