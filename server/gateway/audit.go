package gateway

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"time"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/toolindex"
)

const (
	maxNameLength       = 80
	maxRawArgumentBytes = 1000
)

// Record audits something other than an operation, such as an approval or a
// refused request. It returns the caller's view of err.
func (g *Gateway) Record(caller *policy.Caller, action string, args json.RawMessage, err error) error {
	record := newRecord(caller, action)
	if err == nil {
		record.Decision = policy.Auto
	}
	return g.finish(record, args, err)
}

func newRecord(caller *policy.Caller, name string) *policy.AuditRecord {
	return &policy.AuditRecord{
		CallID: newCallID(), Time: time.Now(), Token: caller.Name, TokenID: caller.TokenID(), User: caller.User,
		Conversation: caller.Conversation, Via: caller.Via, Operation: op.Shorten(name, maxNameLength), Decision: policy.Deny,
	}
}

// newCallID is decimal because digits take the fewest tokens.
func newCallID() string {
	const smallest = 1e17
	return strconv.FormatInt(smallest+rand.Int64N(9*smallest), 10)
}

// finish writes the audit line. An answer that cannot be audited is not given.
func (g *Gateway) finish(record *policy.AuditRecord, rawArgs json.RawMessage, err error) error {
	record.Micros = time.Since(record.Time).Microseconds()
	record.Time = record.Time.UTC()
	record.Outcome = policy.OutcomeOK
	if record.Arguments == nil {
		record.Arguments = auditableArguments(rawArgs)
	}
	var failure *op.Error
	if err != nil {
		failure = op.AsError(err)
		record.Outcome, record.Error = string(failure.Code), op.Shorten(failure.Message, 300)
		if failure.Cause != nil {
			g.options.Log.Warn("call failed", "call_id", record.CallID, "operation", record.Operation, "cause", failure.Cause)
		}
	}
	if err := g.options.Audit.Append(record); err != nil {
		g.options.Log.Error("cannot write the audit", "call_id", record.CallID, "cause", err)
		failure = cmp.Or(failure, op.AsError(op.Errorf(op.Unavailable, "the audit log cannot be written, so no call is answered")))
		record.Outcome = string(failure.Code)
	}
	g.observe(record)
	if failure == nil {
		return nil
	}
	failure.CallID = record.CallID
	return failure
}

// observe counts unknown operations as "other", since every distinct label would stay in the metrics forever.
func (g *Gateway) observe(record *policy.AuditRecord) {
	name := record.Operation
	if _, known := g.catalog.Load().byName[name]; !known && name != toolindex.SearchToolName {
		name = "other"
	}
	g.options.Observe(name, record)
}

func auditableArguments(args json.RawMessage) json.RawMessage {
	if len(args) == 0 || len(args) <= maxRawArgumentBytes && json.Valid(args) {
		return args
	}
	quoted, _ := json.Marshal(string(args[:min(len(args), maxRawArgumentBytes)])) // a string always encodes
	return quoted
}
