package fair_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"yclens/internal/fair"
	"yclens/internal/op"
)

// rig runs calls that hold a slot until they are ended. A call's name is "token/user/number" or "token/number".
type rig struct {
	*testing.T
	queue *fair.Queue
	calls map[string]context.Context
	ends  map[string]context.CancelFunc

	mu      sync.Mutex
	running map[string]bool
	refused map[string]string
}

func withQueue(t *testing.T, limits fair.Limits, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		test(&rig{
			T: t, queue: fair.NewQueue(limits), calls: map[string]context.Context{}, ends: map[string]context.CancelFunc{},
			running: map[string]bool{}, refused: map[string]string{},
		})
	})
}

func (r *rig) newCall(name string) context.Context {
	parts := strings.Split(name, "/")
	ctx, end := context.WithTimeout(r.Context(), 30*time.Second)
	r.calls[name], r.ends[name] = fair.WithCall(ctx, fair.Caller{Token: parts[0], User: strings.Join(parts[1:len(parts)-1], "")}), end
	return r.calls[name]
}

func (r *rig) start(names ...string) {
	for _, name := range names {
		go r.work(r.newCall(name), name)
		time.Sleep(time.Millisecond)
	}
}

func (r *rig) work(ctx context.Context, name string) {
	ctx, release, err := r.queue.Acquire(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.refused[name] = op.AsError(err).Text()
		return
	}
	r.running[name] = true
	context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, name)
		release()
	})
}

func (r *rig) wantRunning(want string) {
	r.Helper()
	synctest.Wait()
	if got := strings.Join(slices.Sorted(maps.Keys(r.running)), " "); got != want {
		r.Errorf("running: %s; want %s", got, want)
	}
}

func (r *rig) wantRefused(want map[string]string) {
	r.Helper()
	synctest.Wait()
	if !maps.Equal(r.refused, want) {
		r.Errorf("refused: %q; want %q", r.refused, want)
	}
}

func TestABurstLeavesSlotsForOthers(t *testing.T) {
	withQueue(t, fair.Limits{Shared: 2, Reserved: 2}, func(r *rig) {
		r.start("a/1", "a/2", "a/3", "a/4", "b/1", "b/2")
		r.wantRunning("a/1 a/2 b/1")
		r.ends["a/1"]()
		r.wantRunning("a/2 b/1")
		r.ends["b/1"]()
		r.wantRunning("a/2 b/2")
		r.ends["b/2"]()
		r.wantRunning("a/2 a/3")
	})
}

func TestTheUsersOfOneTokenLeaveASlotForAnotherToken(t *testing.T) {
	withQueue(t, fair.Limits{Shared: 1, Reserved: 2}, func(r *rig) {
		r.start("chat/x/1", "chat/x/2", "chat/y/1", "chat/z/1", "b/1", "c/1")
		r.wantRunning("b/1 chat/x/1 chat/y/1")
		r.ends["chat/y/1"]()
		r.wantRunning("b/1 c/1 chat/x/1")
	})
}

func TestAFullQueueRefusesOnlyItsCallerAndSaysWhenToRetry(t *testing.T) {
	withQueue(t, fair.Limits{Shared: 1, Reserved: 1}, func(r *rig) {
		for n := range 32 {
			r.start(fmt.Sprint("a/", n))
		}
		time.Sleep(2 * time.Second)
		r.start("a/32", "b/1")
		r.ends["a/0"]()
		r.start("a/33")
		r.wantRunning("a/1 b/1")
		r.wantRefused(map[string]string{"a/32": "error: rate_limited: this caller has too many heavy calls in progress\nhint: Retry in 3s.\n"})
	})
}

func TestAWaitEndsWithTheCallOrAtHalfItsTime(t *testing.T) {
	withQueue(t, fair.Limits{Shared: 1}, func(r *rig) {
		r.start("a/1", "a/2", "a/3")
		r.ends["a/2"]()
		time.Sleep(15 * time.Second)
		r.wantRefused(map[string]string{
			"a/2": "error: unavailable: the call was cancelled\nhint: Retry in a few seconds; do not guess the answer.\n",
			"a/3": "error: rate_limited: the server is busy with other heavy calls\nhint: Retry in 15s.\n",
		})
		r.ends["a/1"]()
		r.start("a/4")
		r.wantRunning("a/4")
	})
}

func TestDetachedWorkEndsWithItsCallAndExemptWorkDoesNotWait(t *testing.T) {
	withQueue(t, fair.Limits{Shared: 1}, func(r *rig) {
		r.work(context.WithoutCancel(r.newCall("a/1")), "a/1")
		r.work(fair.Exempt(r.newCall("a/2")), "a/2")
		r.wantRunning("a/1 a/2")
		r.ends["a/1"]()
		r.wantRunning("a/2")
	})
}

func TestWorkThatAnotherCallerWaitsForUsesItsSlot(t *testing.T) {
	withQueue(t, fair.Limits{Shared: 1, Reserved: 1}, func(r *rig) {
		r.start("a/1", "a/2", "a/3")
		fair.Join(r.newCall("b/1"), r.calls["a/3"])
		r.wantRunning("a/1 a/3")
	})
}
