// Package docs measures documentation search beside plain Bleve over whole pages.
package docs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"yclens/bench"
	"yclens/internal/words"
)

// Question is a query with the pages that answer it.
type Question struct {
	Query  string      `json:"query"`
	Lang   string      `json:"lang"`
	Expect bench.Names `json:"expect"`
}

// ReadQuestions reads files of one JSON question a line.
func ReadQuestions(files ...string) ([]Question, error) {
	var questions []Question
	for _, file := range files {
		text, err := bench.ReadText(file)
		if err != nil {
			return nil, err
		}
		read, err := bench.ParseCases(file, text, `{"query": "…", "expect": ["page"]}`, func(q Question) bool { return q.Query != "" && len(q.Expect) > 0 })
		if err != nil {
			return nil, err
		}
		for _, q := range read {
			q.Lang = cmp.Or(q.Lang, words.Language(q.Query))
			questions = append(questions, q)
		}
	}
	return questions, nil
}

// engine is a search engine under test.
type engine interface {
	build(ctx context.Context, tree, dir string) error
	// search returns the best three pages.
	search(ctx context.Context, q Question) ([]string, error)
	// lastTokens counts what a model would be given for the last search.
	lastTokens() (int, error)
	io.Closer
}

// Result is one engine's result for one question.
type Result struct {
	Question
	Pages  []string `json:"pages"`
	Tokens int      `json:"tokens"`
}

// rank is the position, from 1, of the first page that answers, or 0.
func (a Result) rank() int {
	return 1 + slices.IndexFunc(a.Pages, func(page string) bool { return slices.Contains(a.Expect, page) })
}

type measurements struct {
	built, rebuilt usage
	diskMB         float64
	results        []Result
	times          []time.Duration
}

const rounds = 3

// Run indexes the tree both ways, in a temporary folder, and asks both every question.
func Run(ctx context.Context, tree string, questions []Question, progress io.Writer) (bench.Report, error) {
	work, err := os.MkdirTemp("", "yclens-bench-docs-")
	if err != nil {
		return bench.Report{}, err
	}
	defer os.RemoveAll(work)
	engines := []engine{&docsSearch{}, &plainBleve{}}
	measured := make([]measurements, len(engines))
	for i, s := range engines {
		defer s.Close()
		fmt.Fprintln(progress, "building the index:", engineNames[i])
		dir := fmt.Sprint(work, "/", i)
		build := func() error { return s.build(ctx, tree, dir) }
		if measured[i].built, err = measure(build); err != nil {
			return bench.Report{}, err
		}
		if _, incremental := s.(*docsSearch); incremental {
			if measured[i].rebuilt, err = measure(build); err != nil {
				return bench.Report{}, err
			}
		}
	}
	fmt.Fprintln(progress, "asking", len(questions), "questions")
	// The engines alternate, so that a busy machine slows both.
	for round := range 1 + rounds {
		for _, q := range questions {
			for i, s := range engines {
				if err := measured[i].ask(ctx, s, q, round > 0); err != nil {
					return bench.Report{}, fmt.Errorf("%s: %w", q.Query, err)
				}
			}
		}
	}
	for i := range engines {
		measured[i].diskMB = diskMB(fmt.Sprint(work, "/", i))
	}
	return report(measured[0], measured[1]), nil
}

func (o *measurements) ask(ctx context.Context, s engine, q Question, timed bool) error {
	start := time.Now()
	pages, err := s.search(ctx, q)
	if err != nil || timed {
		o.times = append(o.times, time.Since(start))
		return err
	}
	tokens, err := s.lastTokens()
	o.results = append(o.results, Result{q, pages, tokens})
	return err
}

var engineNames = []string{"yclens", "plain Bleve"}

func report(ours, baseline measurements) bench.Report {
	quality := bench.Table{Title: "Questions answered", Columns: []string{"search", "language", "questions", "hit@1", "hit@3"}, Chart: []string{"hit@1", "hit@3"}}
	for _, lang := range []string{"all", "ru", "en"} {
		for i, o := range []measurements{ours, baseline} {
			var asked, first, three int
			for _, a := range o.results {
				if lang != "all" && a.Lang != lang {
					continue
				}
				if asked++; a.rank() == 1 {
					first++
				}
				if a.rank() > 0 {
					three++
				}
			}
			if asked > 0 {
				quality.Add(bench.Text(engineNames[i]), bench.Text(lang), bench.Int(asked), bench.Share(first, asked), bench.Share(three, asked))
			}
		}
	}
	costs := bench.Table{Title: "Cost", Columns: []string{"measure", engineNames[0], engineNames[1], "yclens ÷ plain"}}
	row := func(name string, cell func(measurements) bench.Cell) {
		a, b := cell(ours), cell(baseline)
		costs.Add(bench.Text(name), a, b, bench.Number(a.Value()/b.Value(), 2, "×"))
	}
	row("reply tokens, median", func(o measurements) bench.Cell { return bench.Int(o.tokens(50)) })
	row("reply tokens, largest", func(o measurements) bench.Cell { return bench.Int(o.tokens(100)) })
	row("search, p50", func(o measurements) bench.Cell { return bench.Millis(bench.Percentile(o.times, 50)) })
	row("search, p95", func(o measurements) bench.Cell { return bench.Millis(bench.Percentile(o.times, 95)) })
	row("full build", func(o measurements) bench.Cell { return seconds(o.built.wall) })
	row("full build, CPU", func(o measurements) bench.Cell { return seconds(o.built.cpu) })
	row("full build, peak memory", func(o measurements) bench.Cell { return bench.Number(o.built.peakMB, 0, " MB") })
	row("index on disk", func(o measurements) bench.Cell { return bench.Number(o.diskMB, 0, " MB") })
	none := bench.Number(math.NaN(), 0, "")
	costs.Add(bench.Text("unchanged tree"), seconds(ours.rebuilt.wall), none, none)
	costs.Add(bench.Text("unchanged tree, of the full build"), bench.Percent(100*ours.rebuilt.wall.Seconds()/ours.built.wall.Seconds()), none, none)
	return bench.Report{
		Title: "Documentation search",
		Method: fmt.Sprintf("A hit is an expected page among the first k results. Plain Bleve indexes whole raw pages, one index per language, "+
			"with the Russian and English analyzers, and its reply is its best three pages. yclens is called as docs_search with the query alone, "+
			"and its time includes the passages and the reply's text. Times are of %d rounds after a warm one; tokens are o200k; "+
			"memory is the process's resident size, mapped index files included.", rounds),
		Tables:  []bench.Table{quality, costs},
		Results: ours.results,
	}
}

func (o measurements) tokens(percentile float64) int {
	counts := make([]int, len(o.results))
	for i, a := range o.results {
		counts[i] = a.Tokens
	}
	return bench.Percentile(counts, percentile)
}

func seconds(d time.Duration) bench.Cell { return bench.Number(d.Seconds(), 2, " s") }
