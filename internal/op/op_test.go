package op_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/op/optest"
)

type listInput struct {
	Folder op.List `json:"folder"`
	Basis  string  `json:"basis" enum:"net,gross" aka:"list=gross" default:"net"`
	All    bool    `json:"all"`
	op.Page
}

var list = op.Define(&op.Service{Name: "test"}, op.Def[listInput]{
	Name: "test_list", Risk: op.RiskRead,
	Run: func(_ context.Context, call *op.Call, in listInput) (*op.Reply, error) {
		const total = 1000
		return call.Paginate(in.Page, total, func(from, to int) *op.Reply {
			reply := &op.Reply{}
			reply.Fact("count", op.Count(total))
			var rows [][]string
			for i := from; i < to; i++ {
				rows = append(rows, []string{fmt.Sprint("web-", i), fmt.Sprintf("fhm%017x", uint64(i)*0x9e3779b97f4a7c15), "Быстрый диск (SSD)", "10.128.0.17"})
			}
			reply.Table("items", []string{"name", "id", "disk", "ip"}, rows)
			return reply
		})
	},
})

func TestSpellingsOfTheSameArgumentsAreOneRequest(t *testing.T) {
	const want = `{"all":true,"basis":"gross","folder":["a","b"],"limit":5}`
	for _, args := range []string{
		want,
		`{"limit":"5","folder":"a, b","basis":"GROSS","all":"True","cursor":null}`,
		`{"limit":5,"folder":"a,b","basis":"List","all":true}`,
		`{"limit":5.0,"folder":["a,b"],"basis":["gross"],"all":1,"cursor":""}`,
	} {
		request, err := list.Bind([]byte(args))
		if err != nil || string(request.Args) != want {
			t.Errorf("%s gave %+v, %v", args, request, err)
		}
	}
}

