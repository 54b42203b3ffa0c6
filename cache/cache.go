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
	config  Config
	redis   *Redis
	memory  *otter.Cache[entryKey, *entry]
	flights singleflight.Group
	series  sync.Map // operation name → *series
	since   time.Time

	life context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	rules Rules
}

type entryKey struct{ name, key string }

type entry struct {
	value    any
	loadedAt time.Time
	epoch    uint64
	size     int // of its JSON
	keepTill time.Time
}

// New returns a cache in front of shared, which may be nil.
func New(config Config, shared *Redis) *Cache {
	life, end := context.WithCancel(context.Background())
	return &Cache{
		config: config, redis: shared, since: time.Now(), life: life, end: end,
		memory: otter.Must(&otter.Options[entryKey, *entry]{
			MaximumWeight: uint64(config.MemoryMB) << 20,
			Weigher:       weigh,
			ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[entryKey, *entry]) time.Duration {
				return max(time.Until(e.Value.keepTill), time.Millisecond)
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
	c.end()
	c.memory.StopAllGoroutines()
}

// Fetch returns a value that is within its lifetime, loading it once for all
// who ask meanwhile. If the source is down it returns a recent expired copy.
func (c *Cache) Fetch(ctx context.Context, lookup op.Lookup) (op.Entry, error) {
	s := c.seriesOf(lookup.Name)
	rule := s.rule.Load()
	if held := c.held(entryKey{lookup.Name, lookup.Key}, rule.epoch, rule.lifetime); held != nil {
		s.memoryHits.Add(1)
		return held.as(op.CacheHit), nil
	}
	for {
		own := &flight{cache: c, lookup: lookup, rule: *rule, tally: &s.tally}
		landing := c.flights.DoChan(op.Key(lookup.Name, lookup.Key, strconv.FormatUint(rule.epoch, 36)), func() (any, error) {
			return own, own.fly(ctx)
		})
		var result singleflight.Result
		select {
		case <-ctx.Done():
			return op.Entry{}, ctx.Err()
		case result = <-landing:
		}
		flown := result.Val.(*flight)
		switch {
		case result.Err != nil && flown != own && flown.timedOut:
			continue // it ran on another caller's deadline, and this one has time left
		case result.Err != nil:
			s.errors.Add(1)
			return op.Entry{}, result.Err
		case flown.state == op.CacheStale:
			s.stale.Add(1)
		case flown != own:
			s.joined.Add(1)
			return flown.entry.as(op.CacheHit), nil
		}
		return flown.entry.as(flown.state), nil
	}
}

// held returns the entry in memory if it is younger than maxAge and not purged.
func (c *Cache) held(key entryKey, epoch uint64, maxAge time.Duration) *entry {
	e, ok := c.memory.GetIfPresent(key)
	if !ok || e.epoch != epoch || time.Since(e.loadedAt) >= maxAge {
		return nil
	}
	return e
}

func (e *entry) as(state op.CacheState) op.Entry {
	return op.Entry{Value: e.value, LoadedAt: e.loadedAt, State: state}
}
