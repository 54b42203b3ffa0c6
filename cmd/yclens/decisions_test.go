package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/rest"
)

// decisions is the one table that every interface must agree on. An empty code means success.
var decisions = []struct {
	token, name, args string
	want              op.Code
}{
	{"reader", "compute_instances", `{"folder":"prod"}`, ""},
	{"developer", "compute_instances", `{"folder":"dev"}`, ""},
	{"developer", "compute_instances", `{"folder":"prod"}`, op.NotFound},
	{"reader", "compute_instances", `{"foldr":"prod"}`, op.InvalidArgument},
	{"finance", "compute_disks", `{}`, op.Denied},
	{"reader", "dns_zones", `{}`, op.Denied},
	{"boss", "iam_keys", `{}`, op.Denied},
	{"boss", "compute_instance_delete", `{}`, op.Denied},
	{"boss", "tickets_close_ticket", `{}`, op.NotFound},
	{"reader", "monitoring_logs", `{"folder":"prod"}`, op.ConfirmationRequired},
	{"reader", "tickets_search", `{"query":"disk"}`, op.ConfirmationRequired},
	{"nightly", "monitoring_logs", `{"folder":"prod"}`, op.Denied},
	{"chat", "compute_disks", `{}`, op.Unauthenticated},
	{"stranger", "compute_disks", `{}`, op.Unauthenticated},
}

type transport func(t *testing.T, token, name, args string) error

func throughCallTool(direct transport) transport {
	return func(t *testing.T, token, name, args string) error {
		return direct(t, token, "call_tool", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, args))
	}
}

