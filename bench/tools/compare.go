package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"yclens/internal/lists"

	"yclens/bench"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/server/client"
	"yclens/toolindex"
)

// Comparison is the same tasks under several assistant profiles.
type Comparison struct {
	Server   client.Client
	Tools    []toolindex.Tool // the server's catalogue
	Tasks    []Task
	Profiles []string
	Model    *Model // nil to measure only what needs no model
}

// trial is one task under one profile.
type trial struct {
	Profile string `json:"profile"`
	Query   string `json:"query"`
	// Right says that the model's first operation was an expected one or, without a model, that one was in the context.
	Right bool `json:"right"`
	// Tokens is the input of all model requests or, without a model, the definitions in the context.
	Tokens     int      `json:"tokens"`
	ExtraCalls int      `json:"extra_calls"`
	Calls      []string `json:"calls,omitempty"`
	// Failure is the error, of the endpoint or of an expected operation, that left the task without a useful result.
	Failure string `json:"failure,omitempty"`

	chosen  bool // an operation was called
	reached bool // an expected operation was called
	useful  bool // an expected operation answered without an error
	took    time.Duration
}

// Compare reports what each profile costs in tokens, accuracy, calls and time.
func Compare(ctx context.Context, c Comparison) (bench.Report, error) {
	tasks := labelled(c.Tasks)
	if len(c.Profiles) < 2 || len(tasks) == 0 {
		return bench.Report{}, errors.New("a comparison needs two or more profiles, and a task that expects a tool")
	}
	if c.Model != nil && !client.HasScheme(c.Model.URL) {
		return bench.Report{}, errors.New("the model's URL must start with http:// or https://")
	}
	index, err := toolindex.New(c.Tools)
	if err != nil {
		return bench.Report{}, err
	}
	starting, sizes := make([][]toolindex.Tool, len(c.Profiles)), make([]int, len(c.Profiles))
	for i, profile := range c.Profiles {
		if starting[i], err = StartingTools(ctx, c.Server, profile); err != nil {
			return bench.Report{}, err
		}
		sizes[i] = definitionTokens(starting[i])
	}
	trials := make([][]trial, len(c.Profiles))
	var failure error
tasks:
	for done, task := range tasks {
		// Profiles alternate, so that a model that slows down slows them all alike.
		round := make([]trial, len(c.Profiles))
		for i := range c.Profiles {
			if c.Model == nil {
				round[i] = retrieve(index, starting[i], sizes[i], task)
				continue
			}
			round[i], err = c.Model.attempt(ctx, c.Server, starting[i], task)
			// A profile whose very first request is rejected cannot be measured at all.
			if errors.Is(err, errRejected) && (done > 0 || round[i].Tokens > 0) {
				round[i].Failure = err.Error()
			} else if err != nil {
				failure = fmt.Errorf("stopped after %d of %d tasks, in the profile %s: %w", done, len(tasks), c.Profiles[i], err)
				break tasks
			}
		}
		for i, t := range round {
			t.Profile, t.Query = c.Profiles[i], task.Query
			trials[i] = append(trials[i], t)
		}
	}
	if len(trials[0]) == 0 {
		return bench.Report{}, failure
	}
	report := c.report(trials, sizes)
	report.Notes = append(report.Notes, labelNotes(c.Tools, tasks)...)
	if failure != nil {
		report.Notes = append(report.Notes, fmt.Sprintf("Incomplete: %v.", failure))
	}
	if left := len(c.Tasks) - len(tasks); left > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("Tasks that nothing fits, left out: %d.", left))
	}
	return report, failure
}

// retrieve searches with the task's own words, unless the profile starts with the right tool.
func retrieve(index *toolindex.Index, starting []toolindex.Tool, size int, task Task) trial {
	if loaded := namesOf(starting); slices.ContainsFunc(loaded, task.wants) || !slices.Contains(loaded, toolindex.SearchToolName) {
		return trial{Right: slices.ContainsFunc(loaded, task.wants), Tokens: size}
	}
	started := time.Now()
	result := index.Search(task.Query, 0, nil)
	took := time.Since(started)
	return trial{Right: slices.ContainsFunc(namesOf(result.Tools), task.wants), Tokens: size + o200k.Count(result.Text()), ExtraCalls: 1, took: took}
}

func (c Comparison) report(trials [][]trial, sizes []int) bench.Report {
	report := bench.Report{
		Title: fmt.Sprintf("Assistant profiles, retrieval only: %d tasks", len(trials[0])),
		Method: "No model took part. A task whose tool is not loaded is searched for once, in its own words. " +
			"Tokens are o200k, of definitions and search results. Brackets are 95% intervals.",
		Notes:   []string{"A loaded tool counts as in the context. Whether a model picks it, and how long its turns take, needs --model-url."},
		Results: slices.Concat(trials...),
	}
	columns := []string{"context tokens", "right tool in context", "extra calls", "search time"}
	if c.Model != nil {
		report.Title, report.Notes = fmt.Sprintf("Assistant profiles with %s: %d tasks", cmp.Or(c.Model.Name, "a model"), len(trials[0])), nil
		report.Method = fmt.Sprintf("The model works on each task until an expected operation answers, for at most %d turns. "+
			"Selection is right when the first operation it calls is an expected one; every call but the last expected one is extra. "+
			"Tokens are the input of all its requests, as the endpoint counts them. Brackets are 95%% intervals.", maxRequests)
		columns = []string{"input tokens", "selection accuracy", "extra calls", "time to first useful result", "got a useful result"}
	}
	table := bench.Table{Title: "For one task, on average", Columns: append([]string{"profile", "tokens at the start"}, columns...), Chart: columns[:4]}
	for i, profile := range c.Profiles {
		var tokens, extra, millis []float64
		var right int
		for _, t := range trials[i] {
			tokens, extra = append(tokens, float64(t.Tokens)), append(extra, float64(t.ExtraCalls))
			if t.Right {
				right++
			}
			if t.useful || c.Model == nil {
				millis = append(millis, t.took.Seconds()*1000)
			}
		}
		row := []bench.Cell{
			bench.Text(profile), bench.Int(sizes[i]), bench.Average(tokens, 0, ""), bench.Share(right, len(tokens)),
			bench.Average(extra, 2, ""), bench.Average(millis, 2, " ms"), bench.Share(len(millis), len(tokens)),
		}
		table.Add(row[:len(table.Columns)]...)
	}
	report.Tables = []bench.Table{table}
	if failed := failures(trials); len(failed.Rows) > 0 {
		report.Tables = append(report.Tables, failed)
	}
	return report
}

func failures(trials [][]trial) bench.Table {
	table := bench.Table{Title: "Tasks that ended in an error", Columns: []string{"profile", "tasks", "such as", "error"}}
	for _, ofProfile := range trials {
		if failed := lists.Filter(ofProfile, func(t trial) bool { return t.Failure != "" }); len(failed) > 0 {
			first := failed[0]
			table.Add(bench.Text(first.Profile), bench.Int(len(failed)), bench.Text(op.Shorten(first.Query, 60)), bench.Text(op.Shorten(first.Failure, 160)))
		}
	}
	return table
}
