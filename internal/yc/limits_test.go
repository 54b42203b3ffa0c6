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
			callers.Go(func() { _ = c.waitForRate(ctx, busy) })
		}
		time.Sleep(200 * time.Millisecond)
		sent := make([]time.Time, 10)
		for i := range sent {
			callers.Go(func() {
				if err := c.waitForRate(ctx, slow); err != nil {
					t.Error(err)
				}
				sent[i] = time.Now()
			})
		}
		callers.Wait()
		slices.SortFunc(sent, time.Time.Compare)
		if span := sent[5].Sub(sent[0]); span < time.Second-timerSlack {
			t.Errorf("six requests at five a second sent within %s", span)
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

func TestRequestsReservedBeforeAnOutageKeepToTheShareToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, s := outage{time.Now().Add(time.Second)}, &service{}
		c := &Client{overall: newLimit("", 30, shared), limits: map[*service]*limit{s: newLimit("", 1000, shared)}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		sent := make([]time.Time, 90)
		var callers sync.WaitGroup
		for i := range sent {
			callers.Go(func() {
				if err := c.waitForRate(ctx, s); err != nil {
					t.Error(err)
				}
				sent[i] = time.Now()
			})
		}
		callers.Wait()
		slices.SortFunc(sent, time.Time.Compare)
		for i := 31; i < len(sent); i++ {
			if apart := sent[i].Sub(sent[i-1]); apart < time.Second/10-timerSlack {
				t.Fatalf("request %d sent %s after the one before", i, apart)
			}
		}
		if took := sent[len(sent)-1].Sub(shared.from); took > 10*time.Second {
			t.Errorf("sixty requests at ten a second took %s", took)
		}
	})
}

func TestConcurrentCallersKeepToTheConfiguredRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := LoopbackConfig("127.0.0.1:1", "http://127.0.0.1:1", "token")
		config.Rate = 20
		c, err := New(config, nil)
		if err != nil {
			t.Fatal(err)
		}
		c.token.Store(&iamToken{"token", time.Now().Add(time.Hour)})
		began := time.Now()
		var callers sync.WaitGroup
		for range 41 {
			callers.Go(func() {
				if err := c.call(t.Context(), listDisks, func(context.Context, string) error { return nil }); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		if took := time.Since(began).Round(time.Millisecond); took != 2*time.Second {
			t.Errorf("41 requests at 20 a second took %s", took)
		}
	})
}
