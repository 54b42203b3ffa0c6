package yc

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// SharedLimiter spaces requests across replicas.
type SharedLimiter interface {
	// Reserve books the next turn of the named limit, whose turns lie interval apart, and returns how long to wait for it.
	// If that is longer than maxWait, it books nothing and still returns the wait.
	// After an error the client goes on under its own limit alone.
	Reserve(ctx context.Context, name string, interval, maxWait time.Duration) (time.Duration, error)
}

// A limit spaces requests evenly. It allows no burst, so no second holds more requests than configured.
type limit struct {
	name     string
	interval time.Duration
	local    *rate.Limiter
	shared   SharedLimiter
	// free is when the next request may leave this process.
	free time.Time
}

func newLimit(name string, perSecond float64, shared SharedLimiter) *limit {
	return &limit{
		name: name, interval: time.Duration(float64(time.Second) / perSecond), local: rate.NewLimiter(rate.Limit(perSecond), 1), shared: shared,
	}
}

// takeTurn waits for a request's turn under its service's limit and the overall one.
func (c *Client) takeTurn(ctx context.Context, s *service) error {
	own := c.limits[s]
	for _, l := range []*limit{own, c.overall} {
		if err := l.wait(ctx, s); err != nil {
			return err
		}
	}
	// Waiting for the second limit, or for the CPU, brings requests closer together than their turns were.
	for {
		c.leaving.Lock()
		now := time.Now()
		wait := max(own.free.Sub(now), c.overall.free.Sub(now))
		if wait <= timerSlack {
			for _, l := range []*limit{own, c.overall} {
				l.free = now.Add(max(l.free.Sub(now), 0) + l.interval)
			}
			c.leaving.Unlock()
			return nil
		}
		c.leaving.Unlock()
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// timerSlack lets a request leave a little early, and the next one makes up for it, so that late timers do not add up.
const timerSlack = 2 * time.Millisecond

// wait blocks until the request's turn, or fails at once if that comes after the deadline of ctx.
func (l *limit) wait(ctx context.Context, s *service) error {
	deadline, _ := ctx.Deadline()
	now := time.Now()
	maxWait := deadline.Sub(now)
	turn := l.local.ReserveN(now, 1)
	wait := turn.DelayFrom(now)
	if l.shared != nil && wait <= maxWait {
		if sharedWait, err := l.shared.Reserve(ctx, l.name, l.interval, maxWait); err == nil {
			wait = max(turn.Delay(), sharedWait)
		}
	}
	if wait > maxWait {
		turn.CancelAt(now)
		return rateLimited(s, wait)
	}
	if wait == 0 {
		return nil
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		turn.Cancel()
		return ctx.Err()
	}
}
