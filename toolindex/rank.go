package toolindex

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"yclens/internal/words"
)

type hit struct {
	tool  int
	score float64
}

type ranker struct {
	size     int
	postings map[string]map[int]float64
}

func terms(text string) []string {
	tokens := words.Tokens(text)
	var all []string
	for _, t := range tokens {
		all = append(all, t.Term)
	}
	for _, c := range words.Concepts(tokens) {
		all = append(all, c.Term)
	}
	return all
}

func newRanker(tools []Tool) (*ranker, error) {
	r := &ranker{len(tools), map[string]map[int]float64{}}
	for i, t := range tools {
		for _, term := range terms(t.Name + " " + t.Name + " " + t.Description + " " + strings.Join(t.Phrases, " ")) {
			if r.postings[term] == nil {
				r.postings[term] = map[int]float64{}
			}
			r.postings[term][i]++
		}
	}
	return r, nil
}

func (r *ranker) rank(query string, may func(int) bool) []hit {
	scores := make([]float64, r.size)
	for _, term := range terms(query) {
		for tool, count := range r.postings[term] {
			scores[tool] += math.Log(1+float64(r.size)/float64(len(r.postings[term]))) * count / (count + 1.2)
		}
	}
	var hits []hit
	for tool, score := range scores {
		if score > 0 && may(tool) {
			hits = append(hits, hit{tool, score})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits
}

// contenders drops the hits that are far behind the best.
func contenders(hits []hit) []hit {
	return slices.DeleteFunc(slices.Clone(hits), func(h hit) bool { return h.score < hits[0].score/2 })
}
