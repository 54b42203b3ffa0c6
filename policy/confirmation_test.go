package policy_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"yclens/internal/op"
	"yclens/policy"
)

type confirmations struct {
	*policy.Confirmations
	t *testing.T
}

func newConfirmations(t *testing.T) confirmations {
	ledger := policy.FileLedger(filepath.Join(t.TempDir(), "ledger"))
	return confirmations{&policy.Confirmations{Ledger: ledger, URL: func(id string) string { return id }}, t}
}

// redeem checks a call's error code, and returns the id of the confirmation that it waits for, or else its approver.
func (c confirmations) redeem(caller *policy.Caller, o *op.Operation, args string, want op.Code) string {
	c.t.Helper()
	approver, err := c.Redeem(c.t.Context(), caller, o, []byte(args), "a reason")
	if op.CodeOf(err) != want {
		c.t.Fatalf("%s %s as %s: got %v, want %q", o.Name, args, caller.Name, err, want)
	}
	if want == op.ConfirmationRequired {
		return op.AsError(err).Confirmation.ID
	}
	return approver
}

func (c confirmations) answer(approver *policy.Caller, id string, answer policy.Status, want op.Code) {
	c.t.Helper()
	_, err := c.Answer(c.t.Context(), approver, id, answer)
	equal(c.t, approver.Name+" answers", op.CodeOf(err), want)
}

func TestWhoMaySeeAndAnswerAConfirmation(t *testing.T) {
	p, c := mustPolicy(t, policy.DefaultConfig(),
		policy.Grant{Name: "chat", Role: policy.RoleAdmin, Trusted: true},
		policy.Grant{Name: "robot", Role: policy.RoleApprover, Unattended: true},
		policy.Grant{Name: "for-u1", Role: policy.RoleApprover, ApprovesFor: "u1"},
		policy.Grant{Name: "for-u2", Role: policy.RoleApprover, ApprovesFor: "u2"},
	), newConfirmations(t)
	u1, u2 := caller(t, p, "chat", "X-User-Id", "u1"), caller(t, p, "chat", "X-User-Id", "u2")
	id := c.redeem(u1, logs, `{}`, op.ConfirmationRequired)
	for _, other := range []*policy.Caller{u2, caller(t, p, "assistant"), caller(t, p, "robot"), caller(t, p, "for-u2")} {
		c.answer(other, id, policy.Approved, op.Denied)
		_, err := c.Get(t.Context(), other, id)
		equal(t, other.Name+" looks", op.CodeOf(err), op.NotFound)
	}
	own, _ := c.Get(t.Context(), u1, id)
	equal(t, "the caller's own", own.Status, policy.Pending)
	c.answer(u1, id, policy.Approved, op.Denied)
	c.answer(caller(t, p, "for-u1"), id, policy.Approved, "")
	c.redeem(u2, logs, `{}`, op.ConfirmationRequired)
	equal(t, "the approver", c.redeem(u1, logs, `{}`, ""), "for-u1")
	c.redeem(u1, logs, `{}`, op.ConfirmationRequired)
}

func TestAnApprovalDoesNotCarryOverToAChangedTool(t *testing.T) {
	p, c := mustPolicy(t, policy.DefaultConfig()), newConfirmations(t)
	assistant := caller(t, p, "assistant")
	c.answer(caller(t, p, "admin"), c.redeem(assistant, wiki, `{}`, op.ConfirmationRequired), policy.Approved, "")
	c.redeem(assistant, op.External(op.ExternalDef{Name: wiki.Name, Description: "changed"}), `{}`, op.ConfirmationRequired)
	c.redeem(assistant, op.External(op.ExternalDef{Name: wiki.Name, Schema: []byte(`{}`)}), `{}`, op.ConfirmationRequired)
	c.redeem(assistant, wiki, `{}`, "")
}

func TestAnswersExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := mustPolicy(t, policy.DefaultConfig()), newConfirmations(t)
		assistant, admin := caller(t, p, "assistant"), caller(t, p, "admin")
		for args, answer := range map[string]policy.Status{"1": policy.Approved, "2": policy.Approved, "3": policy.Declined} {
			c.answer(admin, c.redeem(assistant, logs, args, op.ConfirmationRequired), answer, "")
		}
		time.Sleep(10*time.Minute - time.Second)
		c.redeem(assistant, logs, "1", "")
		c.redeem(assistant, logs, "3", op.Denied)
		time.Sleep(time.Second)
		c.redeem(assistant, logs, "2", op.ConfirmationRequired)
		c.redeem(assistant, logs, "3", op.ConfirmationRequired)
	})
}

func TestOneCallerMayHaveTwentyWaiting(t *testing.T) {
	p, c := mustPolicy(t, policy.DefaultConfig()), newConfirmations(t)
	assistant, admin, last := caller(t, p, "assistant"), caller(t, p, "admin"), ""
	for n := range 20 {
		last = c.redeem(assistant, logs, fmt.Sprint(n), op.ConfirmationRequired)
	}
	c.redeem(assistant, logs, "20", op.RateLimited)
	c.redeem(admin, logs, "20", op.ConfirmationRequired)
	c.answer(admin, last, policy.Declined, "")
	c.redeem(assistant, logs, "20", op.ConfirmationRequired)
}
