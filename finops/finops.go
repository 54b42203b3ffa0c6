// Package finops answers questions about cost from the billing store.
package finops

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// Service groups the cost operations.
var Service = &op.Service{
	Name: "cost", Purpose: "spend, forecasts and savings", Topic: "costs, forecasts, budgets, prices, savings",
	// A cache key includes the version of the billing data, so a long lifetime never serves outdated sums.
	Lifetime: time.Hour,
}

// Store is where billing rows are kept.
type Store interface {
	Snapshot(ctx context.Context) (*store.Snapshot, error)
}

// Deps is what the cost operations need. Only Store is required.
type Deps struct {
	Store Store
	Names ResourceNames
	Usage UsageTotals
}

// Operations returns the operations that are answered from billing rows.
func Operations(deps Deps) []*op.Operation {
	return withSpares([]*op.Operation{
		define(deps, "cost_summary", summaryDescription, (*view).summary),
		define(deps, "cost_breakdown", breakdownDescription, (*view).breakdown),
		define(deps, "cost_trend", trendDescription, (*view).trend),
		define(deps, "cost_compare", compareDescription, (*view).compare),
		define(deps, "cost_forecast", forecastDescription, (*view).forecast),
		define(deps, "cost_anomalies", anomaliesDescription, (*view).anomalies),
		op.Define(op.Def[resourceInput]{Name: resourceName, Description: resourceDescription, Risk: op.RiskRead, Service: Service, Run: deps.resource}),
		define(deps, "cost_allocation", allocationDescription, (*view).allocation),
		op.Define(op.Def[statementInput]{Name: statementName, Description: statementDescription, Risk: op.RiskRead, Service: Service, Run: deps.statement}),
		define(deps, "cost_scope", scopeDescription, (*view).describeScope),
	})
}

// An answerer builds a reply from nothing but a view and the arguments, so the reply can be shared.
type answerer[In any] func(v *view, ctx context.Context, in In) (*op.Reply, error)

func define[In any](deps Deps, name, description string, build answerer[In]) *op.Operation {
	return op.Define(op.Def[In]{
		Name: name, Description: description, Risk: op.RiskRead, Service: Service,
		Run: func(ctx context.Context, call *op.Call, in In) (*op.Reply, error) {
			v, err := deps.open(ctx, call)
			if err != nil {
				return nil, err
			}
			reply, err := answer(ctx, call, v, name, in, build)
			if err != nil {
				return nil, err
			}
			return deps.withNames(ctx, call, reply), nil
		},
	})
}

// A normaliser rewrites its arguments in one spelling, with relative dates resolved.
type normaliser interface {
	normalise(today period.Day) error
}

// answer returns the caller's own copy of the reply to in, from the cache if it is there.
func answer[In any](ctx context.Context, call *op.Call, v *view, name string, in In, build answerer[In]) (*op.Reply, error) {
	if n, ok := any(&in).(normaliser); ok {
		if err := n.normalise(v.today); err != nil {
			return nil, err
		}
	}
	args, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	shared, err := op.Cached(ctx, call, name, v.key(string(args)), func(ctx context.Context) (*op.Reply, error) {
		return build(v, ctx, in)
	})
	if err != nil {
		return nil, err
	}
	reply := shared.Clone()
	if v.stalled != "" {
		reply.Note("%s", v.stalled)
	}
	return reply, nil
}

// key returns a cache key for something computed from this view and the given parts.
func (v *view) key(parts ...string) string {
	return op.Key(
		v.snapshot.Version, v.today.String(), strconv.Itoa(v.budget),
		strconv.FormatBool(v.scope.All), op.Key(v.scope.Folders...), op.Key(parts...),
	)
}
