package cache

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// The key holds the time of the next free turn, in microseconds by Redis's own
// clock, so the replicas' clocks do not matter.
var reserveScript = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local wait = math.max(0, (tonumber(redis.call('GET', KEYS[1])) or 0) - now)
if wait <= tonumber(ARGV[2]) then
  local ahead = wait + ARGV[1]
  redis.call('SET', KEYS[1], string.format('%d', now + ahead), 'PX', math.ceil(ahead / 1000) + 1000)
end
return wait`)

// Reserve books the next turn of a limit that replicas share, whose turns lie
// interval apart, and returns how long to wait for it. If that is longer than
// maxWait, it books nothing and still returns the wait. Without Redis it fails
// at once with ErrNoRedis, and the caller keeps to its own limit.
func (r *Redis) Reserve(ctx context.Context, name string, interval, maxWait time.Duration) (time.Duration, error) {
	result, err := r.run(ctx, reserveScript, []string{"rate:" + name}, interval.Microseconds(), maxWait.Microseconds())
	if err != nil {
		return 0, err
	}
	wait, err := result.Int64()
	return time.Duration(wait) * time.Microsecond, err
}
