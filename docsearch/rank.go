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
	// Known for every page that has a word of the query.
	byRelevance signal = iota
	byTwin             // the relevance of the page's translation
	byPopularity
	byStanding  // of the page's service
	byOwnSource // makes up for the links and translations that a company's pages lack
	byLinkList
	byAskedReference
	byAskedPricing
	byAskedLimits
	byAskedTrouble

	// Measured for the shortlist only.
	byCoverage
	byTitleCoverage
	byLabelCoverage
	byAnchorCoverage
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

// weights were fitted to practice questions by a softmax over each one's shortlist, and rounded.
// Those that the questions seldom touch (own sources, exact titles, asking for the reference) were set by trying examples.
var weights = [signalCount]float64{
	byRelevance: 19, byTwin: 4.5, byPopularity: 1.8, byStanding: 3.8, byOwnSource: 25, byLinkList: -2.5,
	byAskedReference: 7, byAskedPricing: 1.2, byAskedLimits: 1.6, byAskedTrouble: 1.3,
	byCoverage: 2.9, byTitleCoverage: 0.9, byLabelCoverage: 1.5, byAnchorCoverage: 0.6, byContextCoverage: 2.8,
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

// shortlist is how many pages are scored in full.
const shortlist = 32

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
		if c := v.firstLook(q, int32(i), relevance); len(best) < shortlist || c.score > best[shortlist-1].score {
			place := sort.Search(len(best), func(j int) bool { return best[j].score < c.score })
			best = slices.Insert(best[:min(len(best), shortlist-1)], place, c)
		}
	}
	err := parallel.Run(ctx, len(best), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error { return v.closeLook(q, &best[i]) })
	if err != nil {
		return nil, err
	}
	v.weighServices(q, best)
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return best, nil
}

func (v *version) firstLook(q *query, at int32, relevance float64) candidate {
	p, c := &v.pages[at], candidate{at: at}
	c.signals[byRelevance], c.signals[byTwin] = relevance, relevance/2
	if p.twin >= 0 {
		c.signals[byTwin] = q.relevance(p.twin)
	}
	c.signals[byPopularity], c.signals[byStanding] = p.popularity, p.serviceStanding
	if p.Source != OfficialSource {
		c.signals[byOwnSource] = relevance * relevance // squared, so that a chance word earns nothing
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

func (v *version) closeLook(q *query, c *candidate) error {
	p := &v.pages[c.at]
	trace, err := v.stored(p, storedTrace)
	if err != nil {
		return err
	}
	c.match = q.scan(trace)
	s := &c.signals
	s[byCoverage] = q.coverage(c.at, inTitle, inSummary, inPlace, inHeadings, inAnchors, inProse, inCode)
	s[byTitleCoverage] = q.coverage(c.at, inTitle)
	s[byLabelCoverage] = q.coverage(c.at, inTitle, inSummary, inPlace, inHeadings, inAnchors)
	s[byAnchorCoverage] = q.coverage(c.at, inAnchors)
	s[byContextCoverage] = q.coverage(c.at, inContexts)
	if q.isTitle(trace) {
		s[byExactTitle] = 1
	}
	s[byTitleFit], s[byAdjacency] = q.headingFit(c.match, 0), c.match.adjacency
	for at, section := range c.match.sections {
		s[byHeadingFit] = max(s[byHeadingFit], q.headingFit(c.match, at))
		s[bySection] = max(s[bySection], q.sectionScore(c.match, at, 2))
		s[byLine] = max(s[byLine], section.bestLine)
	}
	s[byServiceNamed] = q.names(p.service)
	c.sum()
	return nil
}

// names is 1 if the query names the service, as in "postgres" for managed-postgresql.
func (q *query) names(service string) float64 {
	named := 0.0
	eachTerm(strings.TrimPrefix(service, "managed-"), func(term string, _ bool) {
		if len(q.byHash[hashTerm(term)]) > 0 {
			named = 1
		}
	})
	return named
}

// weighServices favours the service that the query's words are typical of, and that the good candidates agree on.
func (v *version) weighServices(q *query, candidates []candidate) {
	typical := v.typicalServices(q)
	votes, total := map[string]float64{}, 0.0
	for _, c := range candidates {
		vote := math.Exp(c.score / 3.5)
		votes[v.pages[c.at].service] += vote
		total += vote
	}
	for i := range candidates {
		c, service := &candidates[i], v.pages[candidates[i].at].service
		c.signals[byServiceWords], c.signals[byServiceVote] = typical[service], votes[service]/total
		c.sum()
	}
}

// typicalServices gives each service the log of how much likelier its pages are than all pages to have the query's words.
func (v *version) typicalServices(q *query) map[string]float64 {
	const smoothing = 30 // pages
	type tally struct {
		pages float64
		has   found
	}
	var all tally
	services := map[string]*tally{}
	for _, at := range v.speaking[q.lang] {
		p := &v.pages[at]
		if p.kind == kindReference {
			continue
		}
		service := services[p.service]
		if service == nil {
			service = &tally{}
			services[p.service] = service
		}
		service.pages++
		all.pages++
		for i, w := range q.words {
			has := float32(0)
			for _, r := range w.readings {
				if count := r.count[at]; count > 0 {
					has = max(has, float32(r.trust)*count/(count+1))
				}
			}
			service.has[i] += has
			all.has[i] += has
		}
	}
	typical := make(map[string]float64, len(services))
	for name, service := range services {
		for i, w := range q.words {
			usual := (float64(all.has[i]) + 0.1) / all.pages
			typical[name] += w.weight * math.Log((float64(service.has[i])/usual+smoothing)/(service.pages+smoothing))
		}
	}
	return typical
}
