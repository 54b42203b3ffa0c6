package tools

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"yclens/bench"
	"yclens/internal/testenv"
	"yclens/internal/words"
	"yclens/policy"
	"yclens/toolindex"
)

var sample = []toolindex.Tool{
	{Name: "fruit_price", Description: "Price of apples and pears."},
	{Name: "tide_table", Description: "Times of high and low tide."},
	{Name: "moon_phase", Description: "Phase of the moon.", Phrases: []string{"lunar cycle", "tide_table"}},
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rowsOf(t *testing.T, report bench.Report, title string) (rows []string) {
	t.Helper()
	for _, table := range report.Tables {
		if strings.HasPrefix(table.Title, title) {
			for _, row := range table.Rows {
				text, _ := json.Marshal(row)
				rows = append(rows, string(text))
			}
			return rows
		}
	}
	t.Fatalf("no table %q", title)
	return nil
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	tasks, err := ReadTasks(file(t, "\uFEFF"+`{"query":"a","expect":"x"}`+"\r\n\r\n"+`{"query":"b","expect":null}`))
	if diff := cmp.Diff([]Task{{"a", bench.Names{"x"}}, {Query: "b"}}, tasks); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := ReadTasks(file(t, `{"query":"a"}`+"\n"+`{"question":"b"}`)); err == nil || !strings.Contains(err.Error(), "input:2: ") {
		t.Errorf("a line without a query: %v", err)
	}
	want := toolindex.Tool{Name: "a", Description: "A", Schema: json.RawMessage(`{"type":"object"}`)}
	for _, format := range []toolindex.Format{toolindex.MCP, toolindex.OpenAI, toolindex.Responses, toolindex.Anthropic} {
		list := "[" + string(toolindex.Found(format, []toolindex.Tool{want}, false)[0]) + "]"
		for _, content := range []string{list, `{"tools":` + list + `}`, `{"id":1,"result":{"tools":` + list + `}}`} {
			if got, err := ReadTools(file(t, content)); err != nil || !cmp.Equal(got, []toolindex.Tool{want}, cmpopts.EquateComparable(toolindex.Topic{})) {
				t.Errorf("%s: %v, %v", content, got, err)
			}
		}
	}
}

func TestSearchCountsOnlyWhatWasReturned(t *testing.T) {
	tasks := []Task{{"apples", bench.Names{"fruit_price"}}, {"прилив", bench.Names{"tide_table"}}, {"lunar", bench.Names{"gone", "moon_phase"}}, {Query: "xylophone"}}
	report, err := Search(t.Context(), sample, tasks, 66)
	if err != nil {
		t.Fatal(err)
	}
	results, _ := json.Marshal(report.Results)
	for _, c := range [][2]string{
		{string(results), `[{"query":"apples","found":["fruit_price"]},{"query":"прилив","found":[]},{"query":"lunar","found":["moon_phase"]},{"query":"xylophone","found":[]}]`},
		{rowsOf(t, report, "Accuracy")[0], `["yclens","all",3,{"value":66.7,"low":20.8,"high":93.9},{"value":66.7,"low":20.8,"high":93.9}]`},
		{rowsOf(t, report, "Accuracy")[1], `["yclens","ru",1,{"value":0.0,"low":0.0,"high":79.3},{"value":0.0,"low":0.0,"high":79.3}]`},
		{rowsOf(t, report, "Accuracy")[3], `["plain Bleve","all",3,{"value":33.3,"low":6.1,"high":79.2},{"value":33.3,"low":6.1,"high":79.2}]`},
		{rowsOf(t, report, "Queries that nothing fits")[0], `[1,{"value":100.0,"low":20.7,"high":100.0}]`},
		{rowsOf(t, report, "Misses")[0], `["tide_table","","прилив"]`},
		{report.Notes[0], `Expected names that are not among the tools: 1, such as "gone".`},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
	if report, err := Search(t.Context(), sample, tasks, 67); err == nil || len(report.Tables) == 0 {
		t.Error("a failed gate must give both the report and an error")
	}
	weakInRussian := slices.Concat(slices.Repeat(tasks[:1], 300), slices.Repeat(tasks[1:2], minSampleSize))
	if _, err := Search(t.Context(), sample, weakInRussian, 90); err == nil || !strings.Contains(err.Error(), "(ru)") {
		t.Errorf("one language hid behind the other: %v", err)
	}
}

func TestPublicSets(t *testing.T) {
	for set, least := range map[string]float64{"bfcl-live": 86, "metatool": 62, "seal": 97} {
		t.Run(set, func(t *testing.T) {
			dir := testenv.SharedPath(t, "data", "tool-search", set)
			tools, err := ReadTools(filepath.Join(dir, "tools.json"))
			if err != nil {
				t.Fatal(err)
			}
			tasks, err := ReadTasks(filepath.Join(dir, "queries.jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			index, err := toolindex.New(tools)
			if err != nil {
				t.Fatal(err)
			}
			var outcomes []Outcome
			for _, task := range tasks {
				outcomes = append(outcomes, Outcome{Query: task.Query, Found: namesOf(index.Search(task.Query, 0, nil).Tools), task: task})
			}
			if err := checkMinimum(outcomes, least); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNoBenchmarkQueryIsIndexed(t *testing.T) {
	spelled := func(text string) string { return strings.Join(words.Split(text), " ") }
	queries, operations := map[string]bool{}, map[string]bool{}
	for _, file := range []string{"queries.jsonl", "tuning.jsonl", "heldout.jsonl"} {
		tasks, err := ReadTasks(filepath.Join("testdata", file))
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range tasks {
			queries[spelled(task.Query)] = true
			for _, name := range task.Expect {
				operations[name] = true
			}
		}
	}
	for name := range operations {
		for _, phrase := range toolindex.BuiltinPhrases(name) {
			if queries[spelled(phrase)] {
				t.Errorf("%s: %q", name, phrase)
			}
		}
	}
}

func TestHalvesDoNotOverlap(t *testing.T) {
	tasks := []Task{{Query: "1"}, {Query: "2"}, {Query: "3"}}
	tune, _ := Half(tasks, "tune")
	report, _ := Half(tasks, "report")
	if !cmp.Equal(tune, []Task{tasks[0], tasks[2]}) || !cmp.Equal(report, tasks[1:2]) {
		t.Errorf("tune %v, report %v", tune, report)
	}
}

func TestConversationsInTheAudit(t *testing.T) {
	at := func(minutesAgo int, token, conversation, operation string) policy.AuditRecord {
		return policy.AuditRecord{Time: time.Unix(1e9, 0).Add(-time.Duration(minutesAgo) * time.Minute), TokenID: token, Conversation: conversation, Operation: operation}
	}
	got := conversationsOf([]policy.AuditRecord{
		at(0, "a", "", "x"), at(1, "b", "chat", "x"), at(10, "a", "", "x"), at(20, "a", "", "y"),
		at(21, "a", benchConversation+"1", "w"), at(60, "a", "", "z"), at(90, "b", "chat", "z"),
	})
	if diff := cmp.Diff([]Conversation{{"x", "y"}, {"x", "z"}, {"z"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAdviseNamesTheTasksItCannotUse(t *testing.T) {
	report, err := Advise(sample, Workload{Tasks: []Task{{"a", bench.Names{"fruit_prices", "tide_table"}}}, Requests: 4})
	if err != nil || !strings.Contains(strings.Join(report.Notes, " "), `mostly chance. Expected names that are not among the tools: 1, such as "fruit_prices"`) || !strings.HasPrefix(rowsOf(t, report, "Operations in use")[0], `["tide_table"`) {
		t.Errorf("%v, %v", report.Notes, err)
	}
}

func TestAdviseLoadsWhatIsUsedOften(t *testing.T) {
	conversations := append(slices.Repeat([]Conversation{{"search_tools", "fruit_price"}}, 199), Conversation{"tide_table"}, Conversation{"token_create"})
	report, err := Advise(sample, Workload{Conversations: conversations, Requests: 4, Context: 2000})
	if err != nil {
		t.Fatal(err)
	}
	rows := rowsOf(t, report, "Operations in use")
	if len(rows) != 2 || !strings.HasPrefix(rows[0], `["fruit_price","load",99.5,`) || !strings.HasPrefix(rows[1], `["tide_table","defer",0.5,`) {
		t.Errorf("advice: %s", rows)
	}
	if lost := rowsOf(t, report, "Operations that their own"); !slices.Equal(lost, []string{`["moon_phase",2,1,"tide_table"]`}) {
		t.Errorf("hard to find: %s", lost)
	}
}
