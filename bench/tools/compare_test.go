package tools

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"yclens/bench"
	"yclens/server/client"
)

// compareWith runs two tasks under two profiles against an endpoint, which is given each request's body.
func compareWith(t *testing.T, endpoint func(request string) (status int, body string)) (bench.Report, error) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		status, body := endpoint(string(request))
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	defer model.Close()
	server := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if arguments, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && string(arguments) != `{"port":"a"}` {
			http.Error(w, "error: no such port", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `{"tools":[{"name":"tide_table"}]}`)
	})
	return Compare(t.Context(), Comparison{
		Server: client.InProcess(server, ""), Tools: sample, Profiles: []string{"a", "b"}, Model: &Model{URL: model.URL},
		Tasks: []Task{{"first", bench.Names{"tide_table"}}, {"second", bench.Names{"tide_table"}}},
	})
}

func calling(arguments, otherFields string) string {
	return `{"choices":[{"message":{` + otherFields + `"tool_calls":[{"function":{"name":"tide_table","arguments":` + arguments + `}}]}}],"usage":{"prompt_tokens":9}}`
}

func TestCompareHandlesEndpointVariations(t *testing.T) {
	const right, broken, rejection = `"{\"port\":\"a\"}"`, `"{\"port"`, `{"error":{"message":"cannot parse"}}`
	type script = func(request string) (int, string)
	secondTurn := func(first string, then script) script {
		return func(request string) (int, string) {
			if strings.Contains(request, `"role":"tool"`) {
				return then(request)
			}
			return http.StatusOK, first
		}
	}
	always := func(status int, body string) script { return func(string) (int, string) { return status, body } }
	for name, c := range map[string]struct {
		endpoint script
		want     string // of the second task: right, useful, extra calls, failure
	}{
		"arguments as an object": {always(http.StatusOK, calling(`{"port":"a"}`, "")), "true true 0 "},
		"content in parts":       {always(http.StatusOK, calling(right, `"content":[{"type":"text","text":"x"}],`)), "true true 0 "},
		"wants its reasoning back": {secondTurn(calling(broken, `"reasoning_content":"hm",`), func(request string) (int, string) {
			if !strings.Contains(request, `"reasoning_content":"hm"`) {
				return http.StatusBadRequest, rejection
			}
			return http.StatusOK, calling(right, "")
		}), "true true 1 "},
		"rejects its own broken call": {secondTurn(calling(broken, ""), always(http.StatusBadRequest, rejection)), "true false 0 model endpoint: cannot parse"},
		"never learns":                {always(http.StatusOK, calling(broken, "")), "true false 5 tide_table: error: no such port"},
	} {
		report, err := compareWith(t, c.endpoint)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := report.Results.([]trial)[1]
		if text := fmt.Sprintf("%v %v %d %s", got.Right, got.useful, got.ExtraCalls, got.Failure); text != c.want || (len(report.Tables) == 2) == got.useful {
			t.Errorf("%s: got %q and %d tables, want %q", name, text, len(report.Tables), c.want)
		}
	}
	for want, endpoint := range map[string]script{
		"in the profile a: model endpoint: cannot parse": always(http.StatusBadRequest, rejection),
		"not a chat completion: <html>":                  always(http.StatusOK, "<html>"),
	} {
		if _, err := compareWith(t, endpoint); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnInterruptedComparisonSaysSoInItsReport(t *testing.T) {
	report, err := compareWith(t, func(request string) (int, string) {
		if strings.Contains(request, "second") {
			return http.StatusPaymentRequired, "no credit"
		}
		return http.StatusOK, calling(`{"port":"a"}`, "")
	})
	if err == nil || !strings.Contains(strings.Join(report.Notes, " "), "Incomplete: stopped after 1 of 2 tasks,") {
		t.Errorf("%v, %v", report.Notes, err)
	}
}
