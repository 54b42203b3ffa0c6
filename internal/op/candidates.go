package op

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"yclens/internal/lists"

	"github.com/agnivade/levenshtein"
)

const shownCandidates = 8

// Candidates lists, for a hint, the few known names that are nearest to what
// was given. Pass only names that the caller may see.
func Candidates(given string, known []string) string {
	if len(known) == 0 {
		return "none"
	}
	given = strings.ToLower(Shorten(given, 80))
	distance := make(map[string]int, len(known))
	names := lists.Unique(known)
	for _, name := range names {
		if lower := strings.ToLower(name); strings.Contains(lower, given) {
			distance[name] = 0
		} else {
			distance[name] = levenshtein.ComputeDistance(given, Shorten(lower, 80))
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
	shown := lists.Map(names[:min(len(names), shownCandidates)], func(name string) string { return Shorten(name, 100) })
	list := strings.Join(shown, ", ")
	if more := len(names) - len(shown); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

// Near keeps the known names that given could have meant: it is a part of the name, the name is most of it, or it is a few typing errors away.
func Near(given string, known []string) (near []string) {
	given = strings.ToLower(Shorten(strings.ReplaceAll(given, "*", ""), 80))
	length := utf8.RuneCountInString(given)
	typos := min((length+1)/3, 3)
	for _, name := range known {
		lower := strings.ToLower(name)
		if length >= 3 && strings.Contains(lower, given) || 2*len(lower) >= len(given) && strings.Contains(given, lower) ||
			levenshtein.ComputeDistance(given, Shorten(lower, 80)) <= typos {
			near = append(near, name)
		}
	}
	return near
}

// Shorten cuts text to at most limit characters, ending a cut text with "…".
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:max(limit-1, 0)]) + "…"
}

var wordSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// SameWord reports whether given spells one of our own words: in any letter case, with any separators, singular or plural.
func SameWord(word, given string) bool {
	word, given = wordSeparators.Replace(strings.ToLower(word)), wordSeparators.Replace(strings.ToLower(given))
	isPlural := func(many, one string) bool {
		return many == one+"s" || many == one+"es" || many == strings.TrimSuffix(one, "y")+"ies"
	}
	return word == given || isPlural(given, word) || isPlural(word, given)
}