func (r *replicas) overMCP(version string) transport {
	return func(t *testing.T, token, name, args string) error {
		c := r.next(token).With("Accept", "application/json, text/event-stream").With("Mcp-Protocol-Version", version)
		meta := ""
		if version >= "2026-07-28" {
			c = c.With("Mcp-Method", "tools/call").With("Mcp-Name", name)
			meta = fmt.Sprintf(`,"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{},`+
				`"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}}`, version)
		}
		request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s%s}}`, name, args, meta)
		response, err := client.Fetch[struct{ Result mcp.CallToolResult }](t.Context(), c, http.MethodPost, "/mcp", request)
		if err != nil || !response.Result.IsError && len(response.Result.Content) == 1 {
			return err
		}
		return client.ErrorOf(response.Result.Content[0].(*mcp.TextContent).Text)
	}
}

func (r *replicas) transports(t *testing.T) map[string]transport {
	dir, sessions := t.TempDir(), map[string]*mcp.ClientSession{}
	// A process waits only briefly for a connected service's tools before it starts to answer.
	sessions["reader"] = startMCP(t, dir, "--config", r.config, "--token", secretOf("reader"))
	testenv.Eventually(t, "the connected tool is published", func() bool {
		_, err := callOverStdio(t, sessions["reader"], "tickets_search", `{}`)
		return op.CodeOf(err) != op.NotFound
	})
	transports := map[string]transport{
		"REST": func(t *testing.T, token, name, args string) error {
			_, err := r.next(token).Call(t.Context(), name, args)
			return err
		},
		"standard input": func(_ *testing.T, token, name, args string) error {
			if sessions[token] == nil {
				sessions[token] = startMCP(t, dir, "--config", r.config, "--token", secretOf(token))
			}
			_, err := callOverStdio(t, sessions[token], name, args)
			return err
		},
	}
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		transports["MCP "+version] = r.overMCP(version)
	}
	for name, direct := range maps.Clone(transports) {
		transports[name+" by call_tool"] = throughCallTool(direct)
	}
	transports["CLI"] = func(t *testing.T, token, name, args string) error {
		got := try(t, r.servers[r.turn.Add(1)%2].dir, "--json", "--token", secretOf(token), "call", name, "--args", args)
		if got.status == 0 {
			return nil
		}
		return decode[rest.Failure](t, got.stdout).Error
	}
	return transports
}

func TestReplicasDecideAlike(t *testing.T) {
	t.Parallel()
	const inForce = "unpublished: [dns]\n  deny: [iam_keys]"
	r := startReplicas(t, 1000, inForce)
	r.onBoth(t, "the connected tool", secretOf("boss"), func(c client.Client) bool {
		return fetch[policy.View](t, c, http.MethodGet, "/v1/policy", "").Operations["tickets_search"].Mode == policy.Confirm
	})

	t.Run("on every interface", func(t *testing.T) {
		if _, err := r.next("reader").Call(t.Context(), "monitoring_logs", `{}`); op.CodeOf(err) != op.ConfirmationRequired || r.upstreamCalls() != 0 {
			t.Errorf("an unconfirmed call gave %v after %d upstream calls", err, r.upstreamCalls())
		}
		for transportName, call := range r.transports(t) {
			for _, d := range decisions {
				before := r.upstreamCalls()
				if err := call(t, d.token, d.name, d.args); op.CodeOf(err) != d.want {
					t.Errorf("%s: %+v gave %q: %v", transportName, d, op.CodeOf(err), err)
				}
				if d.want != "" && r.upstreamCalls() != before {
					t.Errorf("%s: the refused %+v reached an upstream: %v", transportName, d, r.cloud.Calls(""))
				}
			}
		}
	})

	t.Run("a confirmation crosses replicas", func(t *testing.T) {
		const name, args = "tickets_search", `{"query":"backup"}`
		_, err := r.next("reader").Call(t.Context(), name, args)
		asked := op.AsError(err).Confirmation
		if asked == nil || asked.Purpose != "support tickets" || string(asked.Arguments) != args || !strings.HasSuffix(asked.URL, asked.ID) {
			t.Fatalf("%v: %+v", err, asked)
		}
		must(t, t.TempDir(), "--config", r.config, "--token", secretOf("boss"), "confirm", "approve", asked.ID)
		reply := call(t, r.next("reader"), name, args)
		lookUp := "/v1/admin/audit?call_id=" + reply.Meta.CallID
		record := fetch[rest.AuditList](t, r.next("reader"), http.MethodGet, lookUp, "").Records[0]
		if record.Token != "reader" || record.Decision != policy.Confirm || record.ApprovedBy != "boss" || string(record.Arguments) != args {
			t.Errorf("%+v", record)
		}
		if _, err := r.next("finance").Send(t.Context(), http.MethodGet, lookUp, nil); op.CodeOf(err) != op.NotFound {
			t.Errorf("another caller's look-up gave %v", err)
		}
		if _, err := r.next("reader").Call(t.Context(), name, args); op.CodeOf(err) != op.ConfirmationRequired || len(r.tickets.Calls()) != 1 {
			t.Errorf("the second run gave %v", err)
		}
	})

	gives := func(name string, want op.Code) func(client.Client) bool {
		return func(c client.Client) bool {
			_, err := c.Call(t.Context(), name, `{}`)
			return op.CodeOf(err) == want
		}
	}
	t.Run("a revoked token stops", func(t *testing.T) {
		dir := t.TempDir()
		secret := strings.TrimSpace(must(t, dir, "--config", r.config, "token", "new", "temporary"))
		r.onBoth(t, "the new token", secret, gives("compute_zones", ""))
		must(t, dir, "--config", r.config, "token", "revoke", "temporary")
		r.onBoth(t, "the revocation", secret, gives("compute_zones", op.Unauthenticated))
		if list := must(t, dir, "--config", r.config, "token", "list"); !strings.Contains(list, "revoked") || strings.Contains(list, secret) {
			t.Error(list)
		}
	})

	t.Run("a lifetime applies to existing entries", func(t *testing.T) {
		cacheGives := func(want op.CacheState) func(client.Client) bool {
			return func(c client.Client) bool { return call(t, c, "compute_zones", `{}`).Meta.Cache == want }
		}
		r.onBoth(t, "a hit", secretOf("reader"), cacheGives(op.CacheHit))
		must(t, r.servers[0].dir, "cache", "ttl", "compute_zones", "0")
		r.onBoth(t, "a miss", secretOf("reader"), cacheGives(op.CacheMiss))
		report := fetch[rest.CacheReport](t, r.next("boss"), http.MethodGet, "/v1/admin/cache", "")
		if !slices.Contains(report.Lifetimes, rest.Lifetime{Name: "compute_zones", TTL: "0s", Origin: "override"}) || report.Total.Hits == 0 {
			t.Errorf("%+v", report)
		}
		stats := decode[rest.CacheReport](t, must(t, r.servers[0].dir, "--config", r.config, "--json", "cache", "stats"))
		if stats.Total.Hits == 0 {
			t.Error("a command given the server's own config did not ask the server")
		}
		if _, err := r.next("reader").Send(t.Context(), http.MethodPut, "/v1/admin/cache/ttl/compute", json.RawMessage(`{"ttl":"1s"}`)); op.CodeOf(err) != op.Denied {
			t.Errorf("an assistant's change gave %v", err)
		}
	})

	t.Run("cost rules reload", func(t *testing.T) {
		splitsByTeam := func(c client.Client) bool {
			_, err := c.Call(t.Context(), "cost_breakdown", `{"by":"team"}`)
			return err == nil
		}
		if splitsByTeam(r.next("reader")) {
			t.Error("there is a dimension before the config has one")
		}
		r.setPolicy(t, "deny: []\ncosts: {dimensions: {team: {from: label.team}}}")
		r.onBoth(t, "the new dimension", secretOf("reader"), splitsByTeam)
	})

	t.Run("the policy reloads, and a bad file changes nothing", func(t *testing.T) {
		r.setPolicy(t, "unpublished: [compute]")
		r.onBoth(t, "the unpublishing", secretOf("reader"), gives("compute_instances", op.Denied))
		r.setPolicy(t, "unpublishd: [compute]")
		r.onBoth(t, "the report of a bad file", secretOf("boss"), func(c client.Client) bool {
			return strings.Contains(fetch[policy.View](t, c, http.MethodGet, "/v1/policy", "").ReloadError, "unpublishd")
		})
		if !gives("compute_instances", op.Denied)(r.next("reader")) {
			t.Error("a bad file changed the policy")
		}
	})

	r.assertNoSecretKept(t)

	t.Run("confirmations fail closed without Redis", func(t *testing.T) {
		const name, args = "tickets_search", `{"query":"outage"}`
		_, err := r.next("reader").Call(t.Context(), name, args)
		fetch[policy.Approval](t, r.next("boss"), http.MethodPost, "/v1/confirmations/"+op.AsError(err).Confirmation.ID+"/approve", "")
		r.redis.Kill()
		if _, err := r.next("reader").Call(t.Context(), name, args); op.CodeOf(err) != op.Unavailable {
			t.Errorf("got %v", err)
		}
		call(t, r.next("reader"), "vpc_networks", `{}`)
	})
}
