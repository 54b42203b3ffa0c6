package docsearch

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// A page's score is a weighted sum of signals, most of them from 0 to 1. The weights were fitted to tuning questions by a softmax
// over each question's shortlist, and rounded. Those that the questions seldom exercise (own sources, exact titles, asking for the
// reference) were set by trying examples.
const (
	// The prior, which does not depend on the query.
	popularityWeight        = 1.8
	servicePopularityWeight = 3.8
	linkListWeight          = -2.5

	// The first pass, over every page that has a word of the query.
	relevanceWeight   = 19
	translationWeight = 4.5 // the relevance of the page's translation
	ownSourceWeight   = 25  // compensates for the links and translations that a company's pages lack

	// The second pass, over the shortlist.
	coverageWeight         = 2.9
	titleCoverageWeight    = 0.9
	labelCoverageWeight    = 1.5
	linkTextCoverageWeight = 0.6
	contextCoverageWeight  = 2.8
	exactTitleWeight       = 4
	titleFitWeight         = 3.5
	headingFitWeight       = 0.6
	sectionWeight          = 3.6
	lineWeight             = 1.5
	adjacencyWeight        = 1.6
	serviceNamedWeight     = 1.5
	serviceAffinityWeight  = 1.2
	serviceVoteWeight      = 1.6
)

// What a page gets for its kind: always, and when the query asks for that kind.
var (
	kindWeights   = [kindCount]float64{kindReference: -4.8, kindHistory: -2.3, kindPricing: -1, kindTutorial: -0.9, kindTroubleshooting: 0.7}
	intentWeights = [kindCount]float64{kindReference: 7, kindPricing: 1.2, kindLimits: 1.6, kindTroubleshooting: 1.3}
)

// shortlistSize is how many pages are scored in full.
const shortlistSize = 32

type candidate struct {
	at       int32
	score    float64
	sequence []byte
}

// rank returns the best of the eligible pages, best first.
func (v *version) rank(q *query, eligible func(*page) bool) (_ []candidate, err error) {
	best := make([]candidate, 0, shortlistSize)
	for at, relevance := range q.relevance.byPage {
		if relevance == 0 {
			continue
		}
		p := &v.pages[at]
		if score := q.firstPass(p, float64(relevance)); (len(best) < shortlistSize || score > best[shortlistSize-1].score) && eligible(p) {
			place := sort.Search(len(best), func(j int) bool { return best[j].score < score })
			best = slices.Insert(best[:min(len(best), shortlistSize-1)], place, candidate{at: int32(at), score: score})
		}
	}
	match := pageMatch{sections: make([]sectionMatch, 0, 32)}
	for i := range best {
		c, p := &best[i], &v.pages[best[i].at]
		if c.sequence, err = q.data.sequence(p.id()); err != nil {
			return nil, err
		}
		match = q.scan(c.sequence, match.sections)
		c.score += q.coverageScore(c.at) + q.matchScore(match)
	}
	v.scoreServices(q, best)
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return best, nil
}

// priorScore takes the popularity of a page and of its service, from 0 to 1 by inbound links.
func priorScore(p *page, popularity, servicePopularity float64) float64 {
	linkList := min(max(float64(p.LinkShare)-0.3, 0)/0.4, 1)
	if p.kind == kindReference && strings.HasSuffix(p.Path, "/index") { // a table of methods
		linkList = 1
	}
	return popularityWeight*popularity + servicePopularityWeight*servicePopularity + linkListWeight*linkList + kindWeights[p.kind]
}

func (q *query) firstPass(p *page, relevance float64) float64 {
	translation := relevance / 2
	if p.translation >= 0 {
		translation = float64(q.relevance.byPage[p.translation])
	}
	score := p.prior + relevanceWeight*relevance + translationWeight*translation + intentWeights[p.kind]*q.intent[p.kind]
	if !p.official {
		score += ownSourceWeight * relevance * relevance // squared, so that one incidental word adds almost nothing
	}
	return score
}

// matchScore rewards a page for where its title, headings, sections and lines have the query's words.
func (q *query) matchScore(match pageMatch) float64 {
	var headingFit, bestSection, bestLine float64
	for at := range match.sections {
		headingFit = max(headingFit, q.headingFit(match, at))
		bestSection = max(bestSection, q.sectionScore(match, at, 2))
		bestLine = max(bestLine, match.sections[at].bestLine)
	}
	score := titleFitWeight*q.headingFit(match, 0) + headingFitWeight*headingFit + sectionWeight*bestSection +
		lineWeight*bestLine + adjacencyWeight*match.adjacency
	if q.isTitle(match.sequence) {
		score += exactTitleWeight
	}
	return score
}

const labelFields = 1<<inTitle | 1<<inSummary | 1<<inLocation | 1<<inHeadings | 1<<inLinkTexts

// coverageScore rewards a page for the share of the query that it has in each of several sets of fields.
func (q *query) coverageScore(at int32) (score float64) {
	sets := [...]struct {
		fields fieldSet
		weight float64
	}{
		{labelFields | 1<<inProse | 1<<inCode, coverageWeight},
		{labelFields, labelCoverageWeight},
		{1 << inTitle, titleCoverageWeight},
		{1 << inLinkTexts, linkTextCoverageWeight},
		{1 << inLinkContexts, contextCoverageWeight},
	}
	for _, w := range q.words {
		var best [len(sets)]float64
		for _, r := range w.variants {
			fields := r.postings.fieldsOf(at)
			for i, set := range sets {
				if fields&set.fields != 0 {
					best[i] = max(best[i], r.confidence)
				}
			}
		}
		for i, set := range sets {
			score += set.weight * w.weight * best[i]
		}
	}
	return score
}

// scoreServices favours the services that the query names, those that its words are typical of, and those of most good candidates.
func (v *version) scoreServices(q *query, candidates []candidate) {
	type serviceScore struct{ named, affinity, votes float64 }
	services, allVotes := map[int32]serviceScore{}, 0.0
	for _, c := range candidates {
		p := &v.pages[c.at]
		s, known := services[p.serviceID]
		if !known {
			s = serviceScore{named: serviceNamedWeight * q.namesService(p.service), affinity: v.serviceAffinity(q, p.serviceID)}
		}
		vote := math.Exp((c.score + s.named) / 3.5)
		s.votes, allVotes = s.votes+vote, allVotes+vote
		services[p.serviceID] = s
	}
	for i, c := range candidates {
		s := services[v.pages[c.at].serviceID]
		candidates[i].score += s.named + serviceAffinityWeight*s.affinity + serviceVoteWeight*s.votes/allVotes
	}
}

// namesService is 1 if the query names the service, as in "postgres" for managed-postgresql.
func (q *query) namesService(service string) (named float64) {
	eachTerm(strings.TrimPrefix(service, "managed-"), func(term string, _ bool) {
		for range q.terms.matches(hashTerm(term)) {
			named = 1
		}
	})
	return named
}
