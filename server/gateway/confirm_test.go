package gateway_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"yclens/internal/op"
	"yclens/internal/testenv"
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

func TestWhoMayAnswer(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig(),
		policy.Grant{Name: "chat", Role: policy.RoleAdmin, Trusted: true},
		policy.Grant{Name: "robot", Role: policy.RoleApprover, Unattended: true},
		policy.Grant{Name: "for-u1", Role: policy.RoleApprover, ApprovesFor: "u1"},
		policy.Grant{Name: "for-u2", Role: policy.RoleApprover, ApprovesFor: "u2"},
	)
	u1, u2 := as(g, "chat").With("X-User-Id", "u1"), as(g, "chat").With("X-User-Id", "u2")
	id := ask(t, u1, "monitoring_logs", `{}`)
	for _, c := range []client.Client{u1, u2, as(g, "assistant"), as(g, "robot"), as(g, "for-u2")} {
		answer(t, c, id, "approve", op.Denied)
	}
	for _, c := range []client.Client{u2, as(g, "assistant"), as(g, "for-u2")} {
		if _, err := c.Send(t.Context(), http.MethodGet, "/v1/confirmations/"+id, nil); op.CodeOf(err) != op.NotFound {
			t.Errorf("%s saw another's call: %v", c.Token, err)
		}
	}
	answer(t, as(g, "for-u1"), id, "approve", "")
	ask(t, u2, "monitoring_logs", `{}`)
	expect(t, u1, "monitoring_logs", `{}`, "")
	expect(t, as(g, "for-u1"), "cost_scope", `{}`, op.Denied)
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

func TestAnApprovalExpires(t *testing.T) {
	config := policy.DefaultConfig()
	config.ConfirmationTTL = time.Second
	g := gatewaytest.New(t, config)
	testenv.Eventually(t, "an approval in time", func() bool {
		id := ask(t, as(g, "assistant"), "monitoring_logs", `{}`)
		_, err := as(g, "admin").Send(t.Context(), http.MethodPost, "/v1/confirmations/"+id+"/approve", nil)
		return err == nil
	})
	time.Sleep(config.ConfirmationTTL)
	ask(t, as(g, "assistant"), "monitoring_logs", `{}`)
}