func TestBadArgumentsAreRefusedWithAHint(t *testing.T) {
	for args, want := range map[string]string{
		`{"foldr":"a"}`:        "folder, basis",
		`{"basis":"nett"}`:     "net, gross",
		`{"limit":"many"}`:     "must be a number",
		`{"limit":0}`:          "at least 1",
		`{"limit":1e30}`:       "at most",
		`{"limit":1.5}`:        "whole number",
		`{"folder":","}`:       "1 to 100 values",
		`{"folder":{"a":"b"}}`: "nested",
		`[1]`:                  "not a JSON object",
		`{} {"folder":"a"}`:    "not a JSON object",
	} {
		_, err := list.Bind([]byte(args))
		if op.CodeOf(err) != op.InvalidArgument || !strings.Contains(op.AsError(err).Text(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestSchemaOfNoArgumentsHasProperties(t *testing.T) {
	got := op.Define(&op.Service{Name: "test"}, op.Def[struct{}]{Name: "test_none"}).Schema
	if want := `{"type":"object","properties":{}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPagesFitTheBudgetAndMissNothing(t *testing.T) {
	caller := optest.Caller{Operations: []*op.Operation{list}}
	seen, cursor := 0, ""
	for {
		reply := caller.Must(t, "test_list", `{"limit":1000,"cursor":"`+cursor+`"}`)
		if tokens := o200k.Count(reply.Text()); tokens > op.DefaultBudget || reply.Next != "" && tokens < op.DefaultBudget/2 {
			t.Fatalf("a page has %d tokens", tokens)
		}
		for _, name := range reply.Tables[0].Column("name") {
			if want := fmt.Sprint("web-", seen); name != want {
				t.Fatalf("got %s, want %s", name, want)
			}
			seen++
		}
		if cursor = reply.Next; cursor == "" {
			break
		}
	}
	if seen != 1000 {
		t.Errorf("saw %d items", seen)
	}
}

func TestAnUnfittedReplyIsCutAndSaysSo(t *testing.T) {
	huge := &op.Reply{Next: "5000"}
	huge.Fact("count", op.Count(5000))
	huge.Fact("text", op.Text(strings.Repeat("a line of text\n", 5000)))
	rows := make([][]string, 5000)
	for i := range rows {
		rows[i] = []string{fmt.Sprint("row ", i)}
	}
	huge.Table("rows", []string{"name"}, rows)
	reply := optest.Caller{}.NewCall().Finish("test_huge", huge)
	if tokens := o200k.Count(reply.Text()); tokens > op.DefaultBudget {
		t.Errorf("%d tokens", tokens)
	}
	if reply.Facts.Get("count") != op.Count(5000) || reply.Next != "" || !strings.Contains(reply.Text(), "rows are not shown") {
		t.Errorf("got %s", reply.Text())
	}
	if len(huge.Tables[0].Rows) != 5000 || len(huge.Notes) != 0 {
		t.Error("the shared reply was changed")
	}
}

func TestDataCannotForgeALineOrACell(t *testing.T) {
	hostile := rapid.StringOf(rapid.SampledFrom([]rune("\n\r\u2028\u0085|\"\\[> :ne")))
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.SampledFrom([]string{"", "note: ", "[t] "}).Draw(t, "prefix") + hostile.Draw(t, "cell")
		reply := &op.Reply{}
		reply.Table("t", []string{"a", "b"}, [][]string{{cell, "1"}})
		reply.Note("%s", cell)
		lines := strings.FieldsFunc(reply.Text(), func(r rune) bool { return strings.ContainsRune("\n\r\u2028\u0085", r) })
		if len(lines) != 4 {
			t.Fatalf("%d lines: %q", len(lines), lines)
		}
		row := lines[1]
		if row[0] == '"' {
			row = strings.NewReplacer(`\\`, "", `\|`, "").Replace(row)
		}
		if strings.Count(row, "|") != 1 || strings.HasPrefix(row, "note: ") || row[0] == '[' {
			t.Fatalf("forged row %q", lines[1])
		}
	})
}

func TestAReplySurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringN(1, 20, -1).Draw(t, "text")
		want := &op.Reply{Op: "test", Meta: op.Meta{CallID: "1", AsOf: time.Unix(1e9, 0).UTC(), Cache: op.CacheHit}}
		if rapid.Bool().Draw(t, "filled") {
			want.Next, want.Meta.Source = text, text
			want.Fact("z", op.Text(text))
			want.Fact("a", op.Count(0))
			want.Fact("list", op.List{"x", text})
			want.Fact("flag", op.Flag(false))
			want.Estimate("total", op.Money{"RUB": "1.00", "USD": "2.00"})
			want.Table(text, []string{"a", "b"}, [][]string{{text, ""}, {"1", "2"}})
			want.Note("%s", text)
		}
		encoded, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got *op.Reply
		if err := json.Unmarshal(encoded, &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestScopeNeverGuessesOrWidens(t *testing.T) {
	known := []op.Folder{{ID: "f1", Name: "dev"}, {ID: "f2", Name: "prod"}, {ID: "f3", Name: "prod"}, {ID: "f4", Name: "f2"}}
	got, err := op.Scope{Folders: []string{"DEV", "f2", "gone"}}.Resolve(known)
	if diff := cmp.Diff(known[:2], got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := (op.Scope{Folders: []string{"prod"}}).Resolve(known); op.CodeOf(err) != op.Denied {
		t.Errorf("a shared name gave %v", err)
	}
}

func TestAnUnknownErrorShowsNothingOfItself(t *testing.T) {
	if text := op.AsError(errors.New("password=secret")).Text(); strings.Contains(text, "secret") {
		t.Error(text)
	}
}

func TestAConfirmedCallIsNoCacheHit(t *testing.T) {
	caller := optest.Caller{Cache: &optest.Cache{}}
	for _, want := range []op.CacheState{op.CacheMiss, op.CacheHit} {
		call := caller.NewCall()
		if _, err := op.Cached(t.Context(), call, "test_list", "", func(context.Context) (int, error) { return 1, nil }); err != nil {
			t.Fatal(err)
		}
		before := call.Finish("test_list", &op.Reply{}).Meta.Cache
		call.StopCaching()
		if after := call.Finish("test_list", &op.Reply{}).Meta.Cache; before != want || after != op.CacheMiss {
			t.Errorf("%s, and once confirmed %s", before, after)
		}
	}
}
