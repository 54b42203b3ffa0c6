package op

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultBudget is the size that a reply's text must fit, in tokens.
const DefaultBudget = 1500

// Call is what an operation knows about its caller, and where it records the
// sources of its answer. Its methods are safe for concurrent use.
type Call struct {
	ID string
	// Now is the moment that cost operations answer as of; a backtest sets it in the past.
	Now time.Time
	// Started is the real time, for everything else: ages, expiries, metric windows.
	Started time.Time
	Scope   Scope
	Budget  int
	Cache   Cache
	// May reports whether the caller could run another operation without
	// confirmation. Ask it before showing data that belongs to that operation.
	May func(operation string) bool
	// Confirm returns nil if a person approved this exact call. Otherwise it asks
	// for approval and returns the error that the operation must return.
	Confirm func(ctx context.Context, reason string) error

	uncached atomic.Bool
	fitted   atomic.Pointer[replyShape]

	mu      sync.Mutex
	sources []string
	asOf    time.Time
	cache   CacheState
	staleAt time.Time
	inputs  Inputs
}

// StopCaching makes the call bypass the cache from now on, as a confirmed call must.
// Its reply then counts as a cache miss, whatever it had looked up before.
func (c *Call) StopCaching() {
	c.uncached.Store(true)
	c.recordEntry(Entry{State: CacheMiss})
}

// Saw records a source of the answer and how old its data is. The reply's as_of
// is the oldest time seen here or in the cache. A zero time names the source only.
func (c *Call) Saw(source string, asOf time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.sources, source) {
		c.sources = append(c.sources, source)
	}
	c.asOf = oldest(c.asOf, asOf)
}

func (c *Call) recordEntry(entry Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inputs.add(entry)
	c.asOf = oldest(c.asOf, entry.LoadedAt)
	if entry.State == CacheStale {
		c.staleAt = oldest(c.staleAt, entry.LoadedAt)
	}
	if c.cache != CacheMiss {
		c.cache = entry.State
	}
}

func oldest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Finish returns the reply as the caller gets it: within the budget, and with
// its origin and age. It leaves reply unchanged, which may be shared.
func (c *Call) Finish(operation string, reply *Reply) *Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	done := reply.Clone()
	done.Op = operation
	if fitted := c.fitted.Load(); fitted == nil || *fitted != reply.shape() {
		done.trim(c.contentBudget())
	}
	done.Meta = Meta{
		CallID: c.ID, Source: strings.Join(c.sources, ", "), Cache: CacheMiss,
		AsOf: oldest(c.asOf, c.Started).UTC().Truncate(time.Second),
	}
	switch {
	case !c.staleAt.IsZero():
		done.Meta.Cache = CacheStale
		done.Notes = append(done.Notes, fmt.Sprintf("The source did not answer; this is a stale copy, %s old.",
			max(c.Started.Sub(c.staleAt), 0).Round(time.Second)))
	case c.cache == CacheHit:
		done.Meta.Cache = CacheHit
	}
	return done
}
