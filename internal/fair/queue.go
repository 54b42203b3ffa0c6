package fair

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"yclens/internal/op"
)

// The most calls that may be running or waiting.
const (
	maxCallsOfCaller = 32
	maxCallsOfToken  = 128
	maxCalls         = 512
)

// ErrBusy is the cause of every refusal by a Queue. It concerns one call, and says nothing about the work itself.
var ErrBusy = errors.New("the queue for heavy work is full")

// Limits says how many pieces of work run at once.
type Limits struct {
	// Shared slots are open to anyone.
	Shared int
	// Reserved slots are only for callers that have nothing running, and the last of them only for such a token.
	Reserved int
}

// Queue gives a free slot to the caller with the least work running, and to the oldest call among equals.
type Queue struct {
	limits Limits

	mu       sync.Mutex
	admitted []*call // oldest first
	arrivals map[*call]time.Time
	waiting  []*waiter
	running  []Caller
}

type waiter struct {
	call    *call
	arrived time.Time // of its call
	granted chan Caller
}

// NewQueue returns an empty queue.
func NewQueue(limits Limits) *Queue { return &Queue{limits: limits, arrivals: map[*call]time.Time{}} }

// Acquire waits for a slot, for at most half of the time that ctx has left. Do the work under the returned
// context, which ends with the call even if ctx was detached from it, and then call release.
// Work that belongs to no call gets no slot and does not wait.
func (q *Queue) Acquire(ctx context.Context) (work context.Context, release func(), err error) {
	c := callOf(ctx)
	if c == nil {
		return ctx, func() {}, nil
	}
	w, err := q.enqueue(c)
	if err != nil {
		return nil, nil, err
	}
	var tooLong <-chan time.Time
	if deadline, ok := ctx.Deadline(); ok {
		tooLong = time.After(time.Until(deadline) / 2)
	}
	select {
	case holder := <-w.granted:
		work, cancel := context.WithCancel(ctx)
		finish := sync.OnceFunc(func() {
			cancel()
			q.release(holder)
		})
		stop := context.AfterFunc(c.ctx, finish)
		return work, func() {
			stop()
			finish()
		}, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-c.ctx.Done():
		err = c.ctx.Err()
	case <-tooLong:
		err = busy("the server is busy with other heavy calls", w.arrived)
	}
	q.withdraw(w)
	return nil, nil, err
}

// busy suggests retrying after as long as the queue has lasted so far.
func busy(message string, since time.Time) error {
	return op.Errorf(op.RateLimited, "%s", message).WithRetryAfter(time.Since(since)).WithCause(ErrBusy)
}

func (q *Queue) enqueue(c *call) (*waiter, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, admitted := q.arrivals[c]; !admitted {
		if err := q.admit(c); err != nil {
			return nil, err
		}
	}
	w := &waiter{call: c, arrived: q.arrivals[c], granted: make(chan Caller, 1)}
	q.waiting = append(q.waiting, w)
	q.dispatch()
	return w, nil
}

// admit counts a call until it ends, so that a call is never refused as one too many halfway through its work.
func (q *Queue) admit(c *call) error {
	var callers []Caller
	q.admitted = slices.DeleteFunc(q.admitted, func(other *call) bool {
		if other.ctx.Err() != nil {
			delete(q.arrivals, other)
			return true
		}
		callers = append(callers, other.caller)
		return false
	})
	switch held := usageOf(c.caller, callers); {
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case held.byCaller >= maxCallsOfCaller || held.byToken >= maxCallsOfToken:
		return busy("this caller has too many heavy calls in progress", q.arrivals[q.admitted[0]])
	case len(callers) >= maxCalls:
		return busy("the server has too many heavy calls in progress", q.arrivals[q.admitted[0]])
	}
	q.admitted, q.arrivals[c] = append(q.admitted, c), time.Now()
	c.queue.Store(q)
	return nil
}

// usage is how many slots or calls a caller has, alone and with the other users of its token.
type usage struct{ byToken, byCaller int }

func usageOf(caller Caller, holders []Caller) (u usage) {
	for _, holder := range holders {
		if holder.Token == caller.Token {
			u.byToken++
		}
		if holder == caller {
			u.byCaller++
		}
	}
	return u
}

func (u usage) compare(other usage) int {
	return cmp.Or(cmp.Compare(u.byToken, other.byToken), cmp.Compare(u.byCaller, other.byCaller))
}

// dispatch hands out slots until no waiter may have one.
func (q *Queue) dispatch() {
	for {
		var (
			next   *waiter
			holder Caller
			least  usage
		)
		for _, w := range q.waiting {
			for _, caller := range []*Caller{&w.call.caller, w.call.joined.Load()} {
				if caller == nil {
					continue
				}
				held := usageOf(*caller, q.running)
				if q.hasSlotFor(held) && (next == nil || cmp.Or(held.compare(least), w.arrived.Compare(next.arrived)) < 0) {
					next, holder, least = w, *caller, held
				}
			}
		}
		if next == nil {
			return
		}
		q.waiting, q.running = remove(q.waiting, next), append(q.running, holder)
		next.granted <- holder
	}
}

func (q *Queue) hasSlotFor(held usage) bool {
	slots := q.limits.Shared
	switch {
	case held.byToken == 0:
		slots += q.limits.Reserved
	case held.byCaller == 0:
		slots += max(q.limits.Reserved-1, 0)
	}
	return len(q.running) < slots
}

func (q *Queue) release(holder Caller) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running = remove(q.running, holder)
	q.dispatch()
}

// withdraw takes a waiter out, and gives back a slot that it was granted at the last moment.
func (q *Queue) withdraw(w *waiter) {
	q.mu.Lock()
	q.waiting = remove(q.waiting, w)
	q.mu.Unlock()
	select {
	case holder := <-w.granted:
		q.release(holder)
	default:
	}
}

func remove[T comparable](items []T, item T) []T {
	if at := slices.Index(items, item); at >= 0 {
		return slices.Delete(items, at, at+1)
	}
	return items
}
