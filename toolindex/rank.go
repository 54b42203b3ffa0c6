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
	postings *postings
	speller  speller
	inNames  map[string]bool // the features of all tools' names
}

func newRanker(tools []Tool) (*ranker, error) {
	byTool, stems := impacts(tools)
	p, err := newPostings(byTool)
	inNames := map[string]bool{}
	for _, t := range tools {
		for _, f := range meanings(words.Tokens(t.Name), evenly) {
			inNames[f.term] = true
		}
	}
	return &ranker{p, newSpeller(stems), inNames}, err
}

// nobodyDoes reports whether a token is a verb of change that no tool is named for. Left in an order,
// "delete" would find the tools that tell who deleted something, and not those for what is to be deleted.
func (r *ranker) nobodyDoes(t words.Token) bool {
	return isChangeVerb(t.Word) && !slices.ContainsFunc(meanings([]words.Token{t}, evenly), func(f feature) bool { return r.inNames[f.term] })
}

// rank returns the best limit tools among those that share something with query.
func (r *ranker) rank(query string, order bool, limit int, may func(tool int) bool) []hit {
	if retyped := r.speller.inRightLayout(query); retyped != query {
		query, order = retyped, wantsChange(retyped)
	}
	scores := make([]float64, len(r.postings.tools))
	tokens := words.Tokens(query)
	if order {
		tokens = slices.DeleteFunc(tokens, r.nobodyDoes)
	}
	weights := make([]float64, len(tokens))
	unmatched := map[string]bool{}
	for i, t := range tokens {
		weights[i] = weigh(query, t)
		if r.speller.uses[t.Term] > 0 || !isTopical(t) || unmatched[t.Term] {
			continue
		}
		resembling := r.speller.resembling(t.Term)
		if stem, ok := r.speller.mend(t, resembling); ok {
			tokens[i].Term = stem
			weights[i] *= mendedWeight
			continue
		}
		unmatched[t.Term] = true
		r.scoreResembling(scores, resembling)
	}
	features := map[string]float64{}
	for _, f := range slices.Concat(meanings(tokens, func(i int) float64 { return weights[i] }), turns(query), gist(tokens), implied(query)) {
		features[f.term] = max(features[f.term], f.weight)
	}
	for _, term := range slices.Sorted(maps.Keys(features)) { // sums in a fixed order break ties the same way
		weight := features[term]
		r.postings.each(term, func(tool int, impact float64) { scores[tool] += weight * impact })
	}
	return best(scores, limit, may)
}

// scoreResembling credits each tool for the best of its stems among those resembling one that no tool has.
func (r *ranker) scoreResembling(scores []float64, resembling []feature) {
	credits := map[int]float64{}
	for _, other := range resembling {
		if other.weight >= minLikeness {
			r.postings.each(other.term, func(tool int, impact float64) { credits[tool] = max(credits[tool], other.weight*impact) })
		}
	}
	for tool, credit := range credits {
		scores[tool] += resemblingWeight * credit
	}
}

func best(scores []float64, limit int, may func(tool int) bool) []hit {
	var hits []hit
	for tool, score := range scores {
		if score == 0 || len(hits) == limit && score <= hits[limit-1].score || !may(tool) {
			continue
		}
		hits = append(hits, hit{tool, score})
		slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
		hits = hits[:min(len(hits), limit)]
	}
	return hits
}

// contenders keeps a clear winner alone.
func contenders(hits []hit) []hit {
	if len(hits) > 1 && hits[1].score < min(clearLead*hits[0].score, hits[0].score-clearMargin) {
		return hits[:1]
	}
	return hits
}
