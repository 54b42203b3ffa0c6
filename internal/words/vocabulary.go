package words

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed vocabulary.txt
var vocabularyFile string

// ConceptMark starts the term of every concept, and of no word.
const ConceptMark = "~"

// Concept is a mention, in a text, of a synonym group of the vocabulary.
type Concept struct {
	Term     string // the same for every way to name it: "~vm" for виртуалка and "virtual machine"
	From, To int    // the tokens that name it are tokens[From:To]
}

type wording struct {
	terms   []string
	concept string
}

// Vocabulary is a set of concepts, each with its synonyms ("wordings") of one or more words.
type Vocabulary struct {
	byFirstTerm map[string][]wording // longest first
	known       map[string]bool      // terms that name a concept alone
}

var vocabulary = sync.OnceValue(func() Vocabulary { return NewVocabulary(vocabularyFile) })

// NewVocabulary reads a file with one concept on each line: its wordings, separated by ", ".
func NewVocabulary(file string) Vocabulary {
	v := Vocabulary{map[string][]wording{}, map[string]bool{}}
	for line := range Lines(file) {
		texts := strings.Split(line, ", ")
		concept := ConceptMark + strings.ReplaceAll(texts[0], " ", "_")
		for _, text := range texts {
			var terms []string
			for _, word := range Split(strings.ToLower(text)) {
				if !stopWords()[word] {
					terms = append(terms, Stem(word))
				}
			}
			if len(terms) == 0 {
				continue
			}
			v.byFirstTerm[terms[0]] = append(v.byFirstTerm[terms[0]], wording{terms, concept})
			if len(terms) == 1 {
				v.known[terms[0]] = true
			}
		}
	}
	for _, list := range v.byFirstTerm {
		slices.SortStableFunc(list, func(a, b wording) int { return len(b.terms) - len(a.terms) })
	}
	return v
}

// Concepts finds the concepts of the cloud vocabulary among tokens.
func Concepts(tokens []Token) []Concept { return vocabulary().Concepts(tokens) }

// Concepts finds the vocabulary's concepts among tokens, in order. Different concepts may overlap:
// "security group" is also security, and a group.
func (v Vocabulary) Concepts(tokens []Token) []Concept {
	var found []Concept
	for i, token := range tokens {
		for _, w := range v.byFirstTerm[token.Term] {
			end := i + len(w.terms)
			if end <= len(tokens) && hasTerms(tokens[i:end], w.terms) && !covered(found, w.concept, i) {
				found = append(found, Concept{w.concept, i, end})
			}
		}
	}
	return found
}

func hasTerms(tokens []Token, terms []string) bool {
	return slices.EqualFunc(tokens, terms, func(t Token, term string) bool { return t.Term == term })
}

// covered reports whether the token at position is already part of a mention of concept.
func covered(found []Concept, concept string, position int) bool {
	const maxWordingLength = 5
	for _, c := range slices.Backward(found) {
		if c.From < position-maxWordingLength {
			break
		}
		if c.Term == concept && c.To > position {
			return true
		}
	}
	return false
}

// Known reports whether a term alone names a concept.
func Known(term string) bool { return vocabulary().known[term] }
