package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yclens/internal/lists"

	"yclens/bench"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/toolindex"
)

// Workload is what conversations do, and how long they are.
type Workload struct {
	Conversations []Conversation
	Tasks         []Task // each counts as one more conversation
	Requests      int    // to the model, in one conversation
	Context       int    // tokens of instructions and history in one request
}

// shares returns the share of conversations that use each tool, among those that use any.
func (w Workload) shares(tools []toolindex.Tool) (shares map[string]float64, conversations int) {
	shares, known := map[string]float64{}, namesOf(tools)
	for _, c := range slices.Concat(w.Conversations, taskConversations(w.Tasks, known)) {
		used := lists.Filter(c, func(name string) bool { return slices.Contains(known, name) })
		for _, name := range used {
			shares[name]++
		}
		conversations += min(len(used), 1)
	}
	for name := range shares {
		shares[name] /= float64(conversations)
	}
	return shares, conversations
}

// Advice says whether to load one operation. Costs are input tokens in an average conversation.
type Advice struct {
	Operation string  `json:"operation"`
	Load      bool    `json:"load"`
	Share     float64 `json:"share"`
	Loaded    float64 `json:"cost_loaded"`
	Deferred  float64 `json:"cost_deferred"`
	// Lost lists its own examples that do not find it.
	Lost []string `json:"lost_examples,omitempty"`

	examples int
}

// Advise says which operations are cheaper loaded than searched for, and which are hard to find.
func Advise(tools []toolindex.Tool, w Workload) (bench.Report, error) {
	if w.Requests < 1 || w.Context < 0 {
		return bench.Report{}, errors.New("a conversation has at least one request, and its context cannot be negative")
	}
	index, err := toolindex.New(tools)
	if err != nil {
		return bench.Report{}, err
	}
	shares, conversations := w.shares(tools)
	searchToolTokens := definitionTokens(toolindex.Starting(nil, tools))
	var all []Advice
	for _, t := range tools {
		a := Advice{Operation: t.Name, Share: shares[t.Name], Loaded: float64(w.Requests * definitionTokens([]toolindex.Tool{t}))}
		found := a.tryExamples(index, t)
		a.Deferred = a.Share * (float64(w.Context+searchToolTokens) + float64(w.Requests)*found)
		a.Load = a.Loaded < a.Deferred
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(b.Deferred/b.Loaded, a.Deferred/a.Loaded) })
	report := bench.Report{
		Title: fmt.Sprintf("What to load and what to defer: %d conversations", conversations),
		Method: fmt.Sprintf("A loaded schema is sent in each of a conversation's %d requests. A deferred one costs, in the conversations that use it, "+
			"one more request of %d tokens and a search result in the others. Prompt caching is left out; it favours loading.", w.Requests, w.Context+searchToolTokens),
		Tables: []bench.Table{totals(all, float64(searchToolTokens*w.Requests)), adviceTable(all), hardToFind(all)}, Results: all,
		Notes: []string{profileNote(all, conversations)},
	}
	if conversations > 0 && conversations < minSampleSize {
		report.Notes = append(report.Notes, fmt.Sprintf("With fewer than %d conversations, the shares are mostly chance.", minSampleSize))
	}
	if len(w.Tasks) > 0 {
		report.Notes = append(report.Notes, labelNotes(tools, w.Tasks)...)
	}
	if len(report.Tables[2].Rows) == 0 {
		report.Notes = append(report.Notes, "Every operation is found by all of its own examples.")
	}
	report.Tables = slices.DeleteFunc(report.Tables, func(t bench.Table) bool { return len(t.Rows) == 0 })
	return report, nil
}

// tryExamples searches for a tool by its phrases or, lacking any, its description.
// It returns the tokens of an average result.
func (a *Advice) tryExamples(index *toolindex.Index, t toolindex.Tool) float64 {
	const sampled = 10 // counting tokens is slow
	examples := phrasesOf(t)
	if len(examples) == 0 {
		examples = []string{t.Description}
	}
	a.examples = len(examples)
	var tokens []float64
	for i, example := range examples {
		result := index.Search(example, 0, nil)
		if !slices.Contains(namesOf(result.Tools), t.Name) {
			a.Lost = append(a.Lost, example)
		}
		if a.Share > 0 && i%(len(examples)/sampled+1) == 0 {
			tokens = append(tokens, float64(o200k.Count(result.Text())))
		}
	}
	if len(tokens) == 0 {
		return 0
	}
	return bench.Mean(tokens)
}

func totals(all []Advice, searchToolTokens float64) bench.Table {
	loaded, deferred, advised := 0.0, searchToolTokens, searchToolTokens
	for _, a := range all {
		loaded, deferred, advised = loaded+a.Loaded, deferred+a.Deferred, advised+min(a.Loaded, a.Deferred)
	}
	if !slices.ContainsFunc(all, func(a Advice) bool { return !a.Load }) {
		advised = loaded
	}
	table := bench.Table{Title: "Estimated cost of tools in a conversation", Columns: []string{"profile", "input tokens"}, Chart: []string{"input tokens"}}
	table.Add(bench.Text("all loaded"), bench.Number(loaded, 0, ""))
	table.Add(bench.Text("all deferred"), bench.Number(deferred, 0, ""))
	table.Add(bench.Text("as advised"), bench.Number(advised, 0, ""))
	return table
}

func adviceTable(all []Advice) bench.Table {
	table := bench.Table{Title: "Operations in use (defer the others)", Columns: []string{"operation", "advice", "conversations", "tokens if loaded", "tokens if deferred"}}
	for _, a := range all {
		advice := "defer"
		if a.Load {
			advice = "load"
		}
		if a.Share > 0 {
			table.Add(bench.Text(a.Operation), bench.Text(advice), bench.Percent(100*a.Share), bench.Number(a.Loaded, 0, ""), bench.Number(a.Deferred, 0, ""))
		}
	}
	return table
}

func hardToFind(all []Advice) bench.Table {
	table := bench.Table{Title: "Operations that their own examples do not find", Columns: []string{"operation", "examples", "that fail", "such as"}}
	for _, a := range all {
		if len(a.Lost) > 0 {
			table.Add(bench.Text(a.Operation), bench.Int(a.examples), bench.Int(len(a.Lost)), bench.Text(op.Shorten(a.Lost[0], 100)))
		}
	}
	return table
}

func profileNote(all []Advice, conversations int) string {
	load := lists.Map(lists.Filter(all, func(a Advice) bool { return a.Load }), func(a Advice) string { return a.Operation })
	switch {
	case conversations == 0:
		return "No calls were found, so there is no reason to load anything. Give a task file, or come back after some use."
	case len(load) == 0:
		return "No operation is used often enough to be worth loading: use the profile universal."
	}
	return fmt.Sprintf("For the config file: policy: {assistants: {advised: {load: [%s]}}}", strings.Join(load, ", "))
}
