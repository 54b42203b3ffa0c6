package rest_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/google/go-cmp/cmp"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway/gatewaytest"
	"yclens/toolindex"
)

type openAPI struct {
	Paths      map[string]json.RawMessage
	Components struct {
		Schemas map[string]struct{ Properties map[string]json.RawMessage }
	}
}

func fetchOpenAPI(t *testing.T, c client.Client, query string) openAPI {
	t.Helper()
	doc, err := client.Fetch[openAPI](t.Context(), c, http.MethodGet, "/openapi.json"+query, nil)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOpenAPIHasExactlyTheOperationsThatAreServedToTheCaller(t *testing.T) {
	config := policy.DefaultConfig()
	config.Deny = []string{"compute_zones"}
	config.Roles = map[string]policy.Role{"finance": {Services: []string{"cost"}}}
	g := gatewaytest.New(t, config, policy.Grant{Name: "finance", Role: "finance"})
	for _, token := range []string{"assistant", "finance", "scheduled"} {
		c := as(g, token)
		documented := slices.Sorted(maps.Keys(fetchOpenAPI(t, c, "").Paths))
		candidates := append(slices.Clone(documented), client.OperationPath(toolindex.SearchToolName), client.OperationPath(toolindex.CallToolName))
		for _, o := range g.Operations() {
			candidates = append(candidates, client.OperationPath(o.Name))
		}
		slices.Sort(candidates)
		served := slices.DeleteFunc(slices.Compact(candidates), func(path string) bool {
			_, err := c.Send(t.Context(), http.MethodPost, path, nil)
			return op.CodeOf(err) == op.NotFound || op.CodeOf(err) == op.Denied
		})
		equal(t, "the paths for "+token, documented, served)
	}
	equal(t, "an assistant's paths", slices.Sorted(maps.Keys(fetchOpenAPI(t, as(g, "assistant"), "?assistant=finops").Paths)),
		[]string{"/v1/ops/call_tool", "/v1/ops/cost_scope", "/v1/ops/search_tools"})
}

func TestOpenAPIDescribesAnOperationAndItsReplies(t *testing.T) {
	doc := fetchOpenAPI(t, as(gatewaytest.New(t, policy.DefaultConfig()), "assistant"), "")
	response := func(description, schema string) string {
		return `{"description":"` + description + `","content":{"application/json":{"schema":{"$ref":"#/components/schemas/` + schema +
			`"}},"text/plain":{"schema":{"type":"string"}}}}`
	}
	equal(t, "the operation", string(doc.Paths["/v1/ops/cost_scope"]), `{"post":{"operationId":"cost_scope","summary":"cost_scope",`+
		`"requestBody":{"content":{"application/json":{"schema":{"type":"object","properties":{"query":{"type":"string"}}}}}},`+
		`"responses":{"200":`+response("The answer", "Reply")+`,"default":`+response("An error", "Failure")+`}}}`)

	facts := op.Facts{{Key: "k", Value: op.Count(1)}}
	encoded, _ := json.Marshal(op.Reply{Facts: facts, Estimates: facts, Tables: []op.Table{{}}, Notes: []string{""}, Next: "1"})
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &parts); err != nil {
		t.Fatal(err)
	}
	equal(t, "a reply's parts", slices.Sorted(maps.Keys(doc.Components.Schemas["Reply"].Properties)), slices.Sorted(maps.Keys(parts)))
}

// OpenAPI is for models, and so has only the operations. The manual has every route.
func TestTheManualListsExactlyTheRoutesThatAreServed(t *testing.T) {
	page, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, cell := range regexp.MustCompile("(?m)^\\| (`(?:GET|POST|PUT|DELETE)[^|]*)").FindAllStringSubmatch(string(page), -1) {
		// In a cell, every method goes with every path.
		for _, method := range regexp.MustCompile(`[A-Z]{3,}`).FindAllString(cell[1], -1) {
			for _, path := range regexp.MustCompile("/[^`?]*").FindAllString(cell[1], -1) {
				documented[method+" "+path] = true
			}
		}
	}
	served := map[string]bool{}
	for _, route := range gatewaytest.New(t, policy.DefaultConfig()).Routes().(*gin.Engine).Routes() {
		// MCP takes every method in order to refuse all but POST itself.
		if route.Method != http.MethodHead && route.Path != "/mcp/" && (!strings.HasPrefix(route.Path, "/mcp") || route.Method == http.MethodPost) {
			served[route.Method+" "+regexp.MustCompile(`[:*](\w+)`).ReplaceAllString(route.Path, "{$1}")] = true
		}
	}
	equal(t, "the manual's routes", documented, served)
}
