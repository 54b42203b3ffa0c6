package cache

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Both scripts go by Redis's own clock, so the replicas' clocks do not matter.
var (
	// The key holds the earliest time of the next request, in microseconds.
	reserveScript = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local wait = math.max(0, (tonumber(redis.call('GET', KEYS[1])) or 0) - now)
if wait <= tonumber(ARGV[2]) then
  local ahead = wait + ARGV[1]
  redis.call('SET', KEYS[1], string.format('%d', now + ahead), 'PX', math.ceil(ahead / 1000) + 1000)
end
return wait`)

	// The key holds each replica with the second when it was last seen.
	heartbeatScript = redis.NewScript(`
local now = redis.call('TIME')[1]
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - ARGV[2])
redis.call('EXPIRE', KEYS[1], ARGV[2])
return redis.call('ZCARD', KEYS[1])`)
)

// A replica is counted until it stops or has sent no heartbeat for heartbeatTimeout.
const heartbeatInterval, heartbeatTimeout = time.Second, 10 * time.Second

// assumedReplicas is the count of a process that has never reached Redis, and so cannot know how many others run.
const assumedReplicas = 4

// Limiter spaces requests across replicas, and counts the replicas so that they can split a limit while Redis is down.
type Limiter struct {
	redis      *Redis
	stop       context.CancelFunc
	heartbeats sync.WaitGroup

	// others is how many other replicas there were when Redis last answered.
	others atomic.Int64
}

// NewLimiter counts this process among the replicas on shared, until Close.
func NewLimiter(shared *Redis) *Limiter {
	ctx, stop := context.WithCancel(context.Background())
	l := &Limiter{redis: shared, stop: stop}
	l.others.Store(assumedReplicas - 1)
	l.heartbeats.Go(func() { l.sendHeartbeats(ctx) })
	return l
}

// Close stops counting this process.
func (l *Limiter) Close() error {
	l.stop()
	l.heartbeats.Wait()
	return nil
}

// sendHeartbeats uses the bare client, so that a command that needs no Redis does not warn of its absence.
func (l *Limiter) sendHeartbeats(ctx context.Context) {
	client, key, id := l.redis.Client(), l.redis.Key("rate:replicas"), rand.Text()
	for tick := time.Tick(heartbeatInterval); ; {
		count, err := heartbeatScript.Run(context.WithoutCancel(ctx), client, []string{key}, id, heartbeatTimeout.Seconds()).Int64()
		if err == nil {
			l.others.Store(count - 1)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			if err == nil {
				client.ZRem(context.WithoutCancel(ctx), key, id)
			}
			return
		}
	}
}

// Replicas is how many processes shared the limits when Redis last answered, or assumedReplicas.
func (l *Limiter) Replicas() int { return int(l.others.Load()) + 1 }

// Shares is the number that this process must divide a rate by: 1 while Redis spaces the requests, and otherwise Replicas.
func (l *Limiter) Shares() int {
	if l.redis.up() {
		return 1
	}
	return l.Replicas()
}

// Reserve reserves one request under the named limit of one request per interval, and returns how long to wait before sending it.
// If that is longer than maxWait, it reserves nothing and still returns the wait. Without Redis there is no wait.
func (l *Limiter) Reserve(ctx context.Context, name string, interval, maxWait time.Duration) time.Duration {
	result, err := l.redis.run(ctx, reserveScript, []string{"rate:" + name}, interval.Microseconds(), maxWait.Microseconds())
	if err != nil {
		return 0
	}
	micros, _ := result.Int64() // the script returns nothing else
	return time.Duration(micros) * time.Microsecond
}
