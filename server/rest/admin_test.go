package rest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"yclens/cache"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
	"yclens/server/rest"
	"yclens/server/state"
)

func TestEveryAdminRouteRefusesOtherRoles(t *testing.T) {
	routes := gatewaytest.New(t, policy.DefaultConfig(), policy.Grant{Name: "approver", Role: policy.RoleApprover}).Routes()
	for _, route := range guardedRoutes(routes) {
		for _, token := range []string{"assistant", "approver"} {
			if strings.Contains(route, "/v1/admin/") {
				equal(t, route+" as "+token, status(routes, route, "localhost", "", token), http.StatusForbidden)
			}
		}
	}
}

func adminRoutes(t *testing.T, g *gatewaytest.Gateway) http.Handler {
	db, options := testenv.Open(t, testenv.HTTP(t)), g.RouteOptions()
	options.Admin = rest.Admin{
		Cache: g.Cache, State: state.New(db, t.TempDir(), g.Cache.SetRules), Audit: state.NewAudit(db, g.AuditLog, state.DefaultAuditConfig()),
	}
	return rest.New(options)
}

func TestOthersThanAdministratorsFindOnlyTheirOwnCalls(t *testing.T) {
	t.Parallel()
	routes := adminRoutes(t, gatewaytest.New(t, policy.DefaultConfig(), policy.Grant{Name: "chat", Role: policy.RoleAssistant, Trusted: true}))
	user := func(id string) client.Client { return client.InProcess(routes, "chat").With("X-User-Id", id) }
	reply, err := user("u1").Call(t.Context(), "cost_scope", `{"query":"a"}`)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		client client.Client
		want   op.Code
	}{
		"the caller": {user("u1"), ""}, "an administrator": {client.InProcess(routes, "admin"), ""},
		"another user": {user("u2"), op.NotFound}, "another token": {client.InProcess(routes, "assistant"), op.NotFound},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // a lookup that finds nothing first waits for other replicas
			list, err := client.Fetch[rest.AuditList](t.Context(), c.client, http.MethodGet, "/v1/admin/audit?call_id="+reply.Meta.CallID, nil)
			if equal(t, "the error", op.CodeOf(err), c.want); err != nil {
				return
			}
			got := list.Records[0]
			equal(t, "the records", list.Records, []policy.AuditRecord{{
				CallID: reply.Meta.CallID, Time: got.Time, Token: "chat", TokenID: policy.HashSecret("chat")[:16], User: "u1", Via: "cli",
				Operation: "cost_scope", Arguments: []byte(`{"query":"a"}`), Decision: policy.Auto, Outcome: "ok", Cache: op.CacheMiss, Micros: got.Micros,
			}})
		})
	}
}

func TestLifetimesAndPurges(t *testing.T) {
	t.Parallel()
	g := gatewaytest.New(t, policy.DefaultConfig())
	routes := adminRoutes(t, g)
	expect := func(route, body string, want response) {
		t.Helper()
		equal(t, route, send(routes, "admin", route, "", body), want)
	}
	loads := func() op.Value {
		reply, err := as(g, "admin").Call(t.Context(), "cost_scope", `{}`)
		if err != nil {
			t.Fatal(err)
		}
		return reply.Facts.Get("load")
	}
	expect("PUT /v1/admin/cache/ttl/cost", `{"ttl":"168h"}`, response{200, jsonType, "", `{"name":"cost","ttl":"168h0m0s","origin":"override"}` + "\n"})
	expect("PUT /v1/admin/cache/ttl/cost", `{"ttl":"169h"}`,
		failure(400, "invalid_argument", `ttl cannot be \"169h\"`, "Give a duration such as 30s, 5m or 2h, up to 168h; 0 turns caching off."))
	equal(t, "a misspelt name", send(routes, "admin", "PUT /v1/admin/cache/ttl/costs", "", `{"ttl":"1h"}`).Status, http.StatusNotFound)
	lifetime, _ := g.Cache.Lifetime("cost_scope")
	equal(t, "the lifetime", lifetime, 168*time.Hour)

	before := []op.Value{loads(), loads()}
	expect("POST /v1/admin/cache/purge", "", response{200, jsonType, "", `{"name":"*"}` + "\n"})
	equal(t, "loads", append(before, loads()), []op.Value{op.Count(1), op.Count(1), op.Count(2)})

	equal(t, "a reset", send(routes, "admin", "DELETE /v1/admin/cache/ttl/cost", "", "").Status, http.StatusOK)
	_, origin := g.Cache.Lifetime("cost_scope")
	equal(t, "the origin after it", origin, cache.BuiltIn)
}
