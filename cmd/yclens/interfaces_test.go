package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/server/client"
)

func TestTheFOCUSSampleGivesOneAnswerOnEveryInterface(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, dir, "billing", "import", testenv.SharedPath(t, "data", "billing", "focus_sample.csv"))
	fromCLI := decode[op.Reply](t, must(t, dir, "--json", "call", "cost_breakdown", "period=2024-09", "by=service", "top=5"))

	want := [][]string{
		{"Amazon Elastic Compute Cloud", "Azure Kubernetes Service", "Amazon Relational Database Service", "COMPUTE", "Azure DB for MySQL", "other (28)"},
		{"16.04", "1.58", "0.75", "0.54", "0.37", "1.24"},
	}
	table := fromCLI.Tables[0]
	if diff := cmp.Diff(want, [][]string{table.Column("service"), table.Column("amount")}); diff != "" || fromCLI.Facts.Get("total").String() != "20.52 USD" {
		t.Errorf("%s\n%s", fromCLI.Text(), diff)
	}

	const args = `{"period":"2024-09","by":"service","top":5}`
	assistant := startServer(t, dir, "serve").as("assistant")
	fromMCP, err := assistant.CallMCP(t.Context(), "finops", "cost_breakdown", args)
	if err != nil {
		t.Fatal(err)
	}
	withoutCallID := func(text string) string { return text[:strings.LastIndex(text, "call ")] }
	for _, text := range []string{fromMCP, call(t, assistant, "cost_breakdown", args).Text()} {
		if diff := cmp.Diff(withoutCallID(fromCLI.Text()), withoutCallID(text)); diff != "" {
			t.Error(diff)
		}
	}
	if tokens := o200k.Count(fromMCP); tokens >= 200 {
		t.Errorf("the model's text has %d tokens:\n%s", tokens, fromMCP)
	}
	if empty := try(t, dir, "call", "cost_breakdown", "period=2023-01"); strings.Contains(empty.stdout, "0.00") ||
		!strings.Contains(strings.ToLower(empty.stdout+empty.stderr), "no billing data") {
		t.Errorf("a period with no data gave %+v", empty)
	}
}

func TestTheOfficialTypeScriptClientSearchesInRussianAndCalls(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("testdata/mcp-client/node_modules"); err != nil {
		t.Skip("the client is not installed; make test installs it")
	}
	demo := sharedDemo(t)
	for mode, version := range map[string]string{"legacy": "2025-11-25", "auto": "2026-07-28"} {
		output, err := exec.Command("node", "testdata/mcp-client/ask.js", demo.URL+"/mcp", demo.Tokens["assistant"], mode, "прогноз расходов на конец месяца").CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		got := decode[struct {
			Version, Found, Answer string
			Tools                  []string
		}](t, string(output))
		if got.Version != version || !slices.Equal(got.Tools, []string{"search_tools", "call_tool"}) || got.Found != "cost_forecast" ||
			!strings.Contains(got.Answer, "estimated total: ") || !strings.Contains(got.Answer, "Demo data") {
			t.Errorf("%s: %+v", mode, got)
		}
	}
}

