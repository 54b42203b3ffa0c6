// Package state keeps in ClickHouse what replicas share and must not lose:
// issued tokens, the cache's run-time rules and the audit.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/semaphore"

	"yclens/cache"
	"yclens/internal/clickhouse"
	"yclens/policy"
)

const (
	pollInterval = time.Second
	pollTimeout  = 10 * time.Second
)

// The kinds of setting. The latest value of a kind and key holds.
const (
	kindToken      = "token"      // hash → policy.IssuedToken
	kindRevocation = "revocation" // hash → time; a separate setting, so that writing the token again cannot undo it
	kindLifetime   = "lifetime"   // name → duration, or null
	kindPurge      = "purge"      // name → stamp
)

type setting struct {
	Kind  string `ch:"kind" json:"kind"`
	Key   string `ch:"key" json:"key"`
	Value string `ch:"value" json:"value"`
}

// Store holds the last known tokens and cache rules. It knows none until the first Refresh.
type Store struct {
	db       *clickhouse.DB
	copyPath string
	onRules  func(cache.Rules)

	refreshing *semaphore.Weighted // keeps an older read from replacing a newer one
	known      atomic.Pointer[snapshot]
}

type snapshot struct {
	settings []setting
	tokens   map[string]policy.IssuedToken
	rules    cache.Rules
}

// New returns a store that calls onRules whenever the cache's rules may have changed. It dials nothing.
func New(db *clickhouse.DB, dataDir string, onRules func(cache.Rules)) *Store {
	return &Store{db: db, copyPath: filepath.Join(dataDir, "state.json"), onRules: onRules, refreshing: semaphore.NewWeighted(1)}
}

// Refresh reads the current state. If it fails, the last known state holds,
// even that of an earlier run.
func (s *Store) Refresh(ctx context.Context) error {
	if err := s.refreshing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.refreshing.Release(1)
	var settings []setting
	err := migrate(ctx, s.db)
	if err == nil {
		err = s.db.Select(ctx, &settings,
			"SELECT kind, key, argMax(value, at) AS value FROM state_settings GROUP BY kind, key ORDER BY kind, key")
	}
	known := s.known.Load()
	switch {
	case err != nil && known == nil:
		return errors.Join(err, s.apply(s.readCopy()))
	case err != nil:
		return err
	case known != nil && slices.Equal(known.settings, settings):
		return nil
	}
	s.writeCopy(settings)
	return s.apply(settings)
}

// Watch refreshes every second until ctx ends.
func (s *Store) Watch(ctx context.Context) {
	repeat(ctx, pollInterval, pollTimeout, "read tokens and cache lifetimes", s.Refresh)
}

func (s *Store) apply(settings []setting) error {
	next := &snapshot{
		settings: settings,
		tokens:   map[string]policy.IssuedToken{},
		rules:    cache.Rules{Lifetimes: map[string]time.Duration{}, Purges: map[string]uint64{}},
	}
	revoked := map[string]time.Time{}
	var problems []error
	for _, set := range settings {
		switch set.Kind {
		case kindToken:
			problems = append(problems, decodeInto(next.tokens, set))
		case kindRevocation:
			problems = append(problems, decodeInto(revoked, set))
		case kindLifetime:
			problems = append(problems, decodeInto(next.rules.Lifetimes, set))
		case kindPurge:
			problems = append(problems, decodeInto(next.rules.Purges, set))
		}
	}
	for hash, token := range next.tokens {
		token.RevokedAt = revoked[hash]
		next.tokens[hash] = token
	}
	s.known.Store(next)
	s.onRules(next.rules)
	return errors.Join(problems...)
}

func decodeInto[T any](values map[string]T, set setting) error {
	var value *T
	if err := json.Unmarshal([]byte(set.Value), &value); err != nil {
		return fmt.Errorf("the stored %s %s: %w", set.Kind, set.Key, err)
	}
	if value != nil {
		values[set.Key] = *value
	}
	return nil
}

// put stores a setting and applies it here at once.
func (s *Store) put(ctx context.Context, kind, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := migrate(ctx, s.db); err != nil {
		return err
	}
	// The server's clock orders changes, as the replicas' clocks may differ.
	if err := s.db.Exec(ctx, "INSERT INTO state_settings SELECT ?, ?, ?, now64(6)", kind, key, string(encoded)); err != nil {
		return err
	}
	return s.Refresh(ctx)
}

// localCopy lets a process start while ClickHouse is down.
type localCopy struct {
	Location string    `json:"location"`
	Settings []setting `json:"settings"`
}

func (s *Store) readCopy() []setting {
	var saved localCopy
	content, err := os.ReadFile(s.copyPath)
	if err != nil || json.Unmarshal(content, &saved) != nil || saved.Location != s.db.Location() {
		return nil
	}
	return saved.Settings
}

func (s *Store) writeCopy(settings []setting) {
	if slices.Equal(settings, s.readCopy()) {
		return
	}
	content, err := json.Marshal(localCopy{s.db.Location(), settings})
	if err == nil {
		err = renameio.WriteFile(s.copyPath, content, 0o600)
	}
	if err != nil {
		_ = os.Remove(s.copyPath) // an outdated copy could bring back a revoked token
		slog.Warn("cannot keep a copy of the tokens and cache lifetimes", "error", err)
	}
}

// repeat runs work at once and then at intervals until ctx ends. It logs only when work begins or ceases to fail.
func repeat(ctx context.Context, interval, timeout time.Duration, what string, work func(context.Context) error) {
	failing := false
	for tick := time.Tick(interval); ; {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := work(attempt)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			slog.Warn("cannot "+what+"; will keep trying", "error", err)
		case err == nil && failing:
			slog.Info("can " + what + " again")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
