package datacatalog_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/demo/fakemcp"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/server/connected/datacatalog"
)

const iamToken = "t1.CANARY"

type cloud struct {
	token   string
	refusal error
}

func (cloud) Identity() string                                   { return "test" }
func (c cloud) DataCatalogToken(context.Context) (string, error) { return c.token, c.refusal }

// catalogID shows c2 only to an unrestricted role.
func catalogID(_ context.Context, call *op.Call, given string) (string, error) {
	if given == "c2" && call.Scope.Restricted() {
		return "", op.Errorf(op.NotFound, "no such catalog")
	}
	return cmp.Or(given, "c1"), nil
}

func callerOf(t *testing.T, handler http.Handler, c cloud) optest.Caller {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return optest.Caller{Operations: datacatalog.Operations(server.URL, c, catalogID), Folders: []string{"data"}}
}

func standIn(t *testing.T) (*fakemcp.Server, optest.Caller) {
	server := fakemcp.DataCatalog(iamToken)
	return server, callerOf(t, server, cloud{token: iamToken})
}

func wantError(t *testing.T, caller optest.Caller, name, args string, code op.Code, text string) {
	t.Helper()
	_, err := caller.Call(t.Context(), name, args)
	if op.CodeOf(err) != code || !strings.Contains(op.AsError(err).Text(), text) {
		t.Fatalf("%s %s: got %v (%s), want %s with %q", name, args, err, op.CodeOf(err), code, text)
	}
}

func TestAnswers(t *testing.T) {
	server, caller := standIn(t)
	cache := &optest.Cache{}
	caller.Cache = cache
	cases := []struct{ name, args, want, not string }{
		{"datacatalog_search", `{"query":"revenue"}`, "|term|urn:term:revenue\n", "orders|"},
		{"datacatalog_search", `{"query":"revenue","type":"view"}`, "urn:view:warehouse.daily_revenue", "urn:term"},
		{"datacatalog_asset", `{"urn":"urn:table:shop.customers"}`, "email|personal data|text", "{"},
		{"datacatalog_lineage", `{"urn":"urn:table:warehouse.sales"}`, "daily_revenue", "{"},
		{"datacatalog_lineage", `{"urn":"urn:table:warehouse.sales","direction":"upstream"}`, "shop.orders|urn:table:warehouse.sales\n", "daily_revenue"},
	}
	for _, c := range append(cases, cases...) {
		text := caller.Must(t, c.name, c.args).Text()
		if !strings.Contains(text, c.want) || strings.Contains(text, c.not) {
			t.Errorf("%s %s:\n%s", c.name, c.args, text)
		}
	}
	if len(server.Calls()) != len(cases) || strings.Contains(cache.Dump(), "CANARY") {
		t.Errorf("%d calls; cache:\n%s", len(server.Calls()), cache.Dump())
	}
}

func TestACatalogOutsideTheScopeDoesNotExist(t *testing.T) {
	server, narrow := standIn(t)
	narrow.Cache = &optest.Cache{}
	wide := narrow
	wide.Folders = nil
	for name, args := range map[string]string{
		"datacatalog_search":  `{"query":"orders"`,
		"datacatalog_asset":   `{"urn":"urn:table:shop.orders"`,
		"datacatalog_lineage": `{"urn":"urn:table:shop.orders"`,
	} {
		wide.Must(t, name, args+`,"catalog":"c2"}`)
		wantError(t, narrow, name, args+`,"catalog":"c2"}`, op.NotFound, "no such catalog")
		if reply := narrow.Must(t, name, args+`}`); reply.Meta.Cache != op.CacheMiss {
			t.Error("one catalog's answer was given for another")
		}
	}
	if len(server.Calls()) != 6 {
		t.Errorf("the server got %s", server.Calls())
	}
}

func TestMappingOntoWhatTheServerLists(t *testing.T) {
	server, caller := standIn(t)
	lists := func(properties, required string) {
		schema := `{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`
		server.MCP.AddTool(&mcp.Tool{Name: "search", InputSchema: json.RawMessage(schema)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{}, nil
			})
	}
	const known = `"catalogId":{"type":"string"},"textQuery":{"type":"string"}`
	lists(known+`,"resourceTypes":{"type":"array","items":{"type":"string","enum":["TYPE_TABLE","TYPE_VIEW"]}}`, ``)
	caller.Must(t, "datacatalog_search", `{"query":"42","type":"table"}`)
	wantError(t, caller, "datacatalog_search", `{"query":"a","type":"topic"}`, op.InvalidArgument, "TYPE_VIEW")

	lists(known, ``)
	wantError(t, caller, "datacatalog_search", `{"query":"a","type":"table"}`, op.InvalidArgument, "without type")
	lists(`"textQuery":{"type":"string"}`, ``)
	wantError(t, caller, "datacatalog_search", `{"query":"a"}`, op.Internal, "takes no catalog")
	lists(known+`,"region":{"type":"string"}`, `"region"`)
	wantError(t, caller, "datacatalog_search", `{"query":"a"}`, op.Internal, `needs "region"`)
	server.MCP.RemoveTools("search")
	wantError(t, caller, "datacatalog_search", `{"query":"a"}`, op.Internal, "no tool search")

	if calls := server.Calls(); len(calls) != 1 || string(calls[0].Arguments) != `{"catalogId":"c1","resourceTypes":["TYPE_TABLE"],"textQuery":"42"}` {
		t.Errorf("the server got %s", calls)
	}
}

func TestRefusalsKeepTheirKind(t *testing.T) {
	server, _ := standIn(t)
	wantError(t, callerOf(t, server, cloud{token: "expired"}), "datacatalog_search", `{"query":"a"}`, op.UpstreamDenied, "credential")

	untouched := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went out without its turn") })
	throttled := cloud{refusal: op.Errorf(op.RateLimited, "no turn")}
	wantError(t, callerOf(t, untouched, throttled), "datacatalog_search", `{"query":"a"}`, op.RateLimited, "no turn")
}
