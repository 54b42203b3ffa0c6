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
	Reserve(ctx context.Context, name string, interval, maxWait time.Duration) time.Duration
	// Shares is one while turns can be booked, and otherwise the number of replicas, each of which keeps to its part of a limit.
	Shares() int
}

// A limit spaces requests evenly. It allows no burst, so no second holds more requests than configured.
type limit struct {
	name     string
	interval time.Duration
	local    *rate.Limiter
	shared   SharedLimiter
	// left is when the last request left this process, or was due to.
	left time.Time
}

func newLimit(name string, perSecond float64, shared SharedLimiter) *limit {
	return &limit{
		name: name, interval: time.Duration(float64(time.Second) / perSecond), local: rate.NewLimiter(rate.Limit(perSecond), 1), shared: shared,
	}
}

// spacing is the least time between two requests of this process.
func (l *limit) spacing() time.Duration {
	if l.shared == nil {
		return l.interval
	}
	return l.interval * time.Duration(l.shared.Shares())
}

const (
	// timerSlack lets a request leave a little early, and the next one makes up for it, so that late timers do not add up.
	timerSlack = 2 * time.Millisecond
	// A turn that replicas share is lost after turnLength: the time after it belongs to the others.
	turnLength = 50 * time.Millisecond
)

// takeTurn waits for a request's turn under its service's limit and the overall one.
func (c *Client) takeTurn(ctx context.Context, s *service) error {
	own := c.limits[s]
	if _, err := own.wait(ctx, s); err != nil {
		return err
	}
	turn, err := c.overall.wait(ctx, s)
	for err == nil {
		if c.overall.shared != nil && time.Since(turn) > turnLength {
			turn, err = c.overall.wait(ctx, s)
		} else if wait := c.leave(own); wait > 0 {
			err = sleep(ctx, wait)
		} else {
			break
		}
	}
	return err
}

// leave lets a request go now, or says how long to wait before asking again.
// Waiting for the second limit, or for the CPU, brings requests closer together than their turns were.
func (c *Client) leave(own *limit) time.Duration {
	c.leaving.Lock()
	defer c.leaving.Unlock()
	ownWait, overallWait := time.Until(own.left.Add(own.spacing())), time.Until(c.overall.left.Add(c.overall.spacing()))
	if wait := max(ownWait, overallWait); wait > timerSlack {
		return wait
	}
	now := time.Now()
	own.left, c.overall.left = now.Add(max(ownWait, 0)), now.Add(max(overallWait, 0))
	return 0
}

// wait blocks until the request's turn and returns its time, or fails at once if that comes after the deadline of ctx.
func (l *limit) wait(ctx context.Context, s *service) (time.Time, error) {
	deadline, _ := ctx.Deadline()
	now := time.Now()
	maxWait := deadline.Sub(now)
	l.local.SetLimitAt(now, rate.Every(l.spacing()))
	booked := l.local.ReserveN(now, 1)
	wait := booked.DelayFrom(now)
	if l.shared != nil && wait <= maxWait {
		wait = max(l.shared.Reserve(ctx, l.name, l.interval, maxWait), booked.Delay())
	}
	if wait > maxWait {
		booked.CancelAt(now)
		return time.Time{}, rateLimited(s, wait)
	}
	turn := time.Now().Add(wait)
	err := sleep(ctx, wait)
	if err != nil {
		booked.Cancel()
	}
	return turn, err
}

func sleep(ctx context.Context, d time.Duration) error {
	if d == 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
