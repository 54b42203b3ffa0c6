package yc

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAServiceKeepsItsRateWhileTheOverallQueueDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy, slow := &service{}, &service{}
		c := &Client{overall: newLimit("", 50, nil), limits: map[*service]*limit{busy: newLimit("", 1000, nil), slow: newLimit("", 5, nil)}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() { _ = c.takeTurn(ctx, busy) })
		}
		time.Sleep(200 * time.Millisecond)
		left := make([]time.Time, 10)
		for i := range left {
			callers.Go(func() {
				if err := c.takeTurn(ctx, slow); err != nil {
					t.Error(err)
				}
				left[i] = time.Now()
			})
		}
		callers.Wait()
		slices.SortFunc(left, time.Time.Compare)
		if span := left[5].Sub(left[0]); span < time.Second-timerSlack {
			t.Errorf("six requests at five a second left within %s", span)
		}
	})
}

// outage is a shared limiter that loses Redis at a moment, as one of three replicas.
type outage struct{ from time.Time }

func (outage) Reserve(context.Context, string, time.Duration, time.Duration) time.Duration { return 0 }

func (o outage) Shares() int {
	if time.Now().Before(o.from) {
		return 1
	}
	return 3
}

func TestTurnsBookedBeforeAnOutageKeepToTheShareToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, s := outage{time.Now().Add(time.Second)}, &service{}
		c := &Client{overall: newLimit("", 30, shared), limits: map[*service]*limit{s: newLimit("", 1000, shared)}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		left := make([]time.Time, 90)
		var callers sync.WaitGroup
		for i := range left {
			callers.Go(func() {
				if err := c.takeTurn(ctx, s); err != nil {
					t.Error(err)
				}
				left[i] = time.Now()
			})
		}
		callers.Wait()
		slices.SortFunc(left, time.Time.Compare)
		for i := 31; i < len(left); i++ {
			if apart := left[i].Sub(left[i-1]); apart < time.Second/10-timerSlack {
				t.Fatalf("request %d left %s after the one before", i, apart)
			}
		}
		if took := left[len(left)-1].Sub(shared.from); took > 10*time.Second {
			t.Errorf("sixty requests at ten a second took %s", took)
		}
	})
}
