package docsearch

import (
	"context"
	"math"
	"slices"
	"strings"

	"yclens/internal/words"
)

// mostWords is how many different words of a query count.
const mostWords = 32

// How much another name for a word counts, next to the word itself.
const (
	synonymTrust = 0.7
	phraseTrust  = 0.9
	rootTrust    = 0.4
	hintTrust    = 0.8
)

// reading is one term that can stand for a word of the query.
type reading struct {
	*postings
	term  string
	trust float64
	// hint marks a reading that may be wrong: however often a page has it, it earns no more than its trust.
	hint bool
}

// word is one word of the query with its readings, itself first.
type word struct {
	token    words.Token
	readings []reading
	weight   float64 // its share of the query
}

// query is a question analysed against one version of the index.
type query struct {
	lang   string
	words  []word
	intent intent
	// byHash says which words a trace's term stands for, and how surely.
	byHash map[uint32][]wordMatch
}

type wordMatch struct {
	word  int
	trust float64
}

func (v *version) analyse(ctx context.Context, text, lang string) (*query, error) {
	const fillerWorth = 0.25
	tokens := words.Tokens(text)
	concepts := words.Concepts(tokens)
	q := &query{lang: lang, words: wordsOf(tokens, concepts), intent: intentOf(text, concepts), byHash: map[uint32][]wordMatch{}}
	if err := v.load(ctx, q); err != nil {
		return nil, err
	}
	if err := v.correct(ctx, q); err != nil {
		return nil, err
	}
	total := 0.0
	for i := range q.words {
		w := &q.words[i]
		if v.weigh(w); words.IsFiller(w.token.Word) && q.intent[kindReference] < 1 {
			w.weight *= fillerWorth
		}
		for _, r := range w.readings {
			q.byHash[hashTerm(r.term)] = append(q.byHash[hashTerm(r.term)], wordMatch{i, r.trust})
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
		if len(all) == mostWords || slices.ContainsFunc(all, func(w word) bool { return w.token.Term == token.Term }) {
			continue
		}
		w := word{token: token, readings: readingsOf(token, i, concepts)}
		for _, hint := range hints {
			if hint.From <= i && i < hint.To {
				w.readings = append(w.readings, reading{term: hint.Term, trust: hintTrust, hint: true})
			}
		}
		all = append(all, w)
	}
	return all
}

func readingsOf(token words.Token, at int, concepts []words.Concept) []reading {
	readings := []reading{{term: token.Term, trust: 1}}
	if root := rootOf(token.Term); root != "" {
		readings = append(readings, reading{term: root, trust: rootTrust})
	}
	for _, c := range concepts {
		if c.From == at && c.To == at+1 {
			readings = append(readings, reading{term: c.Term, trust: synonymTrust})
		} else if c.From <= at && at < c.To {
			readings = append(readings, reading{term: c.Term, trust: phraseTrust})
		}
	}
	return readings
}

// correct adds the likely meaning of each word that no page has under any name.
func (v *version) correct(ctx context.Context, q *query) error {
	for i, w := range q.words {
		if slices.ContainsFunc(w.readings, reading.occurs) {
			continue
		}
		term, err := v.respell(ctx, w.token)
		if err != nil {
			return err
		}
		if meant := (words.Token{Term: term}); term != "" {
			for _, r := range readingsOf(meant, 0, words.Concepts([]words.Token{meant})) {
				q.words[i].readings = append(q.words[i].readings, reading{term: r.term, trust: r.trust * phraseTrust})
			}
		}
	}
	return v.load(ctx, q)
}

// occurs reports whether any page, in either language, has the reading as a whole word or concept.
func (r reading) occurs() bool {
	return !strings.HasSuffix(r.term, rootMark) && slices.ContainsFunc(r.fields, func(fields uint8) bool { return fields != 0 })
}

// weigh sets a word's weight by how rare its meaning is: slang is rare, but what it names is not.
func (v *version) weigh(w *word) {
	pages, rarestHint := 0.0, 0.0
	for _, r := range w.readings {
		if r.hint {
			rarestHint = max(rarestHint, r.trust*v.rarity(float64(r.pages)))
		} else {
			pages = max(pages, float64(r.pages)*r.trust*r.trust)
		}
	}
	w.weight = max(v.rarity(pages), rarestHint)
	for i, r := range w.readings {
		if r.hint { // a common word must not earn a rare one's weight
			w.readings[i].trust *= min(1, v.rarity(float64(r.pages))/w.weight)
		}
	}
}

// rarity is BM25's inverse document frequency, levelled off, since the rarest words of a question are often chance ones.
func (v *version) rarity(pages float64) float64 {
	const floor, power = 0.001, 0.85
	all := float64(len(v.pages))
	if pages == 0 { // it cannot be found, and should not drown the words that can
		pages = all / 20
	}
	return math.Pow(math.Log(1+all/2/(pages+0.5+all*floor)), power)
}

// relevance is BM25F, from 0 to 1.
func (q *query) relevance(at int32) float64 {
	const saturation = 2 // k1: the weighted count at which a word earns half its worth
	score := 0.0
	for _, w := range q.words {
		own, best := float64(w.readings[0].count[at]), 0.0
		for _, r := range w.readings {
			switch count := float64(r.count[at]); {
			case count == 0:
			case r.hint:
				best = max(best, r.trust*count/(count+saturation))
			default:
				count = own + r.trust*(count-own)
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
		trust := 0.0
		for _, r := range w.readings {
			if r.fields[at]&mask != 0 {
				trust = max(trust, r.trust)
			}
		}
		share += w.weight * trust
	}
	return share
}
