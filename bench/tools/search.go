package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"

	"yclens/bench"
	"yclens/internal/op"
	"yclens/internal/words"
	"yclens/toolindex"
)

// Outcome is what a search returned for a query.
type Outcome struct {
	Query string   `json:"query"`
	Found []string `json:"found"`

	task Task
	took time.Duration
}

// rank is the position of the first expected tool, from 1, or 0 for a miss.
func (o Outcome) rank() int { return slices.IndexFunc(o.Found, o.task.wants) + 1 }

type engine struct {
	name     string
	search   func(query string) ([]string, error)
	built    time.Duration
	outcomes []Outcome
}

const (
	allLanguages = "all"
	// With fewer cases than this, a language is not checked against the minimum and advice gets a warning.
	minSampleSize = 30
	passes        = 3
	maxMisses     = 100
)

// Search measures tool search beside plain Bleve. It returns the report and an error if hit@3, overall or
// in a language, is below minHit3 percent.
func Search(ctx context.Context, tools []toolindex.Tool, tasks []Task, minHit3 float64) (bench.Report, error) {
	started := time.Now()
	index, err := toolindex.New(tools)
	if err != nil {
		return bench.Report{}, err
	}
	ours := &engine{name: "yclens", built: time.Since(started), search: func(query string) ([]string, error) {
		return namesOf(index.Search(query, 0, nil).Tools), nil
	}}
	engines := []*engine{ours}
	baselines := []string{"plain Bleve"}
	if slices.ContainsFunc(tools, func(t toolindex.Tool) bool { return len(phrasesOf(t)) > 0 }) {
		baselines = append(baselines, "plain Bleve with our phrases")
	}
	for i, name := range baselines {
		started := time.Now()
		p, err := newPlainBleve(tools, i > 0)
		if err != nil {
			return bench.Report{}, err
		}
		defer p.index.Close()
		engines = append(engines, &engine{name: name, built: time.Since(started), search: p.search})
	}
	if err := runQueries(ctx, engines, tasks); err != nil {
		return bench.Report{}, err
	}
	report := bench.Report{
		Title: fmt.Sprintf("Tool search: %d tools, %d queries", len(tools), len(tasks)),
		Method: "A hit is an expected tool among those returned: one to three for yclens, three for plain Bleve " +
			"(English analyzer, BM25, match query). A query's time is its best of three passes. Brackets are 95% intervals.",
		Tables:  []bench.Table{accuracy(engines), speed(engines), sizes(tools, ours.outcomes)},
		Notes:   labelNotes(tools, tasks),
		Results: ours.outcomes,
	}
	report.Tables = append(report.Tables, unanswerableTable(ours.outcomes), misses(ours.outcomes))
	report.Tables = slices.DeleteFunc(report.Tables, func(t bench.Table) bool { return len(t.Rows) == 0 })
	return report, checkMinimum(ours.outcomes, minHit3)
}

// runQueries gives each query to all engines in turn, so that a busy machine slows them alike,
// and keeps a query's best time of several passes.
func runQueries(ctx context.Context, engines []*engine, tasks []Task) error {
	for pass := range passes {
		for i, task := range tasks {
			for _, c := range engines {
				started := time.Now()
				found, err := c.search(task.Query)
				took := time.Since(started)
				if err := errors.Join(err, ctx.Err()); err != nil {
					return err
				}
				if pass == 0 {
					c.outcomes = append(c.outcomes, Outcome{task.Query, found, task, took})
				}
				c.outcomes[i].took = min(c.outcomes[i].took, took)
			}
		}
	}
	return nil
}

type hitCounts struct{ queries, first, hits int }

func count(outcomes []Outcome, language string) (t hitCounts) {
	for _, o := range outcomes {
		if len(o.task.Expect) == 0 || language != allLanguages && words.Language(o.Query) != language {
			continue
		}
		t.queries++
		if o.rank() == 1 {
			t.first++
		}
		if o.rank() > 0 {
			t.hits++
		}
	}
	return t
}

var languages = []string{allLanguages, "ru", "en"}

