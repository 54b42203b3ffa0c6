// Package pricesearch finds SKUs by a few words in Russian or English.
//
// A price list has many SKUs that differ by one word, and a request leaves most words out. So the best SKU is the one that has
// the most of the request's words and the fewest that were not asked for, where words that people take for granted barely count.
package pricesearch

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"yclens/internal/lists"
	"yclens/internal/words"
)

// SKU is an entry of the price list.
type SKU struct{ ID, Name, Service string }

// Match says how far the first result can be trusted.
type Match int

// The kinds of match.
const (
	Partial   Match = iota // it lacks some word of the query
	Ambiguous              // it has them all, but so do others that fit about as well
	Sure
)

// Result has positions in the list, best first.
type Result struct {
	Found []int
	Match Match
}

const (
	// A word of the query counts as much as this many words that were not asked for.
	askedWeight = 6
	// unsaidWeight is that of a word that goes without saying. Any other word that was not asked for weighs 1.
	unsaidWeight = 0.02
	// A sure match leads the next by at least this much.
	sureLead = 0.5
	// Even the only match is not sure if more of its name than this was not asked for.
	maxUnasked = 2.5
	// One word that more SKUs than this have, such as "storage", names none of them.
	maxOneWordHits = 10
	// maxQueryBytes is twice the longest name.
	maxQueryBytes = 400
)

// A word is the terms by which one word can match: its stem, and the concepts that it is a part of.
type word []string

func (w word) in(terms map[string]bool) bool {
	return slices.ContainsFunc(w, func(term string) bool { return terms[term] })
}

type entry struct {
	SKU
	name   []word
	weight []float64       // of each word of the name, if it is not asked for
	terms  map[string]bool // of the name, the service, and what the name implies
}

// Index is a price list made ready for search.
type Index struct {
	entries []entry
	known   map[string]bool
}

// NewIndex indexes a price list.
func NewIndex(skus []SKU) Index {
	index := Index{known: map[string]bool{}}
	for _, sku := range skus {
		tokens := tokensOf(sku.Name)
		e := entry{SKU: sku, name: wordsOf(tokens), weight: slices.Repeat([]float64{1}, len(tokens))}
		e.terms = termsOf(slices.Concat(e.name, wordsOf(tokensOf(sku.Service))))
		for _, phrase := range unsaid().Concepts(tokens) {
			for i := phrase.From; i < phrase.To; i++ {
				e.weight[i] = unsaidWeight
			}
		}
		for _, rule := range implications() {
			if rule.when.MatchString(sku.Name) {
				for _, term := range rule.terms {
					e.terms[term] = true
				}
			}
		}
		for term := range e.terms {
			index.known[term] = true
		}
		index.entries = append(index.entries, e)
	}
	return index
}

// Search returns the SKU whose id or whole name is the query, or else those that have the most of its words.
func (x Index) Search(query string) Result {
	query = strings.TrimSpace(query[:min(len(query), maxQueryBytes)])
	if at := slices.IndexFunc(x.entries, func(e entry) bool { return strings.EqualFold(e.ID, query) }); at >= 0 {
		return Result{[]int{at}, Sure}
	}
	asked := x.parse(query)
	askedTerms := termsOf(asked)
	type hit struct {
		at, matched int
		unasked     float64
	}
	var hits []hit
	for at, e := range x.entries {
		h := hit{at: at, matched: len(lists.Filter(asked, func(w word) bool { return w.in(e.terms) }))}
		if h.matched == 0 {
			continue
		}
		for i, w := range e.name {
			if !w.in(askedTerms) {
				h.unasked += e.weight[i]
			}
		}
		if slices.Equal(strings.Fields(strings.ToLower(e.Name)), strings.Fields(strings.ToLower(query))) {
			h.unasked = -1
		}
		hits = append(hits, h)
	}
	if len(hits) == 0 {
		return Result{}
	}
	most := slices.MaxFunc(hits, func(a, b hit) int { return a.matched - b.matched }).matched
	score := func(h hit) float64 { return askedWeight*float64(h.matched) - h.unasked }
	slices.SortFunc(hits, func(a, b hit) int {
		if most == len(asked) && (a.matched == most) != (b.matched == most) {
			return b.matched - a.matched
		}
		return cmp.Or(cmp.Compare(score(b), score(a)), cmp.Compare(x.entries[a.at].Name, x.entries[b.at].Name))
	})
	best := hits[0]
	hits = lists.Filter(hits, func(h hit) bool { return h.matched >= best.matched })
	result := Result{Found: lists.Map(hits, func(h hit) int { return h.at }), Match: Ambiguous}
	switch {
	case best.matched < len(asked) || best.unasked >= 0 && amount.MatchString(query):
		result.Match = Partial
	case len(hits) == 1:
		if best.unasked <= maxUnasked {
			result.Match = Sure
		}
	case best.unasked <= 0 && hits[1].unasked > best.unasked:
		result.Match = Sure
	case best.unasked < 1 && hits[1].unasked-best.unasked >= sureLead && (len(asked) > 1 || len(hits) <= maxOneWordHits):
		result.Match = Sure
	}
	return result
}

