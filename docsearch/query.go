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
	term       string
	postings   postings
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
	terms  termTable

	data      searchData
	relevance relevance
}

func (v *version) analyse(ctx context.Context, data searchData, text, lang string) (*query, error) {
	const fillerWeight = 0.25
	tokens := words.Tokens(text)
	concepts := words.Concepts(tokens)
	q := &query{lang: lang, words: wordsOf(tokens, concepts), intent: intentOf(text, concepts), data: data}
	for i := range q.words {
		if err := v.loadWord(ctx, data, &q.words[i]); err != nil {
			return nil, err
		}
	}
	total := 0.0
	for i := range q.words {
		w := &q.words[i]
		if v.setWeight(w, lang); words.IsFiller(w.token.Word) && q.intent[kindReference] < 1 {
			w.weight *= fillerWeight
		}
		for _, r := range w.variants {
			q.terms.add(hashTerm(r.term), i, r.confidence)
		}
		total += w.weight
	}
	for i := range q.words {
		q.words[i].weight /= total
	}
	q.relevance = v.relevanceOf(q)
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

// loadWord reads the postings of a word's variants. If no page has any of them, it adds those of a corrected spelling.
func (v *version) loadWord(ctx context.Context, data searchData, w *word) error {
	if err := loadPostings(ctx, data, w.variants); err != nil || slices.ContainsFunc(w.variants, variant.occurs) {
		return err
	}
	term, err := v.correctSpelling(ctx, w.token)
	if err != nil || term == "" {
		return err
	}
	corrected, loaded := words.Token{Term: term}, len(w.variants)
	for _, r := range variantsOf(corrected, 0, words.Concepts([]words.Token{corrected})) {
		w.variants = append(w.variants, variant{term: r.term, confidence: r.confidence * phraseConfidence})
	}
	return loadPostings(ctx, data, w.variants[loaded:])
}

func loadPostings(ctx context.Context, data searchData, variants []variant) (err error) {
	for i := range variants {
		if variants[i].postings, err = data.postings(ctx, variants[i].term); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// occurs reports whether any page, in either language, has the variant as a whole word or concept.
func (r variant) occurs() bool {
	return !strings.HasSuffix(r.term, prefixMark) && r.postings.len() > 0
}

// setWeight sets a word's weight from the IDF of its commonest variant, since slang is rare even when the thing it names is common.
func (v *version) setWeight(w *word, lang string) {
	pages, hintWeight, language := 0.0, 0.0, v.languages[lang]
	for _, r := range w.variants {
		if r.hint {
			hintWeight = max(hintWeight, r.confidence*v.idf(language.count(r.postings)))
		} else {
			pages = max(pages, language.count(r.postings)*r.confidence*r.confidence)
		}
	}
	w.weight = max(v.idf(pages), hintWeight)
	for i, r := range w.variants {
		if r.hint { // a common hint must not score with a rare word's weight
			w.variants[i].confidence *= min(1, v.idf(language.count(r.postings))/w.weight)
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
