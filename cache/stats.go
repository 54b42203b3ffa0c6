package cache

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

type counters struct {
	memoryHits, redisHits, joined, loads, stale, errors atomic.Int64
}

// Stats describes one process's cache since it started.
type Stats struct {
	Since time.Time `json:"since"`
	// Redis is "off", "up" or "down".
	Redis      string           `json:"redis"`
	Total      Usage            `json:"total"`
	Operations []OperationStats `json:"operations"`
}

// OperationStats describes the entries kept under one operation's name.
type OperationStats struct {
	Name      string `json:"name"`
	TTL       string `json:"ttl"`
	TTLOrigin Origin `json:"ttl_origin"`
	Usage
}

// Usage counts lookups and what is held in memory.
type Usage struct {
	// Hits are lookups answered from memory, from Redis or by another caller's load.
	Hits      int64   `json:"hits"`
	RedisHits int64   `json:"redis_hits"`
	Misses    int64   `json:"misses"`
	HitRate   float64 `json:"hit_rate"`
	// UpstreamSaved counts one for each hit, though a load can take several requests.
	UpstreamSaved int64 `json:"upstream_calls_saved"`
	Stale         int64 `json:"stale"`
	Errors        int64 `json:"errors"`
	// Entries and their ages leave out expired copies; Bytes is an estimate that includes them.
	Entries          int64   `json:"entries"`
	MeanAgeSeconds   float64 `json:"mean_age_seconds"`
	OldestAgeSeconds float64 `json:"oldest_age_seconds"`
	Bytes            int64   `json:"bytes"`
}

// Stats returns the statistics of every operation that has used the cache, by name.
func (c *Cache) Stats() Stats {
	stats := Stats{Since: c.since.UTC().Truncate(time.Second), Redis: c.redisState(), Operations: []OperationStats{}}
	byName := map[string]*Usage{}
	for name, s := range c.series.Range {
		usage := &Usage{}
		usage.addCounters(&s.(*series).counters)
		stats.Total.addCounters(&s.(*series).counters)
		byName[name.(string)] = usage
	}
	for key, held := range c.memory.All() {
		if usage := byName[key.name]; usage != nil {
			lifetime := c.seriesOf(key.name).rule.Load().lifetime
			usage.addEntry(key, held, lifetime)
			stats.Total.addEntry(key, held, lifetime)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		lifetime, origin := c.Lifetime(name)
		stats.Operations = append(stats.Operations, OperationStats{name, lifetime.String(), origin, *byName[name]})
	}
	return stats
}

func (u *Usage) addCounters(c *counters) {
	u.RedisHits += c.redisHits.Load()
	u.Hits += c.memoryHits.Load() + c.redisHits.Load() + c.joined.Load()
	u.Misses += c.loads.Load()
	u.Stale += c.stale.Load()
	u.Errors += c.errors.Load()
	u.UpstreamSaved = u.Hits
	u.HitRate = float64(u.Hits) / float64(max(u.Hits+u.Misses, 1))
}

func (u *Usage) addEntry(key entryKey, e *entry, lifetime time.Duration) {
	u.Bytes += int64(weigh(key, e))
	age := time.Since(e.loadedAt)
	if age >= lifetime {
		return
	}
	u.Entries++
	u.MeanAgeSeconds += (age.Seconds() - u.MeanAgeSeconds) / float64(u.Entries)
	u.OldestAgeSeconds = max(u.OldestAgeSeconds, age.Seconds())
}

func (c *Cache) redisState() string {
	switch {
	case c.redis == nil:
		return "off"
	case c.redis.up():
		return "up"
	}
	return "down"
}
