package main

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/internal/demo/fakecloud"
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
	start := time.Now()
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
	// A busy machine can deliver requests late and so close together, but none can come before its turn.
	for i, c := range calls {
		if earliest := start.Add(time.Duration(i-1) * time.Second / rate); c.At.Before(earliest) {
			t.Fatalf("request %d came %s before its turn", i, earliest.Sub(c.At))
		}
	}
	r.assertNoSecretKept(t)

	var load sync.WaitGroup
	load.Go(func() { r.crowd(t, "compute_instances", "vpc_gateways", "vpc_route_tables") })
	time.Sleep(100 * time.Millisecond)
	r.redis.Kill()
	load.Wait()
}
