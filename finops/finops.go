// Package finops answers questions about cost from the billing store.
package finops

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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

// Deps is what the cost operations need. Without Inventory, replies show resources by id only.
// Without Billing, a statement cannot be verified, and there are no CloudOperations.
type Deps struct {
	Store     Store
	Config    *LiveConfig
	Billing   BillingAPI
	Inventory Inventory
}

// Operations returns the operations that need only billing rows.
func Operations(d Deps) []*op.Operation {
	return []*op.Operation{
		d.summaryOperation(), d.breakdownOperation(), d.trendOperation(), d.compareOperation(), d.forecastOperation(),
		d.anomaliesOperation(), d.resourceOperation(), d.allocationOperation(), d.statementOperation(), d.scopeOperation(),
		d.commitmentsOperation(),
	}
}

// CloudOperations returns the operations that also need the Billing API.
func CloudOperations(d Deps) []*op.Operation {
	return []*op.Operation{d.budgetsOperation(), d.priceOperation(), d.whatIfOperation()}
}

// A viewFunc computes its result from a view and the arguments alone, so callers with the same view can share the result.
type viewFunc[In, Out any] func(v *view, ctx context.Context, in In) (Out, error)

// define declares an operation that runs compute on the caller's view. reply is cachedReply or namedReply.
func define[In, Out any](
	d Deps, reply func(context.Context, *op.Call, *view, string, In, viewFunc[In, Out]) (*op.Reply, error), compute viewFunc[In, Out], def op.Def[In],
) *op.Operation {
	def.Run = func(ctx context.Context, call *op.Call, in In) (*op.Reply, error) {
		v, err := d.openView(ctx, call, mentionsIn(in))
		if err != nil {
			return nil, err
		}
		return reply(ctx, call, v, def.Name, in, compute)
	}
	def.InputsDeclared = true
	return op.Define(Service, def)
}

// cachedReply returns the caller's own copy of the reply to in, from the cache if it is there.
func cachedReply[In any](ctx context.Context, call *op.Call, v *view, name string, in In, build viewFunc[In, *op.Reply]) (*op.Reply, error) {
	// Normalised arguments give last_month and 2026-09 the same cache key.
	if args, ok := any(&in).(interface{ normalise(today period.Day) error }); ok {
		if err := args.normalise(v.today); err != nil {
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
	reply.Notes = append(reply.Notes, v.warnings()...)
	return reply, nil
}

// key returns a cache key for something computed from this view and the given parts.
func (v *view) key(parts ...string) string {
	return op.Key(v.snapshot.Version, v.today.String(), strconv.Itoa(v.budget), op.Key(v.keyParts...), v.shownNames, op.Key(parts...))
}

// digestOf returns a short text that differs for values with different JSON.
func digestOf(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // plain data always encodes
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
