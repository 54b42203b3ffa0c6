package cache

import (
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

var builtInLifetimes = map[string]time.Duration{
	// Long enough for a large estate to be read whole, at the default rate, before its first listings expire.
	Default: 5 * time.Minute,
	// What people watch while something is broken.
	"compute_instances":              time.Minute,
	"db_clusters":                    time.Minute,
	"db_hosts":                       time.Minute,
	"infra_history":                  time.Minute,
	"k8s_nodes":                      time.Minute,
	"lb_targets":                     time.Minute,
	"monitoring_metrics":             time.Minute,
	"serverless_workflow_executions": time.Minute,
	// Keys of billing results and documentation hold the data's version, so age does them no harm.
	"cost":         time.Hour,
	"docs":         time.Hour,
	"cost_budgets": 5 * time.Minute,
	"cost_savings": 24 * time.Hour, // holds past days of CPU load, which are billed to read
	// What the cloud offers seldom changes.
	"compute_disk_types":      time.Hour,
	"monitoring_metric_names": 10 * time.Minute,
	"iam_roles":               time.Hour,
	"serverless_runtimes":     time.Hour,
}

// series is what the cache knows about one operation's entries.
type series struct {
	rule atomic.Pointer[rule]
	counters
}

type rule struct {
	lifetime time.Duration
	epoch    uint64
}

// SetRules replaces the run-time rules. They apply at once, to existing entries too.
func (c *Cache) SetRules(rules Rules) {
	c.mu.Lock()
	defer c.mu.Unlock()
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
	}{{Overridden, c.rules.Lifetimes}, {Configured, c.config.Lifetimes}, {BuiltIn, builtInLifetimes}}
	for _, names := range [][]string{{name, op.ServiceOf(name)}, {Default}} {
		for _, layer := range layers {
			for _, name := range names {
				if lifetime, ok := layer.lifetimes[name]; ok {
					return lifetime, layer.origin
				}
			}
		}
	}
	return 0, BuiltIn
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
