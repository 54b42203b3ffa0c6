package docsearch

import "math"

// relevance is what a query's postings say about all pages and services.
type relevance struct {
	byPage []float32 // BM25F, from 0 to 1
	// For each query word, about how many of the language's pages have it: in each service, and in all. Reference pages are left out.
	byService     []wordScores
	inAllServices wordScores
}

// wordInPage is what a page has of one query word: the count of its own stem, its best variant's score, and how surely it has the word.
type wordInPage struct{ ownCount, score, presence float32 }

// wordBuffer is the working memory of relevanceOf, which leaves it zeroed. It is large, so searches reuse it.
type wordBuffer struct {
	byPage  []wordInPage
	matched []int32
}

func (v *version) newWordBuffer() any {
	return &wordBuffer{make([]wordInPage, len(v.pages)), make([]int32, 0, len(v.pages))}
}

// relevanceOf scores one query word at a time, and so visits only the pages that have the word.
func (v *version) relevanceOf(q *query) relevance {
	const saturation = 2 // k1: the weighted count at which a word gets half of its greatest score
	language := v.languages[q.lang]
	result := relevance{byPage: make([]float32, len(v.pages)), byService: make([]wordScores, len(language.servicePages))}
	buffer := v.wordBuffers.Get().(*wordBuffer)
	byPage, matched := buffer.byPage, buffer.matched
	for i, w := range q.words {
		for n, r := range w.variants {
			confidence := float32(r.confidence)
			for j := range r.postings.len() {
				p := r.postings.get(j)
				in := &byPage[p.at]
				if in.score == 0 {
					matched = append(matched, p.at)
				}
				if n == 0 {
					in.ownCount = p.count
				}
				var score float32
				if r.hint {
					score = confidence * p.count / (p.count + saturation)
				} else {
					count := in.ownCount + confidence*(p.count-in.ownCount)
					score = count / (count + saturation)
				}
				in.score = max(in.score, score)
				if language.services[p.at] >= 0 {
					in.presence = max(in.presence, confidence*p.count/(p.count+1))
				}
			}
		}
		weight := float32(w.weight)
		for _, at := range matched {
			result.byPage[at] += weight * byPage[at].score
			if service := language.services[at]; service >= 0 {
				result.byService[service][i] += byPage[at].presence
				result.inAllServices[i] += byPage[at].presence
			}
			byPage[at] = wordInPage{}
		}
		matched = matched[:0]
	}
	v.wordBuffers.Put(buffer)
	return result
}

// serviceAffinity is the log of how much more often a service's pages have the query's words than all pages do.
func (v *version) serviceAffinity(q *query, service int32) (affinity float64) {
	const smoothing = 30 // pages
	language := v.languages[q.lang]
	for i, w := range q.words {
		usual := (float64(q.relevance.inAllServices[i]) + 0.1) / language.allServicePages
		affinity += w.weight * math.Log((float64(q.relevance.byService[service][i])/usual+smoothing)/(language.servicePages[service]+smoothing))
	}
	return affinity
}
