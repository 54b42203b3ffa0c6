package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"yclens/internal/fair"
	"yclens/internal/op"
)

// maxLoadTime bounds a load whose caller set no deadline.
const maxLoadTime = 2 * time.Minute

// loader gets one value, from Redis or from its source, for all the callers in this process that wait for it.
type loader struct {
	cache    *Cache
	lookup   op.Lookup
	rule     rule
	counters *counters

	entry *entry
	state op.CacheState
	// callerFailed means that the load failed for a reason that applies only to the caller that began it:
	// that caller ran out of time, was refused a place in the queue, or left and so stopped its query.
	callerFailed bool
}

func (l *loader) key() entryKey { return entryKey{l.lookup.Name, l.lookup.Key} }

// run continues if the first caller cancels. It times out a little before that
// caller's deadline, which leaves time to answer from a stale copy.
func (l *loader) run(caller context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in loading %s: %v\n%s", l.lookup.Name, cause, debug.Stack())
		}
	}()
	limit := maxLoadTime
	if deadline, ok := caller.Deadline(); ok {
		limit = time.Until(deadline) / 10 * 9
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), limit)
	defer cancel()
	defer context.AfterFunc(l.cache.open, cancel)()

	err = l.readOrLoad(ctx)
	deadline, _ := ctx.Deadline()
	l.callerFailed = !time.Now().Before(deadline) || errors.Is(err, fair.ErrBusy) || caller.Err() != nil && errors.Is(err, context.Canceled)
	if isOutage(err) && l.findStale(ctx) {
		return nil
	}
	return err
}

func isOutage(err error) bool {
	code := op.CodeOf(err)
	return code == op.Unavailable || code == op.RateLimited
}

// isRefusal reports whether the source denied access or no longer has the value.
func isRefusal(err error) bool {
	code := op.CodeOf(err)
	return code == op.UpstreamDenied || code == op.Denied || code == op.Unauthenticated || code == op.NotFound
}

func (l *loader) readOrLoad(ctx context.Context) error {
	// Another load may have finished since the caller looked in memory.
	if l.entry = l.cache.inMemory(l.key(), l.rule.epoch, l.rule.lifetime); l.entry != nil {
		l.state = op.CacheHit
		l.counters.memoryHits.Add(1)
		return nil
	}
	if l.rule.lifetime == 0 {
		_, err := l.load(ctx)
		return err
	}
	shared := l.sharedEntry()
	record, unlock, err := shared.readOrLock(ctx, time.Now().Add(-l.rule.lifetime))
	if err != nil {
		return err
	}
	defer unlock()
	if l.useShared(record, op.CacheHit) {
		l.counters.redisHits.Add(1)
		return nil
	}

	encoded, err := l.load(ctx)
	switch {
	case err == nil:
		l.cache.memory.Set(l.key(), l.entry)
		shared.write(ctx, sharedRecord{l.entry.loadedAt, encoded}, l.keepFor())
	case isRefusal(err):
		l.cache.memory.Invalidate(l.key())
		shared.write(ctx, sharedRecord{loadedAt: time.Now()}, l.keepFor())
	}
	return err
}

func (l *loader) load(ctx context.Context) ([]byte, error) {
	l.counters.loads.Add(1)
	began := time.Now()
	value, err := l.lookup.Load(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode %s for the cache: %w", l.lookup.Name, err)
	}
	l.entry, l.state = l.newEntry(value, began, len(encoded)), op.CacheMiss
	return encoded, nil
}

// useShared takes the value that another replica put in Redis, if there is one and it can be decoded.
func (l *loader) useShared(record sharedRecord, state op.CacheState) bool {
	if len(record.encoded) == 0 {
		return false
	}
	value, err := l.lookup.Decode(record.encoded)
	if err != nil {
		return false
	}
	now := time.Now()
	age := max(now.Sub(record.loadedAt), 0) // the other replica's clock may be ahead
	l.entry, l.state = l.newEntry(value, now.Add(-age), len(record.encoded)), state
	l.cache.memory.Set(l.key(), l.entry)
	return true
}

// findStale takes the newest copy that is recent enough, unless the source has refused any replica since.
func (l *loader) findStale(ctx context.Context) bool {
	if l.rule.lifetime == 0 {
		return false
	}
	own := l.cache.inMemory(l.key(), l.rule.epoch, l.keepFor())
	after := time.Now().Add(-l.keepFor())
	if own != nil {
		after = own.loadedAt
	}
	if record, ok := l.sharedEntry().read(ctx, after); ok {
		l.cache.memory.Invalidate(l.key())
		return l.useShared(record, op.CacheStale)
	}
	l.entry, l.state = own, op.CacheStale
	return own != nil
}

func (l *loader) keepFor() time.Duration { return l.rule.lifetime + l.cache.config.StaleFor }

func (l *loader) newEntry(value any, loadedAt time.Time, size int) *entry {
	return &entry{value: value, loadedAt: loadedAt, epoch: l.rule.epoch, size: size, keepUntil: loadedAt.Add(l.keepFor())}
}
