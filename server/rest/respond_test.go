package rest_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"yclens/policy"
	"yclens/server/gateway/gatewaytest"
	"yclens/server/rest"
)

type response struct {
	Status                 int
	Type, RetryAfter, Body string
}

const jsonType, textType = "application/json; charset=utf-8", "text/plain; charset=utf-8"

var callID = regexp.MustCompile(`\d{18}`)

// send returns a response with ID in place of its call id.
func send(routes http.Handler, token, route, accept, body string) response {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", accept)
	got := httptest.NewRecorder()
	routes.ServeHTTP(got, request)
	return response{got.Code, got.Header().Get("Content-Type"), got.Header().Get("Retry-After"), callID.ReplaceAllString(got.Body.String(), "ID")}
}

func failure(status int, code, message, hint string) response {
	return response{status, jsonType, "", `{"error":{"code":"` + code + `","message":"` + message + `","hint":"` + hint + `","call_id":"ID"}}`}
}

func TestResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock stands at the start of 2000
		config := policy.DefaultConfig()
		config.Limits.CallsPerMinute = 1
		options := gatewaytest.New(t, config).RouteOptions()
		options.Ready = func(context.Context) error { return errors.New("db.internal is down") }
		options.CountTokens = func(text string) int { return strings.Count(text, "\n") }
		routes := rest.New(options)

		const call, text = "POST /v1/ops/cost_scope", "load: 1\nsource: as of 2000-01-01 00:00 UTC, call ID\n"
		reply := func(cache string) string {
			return `{"op":"cost_scope","facts":{"load":1},"meta":{"call_id":"ID","as_of":"2000-01-01T00:00:00Z","cache":"` + cache + `"}}`
		}
		padded := func(size int) string { return "{}" + strings.Repeat(" ", size-2) }
		limited := failure(429, "rate_limited", "this caller is over its 1 call a minute", "Retry in 1m0s.")
		limited.RetryAfter = "60"
		for _, c := range []struct {
			token, route, accept, body string
			want                       response
		}{
			{"assistant", call, "", "", response{200, jsonType, "", reply("miss") + "\n"}},
			{"assistant", call, "", "", limited},
			{"admin", call, "application/json, text/plain", padded(1 << 20), response{200, jsonType, "", reply("hit") + "\n"}},
			{"admin", call, "text/plain", "", response{200, textType, "", text}},
			{"admin", call + "?preview=true", "", "", response{200, jsonType, "", `{"reply":` + reply("hit") + `,"text":"` + strings.ReplaceAll(text, "\n", `\n`) + `","tokens":2}` + "\n"}},
			{"admin", call + "?query=a", "", "", failure(400, "invalid_argument", "arguments do not go in the URL", "Send them as a JSON object in the body.")},
			{"admin", call, "", padded(1<<20 + 1), failure(413, "too_large", "the request is larger than 1048576 bytes", "Ask for less.")},
			{"admin", call, "", `{"query":"` + strings.Repeat("x", 8193) + `"}`, failure(413, "too_large", "query is longer than 8192 bytes", "Shorten it.")},
			{"admin", call, "", strings.Repeat(`{"query":`, 50_000), failure(400, "invalid_argument", "the arguments are not a JSON object", `Send one object, such as {\"name\": \"value\"}.`)},
			{"admin", call, "", `{"query":"panic"}`, failure(500, "internal", "the call failed inside the server", "Do not guess the answer; give the call id to an administrator.")},
			{"", call, "text/plain", "", response{401, textType, "", "error: unauthenticated: the token is missing, unknown or revoked\nhint: Send a valid token as Authorization: Bearer.\n"}},
			{"admin", "GET /v1/ops", "", "", failure(404, "not_found", "there is no route GET /v1/ops", "Call an operation with POST /v1/ops/{name}; GET /openapi.json lists them.")},
			{"admin", "POST /mcp/nobody", "", "", failure(404, "not_found", `there is no assistant \"nobody\"`, "Use one of: all, finops, universal.")},
			{"", "GET /healthz", "", "", response{200, textType, "", "ok\n"}},
			{"", "GET /readyz", "", "", response{503, textType, "", "not ready; run yclens doctor\n"}},
		} {
			equal(t, c.route, send(routes, c.token, c.route, c.accept, c.body), c.want)
		}
	})
}
