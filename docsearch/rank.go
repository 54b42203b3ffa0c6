package docsearch

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// signal is one measure of how well a page suits a query. A page's score is the weighted sum of its signals.
type signal int

const (
	// Known for every page that has a word of the query.
	byRelevance signal = iota
	byTwin
	byPopularity
	byStanding
	byLinkList
	byAskedReference
	byAskedPricing
	byAskedLimits
	byAskedTrouble
	// Measured for the best candidates only.
	byCoverage
	byTitleCoverage
	byLabelCoverage
	byAnchorCoverage
	byTitleFit
	byHeadingFit
	bySection
	byLine
	byAdjacency
	byLength
	byServiceVote
	byServiceNamed
	byKind      // and one more for each kind
	signalCount = byKind + signal(kindCount)
)

var weights = [signalCount]float64{
	byRelevance: 10, byTwin: 1, byPopularity: 0.8, byStanding: 1, byLinkList: -2,
	byAskedReference: 2, byAskedPricing: 1.2, byAskedLimits: 1, byAskedTrouble: 0.4,
	byCoverage: 1, byTitleCoverage: 0.5, byLabelCoverage: 0.5, byTitleFit: 1, byHeadingFit: 1, bySection: 3, byLine: 1, byAdjacency: 1,
	byServiceVote: 1, byServiceNamed: 0.5,
	byKind + signal(kindReference): -2.5, byKind + signal(kindHistory): -1.5, byKind + signal(kindTutorial): -0.4,
	byKind + signal(kindConcept): 0.2, byKind + signal(kindHowTo): 0.2,
}

var askedSignals = map[kind]signal{
	kindReference: byAskedReference, kindPricing: byAskedPricing, kindLimits: byAskedLimits, kindTroubleshooting: byAskedTrouble,
}

// shortlist is how many pages are scored in full.
var shortlist = 50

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
func (v *version) rank(q *query, eligible func(*page) bool) ([]candidate, error) {
	type rough struct {
		at    int32
		score float64
	}
	var all []rough
	for i := range v.pages {
		if at := int32(i); eligible(&v.pages[i]) {
			if relevance := q.relevance(at); relevance > 0 {
				all = append(all, rough{at, v.firstLook(q, at, relevance).score})
			}
		}
	}
	slices.SortFunc(all, func(a, b rough) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.at, b.at)) })
	best := make([]candidate, min(len(all), shortlist))
	for i := range best {
		best[i] = v.firstLook(q, all[i].at, q.relevance(all[i].at))
		if err := v.closeLook(q, &best[i]); err != nil {
			return nil, err
		}
	}
	v.voteForServices(best)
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
	c.signals[byLinkList] = min(max(float64(p.LinkShare)-0.3, 0)/0.4, 1)
	c.signals[byKind+signal(p.kind)] = 1
	if q.intent[p.kind] {
		c.signals[askedSignals[p.kind]] = 1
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
	s[byTitleFit], s[byAdjacency] = q.headingFit(c.match, 0), c.match.adjacency
	for at, section := range c.match.sections {
		s[byHeadingFit] = max(s[byHeadingFit], q.headingFit(c.match, at))
		s[bySection] = max(s[bySection], q.sectionScore(c.match, at, 2))
		s[byLine] = max(s[byLine], section.bestLine)
	}
	s[byLength] = math.Log(float64(len(trace))) / 10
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

// voteForServices favours the service that the good candidates agree on.
func (v *version) voteForServices(candidates []candidate) {
	votes, total := map[string]float64{}, 0.0
	for _, c := range candidates {
		vote := math.Exp(c.score / 2)
		votes[v.pages[c.at].service] += vote
		total += vote
	}
	for i := range candidates {
		c := &candidates[i]
		c.signals[byServiceVote] = votes[v.pages[c.at].service] / total
		c.sum()
	}
}
