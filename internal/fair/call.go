// Package fair shares a few slots for heavy work between callers, so that one caller's burst does not delay another.
package fair

import (
	"context"
	"sync/atomic"
)

// Caller is who asked for the work. User is empty unless the token speaks for users.
type Caller struct{ Token, User string }

// call is one request of a caller. It may do several pieces of work, and it ends with its context.
type call struct {
	caller Caller
	ctx    context.Context
	// joined is another caller that waits for this call's work.
	joined atomic.Pointer[Caller]
	queue  atomic.Pointer[Queue]
}

type callKey struct{}

// WithCall marks the work done under ctx as one call of a caller. Cancel ctx when the call ends.
func WithCall(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callKey{}, &call{caller: caller, ctx: ctx})
}

// Exempt returns a context whose work does not queue. It is for work done under a lock that other callers need.
func Exempt(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, (*call)(nil))
}

// InCall reports whether the work under ctx belongs to a call, and so has to queue.
func InCall(ctx context.Context) bool { return callOf(ctx) != nil }

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

// Join says that the call of ctx waits for a result that the call of owner is computing.
// The owner's work may then use a slot of either caller.
func Join(ctx, owner context.Context) {
	waiting, working := callOf(ctx), callOf(owner)
	if waiting == nil || working == nil || waiting.caller == working.caller {
		return
	}
	working.joined.Store(&waiting.caller)
	if q := working.queue.Load(); q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.dispatch()
	}
}
