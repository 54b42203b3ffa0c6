package parallel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryPartRunsOnceWithinTheWidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, widest atomic.Int32
		runs := make([]int, 20)
		err := Run(t.Context(), len(runs), 3, func(_ context.Context, i int) error {
			now := running.Add(1)
			defer running.Add(-1)
			for seen := widest.Load(); now > seen && !widest.CompareAndSwap(seen, now); seen = widest.Load() {
			}
			time.Sleep(time.Second)
			runs[i]++
			return nil
		})
		if err != nil || widest.Load() != 3 || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
			t.Errorf("error %v, %d at once, runs %v", err, widest.Load(), runs)
		}
	})
}

func TestAFailureCancelsTheOtherParts(t *testing.T) {
	broken := errors.New("broken")
	waiting := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	if err := All(t.Context(), waiting, func(context.Context) error { return broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	// The first task waits, so the panic happens in another goroutine.
	err := All(t.Context(), waiting, func(context.Context) error { panic("oops") })
	if err == nil || !strings.HasPrefix(err.Error(), "panic: oops\n") {
		t.Errorf("got %v", err)
	}
}

func TestEachRaisesAPanicInTheCaller(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the panic was lost")
		}
	}()
	Each(4, func(i int) {
		if i == 2 {
			panic("oops")
		}
	})
}
