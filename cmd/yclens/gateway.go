package main

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"yclens/bench"
	"yclens/policy"
	"yclens/server/console"
	"yclens/server/gateway"
	"yclens/server/mcpserver"
	"yclens/server/rest"
	"yclens/server/state"
)

func (a *app) openGateway() (err error) {
	auditLog := &policy.AuditLog{Dir: a.dir.Path("audit")}
	a.onClose(auditLog.Rotate)
	a.audit = state.NewAudit(a.db, auditLog, a.Audit)
	a.confirmations = &policy.Confirmations{Ledger: policy.FileLedger(a.dir.Path("confirmations.json")), URL: a.approvalURL}
	if a.redis != nil {
		a.confirmations.Ledger = policy.RedisLedger{Client: a.redis.Client(), Key: a.redis.Key("confirmations")}
	}
	a.gateway = gateway.New(gateway.Options{
		Cache: a.cache, Issued: a.issuedTokens(), Budgets: policy.Budgets{Counter: a.counter}, Confirmations: a.confirmations,
		Audit: auditLog, Log: a.log, Observe: a.metrics.Observe,
		Timeout: a.Server.CallTimeout, CostsAsOf: a.costsAsOf, Notice: a.notice, DataFlows: a.dataFlows(),
	})
	a.gateway.SetOperations(a.builtin)
	a.metrics.Flag("yclens_policy_current", "Whether the config file on disk is the one in force.", a.gateway.PolicyIsCurrent)
	a.upkeep = append(a.upkeep, a.audit.Run, a.watchConfig)
	if a.secrets, err = a.dir.Secrets(a.generated); err != nil {
		return err
	}
	return a.applyPolicy(a.Config)
}

// issuedTokens looks again before it refuses, so a new token works at once on
// every replica. The limit keeps guesses from loading ClickHouse.
func (a *app) issuedTokens() policy.IssuedTokens {
	secondLooks := rate.NewLimiter(5, 20)
	return func(hash string) (policy.IssuedToken, bool) {
		if token, known := a.state.Token(hash); known || !secondLooks.Allow() {
			return token, known
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = a.state.Refresh(ctx) // the regular refresh reports an outage
		return a.state.Token(hash)
	}
}

func (a *app) approvalURL(id string) string {
	base := cmp.Or(a.Server.PublicURL, a.url)
	if base == "" {
		access, _ := a.dir.RunningServer()
		base = cmp.Or(access.URL, "http://"+a.Server.Listen)
	}
	return strings.TrimRight(base, "/") + "/#approvals/" + id
}

func (a *app) routes() http.Handler {
	return rest.New(rest.Options{
		Gateway: a.gateway, Confirmations: a.confirmations,
		Admin:   rest.Admin{Cache: a.cache, State: a.state, Audit: a.audit},
		MCP:     mcpserver.New(a.gateway, version()),
		Metrics: a.metrics.Handler(), Console: console.Handler(), Ready: a.db.Ping, CountTokens: bench.Tokens,
		AllowedHosts: a.Server.Hosts(), PublicURL: strings.TrimRight(a.Server.PublicURL, "/"), Version: version(),
	})
}
