// Package parallel runs the parts of one job at the same time. A panic in a part fails that job, not the process.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultWidth suits parts that mostly wait for another server.
const DefaultWidth = 8

// headStart is how long the calling goroutine works before others are started. Parts that only read memory end within it, and so start no goroutine.
const headStart = 250 * time.Microsecond

// Run calls do for 0 to n-1, at most width at a time, and waits for them all.
// The first error or panic cancels the others' context and is returned.
func Run(ctx context.Context, n, width int, do func(ctx context.Context, i int) error) error {
	if n == 1 {
		return recovering(ctx, 0, do)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		next    atomic.Int64
		pending sync.WaitGroup
		failure atomic.Pointer[error]
	)
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if failure.Load() == nil {
				if err := recovering(ctx, i, do); err != nil && failure.CompareAndSwap(nil, new(err)) {
					cancel()
				}
			}
			pending.Done()
		}
	}
	pending.Add(n)
	workers := time.AfterFunc(headStart, func() {
		for range min(n, width) - 1 {
			go work()
		}
	})
	defer workers.Stop()
	work()
	pending.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Each is Run for parts that return no error. A panic in one is raised again in the caller, where the call path recovers it.
func Each(n int, do func(i int)) {
	if err := Run(context.Background(), n, DefaultWidth, func(_ context.Context, i int) error { do(i); return nil }); err != nil {
		panic(err)
	}
}

// All is Run for a few different tasks, all at once.
func All(ctx context.Context, tasks ...func(ctx context.Context) error) error {
	return Run(ctx, len(tasks), len(tasks), func(ctx context.Context, i int) error { return tasks[i](ctx) })
}

func recovering(ctx context.Context, i int, do func(context.Context, int) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do(ctx, i)
}
