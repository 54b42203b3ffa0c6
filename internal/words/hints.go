package words

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed hints.txt
var hintsFile string

// hints maps a first term to the everyday wordings that start with it, one entry for each term that a wording hints at.
var hints = sync.OnceValue(func() map[string][]wording {
	byFirstTerm := map[string][]wording{}
	for line := range Lines(hintsFile) {
		everyday, formal, _ := strings.Cut(line, " > ")
		var targets []string
		for text := range strings.SplitSeq(formal, ", ") {
			targets = append(targets, termsFor(text)...)
		}
		for text := range strings.SplitSeq(everyday, ", ") {
			terms := Terms(text)
			for _, target := range targets {
				byFirstTerm[terms[0]] = append(byFirstTerm[terms[0]], wording{terms, target})
			}
		}
	}
	return byFirstTerm
})

// termsFor returns the concept that text names as a whole, or else its terms.
func termsFor(text string) []string {
	tokens := Tokens(text)
	for _, c := range Concepts(tokens) {
		if c.From == 0 && c.To == len(tokens) {
			return []string{c.Term}
		}
	}
	return Terms(text)
}

// Hints finds everyday wordings among a question's tokens, and gives the terms that a manual would use for them.
// Unlike a concept, a hint is a guess and goes one way: a colleague is a user, but a user need not be a colleague.
func Hints(tokens []Token) []Concept {
	var found []Concept
	for i, token := range tokens {
		for _, w := range hints()[token.Term] {
			if end := i + len(w.terms); end <= len(tokens) && hasTerms(tokens[i:end], w.terms) {
				found = append(found, Concept{w.concept, i, end})
			}
		}
	}
	return found
}

//go:embed filler.txt
var fillerFile string

var fillers = sync.OnceValue(func() map[string]bool { return wordSet(fillerFile) })

// IsFiller reports whether a normalised word belongs to a question's phrasing and not to its subject, like "where" and "хочу".
func IsFiller(word string) bool { return fillers()[word] }
