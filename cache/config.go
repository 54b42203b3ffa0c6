package cache

import (
	"errors"
	"fmt"
	"time"
)

// Config sets lifetimes and limits. Start from DefaultConfig.
type Config struct {
	// Lifetimes are by operation, by service or Default. Zero turns caching off.
	Lifetimes map[string]time.Duration `yaml:"lifetimes"`
	// StaleFor is how long after its expiry a copy may be served while its source is down.
	StaleFor time.Duration `yaml:"stale_for"`
	// MemoryMB bounds the entries that one process holds.
	MemoryMB int `yaml:"memory_mb"`
}

// DefaultConfig returns the settings that apply unless configured.
func DefaultConfig() Config { return Config{StaleFor: time.Hour, MemoryMB: 256} }

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	for name, lifetime := range c.Lifetimes {
		if err := CheckLifetime(lifetime); err != nil {
			return fmt.Errorf("lifetimes: %s: %w", name, err)
		}
	}
	if c.StaleFor < 0 || c.StaleFor > maxLifetime {
		return fmt.Errorf("stale_for must be from 0s to %s", maxLifetime)
	}
	if c.MemoryMB < 1 {
		return errors.New("memory_mb must be at least 1")
	}
	return nil
}

const maxLifetime = 7 * 24 * time.Hour

// CheckLifetime refuses a lifetime that is negative or longer than a week.
func CheckLifetime(lifetime time.Duration) error {
	if lifetime < 0 || lifetime > maxLifetime {
		return fmt.Errorf("a lifetime must be from 0s to %s", maxLifetime)
	}
	return nil
}
