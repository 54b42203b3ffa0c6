package policy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"

	"yclens/internal/op"
)

const (
	maxConfirmationTTL = 24 * time.Hour
	// maxPending limits one caller's unanswered confirmations, so that an approver is not flooded and the ledger stays small.
	maxPending = 20
)

// Status is the state of a confirmation.
type Status string

const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Declined Status = "declined"
)

// Approval is a call that waits for, or has, a person's answer.
type Approval struct {
	op.Confirmation
	Reason    string `json:"reason"`
	Token     string `json:"token"`
	TokenID   string `json:"token_id"`
	User      string `json:"user,omitempty"`
	Status    Status `json:"status"`
	DecidedBy string `json:"decided_by,omitempty"`

	key, stored string
}

// Confirmations lets a person approve one call, which may then run once.
type Confirmations struct {
	Ledger Ledger
	// URL returns the page where a confirmation is approved.
	URL func(id string) string
}

// Redeem consumes the approval of this exact call and returns the approver's name.
// If there is none, it requests one and returns a confirmation_required error.
func (c *Confirmations) Redeem(ctx context.Context, caller *Caller, o *op.Operation, args json.RawMessage, reason string) (approver string, err error) {
	if caller.Unattended {
		return "", Refusal(o.Name, unattendedReason)
	}
	// The definition is part of the key: an approval does not carry over to a changed tool.
	key := HashSecret(op.Key(caller.ID(), o.Name, string(args), o.Description, string(o.Schema)))
	for ctx.Err() == nil {
		approvals, err := c.current(ctx)
		if err != nil {
			return "", err
		}
		at := slices.IndexFunc(approvals, func(a Approval) bool { return a.key == key })
		if at < 0 {
			if err := checkPendingLimit(caller, approvals); err != nil {
				return "", err
			}
			if _, err := c.save(ctx, c.newApproval(key, caller, o, args, reason)); err != nil {
				return "", err
			}
			continue
		}
		found := approvals[at]
		switch found.Status {
		case Pending:
			return "", found.requiredError()
		case Declined:
			return "", Refusal(o.Name, "a person declined this call").WithHint("Do not repeat it; tell the user that it was declined.")
		}
		// Of several replicas that saw the approval, only one removes it.
		if used, err := c.swap(ctx, key, found.stored, ""); used || err != nil {
			return found.DecidedBy, err
		}
	}
	return "", ctx.Err()
}

func (c *Confirmations) newApproval(key string, caller *Caller, o *op.Operation, args json.RawMessage, reason string) Approval {
	id := strings.ToLower(rand.Text()[:16])
	return Approval{
		Confirmation: op.Confirmation{
			ID: id, URL: c.URL(id), ExpiresAt: time.Now().Add(caller.Policy.config.ConfirmationTTL).UTC().Truncate(time.Millisecond),
			Service: o.Service.Name, Purpose: o.Service.Purpose, Operation: o.Name, Risk: o.Risk, Arguments: args,
		},
		Reason: reason, Token: caller.Name, TokenID: caller.TokenID(), User: caller.User, Status: Pending, key: key,
	}
}

func checkPendingLimit(caller *Caller, approvals []Approval) error {
	waiting := len(lists.Filter(approvals, func(a Approval) bool { return a.madeBy(caller) && a.Status == Pending }))
	if waiting >= maxPending {
		return op.Errorf(op.RateLimited, "%d of this caller's calls already wait for confirmation", waiting).
			WithHint("Wait until a person has answered those.")
	}
	return nil
}

func (a Approval) requiredError() error {
	err := op.Errorf(op.ConfirmationRequired, "%s needs a person's confirmation: %s", a.Operation, a.Reason).
		WithHint("Show the user the approval URL; once it is approved, repeat this exact call.")
	err.Confirmation = &a.Confirmation
	return err
}

func (a Approval) madeBy(caller *Caller) bool {
	return a.TokenID == caller.TokenID() && a.User == caller.User
}

func (a Approval) answerableBy(caller *Caller) bool {
	return caller.IsApprover() && !caller.Unattended && a.TokenID != caller.TokenID() &&
		(caller.ApprovesFor == "" || caller.ApprovesFor == a.User)
}

// List returns the confirmations that the caller asked for or may answer, oldest first.
func (c *Confirmations) List(ctx context.Context, caller *Caller) ([]Approval, error) {
	approvals, err := c.current(ctx)
	approvals = slices.DeleteFunc(approvals, func(a Approval) bool { return !a.madeBy(caller) && !a.answerableBy(caller) })
	slices.SortFunc(approvals, func(a, b Approval) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	return approvals, err
}

// Get returns one confirmation that the caller asked for or may answer.
func (c *Confirmations) Get(ctx context.Context, caller *Caller, id string) (Approval, error) {
	approvals, err := c.List(ctx, caller)
	if err != nil {
		return Approval{}, err
	}
	return find(approvals, id)
}

// Answer approves or declines a pending call. An approval that is not used yet can still be declined.
func (c *Confirmations) Answer(ctx context.Context, approver *Caller, id string, answer Status) (Approval, error) {
	for ctx.Err() == nil {
		approvals, err := c.current(ctx)
		if err != nil {
			return Approval{}, err
		}
		found, err := find(approvals, id)
		switch {
		case err != nil:
			return Approval{}, err
		case !found.answerableBy(approver):
			return Approval{}, op.Errorf(op.Denied, "this token may not answer that confirmation").
				WithHint("A person must answer it with an approver's token, never the one that made the call.")
		case found.Status == Declined && answer == Approved:
			return Approval{}, op.Invalid("that call was declined").WithHint("It can be asked for again once it has expired.")
		}
		found.Status, found.DecidedBy = answer, approver.Name
		if saved, err := c.save(ctx, found); saved || err != nil {
			return found, err
		}
	}
	return Approval{}, ctx.Err()
}

func find(approvals []Approval, id string) (Approval, error) {
	at := slices.IndexFunc(approvals, func(a Approval) bool { return a.ID == id })
	if at < 0 {
		return Approval{}, op.Errorf(op.NotFound, "there is no such confirmation; it may have expired or been used").
			WithHint("Repeat the call to ask again.")
	}
	return approvals[at], nil
}

// current returns the confirmations in force and drops the expired ones.
func (c *Confirmations) current(ctx context.Context) ([]Approval, error) {
	entries, err := c.Ledger.All(ctx)
	if err != nil {
		return nil, ledgerUnavailable(err)
	}
	approvals := []Approval{}
	for key, stored := range entries {
		a := Approval{key: key, stored: stored}
		if json.Unmarshal([]byte(stored), &a) == nil && time.Now().Before(a.ExpiresAt) {
			approvals = append(approvals, a)
		} else if _, err := c.swap(ctx, key, stored, ""); err != nil {
			return nil, err
		}
	}
	return approvals, nil
}

func (c *Confirmations) save(ctx context.Context, a Approval) (bool, error) {
	encoded, err := json.Marshal(a)
	if err != nil {
		return false, err
	}
	return c.swap(ctx, a.key, a.stored, string(encoded))
}

func (c *Confirmations) swap(ctx context.Context, key, old, next string) (bool, error) {
	swapped, err := c.Ledger.Swap(ctx, key, old, next)
	if err != nil {
		return false, ledgerUnavailable(err)
	}
	return swapped, nil
}

func ledgerUnavailable(cause error) error {
	return op.Errorf(op.Unavailable, "confirmations are unavailable, so nothing that needs one can run").WithCause(cause)
}
