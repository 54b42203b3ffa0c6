package cache

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/redis/go-redis/v9"
)

// maxCounts bounds memory, since callers choose some of the keys.
const maxCounts = 100_000

// If Redis has lost a total, the script first restores the last one that this process saw.
var addScript = redis.NewScript(`
if tonumber(ARGV[4]) > 0 then redis.call('SET', KEYS[1], ARGV[3], 'NX', 'PX', ARGV[4]) end
local total = redis.call('INCRBY', KEYS[1], ARGV[1])
if redis.call('PTTL', KEYS[1]) < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return {total, redis.call('PTTL', KEYS[1])}`)

// Counter keeps totals that expire: shared through Redis, or in memory without it.
type Counter struct {
	redis  *Redis
	counts *otter.Cache[string, count]
}

type count struct {
	total int64
	ends  time.Time
}

// NewCounter returns a counter on shared, which may be nil.
func NewCounter(shared *Redis) *Counter {
	return &Counter{redis: shared, counts: otter.Must(&otter.Options[string, count]{MaximumSize: maxCounts})}
}

// Add adds n to a key's total, which ends ttl after its first addition.
// Losing Redis does not reset a total or fail the call: the count goes on from
// the last total seen. So the error is only ever that of a malformed reply.
func (c *Counter) Add(ctx context.Context, key string, n int64, ttl time.Duration) (int64, error) {
	if !c.redis.up() {
		return c.addLocally(key, n, ttl), nil
	}
	now := time.Now()
	seen, _ := c.counts.GetIfPresent(key)
	result, err := c.redis.run(ctx, addScript, []string{"count:" + key}, n, max(ttl.Milliseconds(), 1), seen.total, seen.ends.Sub(now).Milliseconds())
	if err != nil {
		return c.addLocally(key, n, ttl), nil
	}
	reply, err := result.Int64Slice()
	if err != nil {
		return 0, err
	}
	c.counts.Set(key, count{total: reply[0], ends: now.Add(time.Duration(reply[1]) * time.Millisecond)})
	return reply[0], nil
}

func (c *Counter) addLocally(key string, n int64, ttl time.Duration) int64 {
	now := time.Now()
	own, _ := c.counts.Compute(key, func(known count, _ bool) (count, otter.ComputeOp) {
		if !now.Before(known.ends) {
			known = count{ends: now.Add(ttl)}
		}
		known.total += n
		return known, otter.WriteOp
	})
	return own.total
}
