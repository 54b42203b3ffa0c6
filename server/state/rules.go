package state

import (
	"context"
	"math/rand/v2"
	"time"

	"yclens/cache"
	"yclens/internal/op"
)

// SetLifetime overrides the cache lifetime of an operation, a service or cache.Default on every replica.
func (s *Store) SetLifetime(ctx context.Context, name string, lifetime time.Duration) error {
	if err := cache.CheckLifetime(lifetime); err != nil {
		return op.Invalid("%v", err)
	}
	return s.put(ctx, kindLifetime, name, lifetime)
}

// ResetLifetime removes an override.
func (s *Store) ResetLifetime(ctx context.Context, name string) error {
	return s.put(ctx, kindLifetime, name, nil)
}

// Purge drops the cached entries of an operation, a service or cache.Everything on every replica.
func (s *Store) Purge(ctx context.Context, name string) error {
	return s.put(ctx, kindPurge, name, rand.Uint64())
}
