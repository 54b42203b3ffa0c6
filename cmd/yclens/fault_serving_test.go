//go:build faults

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"yclens/demo/fakecloud"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/server/client"
)

func TestFaultClickHouseHangs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "config.yaml", "server: {call_timeout: 3s}")
	must(t, dir, "billing", "import", writeFile(t, dir, "export.csv", exportOf(1)))
	issued := strings.TrimSpace(must(t, dir, "token", "new", "issued"))
	caller := client.New(startServer(t, dir, "serve").URL, issued)

	signalEngine(t, dir, syscall.SIGSTOP)
	_, costErr := caller.Call(t.Context(), "cost_breakdown", `{"period":"2024-09"}`)
	_, searchErr := caller.Call(t.Context(), "search_tools", `{"query":"costs"}`)
	_, readyErr := caller.Send(t.Context(), http.MethodGet, "/readyz", nil)
	signalEngine(t, dir, syscall.SIGCONT)
	if op.CodeOf(costErr) != op.Unavailable || searchErr != nil || readyErr == nil {
		t.Fatalf("cost: %v; search with the last known token: %v; readiness: %v", costErr, searchErr, readyErr)
	}

	testenv.Eventually(t, "the recovery", func() bool {
		reply, err := caller.Call(t.Context(), "cost_breakdown", `{"period":"2024-09"}`)
		return err == nil && reply.Facts.Get("total").String() == "10.00 RUB"
	})
	must(t, dir, "audit", "call_id="+op.AsError(costErr).CallID)
}

func TestFaultAServerStartsWithEverythingDown(t *testing.T) {
	t.Parallel()
	cluster, redis := testenv.NewCluster(t, 1), testenv.NewRedis(t)
	dir, dsn := t.TempDir(), cluster.Config(t).DSN
	must(t, dir, "--clickhouse", dsn, "billing", "import", writeFile(t, dir, "export.csv", exportOf(1)))
	cluster.Kill(0)
	redis.Kill()
	caller := startServer(t, dir, "serve", "--clickhouse", dsn, "--redis", redis.URL).as("admin")
	if _, err := caller.Call(t.Context(), "cost_breakdown", `{"period":"2024-09"}`); op.CodeOf(err) != op.Unavailable {
		t.Fatalf("got %v", err)
	}
	cluster.Restart(t, 0)
	redis.Restart(t)
	testenv.Eventually(t, "the recovery", func() bool {
		_, err := caller.Call(t.Context(), "cost_breakdown", `{"period":"2024-09"}`)
		return err == nil && fetch[struct{ Redis string }](t, caller, http.MethodGet, "/v1/admin/cache", "").Redis == "up"
	})
}

func TestFaultTheCloudAndRedisMisbehave(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, 1000, "")
	caller := r.next("boss")
	must(t, r.servers[1].dir, "cache", "ttl", "compute", "1ms")
	r.onBoth(t, "the short lifetime", caller.Token, func(c client.Client) bool {
		call(t, c, "compute_disks", `{}`)
		return call(t, c, "compute_disks", `{}`).Meta.Cache == op.CacheMiss
	})
	total := call(t, caller, "compute_disks", `{}`).Facts.Get("total")
	expect := func(when string, want op.CacheState) {
		t.Helper()
		time.Sleep(5 * time.Millisecond)
		if reply := call(t, caller, "compute_disks", `{}`); reply.Meta.Cache != want || reply.Facts.Get("total") != total {
			t.Errorf("%s: %s, cache %s", when, reply.Text(), reply.Meta.Cache)
		}
	}
	for when, c := range map[string]struct {
		fault fakecloud.Fault
		want  op.CacheState
	}{
		"slow":           {fakecloud.Fault{Delay: 300 * time.Millisecond}, op.CacheMiss},
		"throttled once": {fakecloud.Fault{Code: codes.ResourceExhausted, Times: 2}, op.CacheMiss},
		"throttling":     {fakecloud.Fault{Code: codes.ResourceExhausted}, op.CacheStale},
		"down":           {fakecloud.Fault{Code: codes.Unavailable}, op.CacheStale},
	} {
		remove := r.cloud.Inject(c.fault)
		expect("the cloud is "+when, c.want)
		remove()
	}

	remove := r.cloud.Inject(fakecloud.Fault{Code: codes.PermissionDenied})
	if _, err := caller.Call(t.Context(), "compute_disks", `{}`); op.CodeOf(err) != op.UpstreamDenied {
		t.Errorf("a denial gave %v", err)
	}
	remove()

	r.redis.Pause()
	expect("Redis hangs", op.CacheMiss)
	r.redis.Resume()
	r.assertNoSecretKept(t)
}

func TestFaultSlowAndVanishingClients(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, 1000, "")
	server := r.servers[0]
	dial := func(request string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		fmt.Fprint(conn, request)
		return conn
	}
	head := "POST /v1/ops/compute_disks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + secretOf("boss") + "\r\nContent-Length: 2\r\n"
	var stalled []net.Conn
	for range 100 {
		stalled = append(stalled, dial(head))
	}
	r.cloud.Inject(fakecloud.Fault{Method: "DiskService", Delay: time.Second})
	for i := range 100 {
		_ = dial(head + []string{"\r\n{}", "\r\n{"}[i%2]).Close()
	}
	if reply := call(t, server.as("admin"), "compute_disks", `{}`); len(reply.Notes) > 0 {
		t.Errorf("others' leaving spoilt the answer: %s", reply.Text())
	}
	for _, conn := range stalled {
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(conn); err != nil {
			t.Fatal("a stalled client was not cut off:", err)
		}
	}

	// A call in progress outlasts the signal to stop.
	r.cloud.Inject(fakecloud.Fault{Method: "DnsZoneService", Delay: time.Second})
	stopped := make(chan error, 1)
	go func() {
		for len(r.cloud.Calls("DnsZoneService")) == 0 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		stopped <- server.stop()
	}()
	id := call(t, server.as("admin"), "dns_zones", `{}`).Meta.CallID
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	must(t, r.servers[1].dir, "audit", "call_id="+id)
}
