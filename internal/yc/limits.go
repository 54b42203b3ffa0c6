package yc

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// SharedLimiter spaces requests across replicas.
type SharedLimiter interface {
	// Reserve reserves one request under the named limit of one request per interval, and returns how long to wait before sending it.
	// If that is longer than maxWait, it reserves nothing and still returns the wait.
	Reserve(ctx context.Context, name string, interval, maxWait time.Duration) time.Duration
	// Shares is the number that this process must divide a rate by: 1 while Reserve works, and otherwise the number of replicas.
	Shares() int
}

// A limit spaces requests evenly. It allows no burst, so no second holds more requests than configured.
type limit struct {
	name     string
	interval time.Duration
	local    *rate.Limiter
	shared   SharedLimiter
	// lastSent is when this process sent its last request, or was due to.
	lastSent time.Time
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
	// timerSlack lets a request go a little early, and the next one makes up for it, so that late timers do not add up.
	timerSlack = 2 * time.Millisecond
	// A shared reservation expires after reservationLifetime, because other replicas have reserved the time after it.
	reservationLifetime = 50 * time.Millisecond
)

// waitForRate blocks until the service's limit and the overall one both allow a request.
func (c *Client) waitForRate(ctx context.Context, s *service) error {
	own := c.limits[s]
	if _, err := own.wait(ctx, s); err != nil {
		return err
	}
	reservedAt, err := c.overall.wait(ctx, s)
	for err == nil {
		if c.overall.shared != nil && time.Since(reservedAt) > reservationLifetime {
			reservedAt, err = c.overall.wait(ctx, s)
		} else if wait := c.trySend(own); wait > 0 {
			err = sleep(ctx, wait)
		} else {
			break
		}
	}
	return err
}

// trySend records that a request is sent now, or says how long to wait before asking again.
// Waiting for the second limit, or for the CPU, brings requests closer together than their reservations were.
func (c *Client) trySend(own *limit) time.Duration {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	ownWait, overallWait := time.Until(own.lastSent.Add(own.spacing())), time.Until(c.overall.lastSent.Add(c.overall.spacing()))
	if wait := max(ownWait, overallWait); wait > timerSlack {
		return wait
	}
	now := time.Now()
	own.lastSent, c.overall.lastSent = now.Add(max(ownWait, 0)), now.Add(max(overallWait, 0))
	return 0
}

// wait blocks until the time reserved for a request and returns it, or fails at once if that comes after the deadline of ctx.
func (l *limit) wait(ctx context.Context, s *service) (time.Time, error) {
	deadline, _ := ctx.Deadline()
	now := time.Now()
	maxWait := deadline.Sub(now)
	l.local.SetLimitAt(now, rate.Every(l.spacing()))
	reservation := l.local.ReserveN(now, 1)
	wait := reservation.DelayFrom(now)
	if l.shared != nil && wait <= maxWait {
		wait = max(l.shared.Reserve(ctx, l.name, l.interval, maxWait), reservation.Delay())
	}
	if wait > maxWait {
		reservation.CancelAt(now)
		return time.Time{}, rateLimited(s, wait)
	}
	reservedAt := time.Now().Add(wait)
	err := sleep(ctx, wait)
	if err != nil {
		reservation.Cancel()
	}
	return reservedAt, err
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
