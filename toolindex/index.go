// Package toolindex finds the few tools that fit a request in Russian or English, and writes tool
// definitions in each model provider's format.
package toolindex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"yclens/internal/lists"
)

// Tool is something a model can call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments
	Phrases     []string        // example requests and aliases: indexed, never sent to a model
	Topic       Topic           // stands for the tool in the description of search_tools while it is deferred
}

// Index searches a fixed set of tools; build another when they change. It is safe for concurrent use.
type Index struct {
	tools  []Tool
	names  names
	ranker *ranker
}

// Result is the answer to a search.
type Result struct {
	Tools       []Tool // best first
	WantsChange bool   // the query asks to create, change or delete something
}

// MaxFound is the most tools that a search returns unless asked for more.
const MaxFound = 3

// New indexes tools. A built-in operation's phrases are added to those it comes with.
func New(tools []Tool) (*Index, error) {
	tools = slices.Clone(tools)
	seen := map[string]bool{}
	for i, t := range tools {
		if t.Name == "" {
			return nil, fmt.Errorf("tool %d has no name", i+1)
		}
		if seen[t.Name] {
			return nil, fmt.Errorf("two tools are named %q", t.Name)
		}
		if !json.Valid(t.schema()) {
			return nil, fmt.Errorf("the schema of %q is not JSON", t.Name)
		}
		seen[t.Name] = true
		tools[i].Phrases = slices.Concat(BuiltinPhrases(t.Name), t.Phrases)
	}
	return &Index{tools: tools, names: newNames(tools), ranker: newRanker(tools)}, nil
}

// Search returns the tools that fit query, among those allowed (all, if allowed is nil).
// With limit 0 it returns one tool if that one is clearly the best, and otherwise up to three.
func (x *Index) Search(query string, limit int, allowed func(name string) bool) Result {
	query = clip(query, maxQueryBytes)
	permits, isChange := x.permitted(allowed), wantsChange(query)
	found, onlyNames := x.names.in(query, permits)
	byConfidence := limit <= 0
	if byConfidence {
		limit = MaxFound
	}
	if !onlyNames {
		hits := x.ranker.rank(query, isChange, limit, permits)
		if docs, exists := x.ranker.docsTool(permits); exists && wantsDocs(query, isChange) {
			hits = withHit(hits, docs, limit)
		} else if byConfidence {
			hits = keepClearWinner(hits)
		}
		found = lists.Unique(append(found, lists.Map(hits, func(h hit) int { return h.tool })...))
	}
	return Result{Tools: lists.Map(found[:min(limit, len(found))], func(i int) Tool { return x.tools[i] }), WantsChange: isChange}
}

// Nearest returns up to three allowed names that someone who wrote name may have meant.
func (x *Index) Nearest(name string, allowed func(name string) bool) []string {
	name = clip(name, maxNameBytes)
	nearest := lists.Map(x.names.misspelt(name, x.permitted(allowed)), func(i int) string { return x.tools[i].Name })
	for _, t := range x.Search(name, MaxFound, allowed).Tools {
		nearest = append(nearest, t.Name)
	}
	nearest = lists.Unique(nearest)
	return nearest[:min(MaxFound, len(nearest))]
}

func (x *Index) permitted(allowed func(string) bool) func(tool int) bool {
	return func(tool int) bool { return allowed == nil || allowed(x.tools[tool].Name) }
}

// Text past these sizes is not read, so that no request is slow.
const (
	maxQueryBytes = 4096
	maxNameBytes  = 128
)

func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(size, len(text))], " ")
}
