package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"yclens/internal/fair"
	"yclens/internal/op"
	"yclens/policy"
)

// Call decides, runs and audits one operation. Its error is always an *op.Error.
func (g *Gateway) Call(ctx context.Context, caller *policy.Caller, name string, args json.RawMessage) (Answer, error) {
	var reply Answer
	err := g.audited(ctx, caller, name, args, func(ctx context.Context, record *policy.AuditRecord) (err error) {
		reply, err = g.decideAndRun(ctx, caller, name, args, record)
		return err
	})
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// audited runs work under the caller's rate and the call timeout, and audits it
// whatever happens. A panic fails only this call.
func (g *Gateway) audited(
	ctx context.Context, caller *policy.Caller, name string, args json.RawMessage,
	work func(context.Context, *policy.AuditRecord) error,
) (err error) {
	record := newRecord(caller, name)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		err = g.finish(record, args, err)
	}()
	if err := g.options.Budgets.Admit(ctx, caller); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, g.options.Timeout)
	defer cancel()
	return work(fair.WithCall(ctx, fair.Caller{Token: caller.TokenID(), User: caller.User}), record)
}

func (g *Gateway) decideAndRun(
	ctx context.Context, caller *policy.Caller, name string, args json.RawMessage, record *policy.AuditRecord,
) (_ Answer, err error) {
	catalog := g.catalog.Load()
	operation, known := catalog.byName[name]
	if !known {
		return nil, catalog.unknownOperation(caller, name)
	}
	decision := caller.Decide(operation)
	if record.Decision = decision.Mode; decision.Mode == policy.Deny {
		return nil, policy.Refusal(name, decision.Reason)
	}

	key := replyKey{caller.Rights(), catalog, g.options.Cache.Generation(), name, string(args)}
	if kept := g.kept.find(ctx, key, record.Time); kept != nil {
		return g.repeat(ctx, caller, kept, record)
	}

	request, err := operation.Bind(args)
	if err != nil {
		return nil, err
	}
	record.Arguments = request.Args
	call := g.newCall(caller, catalog, record)
	call.Confirm = g.confirmer(caller, operation, call, record)
	if err := request.Check(ctx, call); err != nil {
		return nil, err
	}

	settle, err := g.options.Budgets.Charge(ctx, caller, name, request.Args)
	if err != nil {
		return nil, err
	}
	defer func() { settle(err) }()

	if decision.Mode == policy.Confirm {
		if err := call.Confirm(ctx, decision.Reason); err != nil {
			return nil, err
		}
	}
	reply, err := request.Run(ctx, call)
	if err != nil {
		return nil, err
	}
	reply = call.Finish(name, reply)
	if g.options.Notice != "" {
		reply.Notes = append(reply.Notes, g.options.Notice)
	}
	record.Cache = reply.Meta.Cache
	if operation.InputsDeclared && ctx.Err() == nil {
		// An operation that reads nothing through the cache still obeys its lifetime.
		if lifetime, _ := g.options.Cache.Lifetime(name); lifetime >= time.Second {
			g.kept.keep(key, call, request.Args, reply)
		}
	}
	return reply, nil
}

// repeat answers with a kept reply. The call is charged and audited like any other.
func (g *Gateway) repeat(ctx context.Context, caller *policy.Caller, kept *keptReply, record *policy.AuditRecord) (Answer, error) {
	record.Arguments = kept.args
	if _, err := g.options.Budgets.Charge(ctx, caller, record.Operation, kept.args); err != nil {
		return nil, err
	}
	kept.inputs.CountHits()
	record.Cache = op.CacheHit
	return Repeat{kept, record.CallID}, nil
}

func (g *Gateway) newCall(caller *policy.Caller, catalog *catalog, record *policy.AuditRecord) *op.Call {
	call := &op.Call{
		ID: record.CallID, Now: record.Time, Started: record.Time,
		Scope: caller.Scope, Budget: caller.Policy.Limits().ReplyTokens, Cache: g.options.Cache,
		May: func(name string) bool {
			other, known := catalog.byName[name]
			return known && caller.Decide(other).Mode == policy.Auto
		},
	}
	if !g.options.CostsAsOf.IsZero() {
		call.Now = g.options.CostsAsOf
	}
	return call
}

// confirmer returns a call's Confirm. One approval covers the whole call, which
// from then on shares nothing through the cache.
func (g *Gateway) confirmer(
	caller *policy.Caller, operation *op.Operation, call *op.Call, record *policy.AuditRecord,
) func(context.Context, string) error {
	var mu sync.Mutex
	return func(ctx context.Context, reason string) (err error) {
		mu.Lock()
		defer mu.Unlock()
		if record.ApprovedBy != "" {
			return nil
		}
		record.Decision = policy.Confirm
		if record.ApprovedBy, err = g.options.Confirmations.Redeem(ctx, caller, operation, record.Arguments, reason); err != nil {
			record.ApprovedBy = ""
			return err
		}
		call.StopCaching()
		return nil
	}
}
