package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yclens/bench/tools"
	"yclens/internal/o200k"
	"yclens/internal/words"
	"yclens/server"
	"yclens/toolindex"
)

func TestEveryOperationCanBeFoundAndSentToAnyProvider(t *testing.T) {
	t.Parallel()
	catalog, err := tools.StartingTools(t.Context(), sharedDemo(t).as("admin"), "all")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range catalog {
		if !server.IsBuiltin(tool.Name) {
			continue
		}
		names = append(names, tool.Name)
		byLanguage := map[string]int{}
		for _, phrase := range toolindex.BuiltinPhrases(tool.Name) {
			byLanguage[words.Language(phrase)]++
		}
		if byLanguage["ru"] < 8 || byLanguage["en"] < 8 {
			t.Errorf("%s needs eight phrases in each language, and has %v", tool.Name, byLanguage)
		}
		if problem := unportable(decode[schemaNode](t, string(tool.Schema))); problem != "" {
			t.Errorf("%s has %s: %s", tool.Name, problem, tool.Schema)
		}
		if tokens := o200k.Count(string(toolindex.Found(toolindex.MCP, []toolindex.Tool{tool}, false)[0])); tokens > 260 {
			t.Errorf("%s takes %d tokens", tool.Name, tokens)
		}
	}
	for _, tool := range catalog {
		for _, named := range regexp.MustCompile(`\buse (\w+_\w+)`).FindAllStringSubmatch(tool.Description, -1) {
			if !slices.Contains(names, named[1]) {
				t.Errorf("%s points to %s, which is no operation", tool.Name, named[1])
			}
		}
	}
	files, _ := filepath.Glob("../../toolindex/phrases/*.txt")
	for _, path := range files {
		content, _ := os.ReadFile(path)
		for _, section := range regexp.MustCompile(`(?m)^\[(.*)]$`).FindAllSubmatch(content, -1) {
			if !slices.Contains(names, string(section[1])) {
				t.Errorf("%s has phrases for %s, which is no operation", path, section[1])
			}
		}
	}
}

// schemaNode cannot be read from a bare true or a list of types.
type schemaNode struct {
	Type                string
	Properties          map[string]schemaNode
	Items               *schemaNode
	Ref                 string `json:"$ref"`
	AnyOf, OneOf, AllOf []json.RawMessage
}

func unportable(n schemaNode) string {
	switch {
	case n.Type == "" || n.Ref != "" || len(n.AnyOf)+len(n.OneOf)+len(n.AllOf) > 0:
		return "a node that is not of one plain type"
	case n.Type == "array" && n.Items == nil, n.Type == "object" && n.Properties == nil:
		return "an array without items or an object without properties"
	case n.Items != nil:
		return unportable(*n.Items)
	}
	for _, property := range n.Properties {
		if problem := unportable(property); problem != "" {
			return problem
		}
	}
	return ""
}

type benchReport[Result any] struct {
	Tables []struct {
		Title string
		Rows  [][]json.RawMessage
	}
	Notes   []string
	Results []Result
}

func TestToolSearchKeepsItsAccuracyAndTokenFigures(t *testing.T) {
	t.Parallel()
	server := sharedDemo(t)
	report := decode[benchReport[tools.Outcome]](t, must(t, server.dir, "bench", "search", "--min-hit3", "98", "--json"))
	for _, row := range report.Tables[0].Rows[:3] {
		if hit1 := decode[struct{ Value float64 }](t, string(row[3])).Value; hit1 < 90 {
			t.Errorf("hit@1 (%s) is %v", row[1], hit1)
		}
	}
	sizes := report.Tables[2].Rows
	if all, after := decode[int](t, string(sizes[0][2])), decode[struct{ Value int }](t, string(sizes[2][2])).Value; all > 13_000 || after > 650 {
		t.Errorf("%d tokens for the catalogue, %d after a search", all, after)
	}
	for _, format := range []string{"mcp", "openai", "responses", "anthropic"} {
		if tokens := o200k.Count(string(fetch[json.RawMessage](t, server.as("assistant"), http.MethodGet, "/v1/tools?format="+format, ""))); tokens > 350 {
			t.Errorf("the universal assistant starts with %d tokens in the %s format", tokens, format)
		}
	}
	if text := must(t, server.dir, "tools", "search", "удали", "старые", "снапшоты"); !strings.HasPrefix(text, toolindex.ReadOnlyNote) || !strings.Contains(text, "\ncompute_snapshots: ") {
		t.Error(text)
	}
}

