package config

import (
	"bytes"
	"context"
	"errors"
	"os"
	"time"
)

const watchInterval = 400 * time.Millisecond

// Watch calls changed whenever the file at path differs from content,
// until ctx ends. It polls, which also follows the symlink swaps of Kubernetes.
func Watch(ctx context.Context, path string, content []byte, changed func(Config, error)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	previous := content
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		current, err := os.ReadFile(path)
		// A half-written file could allow more than the whole one, so wait until two reads are equal.
		settled := bytes.Equal(current, previous)
		previous = current
		if !settled || bytes.Equal(current, content) {
			continue
		}
		content = current
		switch {
		case err != nil:
			changed(Config{}, err)
		case len(bytes.TrimSpace(current)) == 0:
			changed(Config{}, errors.New(path+" is empty"))
		default:
			changed(Parse(current, path))
		}
	}
}
