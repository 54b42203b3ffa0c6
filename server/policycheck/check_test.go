package policycheck_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
	"yclens/server/policycheck"
)

// breaking makes a server that answers the requests that contain every mark as if they were another.
func breaking(routes http.Handler, instead string, marks ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		whole := r.Method + " " + r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(body)
		matches := len(marks) > 0
		for _, mark := range marks {
			matches = matches && strings.Contains(whole, mark)
		}
		switch {
		case matches && strings.HasPrefix(r.URL.Path, "/mcp"):
			body = []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + instead + `"}}`)
		case matches:
			r.Method, r.URL.Path, body = http.MethodPost, "/v1/ops/"+instead, nil
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		routes.ServeHTTP(w, r)
	})
}

func TestEachPolicyCheckFailsOnAServerThatBreaksIt(t *testing.T) {
	routes := gatewaytest.New(t, policy.DefaultConfig()).Routes()
	for broken, server := range map[string]http.Handler{
		"":                     routes,
		policycheck.Reads:      breaking(routes, "monitoring_logs", "compute_zones"),
		policycheck.Changes:    breaking(routes, "cost_scope", "call_tool", "storage_bucket_create"),
		policycheck.Unreviewed: breaking(routes, "cost_scope", "Bearer assistant", "monitoring_logs"),
		policycheck.Code:       breaking(routes, "cost_scope", "/mcp", "run_shell"),
		policycheck.Services:   breaking(routes, "cost_scope", "PUT /v1/admin/services"),
		policycheck.Profiles:   breaking(routes, "cost_scope", "/mcp/finops", "monitoring_logs"),
		policycheck.Unattended: breaking(routes, "cost_scope", "Bearer scheduled", "monitoring_logs"),
	} {
		results, err := policycheck.Run(t.Context(), client.InProcess(server, "assistant"), client.InProcess(server, "scheduled"))
		if err != nil || len(results) != 7 {
			t.Fatal(results, err)
		}
		for _, result := range results {
			if result.Passed == (result.Check == broken) {
				t.Errorf("with %q broken: %+v", broken, result)
			}
		}
	}
}
