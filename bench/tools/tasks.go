// Package tools measures tool search, compares assistant profiles, and advises which operations to load.
package tools

import (
	_ "embed"
	"fmt"
	"slices"

	"yclens/internal/lists"

	"yclens/bench"
	"yclens/toolindex"
)

//go:embed testdata/queries.jsonl
var builtinTasks []byte

// Task is a request and the tools that answer it. With none expected, nothing fits it.
type Task struct {
	Query  string
	Expect bench.Names
}

func (t Task) wants(name string) bool { return slices.Contains(t.Expect, name) }

func labelled(tasks []Task) []Task {
	return lists.Filter(tasks, func(t Task) bool { return len(t.Expect) > 0 })
}

// ReadTasks reads a file of JSON lines; the empty path gives the project's own set.
func ReadTasks(path string) (tasks []Task, err error) {
	content := builtinTasks
	if path != "" {
		if content, err = bench.ReadText(path); err != nil {
			return nil, err
		}
	}
	type line struct {
		Query  *string
		Expect bench.Names
	}
	lines, err := bench.ParseCases(path, content, `{"query": "…", "expect": ["tool_name"]}`, func(l line) bool { return l.Query != nil })
	return lists.Map(lines, func(l line) Task { return Task{*l.Query, l.Expect} }), err
}

// Half keeps the tasks to tune on (the first, third and so on), those to report on (the others), or all.
func Half(tasks []Task, half string) ([]Task, error) {
	first := slices.Index([]string{"tune", "report"}, half)
	if half == "all" {
		return tasks, nil
	} else if first < 0 {
		return nil, fmt.Errorf("unknown half %q: use tune, report or all", half)
	}
	var kept []Task
	for i := first; i < len(tasks); i += 2 {
		kept = append(kept, tasks[i])
	}
	return kept, nil
}

// labelNotes points out labels that measure nothing: none at all, or names that are not tools.
func labelNotes(tools []toolindex.Tool, tasks []Task) []string {
	if len(labelled(tasks)) == 0 {
		return []string{`No query names its tools under "expect".`}
	}
	known := namesOf(tools)
	var unknown []string
	for _, task := range tasks {
		unknown = append(unknown, lists.Filter(task.Expect, func(name string) bool { return !slices.Contains(known, name) })...)
	}
	if unknown = lists.Unique(unknown); len(unknown) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Expected names that are not among the tools: %d, such as %q.", len(unknown), unknown[0])}
}
