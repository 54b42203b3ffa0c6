package docsearch

import (
	"context"
	"math"
	"regexp"

	index "github.com/blevesearch/bleve_index_api"

	"yclens/internal/words"
)

// mostWords is how many different words of a query count; a set of them fits a uint32.
const mostWords = 32

// fieldRules says how much a match in each field counts, and how much less in a field longer than usual.
var fieldRules = [fieldCount]struct{ weight, usualLength, lengthEffect float64 }{
	inTitle:    {4, 5, 0.5},
	inSummary:  {1.5, 20, 0.5},
	inPlace:    {2, 14, 0.3},
	inHeadings: {2, 20, 0.6},
	inAnchors:  {1.5, 20, 0.6},
	inProse:    {0.6, 400, 0.7},
	inCode:     {0.2, 200, 0.7},
}

var (
	// saturation is BM25's k1: the weighted count at which a word earns half its worth.
	saturation = 2.0
	// How much another name for a word counts, next to the word itself.
	synonymTrust = 0.7
	rootTrust    = 0.4
	phraseTrust  = 0.9
)

// postings is where one term occurs, by position in version.pages.
type postings struct {
	count  []float32 // over all fields, weighted
	fields []uint8   // a bit for each field
	pages  int       // in the query's language
}

// reading is one term that can stand for a word of the query.
type reading struct {
	*postings
	term  string
	trust float64
}

// word is one word of the query with its readings, itself first.
type word struct {
	readings []reading
	weight   float64 // its share of the query, by rarity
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
	q := &query{lang: lang, byHash: map[uint32][]wordMatch{}}
	tokens := words.Tokens(text)
	concepts := words.Concepts(tokens)
	q.intent = intentOf(text, concepts)
	loaded, seen, total := map[string]*postings{}, map[string]bool{}, 0.0
	for i, token := range tokens {
		if seen[token.Term] || len(q.words) == mostWords {
			continue
		}
		seen[token.Term] = true
		w := word{readings: readingsOf(token, i, concepts)}
		if len(w.readings) == 1 || len(w.readings) == 2 && rootOf(token.Term) != "" {
			guess, err := v.respell(token)
			if err != nil {
				return nil, err
			}
			w.readings = append(w.readings, guess...)
		}
		pages := 0.0
		for j := range w.readings {
			r := &w.readings[j]
			if loaded[r.term] == nil {
				found, err := v.postings(ctx, r.term, lang)
				if err != nil {
					return nil, err
				}
				loaded[r.term] = found
			}
			r.postings = loaded[r.term]
			// Slang is rare, but what it names is not.
			pages = max(pages, float64(r.pages)*r.trust*r.trust)
			q.byHash[hashTerm(r.term)] = append(q.byHash[hashTerm(r.term)], wordMatch{len(q.words), r.trust})
		}
		if w.weight = v.rarity(pages); pages == 0 {
			w.weight = v.rarity(float64(len(v.pages)) / 10)
		}
		total += w.weight
		q.words = append(q.words, w)
	}
	for i := range q.words {
		q.words[i].weight /= total
	}
	return q, nil
}

var rarityFloor = 0.002
var rarityPower = 1.0

// rarity is BM25's inverse document frequency. It levels off, since the rarest words of a question are often chance ones.
func (v *version) rarity(pages float64) float64 {
	all := float64(len(v.pages))/2 + 1
	return math.Pow(math.Log(1+all/(pages+0.5+all*rarityFloor)), rarityPower)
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

func (v *version) postings(ctx context.Context, term, lang string) (*postings, error) {
	found := &postings{count: make([]float32, len(v.pages)), fields: make([]uint8, len(v.pages))}
	var doc index.TermFieldDoc
	for f, rule := range fieldRules {
		reader, err := v.reader.TermFieldReader(ctx, []byte(term), fieldNames[f], true, true, false)
		if err != nil {
			return nil, err
		}
		for {
			next, err := reader.Next(doc.Reset())
			if err != nil || next == nil {
				_ = reader.Close()
				if err != nil {
					return nil, err
				}
				break
			}
			at := v.byDoc[next.ID.Value()]
			if p := &v.pages[at]; found.fields[at] == 0 && (p.Lang == lang || p.anyLanguage) {
				found.pages++
			}
			length := 1 / (next.Norm * next.Norm)
			found.count[at] += float32(rule.weight * float64(next.Freq) / (1 - rule.lengthEffect + rule.lengthEffect*length/rule.usualLength))
			found.fields[at] |= 1 << f
		}
	}
	return found, ctx.Err()
}

// relevance is BM25F, from 0 to 1.
func (q *query) relevance(at int32) float64 {
	score := 0.0
	for _, w := range q.words {
		own, count := float64(w.readings[0].count[at]), 0.0
		for _, r := range w.readings {
			count = max(count, own+r.trust*(float64(r.count[at])-own))
		}
		score += w.weight * count / (count + saturation)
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

// intent is the kinds of page that a query asks for by its wording.
type intent [kindCount]bool

var (
	// A command, a flag, Service.Method, a field or constant name, or a word that names the reference.
	asksReference = regexp.MustCompile(`(^|\s)(yc [a-z]|--[a-z])|[A-Z]\w+[./][A-Za-z]{3}|[a-z]{3}[A-Z][a-z]+[A-Z]|\b[a-z]{3,}[A-Z][a-z]|[A-Z]{3}_[A-Z]{3}|` +
		`(?i:\b(grpc|rest|method|flags?|rpc|(error|status|response) codes?)\b|\bapi\b( [^g]|$)|метод|флаг|коды? (ошиб|ответ))`)
	asksTrouble = regexp.MustCompile(`(?i)\b(not|no|cannot|unable|stuck|denied|why|[45]\d\d)\b|n['’]t\b|(^|\s)(не|почему)\s`)
	asksLimits  = regexp.MustCompile(`(?i)\b(max|maximum|how many)\b|максим`)
)

var kindByConcept = map[string]kind{
	"~price": kindPricing, "~cost": kindPricing, "~free": kindPricing, "~charge": kindPricing, "~pay": kindPricing, "~money": kindPricing,
	"~limit": kindLimits, "~quota": kindLimits, "~error": kindTroubleshooting, "~fail": kindTroubleshooting,
}

func intentOf(text string, concepts []words.Concept) intent {
	var asked intent
	for _, c := range concepts {
		if k, ok := kindByConcept[c.Term]; ok {
			asked[k] = true
		}
	}
	asked[kindReference] = asksReference.MatchString(text)
	asked[kindTroubleshooting] = asked[kindTroubleshooting] || asksTrouble.MatchString(text)
	asked[kindLimits] = asked[kindLimits] || asksLimits.MatchString(text)
	return asked
}