func accuracy(engines []*engine) bench.Table {
	table := bench.Table{Title: "Accuracy", Columns: []string{"search", "language", "queries", "hit@1", "hit@3"}, Chart: []string{"hit@1", "hit@3"}}
	for _, c := range engines {
		for _, language := range languages {
			t := count(c.outcomes, language)
			if t.queries > 0 && (language == allLanguages || t != count(c.outcomes, allLanguages)) {
				table.Add(bench.Text(c.name), bench.Text(language), bench.Int(t.queries), bench.Share(t.first, t.queries), bench.Share(t.hits, t.queries))
			}
		}
	}
	return table
}

func speed(engines []*engine) bench.Table {
	table := bench.Table{Title: "Speed", Columns: []string{"search", "language", "p50", "p95", "p95 against plain", "index built in"}, Chart: []string{"p50", "p95"}}
	for _, c := range engines {
		for _, language := range languages {
			times, plainTimes := c.times(language), engines[1].times(language)
			if len(times) == 0 || language != allLanguages && len(times) == len(c.outcomes) {
				continue
			}
			p95 := bench.Percentile(times, 95)
			table.Add(bench.Text(c.name), bench.Text(language), bench.Millis(bench.Percentile(times, 50)), bench.Millis(p95),
				bench.Ratio(float64(p95)/float64(bench.Percentile(plainTimes, 95))), bench.Millis(c.built))
		}
	}
	return table
}

func (c *engine) times(language string) (times []time.Duration) {
	for _, o := range c.outcomes {
		if language == allLanguages || words.Language(o.Query) == language {
			times = append(times, o.took)
		}
	}
	return times
}

func sizes(tools []toolindex.Tool, outcomes []Outcome) bench.Table {
	start := definitionTokens(toolindex.Starting(nil, tools))
	var after, returned []float64
	for _, o := range outcomes {
		found := lists.Filter(tools, func(t toolindex.Tool) bool { return slices.Contains(o.Found, t.Name) })
		after, returned = append(after, float64(start+definitionTokens(found))), append(returned, float64(len(found)))
	}
	table := bench.Table{Title: "Definitions in the context (MCP format, o200k)", Columns: []string{"when", "tools", "tokens"}, Chart: []string{"tokens"}}
	table.Add(bench.Text("all loaded"), bench.Int(len(tools)), bench.Int(definitionTokens(tools)))
	table.Add(bench.Text("all deferred, at the start"), bench.Int(2), bench.Int(start))
	table.Add(bench.Text("after a search, on average"), bench.Number(2+bench.Mean(returned), 1, ""), bench.Average(after, 0, ""))
	return table
}

func unanswerableTable(outcomes []Outcome) bench.Table {
	table := bench.Table{Title: "Queries that nothing fits (not counted in accuracy)", Columns: []string{"queries", "found nothing"}}
	unanswerable := lists.Filter(outcomes, func(o Outcome) bool { return len(o.task.Expect) == 0 })
	if total := len(unanswerable); total > 0 {
		empty := lists.Filter(unanswerable, func(o Outcome) bool { return len(o.Found) == 0 })
		table.Add(bench.Int(total), bench.Share(len(empty), total))
	}
	return table
}

func misses(outcomes []Outcome) bench.Table {
	table := bench.Table{Title: "Misses", Columns: []string{"expected", "found", "query"}}
	for _, o := range outcomes {
		if len(o.task.Expect) > 0 && o.rank() == 0 {
			table.Add(bench.Text(strings.Join(o.task.Expect, ", ")), bench.Text(strings.Join(o.Found, ", ")), bench.Text(op.Shorten(o.Query, 160)))
		}
	}
	if len(table.Rows) > maxMisses {
		table.Title, table.Rows = fmt.Sprintf("Misses (the first %d of %d)", maxMisses, len(table.Rows)), table.Rows[:maxMisses]
	}
	return table
}

func checkMinimum(outcomes []Outcome, minHit3 float64) error {
	if minHit3 == 0 {
		return nil
	}
	for _, language := range languages {
		t := count(outcomes, language)
		switch {
		case language != allLanguages && t.queries < minSampleSize:
		case t.queries == 0:
			return errors.New("no query expects a tool, so there is no hit@3 to check")
		case 100*float64(t.hits) < minHit3*float64(t.queries):
			return fmt.Errorf("hit@3 (%s) is %.1f%%, below %g%%", language, 100*float64(t.hits)/float64(t.queries), minHit3)
		}
	}
	return nil
}
