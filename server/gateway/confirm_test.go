package gateway_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
)

func ask(t *testing.T, c client.Client, name, args string) (id string) {
	t.Helper()
	_, failure := expect(t, c, name, args, op.ConfirmationRequired)
	return failure.Confirmation.ID
}

func answer(t *testing.T, c client.Client, id, verb string, want op.Code) {
	t.Helper()
	if _, err := c.Send(t.Context(), http.MethodPost, "/v1/confirmations/"+id+"/"+verb, nil); op.CodeOf(err) != want {
		t.Fatalf("%s as %s: got %v, want %q", verb, c.Token, err, want)
	}
}

func TestAnApprovalRunsOneExactCallOnce(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig(), policy.Grant{Name: "other", Role: policy.RoleAssistant})
	caller := as(g, "assistant")
	const args = `{"query":"errors"}`
	id := ask(t, caller, "monitoring_logs", args)
	if again := ask(t, caller, "monitoring_logs", args); again != id {
		t.Error("waiting asked a second time")
	}
	answer(t, as(g, "admin"), id, "approve", "")

	ask(t, caller, "monitoring_logs", `{"query":"passwords"}`)
	ask(t, caller, "compute_novelty", args)
	ask(t, as(g, "other"), "monitoring_logs", args)
	var ran atomic.Int32
	var callers sync.WaitGroup
	for range 10 {
		callers.Go(func() {
			if _, err := caller.Call(t.Context(), "monitoring_logs", args); err == nil {
				ran.Add(1)
			}
		})
	}
	callers.Wait()
	if ran.Load() != 1 || g.Upstream.Load() != 1 {
		t.Fatalf("it ran %d times, with %d loads", ran.Load(), g.Upstream.Load())
	}

	answer(t, as(g, "admin"), id, "approve", op.NotFound)
	answer(t, as(g, "admin"), ask(t, caller, "monitoring_logs", args), "approve", "")
	if reply, _ := expect(t, caller, "monitoring_logs", args, ""); reply.Facts.Get("load") != op.Count(2) {
		t.Error("a confirmed call was cached")
	}
	if records := g.Audit(t); records[len(records)-1].ApprovedBy != "admin" {
		t.Errorf("the audit lacks the approver: %+v", records[len(records)-1])
	}
}

func TestADeclinedCallStaysRefused(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig())
	id := ask(t, as(g, "assistant"), "monitoring_metrics", `{"query":"costly"}`)
	answer(t, as(g, "admin"), id, "decline", "")
	answer(t, as(g, "admin"), id, "approve", op.InvalidArgument)
	expect(t, as(g, "assistant"), "monitoring_metrics", `{"query":"costly"}`, op.Denied)
	expect(t, as(g, "scheduled"), "monitoring_metrics", `{"query":"costly"}`, op.Denied)
	expect(t, as(g, "scheduled"), "monitoring_metrics", `{}`, "")
}
