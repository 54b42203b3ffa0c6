package op

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// Inputs is what a reply was built from, besides its arguments, its caller's rights and the clock.
type Inputs struct {
	// expires is when the first of its cache entries does; zero if it read none.
	expires time.Time
	hits    []*atomic.Int64
	checks  []func(context.Context) bool
	// unrepeatable means that some input could not be read, was stale or was confirmed by a person.
	unrepeatable bool
}

// DependsOn declares an input that was not read through Cached. current reports whether it is still the same.
func (c *Call) DependsOn(current func(context.Context) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inputs.checks = append(c.inputs.checks, current)
}

// InputFailed declares that an input could not be read, so that a reply that does without it is not given again.
func (c *Call) InputFailed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inputs.unrepeatable = true
}

func (in *Inputs) add(entry Entry) {
	if entry.State == CacheStale || entry.Hits == nil {
		in.unrepeatable = true
		return
	}
	in.expires, in.hits = oldest(in.expires, entry.Expires), append(in.hits, entry.Hits)
}

// Inputs returns what the call has read, or false if its reply must not be given again.
func (c *Call) Inputs() (Inputs, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := c.inputs
	in.hits, in.checks = slices.Clip(in.hits), slices.Clip(in.checks)
	return in, !in.unrepeatable
}

// Current reports whether no cache entry has expired and no other input has changed.
func (in *Inputs) Current(ctx context.Context) bool {
	return (in.expires.IsZero() || time.Now().Before(in.expires)) &&
		!slices.ContainsFunc(in.checks, func(current func(context.Context) bool) bool { return !current(ctx) })
}

// CountHits adds to the cache's statistics what building the reply again would have.
func (in *Inputs) CountHits() {
	for _, hits := range in.hits {
		hits.Add(1)
	}
}
