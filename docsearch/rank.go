package docsearch

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sort"
	"strings"

	"yclens/internal/parallel"
)

// signal is one measure of how well a page suits a query. A page's score is the weighted sum of its signals.
type signal int

const (
	// Computed in the first pass, for every page that has a word of the query.
	byRelevance   signal = iota
	byTranslation        // the relevance of the page's translation
	byPopularity
	byServicePopularity // of the page's service
	byOwnSource         // compensates for the links and translations that a company's pages lack
	byLinkList
	byAskedReference
	byAskedPricing
	byAskedLimits
	byAskedTrouble

	// Computed in the second pass, for the shortlist only.
	byCoverage
	byTitleCoverage
	byLabelCoverage
	byLinkTextCoverage
	byContextCoverage
	byExactTitle
	byTitleFit
	byHeadingFit
	bySection
	byLine
	byAdjacency
	byServiceNamed
	byServiceWords
	byServiceVote

	byKind      // and one more for each kind
	signalCount = byKind + signal(kindCount)
)

// weights were fitted to tuning questions by a softmax over each question's shortlist, and rounded. Those that the
// questions seldom exercise (own sources, exact titles, asking for the reference) were set by trying examples.
var weights = [signalCount]float64{
	byRelevance: 19, byTranslation: 4.5, byPopularity: 1.8, byServicePopularity: 3.8, byOwnSource: 25, byLinkList: -2.5,
	byAskedReference: 7, byAskedPricing: 1.2, byAskedLimits: 1.6, byAskedTrouble: 1.3,
	byCoverage: 2.9, byTitleCoverage: 0.9, byLabelCoverage: 1.5, byLinkTextCoverage: 0.6, byContextCoverage: 2.8,
	byExactTitle: 4, byTitleFit: 3.5, byHeadingFit: 0.6, bySection: 3.6, byLine: 1.5, byAdjacency: 1.6,
	byServiceNamed: 1.5, byServiceWords: 1.2, byServiceVote: 1.6,

	byKind + signal(kindReference):       -4.8,
	byKind + signal(kindHistory):         -2.3,
	byKind + signal(kindPricing):         -1,
	byKind + signal(kindTutorial):        -0.9,
	byKind + signal(kindTroubleshooting): 0.7,
}

var askedSignals = map[kind]signal{
	kindReference: byAskedReference, kindPricing: byAskedPricing, kindLimits: byAskedLimits, kindTroubleshooting: byAskedTrouble,
}

// shortlistSize is how many pages are scored in full.
const shortlistSize = 32

type candidate struct {
	at      int32
	signals [signalCount]float64
	score   float64
	match   pageMatch
}

func (c *candidate) sum() {
	c.score = 0
	for s := range c.signals {
		c.score += weights[s] * c.signals[s]
	}
}

// rank returns the best of the eligible pages, best first.
func (v *version) rank(ctx context.Context, q *query, eligible func(*page) bool) ([]candidate, error) {
	var best []candidate
	for i := range v.pages {
		if !eligible(&v.pages[i]) {
			continue
		}
		relevance := q.relevance(int32(i))
		if relevance == 0 {
			continue
		}
		if c := v.firstPass(q, int32(i), relevance); len(best) < shortlistSize || c.score > best[shortlistSize-1].score {
			place := sort.Search(len(best), func(j int) bool { return best[j].score < c.score })
			best = slices.Insert(best[:min(len(best), shortlistSize-1)], place, c)
		}
	}
	err := parallel.Run(ctx, len(best), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error { return v.secondPass(q, &best[i]) })
	if err != nil {
		return nil, err
	}
	v.scoreServices(q, best)
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return best, nil
}

