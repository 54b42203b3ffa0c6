package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"yclens/cache"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
)

// keeping is a gateway on a fake clock with the operation cost_kept, which tells how often it has run.
type keeping struct {
	*gatewaytest.Gateway
	t       *testing.T
	config  policy.Config
	runs    int
	version int
	loadErr error
}

func withKeeping(t *testing.T, declared bool, test func(k *keeping)) {
	synctest.Test(t, func(t *testing.T) {
		k := &keeping{t: t, config: policy.DefaultConfig()}
		k.config.Roles = map[string]policy.Role{"ml": {Services: []string{"*"}, Folders: []string{"ml"}}}
		k.config.Identity.Roles = map[string]string{"ADMIN": policy.RoleAssistant, "USER": "ml"}
		k.Gateway = gatewaytest.New(t, k.config, policy.Grant{Name: "chat", Role: policy.RoleAssistant, Trusted: true})
		add(k.Gateway, op.Def[struct{}]{Name: "cost_kept", InputsDeclared: declared, Run: k.run})
		test(k)
	})
}

func (k *keeping) run(ctx context.Context, call *op.Call, _ struct{}) (*op.Reply, error) {
	k.runs++
	version := k.version
	call.DependsOn(func(context.Context) bool { return version == k.version })
	// As in a listing of several folders, a failed load leaves a gap and does not fail the call.
	_, _ = op.Cached(ctx, call, "compute_zones", "", func(context.Context) (int, error) { return 0, k.loadErr })
	reply := &op.Reply{}
	reply.Fact("run", op.Count(k.runs))
	reply.Table("<rows>", []string{"name"}, [][]string{{"a & я"}})
	return reply, nil
}

func (k *keeping) wantRun(c client.Client, want int) {
	k.t.Helper()
	if reply, _ := expect(k.t, c, "cost_kept", `{}`, ""); reply.Facts.Get("run") != op.Count(want) {
		k.t.Errorf("got the reply of run %s, want that of run %d", reply.Facts.Get("run"), want)
	}
}

func (k *keeping) setLifetime(name string, lifetime time.Duration) {
	k.Cache.SetRules(cache.Rules{Lifetimes: map[string]time.Duration{name: lifetime}})
}

func TestAKeptReplyIsTheSameButForItsCallAndIsAudited(t *testing.T) {
	withKeeping(t, true, func(k *keeping) {
		send := func(c client.Client, query string) string {
			body, err := c.Send(k.t.Context(), http.MethodPost, "/v1/ops/cost_kept"+query, []byte(`{}`))
			if err != nil {
				k.t.Fatal(err)
			}
			records := k.Audit(k.t)
			last := records[len(records)-1]
			return fmt.Sprintf("%s %s %s %s", last.Decision, last.Arguments, last.Cache, strings.ReplaceAll(string(body), last.CallID, "ID"))
		}
		c := as(k.Gateway, "assistant")
		built := send(c, "")
		if got, want := send(c, ""), strings.ReplaceAll(built, "miss", "hit"); got != want || !json.Valid([]byte(got[len("auto {} hit "):])) {
			k.t.Errorf("got %swant %s", got, want)
		}
		const text = "auto {} hit run: 1\n[<rows>] name\na & я\nsource: as of 2000-01-01 00:00 UTC, call ID\n"
		if got := send(c.With("Accept", "text/plain"), ""); got != text {
			k.t.Errorf("got %q", got)
		}
		if lines, hits := len(k.Audit(k.t)), k.Cache.Stats().Total.Hits; lines != 3 || hits != 2 {
			k.t.Errorf("%d audit lines and %d hits", lines, hits)
		}

		chat := c.With(policy.ConversationHeader, "one")
		for range k.config.Limits.Repeats {
			k.wantRun(chat, 1)
		}
		expect(k.t, chat, "cost_kept", `{}`, op.RateLimited)
	})
}

func TestAKeptReplyEndsWithAnyChange(t *testing.T) {
	for name, change := range map[string]func(*keeping){
		"the second":       func(*keeping) { time.Sleep(500 * time.Millisecond) },
		"a declared input": func(k *keeping) { k.version++ },
		"a lifetime":       func(k *keeping) { k.setLifetime("compute", time.Hour) },
		"a purge":          func(k *keeping) { k.Cache.SetRules(cache.Rules{Purges: map[string]uint64{"compute": 1}}) },
		"the operations":   func(k *keeping) { k.SetOperations(k.Operations()) },
		"the policy":       func(k *keeping) { k.SetPolicy(new(*k.Policy())) },
	} {
		t.Run(name, func(t *testing.T) {
			withKeeping(t, true, func(k *keeping) {
				c := as(k.Gateway, "assistant")
				time.Sleep(500 * time.Millisecond)
				k.wantRun(c, 1)
				k.wantRun(c, 1)
				change(k)
				k.wantRun(c, 2)
			})
		})
	}
}

func TestAKeptReplyEndsWithItsFirstCacheEntry(t *testing.T) {
	withKeeping(t, true, func(k *keeping) {
		c := as(k.Gateway, "assistant")
		k.setLifetime("compute", 100*time.Millisecond)
		k.wantRun(c, 1)
		time.Sleep(99 * time.Millisecond)
		k.wantRun(c, 1)
		time.Sleep(time.Millisecond)
		k.wantRun(c, 2)
	})
}

func TestNoCallerGetsAnothersKeptReply(t *testing.T) {
	withKeeping(t, true, func(k *keeping) {
		user := func(id, role string) client.Client {
			return as(k.Gateway, "chat").With("X-User-Id", id).With("X-User-Role", role)
		}
		callers := []client.Client{as(k.Gateway, "assistant"), as(k.Gateway, "admin"), user("u1", "ADMIN"), user("u2", "ADMIN"), user("u1", "USER")}
		for range 2 {
			for i, c := range callers {
				k.wantRun(c, i+1)
			}
		}
	})
}

func TestWhichRepliesAreNeverKept(t *testing.T) {
	outage := op.Errorf(op.Unavailable, "down")
	for name, c := range map[string]struct {
		declared bool
		prepare  func(*keeping)
	}{
		"undeclared inputs":  {false, func(*keeping) {}},
		"caching turned off": {true, func(k *keeping) { k.setLifetime("cost", 0) }},
		"a gap":              {true, func(k *keeping) { k.loadErr = outage }},
		"a stale copy": {true, func(k *keeping) {
			k.wantRun(as(k.Gateway, "assistant"), 1)
			time.Sleep(10 * time.Minute)
			k.runs, k.loadErr = 0, outage
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withKeeping(t, c.declared, func(k *keeping) {
				c.prepare(k)
				k.wantRun(as(k.Gateway, "assistant"), 1)
				k.wantRun(as(k.Gateway, "assistant"), 2)
			})
		})
	}
}
