package toolindex

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"yclens/internal/words"
)

// names finds the tools that a query mentions by name.
type names struct {
	written []string         // by tool
	byParts map[string][]int // by the name's sorted parts
}

func newNames(tools []Tool) names {
	n := names{byParts: map[string][]int{}}
	for i, t := range tools {
		key := partsKey(words.Split(t.Name))
		n.written = append(n.written, t.Name)
		n.byParts[key] = append(n.byParts[key], i)
	}
	return n
}

func partsKey(parts []string) string { return strings.Join(slices.Sorted(slices.Values(parts)), " ") }

// in returns the tools that query names, in its order, and whether it says nothing else.
func (n names) in(query string, permits func(int) bool) (tools []int, onlyNames bool) {
	identifiers := strings.FieldsFunc(strings.TrimPrefix(query, "select:"), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
	var plain []int
	onlyNames = true
	for _, id := range identifiers {
		id = strings.Trim(id, ".-")
		named := n.lookUp(id, permits)
		onlyNames = onlyNames && len(named) > 0
		for _, tool := range named {
			if !slices.Contains(plain, tool) {
				plain = append(plain, tool)
				// In a sentence, "search" is a word and db-backups a bucket, even if some tool is called so.
				if len(words.Split(id)) > 1 && (strings.Contains(id, "_") || id == n.written[tool]) {
					tools = append(tools, tool)
				}
			}
		}
	}
	switch {
	case onlyNames:
		return plain, true
	case len(tools) > 0:
		return tools, false
	}
	return n.lookUp(query, permits), false
}

// lookUp returns the tool named text or, failing that, those whose names have the same parts.
func (n names) lookUp(text string, permits func(int) bool) []int {
	var tools []int
	for _, tool := range n.byParts[partsKey(words.Split(text))] {
		if !permits(tool) {
			continue
		}
		if n.written[tool] == text {
			return []int{tool}
		}
		tools = append(tools, tool)
	}
	return tools
}

// misspelt returns the tools whose names are a few keystrokes from name, nearest first.
func (n names) misspelt(name string, permits func(int) bool) []int {
	name = strings.ToLower(name)
	var near []int
	distance := map[int]int{}
	for tool, written := range n.written {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(written)); d <= len(written)/4 && permits(tool) {
			near, distance[tool] = append(near, tool), d
		}
	}
	slices.SortStableFunc(near, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	return near
}
