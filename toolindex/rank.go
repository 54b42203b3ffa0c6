package toolindex

import (
	"cmp"
	"maps"
	"slices"

	"yclens/internal/words"
)

// A winner is clear when the runner-up has less than clearLead of its score, and trails by more than
// a single rare word could explain.
const (
	clearLead   = 0.45
	clearMargin = 12
)

type hit struct {
	tool  int
	score float64
}

type ranker struct {
	toolCount int
	postings  postings
	speller   speller
	inNames   map[string]bool // the features of all tools' names
}

func newRanker(tools []Tool) *ranker {
	p, stems := newPostings(tools)
	inNames := map[string]bool{}
	for _, t := range tools {
		for _, f := range wordFeatures(words.Tokens(t.Name), unitWeight) {
			inNames[f.term] = true
		}
	}
	return &ranker{len(tools), p, newSpeller(stems), inNames}
}

// isUnsupportedVerb reports whether a token is a verb of change that is in no tool's name. Such a verb is dropped from a change
// request: "delete" would find the tools that tell who deleted something, and not those for the resource to be deleted.
func (r *ranker) isUnsupportedVerb(t words.Token) bool {
	return isChangeVerb(t.Word) && !slices.ContainsFunc(wordFeatures([]words.Token{t}, unitWeight), func(f feature) bool { return r.inNames[f.term] })
}

// rank returns the best limit tools among those that share a feature with query.
func (r *ranker) rank(query string, isChange bool, limit int, permits func(tool int) bool) []hit {
	if retyped := r.speller.inRightLayout(query); retyped != query {
		query, isChange = retyped, wantsChange(retyped)
	}
	scores := make([]float64, r.toolCount)
	tokens := words.Tokens(query)
	if isChange {
		tokens = slices.DeleteFunc(tokens, r.isUnsupportedVerb)
	}
	weights := make([]float64, len(tokens))
	unmatched := map[string]bool{}
	for i, t := range tokens {
		weights[i] = tokenWeight(query, t)
		if r.speller.uses[t.Term] > 0 || !isTopical(t) || unmatched[t.Term] {
			continue
		}
		similar := r.speller.similar(t.Term)
		if stem, ok := r.speller.correct(t, similar); ok {
			tokens[i].Term = stem
			weights[i] *= correctedWeight
			continue
		}
		unmatched[t.Term] = true
		r.scoreSimilar(scores, similar)
	}
	features := map[string]float64{}
	for _, f := range slices.Concat(wordFeatures(tokens, func(i int) float64 { return weights[i] }), questionPairs(query), topicFeatures(tokens), impliedFeatures(query)) {
		features[f.term] = max(features[f.term], f.weight)
	}
	for _, term := range slices.Sorted(maps.Keys(features)) { // sums in a fixed order break ties the same way
		for _, h := range r.postings[term] {
			scores[h.tool] += features[term] * h.score
		}
	}
	return best(scores, limit, permits)
}

// scoreSimilar handles a query stem that no tool has: each tool gets the score of its best similar stem.
func (r *ranker) scoreSimilar(scores []float64, similar []feature) {
	bestScores := map[int]float64{}
	for _, other := range similar {
		if other.weight >= minSimilarity {
			for _, h := range r.postings[other.term] {
				bestScores[h.tool] = max(bestScores[h.tool], other.weight*h.score)
			}
		}
	}
	for tool, score := range bestScores {
		scores[tool] += similarWeight * score
	}
}

func best(scores []float64, limit int, permits func(tool int) bool) []hit {
	var hits []hit
	for tool, score := range scores {
		if score == 0 || len(hits) == limit && score <= hits[limit-1].score || !permits(tool) {
			continue
		}
		hits = append(hits, hit{tool, score})
		slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
		hits = hits[:min(len(hits), limit)]
	}
	return hits
}

// keepClearWinner drops the other hits when the first is a clear winner.
func keepClearWinner(hits []hit) []hit {
	if len(hits) > 1 && hits[1].score < min(clearLead*hits[0].score, hits[0].score-clearMargin) {
		return hits[:1]
	}
	return hits
}
