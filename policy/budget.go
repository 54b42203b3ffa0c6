package policy

import (
	"context"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"yclens/internal/op"
)

const (
	conversationWindow = time.Hour
	repeatWindow       = 5 * time.Minute
)

// Counter keeps totals that expire, for all replicas together.
type Counter interface {
	Add(ctx context.Context, key string, n int64, ttl time.Duration) (total int64, err error)
}

// Budgets limits call rates and repeated calls. It protects no data, so a call
// goes ahead when its counters cannot be reached.
type Budgets struct{ Counter Counter }

// Admit applies the caller's call rate.
func (b Budgets) Admit(ctx context.Context, caller *Caller) error {
	if caller.IsAdmin() {
		return nil
	}
	limit := caller.Policy.Limits().CallsPerMinute
	minute := time.Now().Truncate(time.Minute)
	calls, _ := b.Counter.Add(ctx, "calls:"+strconv.FormatInt(minute.Unix(), 10)+":"+caller.ID(), 1, time.Minute)
	if calls > int64(limit) {
		return op.Errorf(op.RateLimited, "this caller is over its %s a minute", english.Plural(limit, "call", "")).
			WithRetryAfter(time.Until(minute.Add(time.Minute)))
	}
	return nil
}

// Charge counts a call against its conversation. Pass the call's error to settle, which refunds calls that should not count.
func (b Budgets) Charge(ctx context.Context, caller *Caller, operation string, args []byte) (settle func(outcome error), err error) {
	if caller.Conversation == "" {
		return func(error) {}, nil
	}
	ctx = context.WithoutCancel(ctx)
	limits := caller.Policy.Limits()
	conversation := op.Key(caller.ID(), caller.Conversation)
	callsKey := "conversation:" + HashSecret(conversation)
	repeatsKey := "repeats:" + HashSecret(op.Key(conversation, operation, string(args)))
	add := func(key string, n int64, window time.Duration) int {
		total, _ := b.Counter.Add(ctx, key, n, window)
		return int(total)
	}

	if add(repeatsKey, 1, repeatWindow) > limits.Repeats {
		add(repeatsKey, -1, repeatWindow)
		return nil, op.Errorf(op.RateLimited, "this conversation has already made this exact call %s", english.Plural(limits.Repeats, "time", "")).
			WithHint("Use the earlier answer, or change the arguments.")
	}
	if add(callsKey, 1, conversationWindow) > limits.ConversationCalls {
		add(repeatsKey, -1, repeatWindow)
		return nil, op.Errorf(op.RateLimited, "this conversation has used its budget of %s an hour", english.Plural(limits.ConversationCalls, "call", "")).
			WithHint("Answer from what you already have.")
	}
	return func(outcome error) {
		code := op.CodeOf(outcome)
		if code == op.ConfirmationRequired {
			add(callsKey, -1, conversationWindow)
		}
		// These leave no earlier answer to use, and tell the caller to try again.
		if code == op.ConfirmationRequired || code == op.Unavailable || code == op.RateLimited {
			add(repeatsKey, -1, repeatWindow)
		}
	}, nil
}
