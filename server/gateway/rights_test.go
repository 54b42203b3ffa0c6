package gateway_test

import (
	"context"
	"testing"
	"testing/synctest"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/gateway/gatewaytest"
)

// add offers one more operation of the cost service.
func add(g *gatewaytest.Gateway, def op.Def[struct{}]) {
	def.Risk = op.RiskRead
	g.SetOperations(append(g.Operations(), op.Define(&op.Service{Name: "cost"}, def)))
}

func TestAnOperationGetsItsCallersFoldersRightsAndBudget(t *testing.T) {
	config := policy.DefaultConfig()
	config.Limits.ReplyTokens = 700
	config.Roles = map[string]policy.Role{"team": {Services: []string{"cost", "monitoring"}, Folders: []string{"ml", "dev"}}}
	g := gatewaytest.New(t, config, policy.Grant{Name: "team", Role: "team"})
	add(g, op.Def[struct{}]{Name: "cost_rights", Run: func(_ context.Context, call *op.Call, _ struct{}) (*op.Reply, error) {
		reply := &op.Reply{}
		reply.Fact("folders", op.List(call.Scope.Folders))
		reply.Fact("budget", op.Count(call.Budget))
		for _, name := range []string{"monitoring_metrics", "monitoring_logs", "compute_zones", "cost_unknown"} {
			reply.Fact(name, op.Flag(call.May(name)))
		}
		return reply, nil
	}})
	reply, _ := expect(t, as(g, "team"), "cost_rights", `{}`, "")
	const want = "folders: ml, dev\nbudget: 700\nmonitoring_metrics: true\nmonitoring_logs: false\ncompute_zones: false\ncost_unknown: false\n"
	if got := reply.FactsText(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCallsAndSearchesCountAgainstTheCallRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := policy.DefaultConfig()
		config.Limits.CallsPerMinute = 2
		c := as(gatewaytest.New(t, config), "assistant")
		expect(t, c, "cost_scope", `{}`, "")
		expect(t, c, "cost_scope", `{}`, "")
		expect(t, c, "cost_scope", `{}`, op.RateLimited)
		expect(t, c, "search_tools", `{"query":"costs"}`, op.RateLimited)
	})
}
