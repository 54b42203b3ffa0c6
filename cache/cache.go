// Package cache shares loaded values between calls, in memory, and between
// replicas, through Redis. It also keeps the rate limits and counters that
// replicas share. Whatever Redis holds may be lost.
package cache

import (
	"context"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"yclens/internal/fair"
	"yclens/internal/op"
)

// Cache implements op.Cache.
type Cache struct {
	config Config
	redis  *Redis
	memory *otter.Cache[entryKey, *entry]
	loads  singleflight.Group
	owners sync.Map // key of a load in progress → the context of the caller that began it
	series sync.Map // operation name → *series
	since  time.Time

	generation atomic.Uint64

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
	c := &Cache{config: config, redis: shared, since: time.Now(), open: open, close: closeCache}
	c.memory = otter.Must(&otter.Options[entryKey, *entry]{
		MaximumWeight: uint64(config.MemoryMB) << 20,
		Weigher:       weigh,
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[entryKey, *entry]) time.Duration {
			return max(time.Until(e.Value.keepUntil), time.Millisecond)
		}),
		OnAtomicDeletion: func(e otter.DeletionEvent[entryKey, *entry]) {
			if e.Cause == otter.CauseOverflow {
				c.generation.Add(1)
			}
		},
	})
	return c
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
		return e.as(op.CacheHit, rule, s), nil
	}
	for {
		own := &loader{cache: c, lookup: lookup, rule: *rule, counters: &s.counters}
		key := op.Key(lookup.Name, lookup.Key, strconv.FormatUint(rule.epoch, 36))
		done := c.loads.DoChan(key, func() (any, error) {
			c.owners.Store(key, ctx)
			defer c.owners.Delete(key)
			return own, own.run(ctx)
		})
		if owner, loading := c.owners.Load(key); loading {
			fair.Join(ctx, owner.(context.Context))
		}
		var result singleflight.Result
		select {
		case <-ctx.Done():
			return op.Entry{}, ctx.Err()
		case result = <-done:
		}
		ran := result.Val.(*loader)
		switch {
		case result.Err != nil && ran != own && ran.callerFailed:
			continue
		case result.Err != nil:
			s.errors.Add(1)
			return op.Entry{}, result.Err
		case ran.state == op.CacheStale:
			s.stale.Add(1)
		case ran != own:
			s.joined.Add(1)
			return ran.entry.as(op.CacheHit, rule, s), nil
		}
		return ran.entry.as(ran.state, rule, s), nil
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

func (e *entry) as(state op.CacheState, r *rule, s *series) op.Entry {
	return op.Entry{Value: e.value, LoadedAt: e.loadedAt, Expires: e.loadedAt.Add(r.lifetime), State: state, Hits: &s.memoryHits}
}

// Generation changes whenever an entry may have been dropped or replaced before it expired.
func (c *Cache) Generation() uint64 { return c.generation.Load() }