func (v *version) firstPass(q *query, at int32, relevance float64) candidate {
	p, c := &v.pages[at], candidate{at: at}
	c.signals[byRelevance], c.signals[byTranslation] = relevance, relevance/2
	if p.translation >= 0 {
		c.signals[byTranslation] = q.relevance(p.translation)
	}
	c.signals[byPopularity], c.signals[byServicePopularity] = p.popularity, p.servicePopularity
	if p.Source != OfficialSource {
		c.signals[byOwnSource] = relevance * relevance // squared, so that one incidental word adds almost nothing
	}
	c.signals[byLinkList] = min(max(float64(p.LinkShare)-0.3, 0)/0.4, 1)
	if p.kind == kindReference && strings.HasSuffix(p.Path, "/index") { // a table of methods
		c.signals[byLinkList] = 1
	}
	c.signals[byKind+signal(p.kind)] = 1
	if asked := q.intent[p.kind]; asked > 0 {
		c.signals[askedSignals[p.kind]] = asked
	}
	c.sum()
	return c
}

func (v *version) secondPass(q *query, c *candidate) error {
	p := &v.pages[c.at]
	sequence, err := v.stored(p, storedSequence)
	if err != nil {
		return err
	}
	c.match = q.scan(sequence)
	s := &c.signals
	s[byCoverage] = q.coverage(c.at, inTitle, inSummary, inLocation, inHeadings, inLinkTexts, inProse, inCode)
	s[byTitleCoverage] = q.coverage(c.at, inTitle)
	s[byLabelCoverage] = q.coverage(c.at, inTitle, inSummary, inLocation, inHeadings, inLinkTexts)
	s[byLinkTextCoverage] = q.coverage(c.at, inLinkTexts)
	s[byContextCoverage] = q.coverage(c.at, inLinkContexts)
	if q.isTitle(sequence) {
		s[byExactTitle] = 1
	}
	s[byTitleFit], s[byAdjacency] = q.headingFit(c.match, 0), c.match.adjacency
	for at, section := range c.match.sections {
		s[byHeadingFit] = max(s[byHeadingFit], q.headingFit(c.match, at))
		s[bySection] = max(s[bySection], q.sectionScore(c.match, at, 2))
		s[byLine] = max(s[byLine], section.bestLine)
	}
	s[byServiceNamed] = q.namesService(p.service)
	c.sum()
	return nil
}

// namesService is 1 if the query names the service, as in "postgres" for managed-postgresql.
func (q *query) namesService(service string) float64 {
	named := 0.0
	eachTerm(strings.TrimPrefix(service, "managed-"), func(term string, _ bool) {
		if len(q.byHash[hashTerm(term)]) > 0 {
			named = 1
		}
	})
	return named
}

// scoreServices favours the services that the query's words are typical of, and those that most good candidates belong to.
func (v *version) scoreServices(q *query, candidates []candidate) {
	affinity := v.serviceAffinities(q)
	votes, total := map[string]float64{}, 0.0
	for _, c := range candidates {
		vote := math.Exp(c.score / 3.5)
		votes[v.pages[c.at].service] += vote
		total += vote
	}
	for i := range candidates {
		c, service := &candidates[i], v.pages[candidates[i].at].service
		c.signals[byServiceWords], c.signals[byServiceVote] = affinity[service], votes[service]/total
		c.sum()
	}
}

// serviceAffinities returns, for each service, the log of how much more often its pages have the query's words than all pages do.
func (v *version) serviceAffinities(q *query) map[string]float64 {
	const smoothing = 30 // pages
	type serviceCounts struct {
		pages float64
		has   wordScores
	}
	var all serviceCounts
	services := map[string]*serviceCounts{}
	for _, at := range v.byLanguage[q.lang] {
		p := &v.pages[at]
		if p.kind == kindReference {
			continue
		}
		service := services[p.service]
		if service == nil {
			service = &serviceCounts{}
			services[p.service] = service
		}
		service.pages++
		all.pages++
		for i, w := range q.words {
			has := float32(0)
			for _, r := range w.variants {
				if count := r.count[at]; count > 0 {
					has = max(has, float32(r.confidence)*count/(count+1))
				}
			}
			service.has[i] += has
			all.has[i] += has
		}
	}
	affinity := make(map[string]float64, len(services))
	for name, service := range services {
		for i, w := range q.words {
			usual := (float64(all.has[i]) + 0.1) / all.pages
			affinity[name] += w.weight * math.Log((float64(service.has[i])/usual+smoothing)/(service.pages+smoothing))
		}
	}
	return affinity
}
