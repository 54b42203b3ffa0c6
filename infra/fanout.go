package infra

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	fanOutWidth = 8
	// soloTime is how long the caller works alone. Reads from memory end well within it and so start no goroutine.
	soloTime = time.Millisecond
)

// FanOut runs do(0) to do(n-1), a bounded number at a time. A panic in any of them is raised in the caller.
func FanOut(n int, do func(i int)) {
	if n == 1 {
		do(0)
		return
	}
	var (
		next     atomic.Int64
		pending  sync.WaitGroup
		panicked atomic.Pointer[any]
	)
	run := func(i int) {
		defer pending.Done()
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(new(cause))
			}
		}()
		do(i)
	}
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			run(i)
		}
	}
	pending.Add(n)
	helpers := time.AfterFunc(soloTime, func() {
		for range min(n, fanOutWidth) - 1 {
			go work()
		}
	})
	work()
	helpers.Stop()
	pending.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
}