// scriptedModel stands in for a model. It searches for the user's words if it has to, calls the first tool found or
// else compute_zones, and then repeats that tool's reply.
func scriptedModel(t *testing.T) string {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var chat struct {
			Messages []struct{ Role, Content string }
			Tools    []struct{ Function struct{ Name string } }
		}
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer key" || json.NewDecoder(r.Body).Decode(&chat) != nil {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		call := func(name, arguments string) string {
			return fmt.Sprintf(`"content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":%q,"arguments":%q}}]`, name, arguments)
		}
		last := chat.Messages[len(chat.Messages)-1]
		said := fmt.Sprintf(`"content":%q`, last.Content)
		switch found, _, _ := strings.Cut(last.Content, ":"); {
		case last.Role == "user" && chat.Tools[0].Function.Name == toolindex.SearchToolName:
			said = call(toolindex.SearchToolName, fmt.Sprintf(`{"query":%q}`, last.Content))
		case last.Role == "user":
			said = call("compute_zones", "{}")
		case strings.Contains(last.Content, `"properties"`):
			said = call(toolindex.CallToolName, fmt.Sprintf(`{"name":%q}`, found))
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant",%s}}],"usage":{"prompt_tokens":100}}`, said)
	}))
	t.Cleanup(endpoint.Close)
	return endpoint.URL + "/v1"
}

func TestCompareAndAdvise(t *testing.T) {
	t.Parallel()
	dir := sharedDemo(t).dir
	tasks := writeFile(t, t.TempDir(), "tasks.jsonl", `{"query":"зоны доступности","expect":["compute_zones"]}
{"query":"наши подсети","expect":["vpc_subnets"]}`)
	type trial struct {
		Profile    string
		Right      bool
		Tokens     int
		ExtraCalls int `json:"extra_calls"`
	}
	compare := []string{"--data-dir", dir, "bench", "compare", "--tasks", tasks, "--profiles", "all,universal", "--json"}

	retrieval := decode[benchReport[trial]](t, must(t, dir, compare...)).Results
	if all, universal := retrieval[0], retrieval[2]; !universal.Right || universal.ExtraCalls != 1 || all.ExtraCalls != 0 || universal.Tokens*10 > all.Tokens {
		t.Errorf("retrieval: %+v", retrieval)
	}

	withModel := append(compare, "--model-url", scriptedModel(t))
	cmd := program(withModel...)
	cmd.Env = append(cmd.Env, "YCLENS_MODEL_KEY=key")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := []trial{{"all", true, 100, 0}, {"all", false, 200, 1}, {"universal", true, 200, 1}, {"universal", true, 200, 1}}
	if got := decode[benchReport[trial]](t, string(out)).Results; !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := try(t, dir, withModel...); got.status == 0 || !strings.Contains(got.stderr, "model endpoint: HTTP 400") {
		t.Errorf("without the key: %+v", got)
	}

	call(t, sharedDemo(t).as("assistant"), "dns_zones", "{}")
	advice := decode[benchReport[tools.Advice]](t, must(t, dir, "bench", "advise", "--json")).Results
	for _, a := range advice {
		if a.Operation == "dns_zones" && a.Share == 0 {
			t.Error("a call in the audit was not counted")
		}
		if len(a.Lost) > 2 {
			t.Errorf("%s is not found by its own phrases %q", a.Operation, a.Lost)
		}
	}
}

func TestTheExampleAgentSearchesCallsAndAnswers(t *testing.T) {
	t.Parallel()
	server := sharedDemo(t)
	agent := exec.Command("go", "run", "../../examples/agent", "какие есть зоны доступности?")
	agent.Env = append(os.Environ(), "YCLENS_URL="+server.URL, "YCLENS_TOKEN="+server.Tokens["assistant"], "MODEL_URL="+scriptedModel(t), "MODEL_KEY=key")
	if out, err := agent.CombinedOutput(); err != nil || !strings.Contains(string(out), "ru-central1-a") {
		t.Errorf("%v: %s", err, out)
	}
}
