package docsearch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

// Config says where the official documentation comes from.
type Config struct {
	// Repository is a git URL or a local path.
	Repository string `yaml:"repository"`
	// Branch is empty for the repository's default branch.
	Branch string `yaml:"branch"`
	// SyncEvery makes a server fetch the repository on a schedule; zero leaves it to `yclens docs sync`.
	SyncEvery time.Duration `yaml:"sync_every"`
}

// DefaultConfig follows the official repository, on request only.
func DefaultConfig() Config { return Config{Repository: "https://github.com/yandex-cloud/docs.git"} }

// Validate refuses settings that git would misread, and passwords, which would end up in logs.
func (c Config) Validate() error {
	if c.Repository == "" || strings.HasPrefix(c.Repository, "-") {
		return errors.New("repository must be a git URL or a path")
	}
	if address, err := url.Parse(c.Repository); err == nil && address.User != nil && strings.HasPrefix(address.Scheme, "http") {
		return errors.New("repository must not hold credentials; use a git credential helper")
	}
	if strings.HasPrefix(c.Branch, "-") || strings.ContainsAny(c.Branch, ": *") {
		return fmt.Errorf("%q is not a branch", c.Branch)
	}
	if c.SyncEvery < 0 || c.SyncEvery > 0 && c.SyncEvery < time.Second {
		return errors.New("sync_every must be 0 or a duration such as 24h")
	}
	return nil
}

const checkoutFolder = "checkout"

// Sync fetches the latest commit of the repository, only its text files, and indexes it.
func (l *Library) Sync(ctx context.Context, config Config, progress Progress) (result Result, err error) {
	if err := config.Validate(); err != nil {
		return Result{}, err
	}
	err = l.locked(ctx, func() error {
		dir := filepath.Join(l.dir, checkoutFolder)
		if err := fetch(ctx, config, dir); err != nil {
			return err
		}
		result, err = l.index(ctx, dir, Options{Name: OfficialSource, Progress: progress})
		return err
	})
	return result, err
}

// Follow syncs at once and then on the schedule, until ctx ends. A failed sync is logged, and the old index stays in use.
func (l *Library) Follow(ctx context.Context, config Config, log *slog.Logger) {
	for config.SyncEvery > 0 {
		result, err := l.Sync(ctx, config, nil)
		wait := config.SyncEvery
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			log.Warn("documentation sync failed", "error", err)
			wait = min(wait, 15*time.Minute)
		case result.Indexed+result.Removed > 0:
			log.Info("documentation synced", "revision", result.Revision, "indexed", result.Indexed, "removed", result.Removed, "problems", result.Problems)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
