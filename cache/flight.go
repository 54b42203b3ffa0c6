package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"yclens/internal/op"
)

// longestLoad bounds a load whose caller set no deadline.
const longestLoad = 2 * time.Minute

// flight is one attempt to get a value, on behalf of all callers in this process.
type flight struct {
	cache  *Cache
	lookup op.Lookup
	rule   rule
	tally  *tally

	entry    *entry
	state    op.CacheState
	timedOut bool
}

func (f *flight) key() entryKey { return entryKey{f.lookup.Name, f.lookup.Key} }

// fly goes on if its caller leaves. It ends a little before that caller's
// deadline, which leaves time to answer from a stale copy.
func (f *flight) fly(caller context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in loading %s: %v\n%s", f.lookup.Name, cause, debug.Stack())
		}
	}()
	limit := longestLoad
	if deadline, ok := caller.Deadline(); ok {
		limit = time.Until(deadline) / 10 * 9
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), limit)
	defer cancel()
	defer context.AfterFunc(f.cache.life, cancel)()

	err = f.obtain(ctx)
	f.timedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
	if isOutage(err) && f.findStale(ctx) {
		return nil
	}
	return err
}

func isOutage(err error) bool {
	code := op.CodeOf(err)
	return code == op.Unavailable || code == op.RateLimited
}

// isRefusal reports whether the source said that the value is no longer ours to see.
func isRefusal(err error) bool {
	code := op.CodeOf(err)
	return code == op.UpstreamDenied || code == op.Denied || code == op.Unauthenticated || code == op.NotFound
}

func (f *flight) obtain(ctx context.Context) error {
	// A flight that ended between the caller's look and this one's start has left the value.
	if f.entry = f.cache.held(f.key(), f.rule.epoch, f.rule.lifetime); f.entry != nil {
		f.state = op.CacheHit
		f.tally.memoryHits.Add(1)
		return nil
	}
	if f.rule.lifetime == 0 {
		_, err := f.load(ctx)
		return err
	}
	slot := f.slot()
	record, unlock, err := slot.readOrLock(ctx, time.Now().Add(-f.rule.lifetime))
	if err != nil {
		return err
	}
	defer unlock()
	if f.adopt(record, op.CacheHit) {
		f.tally.redisHits.Add(1)
		return nil
	}

	encoded, err := f.load(ctx)
	switch {
	case err == nil:
		f.cache.memory.Set(f.key(), f.entry)
		slot.write(ctx, sharedRecord{f.entry.loadedAt, encoded}, f.keepFor())
	case isRefusal(err):
		f.cache.memory.Invalidate(f.key())
		slot.write(ctx, sharedRecord{loadedAt: time.Now()}, f.keepFor())
	}
	return err
}

func (f *flight) load(ctx context.Context) ([]byte, error) {
	f.tally.loads.Add(1)
	began := time.Now()
	value, err := f.lookup.Load(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode %s for the cache: %w", f.lookup.Name, err)
	}
	f.entry, f.state = f.newEntry(value, began, len(encoded)), op.CacheMiss
	return encoded, nil
}

// adopt takes another replica's value, if there is one and it can be read.
func (f *flight) adopt(record sharedRecord, state op.CacheState) bool {
	if len(record.encoded) == 0 {
		return false
	}
	value, err := f.lookup.Decode(record.encoded)
	if err != nil {
		return false
	}
	now := time.Now()
	age := max(now.Sub(record.loadedAt), 0) // the other replica's clock may be ahead
	f.entry, f.state = f.newEntry(value, now.Add(-age), len(record.encoded)), state
	f.cache.memory.Set(f.key(), f.entry)
	return true
}

// findStale takes the newest copy that is recent enough, unless any replica has been refused since.
func (f *flight) findStale(ctx context.Context) bool {
	if f.rule.lifetime == 0 {
		return false
	}
	own := f.cache.held(f.key(), f.rule.epoch, f.keepFor())
	after := time.Now().Add(-f.keepFor())
	if own != nil {
		after = own.loadedAt
	}
	if record, ok := f.slot().read(ctx, after); ok {
		f.cache.memory.Invalidate(f.key())
		return f.adopt(record, op.CacheStale)
	}
	f.entry, f.state = own, op.CacheStale
	return own != nil
}

func (f *flight) keepFor() time.Duration { return f.rule.lifetime + f.cache.config.StaleFor }

func (f *flight) newEntry(value any, loadedAt time.Time, size int) *entry {
	return &entry{value: value, loadedAt: loadedAt, epoch: f.rule.epoch, size: size, keepTill: loadedAt.Add(f.keepFor())}
}