// amount is a size in a query, such as "500 GB". It belongs in the quantity, and would match the names of servers' disks.
var amount = regexp.MustCompile(`(?i)(^|\s)\d+([.,]\d+)?\s*([gt]i?b|[гт]б|(giga|tera)bytes?|(гига|тера)байт\pL*)($|[\s,.?])`)

// duration is the length of a rental or a commitment. Without the number, "month" only says what the price is for.
var duration = regexp.MustCompile(`(?:^|\s)(?:1|3|6|12|one|six)[ -](month|месяц)`)

// parse returns the words of a query that say which SKU is meant.
func (x Index) parse(query string) (asked []word) {
	query = strings.ToLower(amount.ReplaceAllString(query, " "))
	tokens := tokensOf(query)
	skip := make([]bool, len(tokens))
	for _, phrase := range phrasing().Concepts(tokens) {
		for i := phrase.From; i < phrase.To; i++ {
			skip[i] = true
		}
	}
	for _, span := range duration.FindAllStringSubmatchIndex(query, -1) {
		for i, token := range tokens {
			skip[i] = skip[i] && token.Start != span[2]
		}
	}
	for i, w := range wordsOf(tokens) {
		if skip[i] || words.IsFiller(tokens[i].Word) && !w.in(x.known) {
			continue
		}
		if !w.in(x.known) && words.IsCyrillic(tokens[i].Word) {
			w = append(w, words.Stem(words.ToLatin(tokens[i].Word)), words.Stem(words.ToLatin(tokens[i].Term)))
		}
		asked = append(asked, w)
	}
	return asked
}

// tokensOf keeps a name such as DataLens whole: its parts would match other SKUs.
func tokensOf(text string) []words.Token { return words.Tokens(strings.ToLower(text)) }

func wordsOf(tokens []words.Token) []word {
	all := lists.Map(tokens, func(t words.Token) word { return word{t.Term} })
	for _, concept := range slices.Concat(words.Concepts(tokens), synonyms().Concepts(tokens)) {
		for i := concept.From; i < concept.To; i++ {
			all[i] = append(all[i], concept.Term)
		}
	}
	return all
}

func termsOf(all []word) map[string]bool {
	terms := map[string]bool{}
	for _, term := range slices.Concat(all...) {
		terms[term] = true
	}
	return terms
}

var (
	//go:embed synonyms.txt
	synonymsFile string
	//go:embed unsaid.txt
	unsaidFile string
	//go:embed phrasing.txt
	phrasingFile string
	//go:embed implied.txt
	impliedFile string

	synonyms = sync.OnceValue(func() words.Vocabulary { return words.NewVocabulary(synonymsFile) })
	unsaid   = sync.OnceValue(func() words.Vocabulary { return words.NewVocabulary(unsaidFile) })
	phrasing = sync.OnceValue(func() words.Vocabulary { return words.NewVocabulary(phrasingFile) })
)

// An implication gives further terms to the SKUs whose names match.
type implication struct {
	when  *regexp.Regexp
	terms []string
}

var implications = sync.OnceValue(func() (rules []implication) {
	for line := range words.Lines(impliedFile) {
		pattern, text, _ := strings.Cut(line, " => ")
		rules = append(rules, implication{regexp.MustCompile(pattern), slices.Concat(wordsOf(tokensOf(text))...)})
	}
	return rules
})
