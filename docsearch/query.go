package docsearch

import (
	"context"
	"math"
	"slices"
	"strings"

	"yclens/internal/words"
)

// maxWords is how many different words of a query are used.
const maxWords = 32

// The confidence of each kind of variant. The word itself has 1.
const (
	synonymConfidence = 0.7
	phraseConfidence  = 0.9
	prefixConfidence  = 0.4
	hintConfidence    = 0.8
)

// variant is a term that can match a query word: its stem, its prefix, a synonym, a hint or a corrected spelling.
type variant struct {
	*postings
	term       string
	confidence float64
	// hint marks a variant that may be wrong. However often a page has it, its score is capped at its confidence.
	hint bool
}

// word is one word of the query with its variants. The first variant is the word's own stem.
type word struct {
	token    words.Token
	variants []variant
	weight   float64 // its share of the query
}

// query is a question analysed against one version of the index.
type query struct {
	lang   string
	words  []word
	intent intent
	// byHash maps the hash of a term to the query words that it matches.
	byHash map[uint32][]wordMatch
}

type wordMatch struct {
	word       int
	confidence float64
}

func (v *version) analyse(ctx context.Context, text, lang string) (*query, error) {
	const fillerWeight = 0.25
	tokens := words.Tokens(text)
	concepts := words.Concepts(tokens)
	q := &query{lang: lang, words: wordsOf(tokens, concepts), intent: intentOf(text, concepts), byHash: map[uint32][]wordMatch{}}
	if err := v.loadPostings(ctx, q); err != nil {
		return nil, err
	}
	if err := v.addCorrections(ctx, q); err != nil {
		return nil, err
	}
	total := 0.0
	for i := range q.words {
		w := &q.words[i]
		if v.setWeight(w); words.IsFiller(w.token.Word) && q.intent[kindReference] < 1 {
			w.weight *= fillerWeight
		}
		for _, r := range w.variants {
			q.byHash[hashTerm(r.term)] = append(q.byHash[hashTerm(r.term)], wordMatch{i, r.confidence})
		}
		total += w.weight
	}
	for i := range q.words {
		q.words[i].weight /= total
	}
	return q, nil
}

func wordsOf(tokens []words.Token, concepts []words.Concept) []word {
	var all []word
	hints := words.Hints(tokens)
	for i, token := range tokens {
		if len(all) == maxWords || slices.ContainsFunc(all, func(w word) bool { return w.token.Term == token.Term }) {
			continue
		}
		w := word{token: token, variants: variantsOf(token, i, concepts)}
		for _, hint := range hints {
			if hint.From <= i && i < hint.To {
				w.variants = append(w.variants, variant{term: hint.Term, confidence: hintConfidence, hint: true})
			}
		}
		all = append(all, w)
	}
	return all
}

func variantsOf(token words.Token, at int, concepts []words.Concept) []variant {
	variants := []variant{{term: token.Term, confidence: 1}}
	if prefix := prefixOf(token.Term); prefix != "" {
		variants = append(variants, variant{term: prefix, confidence: prefixConfidence})
	}
	for _, c := range concepts {
		if c.From == at && c.To == at+1 {
			variants = append(variants, variant{term: c.Term, confidence: synonymConfidence})
		} else if c.From <= at && at < c.To {
			variants = append(variants, variant{term: c.Term, confidence: phraseConfidence})
		}
	}
	return variants
}

// addCorrections adds a corrected spelling to each word that no page has in any variant.
func (v *version) addCorrections(ctx context.Context, q *query) error {
	for i, w := range q.words {
		if slices.ContainsFunc(w.variants, variant.occurs) {
			continue
		}
		term, err := v.correctSpelling(ctx, w.token)
		if err != nil {
			return err
		}
		if corrected := (words.Token{Term: term}); term != "" {
			for _, r := range variantsOf(corrected, 0, words.Concepts([]words.Token{corrected})) {
				q.words[i].variants = append(q.words[i].variants, variant{term: r.term, confidence: r.confidence * phraseConfidence})
			}
		}
	}
	return v.loadPostings(ctx, q)
}

// occurs reports whether any page, in either language, has the variant as a whole word or concept.
func (r variant) occurs() bool {
	return !strings.HasSuffix(r.term, prefixMark) && slices.ContainsFunc(r.fields, func(fields uint8) bool { return fields != 0 })
}

// setWeight sets a word's weight from the IDF of its commonest variant, since slang is rare even when the thing it names is common.
func (v *version) setWeight(w *word) {
	pages, hintWeight := 0.0, 0.0
	for _, r := range w.variants {
		if r.hint {
			hintWeight = max(hintWeight, r.confidence*v.idf(float64(r.pages)))
		} else {
			pages = max(pages, float64(r.pages)*r.confidence*r.confidence)
		}
	}
	w.weight = max(v.idf(pages), hintWeight)
	for i, r := range w.variants {
		if r.hint { // a common hint must not score with a rare word's weight
			w.variants[i].confidence *= min(1, v.idf(float64(r.pages))/w.weight)
		}
	}
}

// idf is BM25's inverse document frequency, flattened at the top because a question's rarest words are often incidental.
func (v *version) idf(pages float64) float64 {
	const floor, power = 0.001, 0.85
	all := float64(len(v.pages))
	if pages == 0 { // a word that matches nothing must not outweigh the words that do
		pages = all / 20
	}
	return math.Pow(math.Log(1+all/2/(pages+0.5+all*floor)), power)
}

// relevance is BM25F, from 0 to 1.
func (q *query) relevance(at int32) float64 {
	const saturation = 2 // k1: the weighted count at which a word gets half of its greatest score
	score := 0.0
	for _, w := range q.words {
		own, best := float64(w.variants[0].count[at]), 0.0
		for _, r := range w.variants {
			switch count := float64(r.count[at]); {
			case count == 0:
			case r.hint:
				best = max(best, r.confidence*count/(count+saturation))
			default:
				count = own + r.confidence*(count-own)
				best = max(best, count/(count+saturation))
			}
		}
		score += w.weight * best
	}
	return score
}

// coverage is the share of the query that a page has in any of the fields.
func (q *query) coverage(at int32, fields ...field) float64 {
	var mask uint8
	for _, f := range fields {
		mask |= 1 << f
	}
	share := 0.0
	for _, w := range q.words {
		confidence := 0.0
		for _, r := range w.variants {
			if r.fields[at]&mask != 0 {
				confidence = max(confidence, r.confidence)
			}
		}
		share += w.weight * confidence
	}
	return share
}
