package docsearch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

const (
	checkoutFolder = "checkout"
	fetchTimeout   = 30 * time.Minute
)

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

// Follow syncs now and then on the schedule, until ctx ends. A failed sync is logged, and the old index keeps answering.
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

func fetch(ctx context.Context, config Config, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	repository := config.Repository
	if _, err := os.Stat(repository); err == nil { // git runs in another folder
		if repository, err = filepath.Abs(repository); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The library's lock is held, so these are left by a git that was killed.
	for _, pattern := range []string{"*.lock", "info/*.lock"} {
		stale, _ := filepath.Glob(filepath.Join(dir, ".git", pattern))
		for _, lock := range stale {
			if err := os.Remove(lock); err != nil {
				return err
			}
		}
	}
	branch := config.Branch
	if branch == "" {
		branch = "HEAD"
	}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"config", "remote.origin.url", repository},
		{"sparse-checkout", "set", "--no-cone", "*.md", "presets.yaml", "toc.yaml", "/.yfm", "/LICENSE"},
		{"fetch", "--quiet", "--depth=1", "--filter=blob:none", "--no-tags", "origin", branch},
		{"checkout", "--quiet", "--force", "--detach", "FETCH_HEAD"},
	} {
		if _, err := git(ctx, dir, args...); err != nil {
			return err
		}
	}
	return nil
}

// gitRevision is the commit and its date, or "" if dir is not the top of a checkout.
func gitRevision(ctx context.Context, dir string) string {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return ""
	}
	revision, _ := git(ctx, dir, "log", "-1", "--no-show-signature", "--abbrev=8", "--format=%h of %cs")
	return revision
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.WaitDelay = dir, time.Second
	// Inside a git hook these would point at the caller's repository.
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	}), "GIT_TERMINAL_PROMPT=0")
	var complaint strings.Builder
	command.Stderr = &complaint
	out, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed; install it, or copy the documentation here and run `yclens docs index DIR`")
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
