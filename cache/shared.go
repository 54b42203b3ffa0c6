package cache

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"yclens/internal/op"
)

// lease is the lifetime of a loader's lock, and so how long a replica that died while loading delays the others.
const lease = 3 * time.Second

// build is part of every key: during an upgrade, a value of another shape could decode into a wrong answer.
var build = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
})

// sharedEntry is the Redis keys of one value and of the lock that its loader holds.
// Without Redis it is always empty and unlocked.
type sharedEntry struct {
	redis *Redis
	keys  []string
}

// sharedRecord with no encoded value marks the time when the source refused.
type sharedRecord struct {
	loadedAt time.Time
	encoded  []byte
}

func (l *loader) sharedEntry() sharedEntry {
	sum := sha256.Sum256([]byte(op.Key(build(), strconv.FormatUint(l.rule.epoch, 36), l.lookup.Key)))
	name := fmt.Sprintf("cache:%s:{%x}", l.lookup.Name, sum) // the braces keep both keys on one cluster node
	return sharedEntry{l.cache.redis, []string{name, name + ":lock"}}
}

// Both reading scripts reply with a record's time and value, or with nothing.
var (
	readScript = redis.NewScript(`
local at = redis.call('HGET', KEYS[1], 'at')
if at and tonumber(at) > tonumber(ARGV[1]) then return {at, redis.call('HGET', KEYS[1], 'value')} end
return {}`)

	readOrLockScript = redis.NewScript(`
local at = redis.call('HGET', KEYS[1], 'at')
if at and tonumber(at) > tonumber(ARGV[1]) then
  local value = redis.call('HGET', KEYS[1], 'value')
  if value ~= '' then return {at, value} end
end
if redis.call('SET', KEYS[2], ARGV[2], 'NX', 'PX', ARGV[3]) then return {'locked'} end
return {}`)

	writeScript = redis.NewScript(`
redis.call('HSET', KEYS[1], 'at', ARGV[1], 'value', ARGV[2])
return redis.call('PEXPIRE', KEYS[1], ARGV[3])`)

	// A lease of zero releases the lock.
	leaseScript = redis.NewScript(`
if redis.call('GET', KEYS[2]) == ARGV[1] then redis.call('PEXPIRE', KEYS[2], ARGV[2]) end
return 0`)
)

// read returns the record if it is newer than after.
func (s sharedEntry) read(ctx context.Context, after time.Time) (sharedRecord, bool) {
	reply, _ := s.query(ctx, readScript, after.UnixMicro())
	return parseRecord(reply)
}

// readOrLock returns a value newer than after, or else takes the lock to load it.
// While another replica holds the lock, it waits.
func (s sharedEntry) readOrLock(ctx context.Context, after time.Time) (record sharedRecord, unlock func(), err error) {
	holder := rand.Text()
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		reply, answered := s.query(ctx, readOrLockScript, after.UnixMicro(), holder, lease.Milliseconds())
		if len(reply) == 1 {
			return sharedRecord{}, s.renewLock(ctx, holder), nil
		}
		if record, found := parseRecord(reply); found || !answered {
			return record, func() {}, nil
		}
		select {
		case <-ctx.Done():
			return sharedRecord{}, nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// renewLock renews the lock until unlock is called.
func (s sharedEntry) renewLock(ctx context.Context, holder string) (unlock func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(lease / 3); ; {
			select {
			case <-done:
				return
			case <-tick:
				_, _ = s.redis.run(ctx, leaseScript, s.keys, holder, lease.Milliseconds())
			}
		}
	}()
	return func() {
		close(done)
		_, _ = s.redis.run(ctx, leaseScript, s.keys, holder, 0)
	}
}

func (s sharedEntry) write(ctx context.Context, record sharedRecord, keepFor time.Duration) {
	_, _ = s.redis.run(ctx, writeScript, s.keys, record.loadedAt.UnixMicro(), record.encoded, keepFor.Milliseconds())
}

func (s sharedEntry) query(ctx context.Context, script *redis.Script, args ...any) (reply []string, answered bool) {
	result, err := s.redis.run(ctx, script, s.keys, args...)
	if err == nil {
		reply, err = result.StringSlice()
	}
	return reply, err == nil
}

func parseRecord(reply []string) (sharedRecord, bool) {
	if len(reply) != 2 {
		return sharedRecord{}, false
	}
	micros, err := strconv.ParseInt(reply[0], 10, 64)
	return sharedRecord{time.UnixMicro(micros), []byte(reply[1])}, err == nil
}
