// Package gatewaytest builds a gateway for tests, with nothing behind it but a folder.
package gatewaytest

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"yclens/cache"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/gateway"
	"yclens/server/mcpserver"
	"yclens/server/rest"
)

// Gateway is a gateway with a few operations, whose tokens' secrets are their names.
type Gateway struct {
	*gateway.Gateway
	Confirmations *policy.Confirmations
	Cache         *cache.Cache
	AuditLog      *policy.AuditLog
	// Upstream counts the loads that operations made.
	Upstream atomic.Int64
}

type input struct {
	Query string `json:"query"`
}

// New returns a gateway under config, with the tokens admin, assistant, scheduled and those given.
func New(t *testing.T, config policy.Config, grants ...policy.Grant) *Gateway {
	dir := t.TempDir()
	g := &Gateway{
		AuditLog: &policy.AuditLog{Dir: filepath.Join(dir, "audit")},
		Confirmations: &policy.Confirmations{
			Ledger: policy.FileLedger(filepath.Join(dir, "ledger")), URL: func(id string) string { return "http://localhost/#approvals/" + id },
		},
	}
	g.Cache = cache.New(cache.DefaultConfig(), nil)
	t.Cleanup(g.Cache.Close)
	g.Gateway = gateway.New(gateway.Options{
		Cache: g.Cache, Budgets: policy.Budgets{Counter: cache.NewCounter(nil)}, Confirmations: g.Confirmations, Audit: g.AuditLog,
		Issued: func(string) (policy.IssuedToken, bool) { return policy.IssuedToken{}, false },
		Log:    slog.New(slog.DiscardHandler), Observe: func(string, *policy.AuditRecord) {}, Timeout: time.Hour,
	})
	var names policy.Names
	var operations []*op.Operation
	for name, risk := range map[string]op.Risk{
		"cost_scope": op.RiskRead, "compute_zones": op.RiskRead, "monitoring_metrics": op.RiskPaid, "monitoring_logs": op.RiskSensitive, "compute_novelty": "",
	} {
		names.Operations = append(names.Operations, name)
		operations = append(operations, op.Define(&op.Service{Name: op.ServiceOf(name)}, op.Def[input]{Name: name, Description: name, Risk: risk, InputsDeclared: true, Run: g.run(name)}))
	}
	g.SetOperations(operations)

	var tokens []policy.GeneratedToken
	for _, grant := range append(grants,
		policy.Grant{Name: "admin", Role: policy.RoleAdmin}, policy.Grant{Name: "assistant", Role: policy.RoleAssistant},
		policy.Grant{Name: "scheduled", Role: policy.RoleAssistant, Unattended: true},
	) {
		tokens = append(tokens, policy.GeneratedToken{Grant: grant, Secret: grant.Name})
	}
	checked, err := policy.New(config, names, tokens)
	if err != nil {
		t.Fatal(err)
	}
	g.SetPolicy(checked)
	return g
}

// run answers with the caller's folders. The query "panic" panics, and "costly" asks for confirmation.
func (g *Gateway) run(name string) func(context.Context, *op.Call, input) (*op.Reply, error) {
	return func(ctx context.Context, call *op.Call, in input) (*op.Reply, error) {
		switch in.Query {
		case "panic":
			panic("secret detail")
		case "costly":
			if err := call.Confirm(ctx, "over the cap"); err != nil {
				return nil, err
			}
		}
		load, err := op.Cached(ctx, call, name, in.Query, func(context.Context) (int64, error) { return g.Upstream.Add(1), nil })
		reply := &op.Reply{}
		reply.Fact("load", op.Count(load))
		reply.Fact("folders", op.List(call.Scope.Folders))
		return reply, err
	}
}

// Routes returns the REST and MCP routes. The admin ones need a database, and so a test's own RouteOptions.
func (g *Gateway) Routes(allowedHosts ...string) http.Handler {
	return rest.New(g.RouteOptions(allowedHosts...))
}

// RouteOptions returns the options of Routes.
func (g *Gateway) RouteOptions(allowedHosts ...string) rest.Options {
	return rest.Options{
		Gateway: g.Gateway, Confirmations: g.Confirmations, MCP: mcpserver.New(g.Gateway, "test"), AllowedHosts: allowedHosts,
		Console: http.NotFoundHandler(), Metrics: http.NotFoundHandler(), Ready: func(context.Context) error { return nil },
	}
}

// Audit returns the records written so far.
func (g *Gateway) Audit(t *testing.T) (records []policy.AuditRecord) {
	files, _ := filepath.Glob(filepath.Join(g.AuditLog.Dir, "*"+policy.AuditFileSuffix))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			var record policy.AuditRecord
			if err := json.Unmarshal([]byte(line), &record); err != nil {
				t.Fatal(err)
			}
			records = append(records, record)
		}
	}
	return records
}
