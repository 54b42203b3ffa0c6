// Package gateway is the one path that every call takes, from every interface:
//
//	identify → decide → validate → budget → confirm → run (through the cache) → fit → audit
package gateway

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"yclens/cache"
	"yclens/internal/op"
	"yclens/policy"
)

// Options holds a gateway's dependencies and settings.
type Options struct {
	Cache         *cache.Cache
	Issued        policy.IssuedTokens
	Budgets       policy.Budgets
	Confirmations *policy.Confirmations
	Audit         *policy.AuditLog
	Log           *slog.Logger
	// Observe sees each audit record, for metrics.
	Observe func(operation string, record *policy.AuditRecord)
	// Services are the built-in ones, in the order in which search_tools describes them.
	Services []*op.Service
	// Timeout bounds one call.
	Timeout time.Duration
	// CostsAsOf, if set, is the moment that cost operations answer as of.
	CostsAsOf time.Time
	// Notice, if set, is added to the notes of every reply.
	Notice    string
	DataFlows []policy.DataFlow
}

// Gateway decides and runs calls. Give it a policy before the first one.
type Gateway struct {
	options     Options
	policy      atomic.Pointer[policy.Policy]
	catalog     atomic.Pointer[catalog]
	catalogMu   sync.Mutex // orders changes of the catalog
	kept        keptReplies
	reloadError atomic.Pointer[string]
}

// New returns a gateway.
func New(options Options) *Gateway {
	g := &Gateway{options: options}
	g.catalog.Store(newCatalog(nil, nil))
	return g
}

// SetPolicy puts a policy in force for callers identified from now on.
func (g *Gateway) SetPolicy(p *policy.Policy) {
	g.policy.Store(p)
	g.reloadError.Store(nil)
}

// Policy returns the policy in force.
func (g *Gateway) Policy() *policy.Policy { return g.policy.Load() }

// ReloadFailed notes why the old policy stays in force.
func (g *Gateway) ReloadFailed(err error) { g.reloadError.Store(new(err.Error())) }

// PolicyIsCurrent reports whether the last reload, if any, succeeded.
func (g *Gateway) PolicyIsCurrent() bool { return g.reloadError.Load() == nil }

// Identify finds who is calling, and audits a refusal as an attempt at action.
func (g *Gateway) Identify(credentials policy.Credentials, action string) (*policy.Caller, error) {
	caller, err := g.policy.Load().Identify(credentials, g.options.Issued)
	if err != nil {
		return nil, g.Record(caller, action, nil, err)
	}
	return caller, nil
}

// View describes the policy in force for a caller.
func (g *Gateway) View(caller *policy.Caller) policy.View {
	view := caller.View(g.Operations())
	view.DataFlows = g.options.DataFlows
	if problem := g.reloadError.Load(); problem != nil {
		view.ReloadError = "the config file has an error, so the previous policy stays in force"
		if caller.IsAdmin() {
			view.ReloadError += ": " + *problem
		}
	}
	return view
}
