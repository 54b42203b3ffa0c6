package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"yclens/demo"
	"yclens/demo/estate"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/policy"
)

// Each domain tests its own operations in depth. This test calls every operation once, in the wired server.
func TestEveryOperationAnswersInTheDemoWithinItsBudget(t *testing.T) {
	t.Parallel()
	server := sharedDemo(t)
	operations := fetch[policy.View](t, server.as("admin"), http.MethodGet, "/v1/policy", "").Operations
	limited := fetch[policy.View](t, server.as("narrow"), http.MethodGet, "/v1/policy", "").Operations
	builtin := 0
	for name, view := range operations {
		if view.Risk == op.RiskExternal {
			continue
		}
		builtin++
		if (view.Mode == policy.Confirm) != (name == "monitoring_logs") {
			t.Errorf("%s is %s", name, view.Mode)
		}
		if view.Mode != policy.Auto {
			continue
		}
		reply := call(t, server.as("admin"), name, demo.SampleArguments(name))
		text := reply.Text()
		if tokens := o200k.Count(text); tokens > op.DefaultBudget || !strings.Contains(text, "Demo data") || reply.Meta.Source == "" {
			t.Errorf("%s gave %d tokens:\n%s", name, tokens, text)
		}
		if strings.Contains(text, estate.Canary) || strings.Contains(text, "foreign-") {
			t.Errorf("%s leaks:\n%s", name, text)
		}
		// The cache is warm from the wide role by now.
		narrow, err := server.as("narrow").Call(t.Context(), name, `{}`)
		if op.CodeOf(err) == op.Internal {
			t.Errorf("%s as narrow: %v", name, err)
		}
		if (op.CodeOf(err) == op.Denied) != (limited[name].Mode == policy.Deny) {
			t.Errorf("%s is %s for a role limited to dev, and gives %v", name, limited[name].Mode, err)
		}
		seen, _ := json.Marshal([]any{narrow, err})
		for _, other := range []string{"web-1", "orders-pg", "gpu-train", "shop-assets", `"prod"`, estate.ID("folder", "prod")} {
			if strings.Contains(string(seen), other) {
				t.Errorf("%s shows %s to a role limited to dev: %s", name, other, seen)
			}
		}
	}
	if builtin == 0 {
		t.Error("the policy lists no built-in operation")
	}
}
