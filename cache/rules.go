package cache

import (
	"maps"
	"sync/atomic"
	"time"

	"yclens/internal/op"
)

const (
	// Default names the lifetime of whatever has none of its own.
	Default = "default"
	// Everything names the purge of all entries.
	Everything = "*"
)

// Rules are what administrators changed at run time. They are kept outside the
// cache, so that they outlive it.
type Rules struct {
	// Lifetimes are by operation, by service or Default.
	Lifetimes map[string]time.Duration
	// Purges hold a stamp by operation, by service or Everything. Entries made
	// under another stamp are gone; no clocks are compared.
	Purges map[string]uint64
}

// Origin says who set a lifetime.
type Origin string

const (
	Overridden Origin = "override"
	Configured Origin = "config"
	BuiltIn    Origin = "built-in"
)

// defaultLifetime is long enough for a large estate to be read whole, at the default rate, before its first listings expire.
const defaultLifetime = 5 * time.Minute

// series is what the cache knows about one operation's entries.
type series struct {
	rule atomic.Pointer[rule]
	counters
}

type rule struct {
	lifetime time.Duration
	epoch    uint64
}

// Declare gives the cache the lifetimes that operations and their services declare. Call it before the first Fetch.
func (c *Cache) Declare(operations []*op.Operation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.declared = map[string]time.Duration{}
	for _, o := range operations {
		c.declared[o.Name], c.declared[o.Service.Name] = o.Lifetime, o.Service.Lifetime
	}
	maps.DeleteFunc(c.declared, func(_ string, lifetime time.Duration) bool { return lifetime == 0 })
}

// SetRules replaces the run-time rules. They apply at once, to existing entries too.
func (c *Cache) SetRules(rules Rules) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.generation.Add(1)
	c.rules = rules
	purged := false
	for name, s := range c.series.Range {
		next := c.ruleOf(name.(string))
		purged = s.(*series).rule.Swap(next).epoch != next.epoch || purged
	}
	if !purged {
		return
	}
	for key, held := range c.memory.All() {
		if s, _ := c.series.Load(key.name); s.(*series).rule.Load().epoch != held.epoch {
			c.memory.Invalidate(key)
		}
	}
}

// Lifetime returns the lifetime in force for an operation, a service or Default.
func (c *Cache) Lifetime(name string) (time.Duration, Origin) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lifetimeOf(name)
}

// lifetimeOf prefers an override to the config, and the config to what is built
// in, so that setting a service's lifetime governs all of its operations.
func (c *Cache) lifetimeOf(name string) (time.Duration, Origin) {
	layers := []struct {
		origin    Origin
		lifetimes map[string]time.Duration
	}{{Overridden, c.rules.Lifetimes}, {Configured, c.config.Lifetimes}, {BuiltIn, c.declared}}
	for _, names := range [][]string{{name, op.ServiceOf(name)}, {Default}} {
		for _, layer := range layers {
			for _, name := range names {
				if lifetime, ok := layer.lifetimes[name]; ok {
					return lifetime, layer.origin
				}
			}
		}
	}
	return defaultLifetime, BuiltIn
}

func (c *Cache) ruleOf(name string) *rule {
	lifetime, _ := c.lifetimeOf(name)
	purges := c.rules.Purges
	return &rule{lifetime: lifetime, epoch: purges[name] + purges[op.ServiceOf(name)] + purges[Everything]}
}

func (c *Cache) seriesOf(name string) *series {
	if s, ok := c.series.Load(name); ok {
		return s.(*series)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh := &series{}
	fresh.rule.Store(c.ruleOf(name))
	s, _ := c.series.LoadOrStore(name, fresh)
	return s.(*series)
}
