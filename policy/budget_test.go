package policy_test

import (
	"testing"
	"testing/synctest"
	"time"

	"yclens/cache"
	"yclens/internal/op"
	"yclens/policy"
)

func TestTheCallRateIsByCallerAndSparesOnlyAdministrators(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := policy.DefaultConfig()
		config.Limits.CallsPerMinute = 3
		p := mustPolicy(t, config, policy.Grant{Name: "chat", Role: policy.RoleAssistant, Trusted: true})
		budgets := policy.Budgets{Counter: cache.NewCounter(nil)}
		admitted := func(c *policy.Caller) (n int) {
			for range 10 {
				if budgets.Admit(t.Context(), c) == nil {
					n++
				}
			}
			return n
		}
		assistant := caller(t, p, "assistant")
		equal(t, "calls admitted", []int{
			admitted(assistant), admitted(caller(t, p, "admin")),
			admitted(caller(t, p, "chat", "X-User-Id", "u1")), admitted(caller(t, p, "chat", "X-User-Id", "u2")),
		}, []int{3, 10, 3, 3})

		time.Sleep(45 * time.Second)
		equal(t, "the refusal", op.AsError(budgets.Admit(t.Context(), assistant)), &op.Error{
			Code: op.RateLimited, Message: "this caller is over its 3 calls a minute", Hint: "Retry in 15s.", RetryAfter: 15 * time.Second,
		})
		time.Sleep(15 * time.Second)
		equal(t, "in the next minute", admitted(assistant), 3)
	})
}

func TestAConversationsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := policy.DefaultConfig()
		config.Limits.Repeats, config.Limits.ConversationCalls = 2, 5
		p, budgets := mustPolicy(t, config), policy.Budgets{Counter: cache.NewCounter(nil)}
		chat := caller(t, p, "assistant", policy.ConversationHeader, "one")
		const repeated, usedUp = "this conversation has already made this exact call 2 times", "this conversation has used its budget of 5 calls an hour"
		charge := func(c *policy.Caller, args string, outcome error, want string) {
			t.Helper()
			got := ""
			if settle, err := budgets.Charge(t.Context(), c, "cost_summary", []byte(args)); err != nil {
				got = err.Error()
			} else {
				settle(outcome)
			}
			equal(t, "the refusal", got, want)
		}
		for range 10 {
			charge(chat, "a", op.Errorf(op.ConfirmationRequired, "wait"), "")
			charge(caller(t, p, "assistant"), "a", nil, "")
		}
		charge(chat, "a", op.Errorf(op.Unavailable, "down"), "")
		charge(chat, "a", nil, "")
		charge(chat, "a", nil, "")
		charge(chat, "a", nil, repeated)
		charge(chat, "b", nil, "")
		time.Sleep(5 * time.Minute)
		charge(chat, "a", nil, "")
		charge(chat, "c", nil, usedUp)
		charge(caller(t, p, "assistant", policy.ConversationHeader, "two"), "c", nil, "")
		charge(caller(t, p, "admin", policy.ConversationHeader, "one"), "c", nil, "")
		time.Sleep(55 * time.Minute)
		charge(chat, "c", nil, "")
	})
}
