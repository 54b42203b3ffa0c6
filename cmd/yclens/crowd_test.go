package main

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/demo/fakecloud"
	"yclens/internal/testenv"
)

// crowd makes 200 calls at once, spread over the replicas and the operations.
func (r *replicas) crowd(t *testing.T, operations ...string) {
	var callers sync.WaitGroup
	for i := range 200 {
		callers.Go(func() {
			reply, err := r.next("boss").Call(t.Context(), operations[i%len(operations)], `{}`)
			if err != nil || len(reply.Notes) > 0 {
				t.Errorf("%s: %v, %+v", operations[i%len(operations)], err, reply)
			}
		})
	}
	callers.Wait()
}

func TestACrowdOverTwoReplicasKeepsToTheRate(t *testing.T) {
	t.Parallel()
	const rate = 20
	r := startReplicas(t, rate, "")
	longestStall := watchForStalls()
	r.crowd(t, "compute_instances", "compute_disks", "vpc_networks", "vpc_subnets", "dns_zones", "storage_buckets", "compute_snapshots")

	calls := slices.DeleteFunc(r.cloud.Calls(""), func(c fakecloud.Call) bool { return strings.Contains(c.Method, "IamTokenService") })
	fetched := map[string]bool{}
	for _, c := range calls {
		request := c.Method + " " + strings.Join(c.IDs, " ")
		if fetched[request] && !c.NextPage {
			t.Errorf("fetched twice: %s", request)
		}
		fetched[request] = true
	}
	if len(calls) < 2*rate {
		t.Fatalf("%d requests are too few to test the rate", len(calls))
	}
	assertRate(t, calls, rate, longestStall())
	r.assertNoSecretKept(t)

	r.cloud.ResetCalls()
	longestStall = watchForStalls()
	var load sync.WaitGroup
	load.Go(func() {
		r.crowd(t, "compute_instances", "vpc_gateways", "vpc_route_tables", "vpc_addresses", "compute_images")
	})
	testenv.Eventually(t, "the cloud is asked", func() bool { return len(r.cloud.Calls("")) > 0 })
	r.redis.Kill()
	load.Wait()
	assertRate(t, r.cloud.Calls(""), rate, longestStall())
}

// assertRate checks every window, of any length. A stall of the fake makes the requests of that time arrive together.
func assertRate(t *testing.T, calls []fakecloud.Call, rate int, stall time.Duration) {
	t.Helper()
	// Each replica can have one request on its way late, and one leave late within its turn.
	const late = 4
	interval := time.Second / time.Duration(rate)
	for first := range calls {
		for last := first; last < len(calls); last++ {
			if span := calls[last].At.Sub(calls[first].At); last-first > int((span+stall)/interval)+late {
				t.Fatalf("%d requests came within %s; the longest stall was %s", last-first+1, span, stall)
			}
		}
	}
}

// watchForStalls measures the longest time for which this process, and so the fake, does not run.
func watchForStalls() (stop func() time.Duration) {
	done, result := make(chan struct{}), make(chan time.Duration)
	go func() {
		var longest time.Duration
		for last := time.Now(); ; last = time.Now() {
			select {
			case <-done:
				result <- longest
				return
			case <-time.After(time.Millisecond):
				longest = max(longest, time.Since(last))
			}
		}
	}()
	return func() time.Duration { close(done); return <-result }
}
