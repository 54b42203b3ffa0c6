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
