//go:build faults

package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"yclens/internal/op"
	"yclens/internal/testenv"
)

func TestFaultAnApprovalOutlivesASentinelFailoverAndRunsOnce(t *testing.T) {
	t.Parallel()
	dir, master := t.TempDir(), testenv.NewRedis(t, "--repl-diskless-sync-delay", "0")
	host, port, _ := strings.Cut(master.Addr, ":")
	standby := redis.NewClient(&redis.Options{Addr: testenv.NewRedis(t, "--replicaof", host, port).Addr})
	defer standby.Close()
	testenv.Eventually(t, "replication", func() bool { return strings.Contains(standby.Info(t.Context()).Val(), "master_link_status:up") })
	watch := "sentinel monitor main " + host + " " + port + " 1\nsentinel down-after-milliseconds main 2000\n"
	sentinel := testenv.NewRedis(t, writeFile(t, dir, "sentinel.conf", watch), "--sentinel")

	writeFile(t, dir, "config.yaml", "policy: {confirm: [cost_scope], limits: {calls_per_minute: 100000}}\nredis: {timeout: 2s}")
	s := startServer(t, dir, "serve", "--redis", "redis+sentinel://"+sentinel.Addr+"?master_name=main")
	ask := func() error {
		_, err := s.as("assistant").Call(t.Context(), "cost_scope", `{}`)
		return err
	}
	first := ask()
	if op.CodeOf(first) != op.ConfirmationRequired {
		t.Fatal(first)
	}
	fetch[struct{}](t, s.as("admin"), http.MethodPost, "/v1/confirmations/"+op.AsError(first).Confirmation.ID+"/approve", "")
	testenv.Eventually(t, "the approval's copy", func() bool {
		return strings.Contains(standby.HVals(t.Context(), "yclens:confirmations").String(), "approved")
	})

	master.Kill()
	var last error
	testenv.Eventually(t, "the failover", func() bool {
		last = ask()
		return op.CodeOf(last) != op.Unavailable
	})
	if again := ask(); last != nil || op.CodeOf(again) != op.ConfirmationRequired {
		t.Errorf("the approved call gave %v, and its repeat %v", last, again)
	}
}
