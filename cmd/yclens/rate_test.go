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

// callConcurrently makes 200 calls at once, spread over the replicas and the operations.
func (r *replicas) callConcurrently(t *testing.T, operations ...string) {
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

func TestConcurrentCallsOnTwoReplicasKeepToTheRate(t *testing.T) {
	t.Parallel()
	const rate = 20
	r := startReplicas(t, rate, "")
	start := time.Now()
	r.callConcurrently(t, "compute_instances", "compute_disks", "vpc_networks", "vpc_subnets", "dns_zones", "storage_buckets", "compute_snapshots")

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
	assertRate(t, calls, rate, start)
	r.assertNoSecretKept(t)

	r.cloud.ResetCalls()
	start = time.Now()
	var load sync.WaitGroup
	load.Go(func() {
		r.callConcurrently(t, "compute_instances", "vpc_gateways", "vpc_route_tables", "vpc_addresses", "compute_images")
	})
	testenv.Eventually(t, "the cloud is asked", func() bool { return len(r.cloud.Calls("")) > 0 })
	r.redis.Kill()
	load.Wait()
	assertRate(t, r.cloud.Calls(""), rate, start)
}

// assertRate checks that no request came before the rate allowed it. A slow machine only makes requests later.
func assertRate(t *testing.T, calls []fakecloud.Call, rate int, start time.Time) {
	t.Helper()
	const burst = 2 // each replica may send one request at once
	for i, call := range calls {
		if elapsed := call.At.Sub(start); elapsed < time.Duration(i-burst)*time.Second/time.Duration(rate) {
			t.Fatalf("%d requests came within %s", i+1, elapsed)
		}
	}
}
