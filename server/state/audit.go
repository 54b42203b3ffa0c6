package state

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"yclens/internal/op"
	"yclens/policy"
)

const auditColumns = "call_id, time, token, token_id, user, conversation, via, operation, arguments, decision, approved_by, outcome, error, cache, micros"

const (
	defaultRecords = 100
	maxRecords     = 1000
)

// AuditFilter selects records. An empty field matches all.
type AuditFilter struct {
	CallID       string
	Token        string
	TokenID      string
	User         string
	Conversation string
	Operation    string
	Outcome      string
	Before       time.Time
	// Limit is 100 by default and 1,000 at most.
	Limit int
}

// Find returns the matching records of all replicas, newest first. Given a call
// id that it does not find, it waits a moment for another replica to ship it.
func (a *Audit) Find(ctx context.Context, filter AuditFilter) ([]policy.AuditRecord, error) {
	if filter.Limit < 0 || filter.Limit > maxRecords {
		return nil, op.Invalid("limit must be from 1 to %d", maxRecords)
	}
	if err := a.catchUp(ctx); err != nil {
		return nil, err
	}
	for giveUp := time.Now().Add(a.shipLag); ; {
		late := time.Now().After(giveUp)
		records, err := a.find(ctx, filter)
		if err != nil || len(records) > 0 || filter.CallID == "" || late {
			return records, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(shipInterval / 5):
		}
	}
}

func (a *Audit) catchUp(ctx context.Context) error {
	if err := migrate(ctx, a.db); err != nil {
		return err
	}
	return a.Ship(ctx)
}

func (a *Audit) find(ctx context.Context, filter AuditFilter) ([]policy.AuditRecord, error) {
	where, args := filter.conditions()
	rows, err := a.db.Query(ctx,
		"SELECT "+auditColumns+" FROM audit WHERE "+where+" ORDER BY time DESC, call_id DESC LIMIT 1 BY time, call_id LIMIT ?",
		append(args, cmp.Or(filter.Limit, defaultRecords))...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	records := []policy.AuditRecord{}
	for rows.Next() {
		var r policy.AuditRecord
		var arguments, decision, cacheState string
		err := rows.Scan(&r.CallID, &r.Time, &r.Token, &r.TokenID, &r.User, &r.Conversation, &r.Via, &r.Operation,
			&arguments, &decision, &r.ApprovedBy, &r.Outcome, &r.Error, &cacheState, &r.Micros)
		if err != nil {
			return nil, err
		}
		if r.Decision, r.Cache = policy.Mode(decision), op.CacheState(cacheState); arguments != "" {
			r.Arguments = json.RawMessage(arguments)
		}
		records = append(records, r)
	}
	return records, rows.Err()
}

func (f AuditFilter) conditions() (where string, args []any) {
	where = "true"
	for column, value := range map[string]string{
		"call_id": f.CallID, "token": f.Token, "token_id": f.TokenID, "user": f.User,
		"conversation": f.Conversation, "operation": f.Operation, "outcome": f.Outcome,
	} {
		if value != "" {
			where, args = where+" AND "+column+" = ?", append(args, value)
		}
	}
	if !f.Before.IsZero() {
		where, args = where+" AND time < fromUnixTimestamp64Micro(toInt64(?))", append(args, f.Before.UnixMicro())
	}
	return where, args
}

// Count returns the number of records that match, whatever the filter's limit.
func (a *Audit) Count(ctx context.Context, filter AuditFilter) (count uint64, err error) {
	if err := a.catchUp(ctx); err != nil {
		return 0, err
	}
	where, args := filter.conditions()
	err = a.db.QueryRow(ctx, "SELECT count() FROM audit FINAL WHERE "+where, args...).Scan(&count)
	return count, err
}