// startMCP runs `yclens mcp` under a real client.
func startMCP(t *testing.T, dir string, args ...string) *mcp.ClientSession {
	t.Helper()
	transport := &mcp.CommandTransport{Command: program(append([]string{"--data-dir", dir, "mcp"}, args...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func callOverStdio(t *testing.T, session *mcp.ClientSession, name, args string) (string, error) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: decode[map[string]any](t, args)})
	if err != nil {
		t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return text, client.ErrorOf(text)
	}
	return text, nil
}

// exportOf returns a Yandex Cloud export in which each of the given days of September 2024 costs ten roubles.
func exportOf(days ...int) string {
	export := "billing_account_id,billing_account_name,cloud_id,cloud_name,folder_id,folder_name,service_id,service_name," +
		"sku_id,sku_name,date,currency,pricing_quantity,pricing_unit,cost,credit\n"
	for _, day := range days {
		export += fmt.Sprintf("a1,account,c1,cloud,f1,prod,s1,Compute Cloud,k1,vCPU,2024-09-%02d,RUB,1,hour,10,0\n", day)
	}
	return export
}

func TestProcessesShareADataDirectoryWhicheverExitsFirst(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	expectTotal := func(session *mcp.ClientSession, want string) {
		t.Helper()
		if text, err := callOverStdio(t, session, "cost_breakdown", `{"period":"2024-09"}`); err != nil || !slices.Contains(strings.Split(text, "\n"), "total: "+want+" RUB") {
			t.Fatalf("want %s, got %v: %s", want, err, text)
		}
	}
	importDay := func(day int) {
		must(t, dir, "billing", "import", writeFile(t, t.TempDir(), "export.csv", exportOf(day)))
	}

	first := startMCP(t, dir)
	importDay(1)
	expectTotal(first, "10.00")
	second, third := startMCP(t, dir), startMCP(t, dir)
	expectTotal(second, "10.00")
	if err := second.Close(); err != nil {
		t.Fatal(err)
	}
	expectTotal(first, "10.00")

	closed := make(chan error, 1)
	go func() { closed <- first.Close() }()
	importDay(2)
	if err := <-closed; err != nil {
		t.Fatal(err)
	}
	expectTotal(third, "20.00")
}

func TestAServerKeepsItsGeneratedTokensPrivateAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startServer(t, dir, "serve")
	for _, name := range []string{"access.json", "tokens.json"} {
		if info, err := os.Stat(dir + "/" + name); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if err := first.stop(); err != nil {
		t.Fatal(err)
	}
	second := startServer(t, dir, "serve")
	if _, err := client.New(second.URL, first.Tokens["assistant"]).Send(t.Context(), http.MethodGet, "/v1/policy", nil); err != nil {
		t.Error(err)
	}
	if output := must(t, dir, "policy", "check"); !regexp.MustCompile(`^(ok  .+\n)+$`).MatchString(output) {
		t.Error(output)
	}
}

func TestTheDemoRefusesAStoreWithRealData(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, dir, "billing", "import", writeFile(t, dir, "export.csv", exportOf(1)))
	if got := try(t, dir, "demo", "--listen", "127.0.0.1:0"); got.status != 1 || !strings.Contains(got.stderr, "real billing data") {
		t.Errorf("%+v", got)
	}
}

func TestCallHelpsAndCompletes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for want, args := range map[string][]string{
		"cost_breakdown\t": {"__complete", "call", "cost_br"},
		"basis=gross\n":    {"__complete", "call", "cost_trend", "basis="},
		"by=folder,sku\n":  {"__complete", "call", "cost_trend", "by=folder,s"},
		"one of net":       {"call", "cost_trend", "--help"},
	} {
		if got := must(t, dir, args...); !strings.Contains(got, want) {
			t.Errorf("%v gave %s", args, got)
		}
	}
	got := try(t, dir, "--json", "call", "cost_trend", "perod=2026")
	if failure := decode[struct{ Error op.Error }](t, got.stdout).Error; got.status != 1 || failure.Code != op.InvalidArgument || !strings.Contains(failure.Hint, "period") {
		t.Errorf("%+v", got)
	}
}

func TestEverySuggestedValueIsAccepted(t *testing.T) {
	t.Parallel()
	admin := sharedDemo(t).as("admin")
	for name, values := range suggestedValues {
		for _, value := range values {
			if value == labelPrefix {
				value += "team"
			}
			call(t, admin, "cost_compare", fmt.Sprintf(`{%q:%q}`, name, value))
		}
	}
}

func TestACommandThatCannotUseURLRefusesIt(t *testing.T) {
	t.Parallel()
	if got := try(t, t.TempDir(), "--url", "http://127.0.0.1:1", "--token", "x", "mcp"); got.status != 1 || !strings.Contains(got.stderr, "--url") {
		t.Errorf("%+v", got)
	}
}

func TestMCPAnswersWhatWasPipedInBeforeTheInputEnded(t *testing.T) {
	t.Parallel()
	cmd := program("--data-dir", sharedDemo(t).dir, "mcp")
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"cost_breakdown","arguments":{"period":"last_month"}}}
`)
	if output, err := cmd.Output(); err != nil || !strings.Contains(string(output), "total: ") {
		t.Errorf("%v: %s", err, output)
	}
}
