package toolindex

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"yclens/internal/op"
)

func TestDefinitions(t *testing.T) {
	const schema = `{"type":"object","properties":{}}`
	loaded := []Tool{{Name: "cost_a", Description: "A<1", Phrases: []string{"never sent"}}}
	deferred := []Tool{{Name: "dns_b", Description: "B"}}
	search, call := `{"name":"search_tools",`, `{"name":"call_tool",`
	mcp := []string{`{"name":"cost_a","description":"A<1","inputSchema":` + schema + `}`, search, call}
	function := `{"type":"function","function":`
	openAI := []string{function + `{"name":"cost_a","description":"A<1","parameters":` + schema + `}}`, function + search, function + call}
	anthropic := `{"name":"cost_a","description":"A<1","input_schema":` + schema + `}`
	responses := `{"type":"function","name":"cost_a","description":"A<1","parameters":` + schema + `,"strict":false}`
	for _, c := range []struct {
		got  []json.RawMessage
		want []string // prefixes
	}{
		{Definitions(MCP, loaded, nil, false), mcp[:1]},
		{Definitions(MCP, loaded, deferred, true), mcp},
		{Definitions(OpenAI, loaded, deferred, true), openAI},
		{Definitions(Anthropic, loaded, deferred, false), []string{anthropic, search, call}},
		{Definitions(Anthropic, loaded, deferred, true), []string{anthropic, search, `{"name":"dns_b","description":"B","input_schema":` + schema + `,"defer_loading":true}`}},
		{Definitions(Responses, loaded, deferred, false), []string{responses, `{"type":"function","name":"search_tools"`, `{"type":"function","name":"call_tool"`}},
		{Definitions(Responses, loaded, deferred, true), []string{responses, `{"type":"tool_search","execution":"client","description":"Find`}},
		{Found(Responses, loaded, true), []string{strings.TrimSuffix(responses, "}") + `,"defer_loading":true}`}},
		{Found(Anthropic, loaded, true), []string{`{"type":"tool_reference","tool_name":"cost_a"}`}},
	} {
		if len(c.got) != len(c.want) {
			t.Fatalf("got %s, want %s", c.got, c.want)
		}
		for i, want := range c.want {
			if !strings.HasPrefix(string(c.got[i]), want) {
				t.Errorf("got  %s\nwant %s", c.got[i], want)
			}
		}
	}
}

func TestSearchToolTellsOnlyWhatIsDeferred(t *testing.T) {
	services := []*op.Service{{Name: "cost", Topic: "costs"}, {Name: "vpc", Topic: "networks"}, {Name: "dns", Topic: "DNS"}}
	var deferred []Tool
	for _, name := range []string{"dns_zones", "tracker_find", "vpc_subnets", "dns_records", "tracker_get"} {
		deferred = append(deferred, Tool{Name: name, Topic: TopicOf(name, services)})
	}
	if got := SearchTool(deferred).Description; got != "Find read-only Yandex Cloud tools: networks, DNS, tracker. Returns 1-3 schemas." {
		t.Error(got)
	}
	for i := range 1000 {
		deferred = append(deferred, Tool{Name: fmt.Sprintf("s%d_tool", i)})
	}
	if got := SearchTool(deferred).Description; len(got) > 200 {
		t.Error(got)
	}
}

func TestADescriptionCannotForgeATool(t *testing.T) {
	text := Result{Tools: []Tool{{Name: "a", Description: "x\nb: y", Schema: json.RawMessage("{\n}")}}}.Text()
	if text != "a: x b: y\n{}" {
		t.Errorf("%q", text)
	}
}

func TestPortable(t *testing.T) {
	const freeForm = `{"properties":{},"type":"object"}`
	for property, want := range map[string]string{
		`true`:                          `{"type":"string"}`,
		`{"type":["null","integer"]}`:   `{"type":"integer"}`,
		`{"type":"array"}`:              `{"items":{"type":"string"},"type":"array"}`,
		`{"items":[{"type":"number"}]}`: `{"items":{"type":"number"},"type":"array"}`,
		`{"type":"object","additionalProperties":true}`:                 freeForm,
		`{"enum":[1,null],"title":"N"}`:                                 `{"enum":[1],"type":"number"}`,
		`{"type":"integer","maximum":9007199254740993}`:                 `{"maximum":9007199254740993,"type":"integer"}`,
		`{"anyOf":[{"type":"null"},{"type":"boolean"}],"default":null}`: `{"type":"boolean"}`,
		`{"oneOf":[{"const":"a"},{"const":"b"}]}`:                       `{"enum":["a","b"],"type":"string"}`,
		`{"anyOf":[{"const":"a"},{"type":"string"}]}`:                   `{"type":"string"}`,
		`{"$ref":"#/$defs/id","description":"Mine"}`:                    `{"description":"Mine","type":"integer"}`,
		`{"$ref":"#/$defs/tree"}`:                                       `{"properties":{"child":` + freeForm + `},"type":"object"}`,
		`{"oneOf":[{"const":"a"},{"enum":["a","b"]}]}`:                  `{"enum":["a","b"],"type":"string"}`,
		`{"type":["integer","string"],"enum":["all",1]}`:                `{"enum":[1],"type":"integer"}`,
		`{"const":null}`:                        `{"type":"string"}`,
		`{"$ref":"#"}`:                          freeForm,
		`{"$ref":"https://example.com/schema"}`: `{"type":"string"}`,
	} {
		got, err := Portable(json.RawMessage(`{"properties":{"p":` + property + `},"$defs":{"id":{"type":"integer","description":"Id"},` +
			`"tree":{"properties":{"child":{"$ref":"#/$defs/tree"}}}}}`))
		if want := `{"properties":{"p":` + want + `},"type":"object"}`; err != nil || string(got) != want {
			t.Errorf("%s:\ngot  %s (%v)\nwant %s", property, got, err, want)
		}
	}
}

func TestPortableRoots(t *testing.T) {
	const a, b = `{"properties":{"a":true},"required":["a"]}`, `{"properties":{"b":true},"required":["b"]}`
	const both = `{"properties":{"a":{"type":"string"},"b":{"type":"string"}},`
	var exponential strings.Builder
	for i := range 15 {
		fmt.Fprintf(&exponential, `"d%d":{"properties":{"l":{"$ref":"#/d%d"},"m":{"$ref":"#/d%[2]d"},"r":{"$ref":"#/d%[2]d"}}},`, i, i+1)
	}
	for schema, want := range map[string]string{
		``:                                `{"properties":{},"type":"object"}`,
		`{"allOf":[` + a + `,` + b + `]}`: both + `"required":["a","b"],"type":"object"}`,
		`{"oneOf":[` + a + `,` + b + `]}`: both + `"type":"object"}`,
		`{"type":"array"}`:                "",
		`{`:                               "",
		`{` + exponential.String() + `"$ref":"#/d0"}`: "",
	} {
		if got, err := Portable(json.RawMessage(schema)); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%.80s:\ngot  %.200s (%v)\nwant %s", schema, got, err, want)
		}
	}
}
