package docsearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const fetchTimeout = 30 * time.Minute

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
	// The library's lock is held, so these files can only be left over from a git process that was killed.
	for _, pattern := range []string{"*.lock", "info/*.lock"} {
		stale, _ := filepath.Glob(filepath.Join(dir, ".git", pattern))
		for _, lock := range stale {
			if err := os.Remove(lock); err != nil {
				return err
			}
		}
	}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"config", "remote.origin.url", repository},
		{"sparse-checkout", "set", "--no-cone", "*.md", "presets.yaml", "toc.yaml", "/.yfm", "/LICENSE"},
		{"fetch", "--quiet", "--depth=1", "--filter=blob:none", "--no-tags", "origin", cmp.Or(config.Branch, "HEAD")},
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
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed; install it, or copy the documentation here and run `yclens docs index DIR`")
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
