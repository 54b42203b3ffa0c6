package words

import (
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/registry"
)

// Analyzer names the Bleve analyzer that gives a text's terms, followed by its concepts'.
const Analyzer = "words"

func init() {
	err := registry.RegisterAnalyzer(Analyzer, func(map[string]any, *registry.Cache) (analysis.Analyzer, error) {
		return analyzer{}, nil
	})
	if err != nil {
		panic(err)
	}
}

type analyzer struct{}

func (analyzer) Analyze(input []byte) analysis.TokenStream {
	tokens := Tokens(string(input))
	concepts := Concepts(tokens)
	// Three allocations a text, not two a token.
	all := make([]analysis.Token, 0, len(tokens)+len(concepts))
	stream := make(analysis.TokenStream, 0, cap(all))
	terms := make([]byte, 0, len(input)+8*len(concepts))
	add := func(term string, from, to int) {
		terms = append(terms, term...)
		all = append(all, analysis.Token{
			Term:  terms[len(terms)-len(term) : len(terms) : len(terms)],
			Start: tokens[from].Start, End: tokens[to-1].End, Position: from + 1,
		})
		stream = append(stream, &all[len(all)-1])
	}
	for i, t := range tokens {
		add(t.Term, i, i+1)
	}
	for _, c := range concepts {
		add(c.Term, c.From, c.To)
	}
	return stream
}
