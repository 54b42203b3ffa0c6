package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	// hangTimeout is how long the engine may leave a trivial query unanswered, or take to stop, before it is killed.
	// Killing loses nothing: an insert is on disk before it returns.
	hangTimeout      = 10 * time.Second
	watchdogInterval = time.Second
)

// killIfHung returns once the process has ended. Any answer counts, even an error: a busy engine is not a hung one.
func (p *Process) killIfHung(timeout time.Duration) {
	for {
		select {
		case <-p.done:
			return
		case <-time.After(watchdogInterval):
		}
		// The second probe spares an engine that was suspended together with this process.
		if p.isSilentFor(timeout*4/5) && p.isSilentFor(timeout/5) {
			slog.Warn("the embedded ClickHouse does not answer; killing it", "waited", timeout)
			p.Kill()
		}
	}
}

func (p *Process) isSilentFor(timeout time.Duration) bool {
	_, err := probe(context.Background(), p.spec, timeout)
	return errors.Is(err, context.DeadlineExceeded)
}
