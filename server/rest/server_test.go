package rest_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
	"yclens/server/rest"
)

func as(g *gatewaytest.Gateway, token string) client.Client {
	return client.InProcess(g.Routes(), token)
}

// guardedRoutes returns a request for every route that the router has, but for the health checks and the console's files.
func guardedRoutes(routes http.Handler) []string {
	guarded := []string{"GET /nothing"}
	for _, route := range routes.(*gin.Engine).Routes() {
		if !slices.Contains([]string{"/healthz", "/readyz", "/", "/console/*file"}, route.Path) {
			guarded = append(guarded, route.Method+" "+route.Path)
		}
	}
	return guarded
}

func status(routes http.Handler, route, host, origin, token string) int {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, path, nil)
	request.Host = host
	request.Header.Set("Authorization", "bearer "+token)
	request.Header.Set("Origin", origin)
	response := httptest.NewRecorder()
	routes.ServeHTTP(response, request)
	return response.Code
}

func TestAForeignHostOrOriginIsRefusedEverywhereButHealth(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig())
	routes := g.Routes("yclens.example.com")
	refusals := 0
	for _, foreign := range [][2]string{
		{"evil.example", ""}, {"localhost.evil.example:8080", ""}, {"192.0.2.1:8080", ""}, {"evil.example", "http://evil.example"},
		{"localhost:8080", "https://evil.example"}, {"localhost:8080", "null"}, {"localhost:8080", "http://localhost:3000"},
	} {
		for _, route := range append(guardedRoutes(routes), "GET /", "GET /console/app.js") {
			if got := status(routes, route, foreign[0], foreign[1], "admin"); got != http.StatusForbidden {
				t.Errorf("%s with %v: %d", route, foreign, got)
			}
			refusals++
		}
		for _, route := range []string{"GET /healthz", "GET /readyz"} {
			if got := status(routes, route, foreign[0], foreign[1], ""); got != http.StatusOK {
				t.Errorf("%s with %v: %d", route, foreign, got)
			}
		}
	}
	if audited := len(g.Audit(t)); audited != refusals {
		t.Errorf("%d refusals left %d audit lines", refusals, audited)
	}
	for _, own := range [][2]string{
		{"127.0.0.1:8080", "http://127.0.0.1:8080"}, {"[::1]:8080", ""}, {"YCLENS.example.com:443", ""}, {"localhost:8080", "https://yclens.example.com"},
	} {
		if got := status(routes, "POST /v1/ops/cost_scope", own[0], own[1], "admin"); got != http.StatusOK {
			t.Errorf("%v: %d", own, got)
		}
	}
}

func TestEveryRouteNeedsAToken(t *testing.T) {
	routes := gatewaytest.New(t, policy.DefaultConfig()).Routes()
	for _, route := range guardedRoutes(routes) {
		if got := status(routes, route, "localhost", "", ""); got != http.StatusUnauthorized {
			t.Errorf("%s: %d", route, got)
		}
	}
}

func TestToolListsFollowTheProfileAndTheRole(t *testing.T) {
	config := policy.DefaultConfig()
	config.Roles = map[string]policy.Role{"finance": {Services: []string{"cost"}}}
	config.Assistants = map[string]policy.Assistant{"ops": {Load: []string{"*", "monitoring_logs"}, Defer: []string{"monitoring", "cost_scope"}}}
	g := gatewaytest.New(t, config, policy.Grant{Name: "finance", Role: "finance"}, policy.Grant{Name: "approver", Role: policy.RoleApprover})
	for _, c := range []struct{ token, method, path, body, want string }{
		{"assistant", "GET", "/v1/tools", "", "search_tools call_tool"},
		{"assistant", "GET", "/v1/tools?assistant=finops", "", "cost_scope search_tools call_tool"},
		{"assistant", "GET", "/v1/tools?assistant=ops", "", "compute_novelty compute_zones monitoring_logs search_tools call_tool"},
		{"finance", "GET", "/v1/tools?assistant=all", "", "cost_scope"},
		{"approver", "GET", "/v1/tools", "", ""},
		{"assistant", "POST", "/v1/tools/search", `{"query":"зоны доступности","limit":1}`, "compute_zones"},
		{"approver", "POST", "/v1/tools/search", `{"query":"compute_zones"}`, ""},
	} {
		list, err := client.Fetch[rest.ToolList](t.Context(), as(g, c.token), c.method, c.path, []byte(c.body))
		var names []string
		for _, tool := range list.Tools {
			names = append(names, strings.Split(string(tool), `"`)[3])
		}
		if got := strings.Join(names, " "); err != nil || got != c.want || list.Tools == nil {
			t.Errorf("%s %s: got %q, %v", c.token, c.path, got, err)
		}
	}
}

func TestABatchIsDecidedAndAuditedCallByCall(t *testing.T) {
	g := gatewaytest.New(t, policy.DefaultConfig())
	batch := `[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"monitoring_logs"}},
		{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"call_tool","arguments":{"name":"monitoring_logs"}}}]`
	// With a trailing slash, as an address is often pasted.
	body, err := as(g, "scheduled").With("Accept", "application/json, text/event-stream").Send(t.Context(), http.MethodPost, "/mcp/", []byte(batch))
	if err != nil || strings.Count(string(body), "error: denied") != 2 || len(g.Audit(t)) != 2 || g.Upstream.Load() != 0 {
		t.Errorf("got %s, %v, and %d audit lines", body, err, len(g.Audit(t)))
	}
}
