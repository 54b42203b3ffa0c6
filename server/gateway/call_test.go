package gateway_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
)

func as(g *gatewaytest.Gateway, token string) client.Client {
	return client.InProcess(g.Routes(), token)
}

// expect makes a call and checks its error code, "" for an answer.
func expect(t *testing.T, c client.Client, name, args string, want op.Code) (*op.Reply, op.Error) {
	t.Helper()
	reply, err := c.Call(t.Context(), name, args)
	if got := op.CodeOf(err); got != want {
		t.Fatalf("%s %s as %s: got %q (%v), want %q", name, args, c.Token, got, err, want)
	}
	if err != nil {
		return nil, *op.AsError(err)
	}
	return reply, op.Error{}
}

func TestEachRefusalNamesItsCheckAndReachesNoUpstream(t *testing.T) {
	config := policy.DefaultConfig()
	config.Deny = []string{"monitoring_metrics"}
	config.Unpublished = []string{"compute_zones"}
	config.Confirm = []string{"cost"}
	config.Roles = map[string]policy.Role{"finance": {Services: []string{"cost"}}}
	g := gatewaytest.New(t, config, policy.Grant{Name: "finance", Role: "finance"})
	cases := []struct {
		token, name string
		code        op.Code
		says        string
	}{
		{"admin", "monitoring_metrics", op.Denied, "policy denies"},
		{"admin", "compute_zones", op.Denied, "not published"},
		{"finance", "monitoring_logs", op.Denied, "role"},
		{"finance", "cost_scope", op.ConfirmationRequired, "policy asks"},
		{"admin", "compute_novelty", op.ConfirmationRequired, "not been reviewed"},
		{"admin", "monitoring_logs", op.ConfirmationRequired, "application data"},
		{"scheduled", "monitoring_logs", op.Denied, "unattended"},
		{"admin", "compute_instance_delete", op.Denied, "read-only"},
		{"finance", "compute_zone", op.NotFound, "no operation"},
		{"stranger", "cost_scope", op.Unauthenticated, "token"},
		{"", "cost_scope", op.Unauthenticated, "token"},
	}
	for i, c := range cases {
		_, failure := expect(t, as(g, c.token), c.name, `{}`, c.code)
		if !strings.Contains(failure.Message, c.says) || failure.Hint == "" || strings.Contains(failure.Hint, "compute_zones") {
			t.Errorf("%s: %s", c.name, failure.Text())
		}
		records := g.Audit(t)
		if last := records[len(records)-1]; len(records) != i+1 || last.CallID != failure.CallID || last.Outcome != string(c.code) || last.Operation != c.name {
			t.Errorf("%s: %d records, the last %+v", c.name, len(records), last)
		}
	}
	if g.Upstream.Load() != 0 {
		t.Error("a refused call reached the upstream")
	}
}

func TestAPanicFailsOneCall(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig())
	_, failure := expect(t, as(g, "assistant"), "cost_scope", `{"query":"panic"}`, op.Internal)
	text, err := as(g, "assistant").CallMCP(t.Context(), "all", "cost_scope", `{"query":"panic"}`)
	if op.CodeOf(err) != op.Internal || strings.Contains(text+failure.Text(), "secret") {
		t.Errorf("got %v: %s", err, text)
	}
	expect(t, as(g, "assistant"), "cost_scope", `{}`, "")
}

func TestNoAnswerWithoutItsAuditLine(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig())
	if err := os.WriteFile(g.AuditLog.Dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, as(g, "assistant"), "cost_scope", `{}`, op.Unavailable)
	if err := os.Remove(g.AuditLog.Dir); err != nil {
		t.Fatal(err)
	}
	expect(t, as(g, "assistant"), "cost_scope", `{}`, "")
}

func TestCallToolDropsNoArgument(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig())
	c := as(g, "assistant")
	expect(t, c, "call_tool", `{"name":"cost_scope","arguments":"{\"query\":\"a\"}"}`, "")
	if reply, _ := expect(t, c, "cost_scope", `{"query":["a"]}`, ""); reply.Meta.Cache != op.CacheHit {
		t.Error("the same arguments missed the cache")
	}
	expect(t, c, "call_tool", `{"name":"cost_scope","query":"a"}`, op.InvalidArgument)
	expect(t, c, "call_tool", `{"name":"call_tool","arguments":{"name":"cost_scope"}}`, op.InvalidArgument)
	if _, err := c.Send(t.Context(), http.MethodPost, "/v1/ops/cost_scope?query=a", nil); op.CodeOf(err) != op.InvalidArgument {
		t.Errorf("an argument in the URL gave %v", err)
	}
}

func TestAConversationsBudgetAppliesToEveryCall(t *testing.T) {
	config := policy.DefaultConfig()
	config.Limits.ConversationCalls = 5
	g := gatewaytest.New(t, config)
	chat := as(g, "assistant").With(policy.ConversationHeader, "one")

	for range 10 {
		expect(t, chat, "monitoring_logs", `{}`, op.ConfirmationRequired)
	}
	for range config.Limits.Repeats {
		expect(t, chat, "cost_scope", `{}`, "")
	}
	if _, failure := expect(t, chat, "call_tool", `{"name":"cost_scope"}`, op.RateLimited); !strings.Contains(failure.Hint, "earlier answer") {
		t.Error(failure.Text())
	}
	expect(t, chat, "cost_scope", `{"query":"4"}`, "")
	expect(t, chat, "cost_scope", `{"query":"5"}`, "")
	expect(t, chat, "cost_scope", `{"query":"6"}`, op.RateLimited)
	expect(t, chat.With(policy.ConversationHeader, "two"), "cost_scope", `{}`, "")
	expect(t, as(g, "admin").With(policy.ConversationHeader, "one"), "cost_scope", `{}`, "")
}
