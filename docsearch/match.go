package docsearch

import (
	"encoding/binary"
	"math"
)

// wordScores holds a number for each word of the query: the confidence or the count of its matches in some text.
type wordScores [maxWords]float32

func (q *query) share(f *wordScores) float64 {
	share := 0.0
	for i, w := range q.words {
		share += w.weight * float64(f[i])
	}
	return share
}

// sectionMatch describes the query's matches in one section.
type sectionMatch struct {
	heading, counts wordScores
	length          int
	headingLength   int
	headingMatched  float64 // how many of the heading's words are in the query
	bestLine        float64 // the largest share of the query in one line
}

// pageMatch describes the query's matches in a page. It is computed from the page's term sequence.
type pageMatch struct {
	sections []sectionMatch
	// adjacency is the share of the query's adjacent word pairs that are also close together somewhere in the page.
	adjacency float64
}

func (q *query) scan(sequence []byte) pageMatch {
	const near = 2
	var match pageMatch
	var section *sectionMatch
	var line, atWord, together wordScores
	var lastSeen [maxWords + 1]int
	position, inHeading, lineMatched, wordConfidence := near+1, false, false, 0.0
	endWord := func() {
		if wordConfidence == 0 {
			return
		}
		for i := range q.words {
			if atWord[i] == 0 {
				continue
			}
			line[i], lastSeen[i] = max(line[i], atWord[i]), position
			if inHeading {
				section.heading[i] = max(section.heading[i], atWord[i])
			} else {
				section.counts[i] += atWord[i]
			}
			if i > 0 && position-lastSeen[i-1] <= near {
				together[i] = 1
			}
			if position-lastSeen[i+1] <= near {
				together[i+1] = 1
			}
		}
		if inHeading {
			section.headingMatched += wordConfidence
		}
		atWord, wordConfidence, lineMatched = wordScores{}, 0, true
	}
	endLine := func() {
		if endWord(); lineMatched {
			section.bestLine = max(section.bestLine, q.share(&line))
			line, lineMatched = wordScores{}, false
		}
		position += near
	}
	for ; len(sequence) >= 4; sequence = sequence[4:] {
		hash := binary.LittleEndian.Uint32(sequence)
		if hash < firstTerm {
			endLine()
			if inHeading = hash == markHeading; inHeading {
				match.sections = append(match.sections, sectionMatch{})
				section = &match.sections[len(match.sections)-1]
			}
			continue
		}
		if hash&sameWord == 0 {
			endWord()
			position++
			if section.length++; inHeading {
				section.headingLength++
			}
		}
		for _, m := range q.byHash[hash&^sameWord] {
			atWord[m.word], wordConfidence = max(atWord[m.word], float32(m.confidence)), max(wordConfidence, m.confidence)
		}
	}
	endLine()
	for i := 1; i < len(q.words); i++ {
		match.adjacency += float64(together[i]) * min(q.words[i].weight, q.words[i-1].weight)
	}
	return match
}

// sectionScore is BM25 of one section, from 0 to 1. The page's title counts for every section, with the given weight.
func (q *query) sectionScore(page pageMatch, at int, titleWeight float64) float64 {
	const headingWeight, averageLength, lengthNorm, k1 = 3, 80, 0.5, 1.2
	s, score := &page.sections[at], 0.0
	for i, w := range q.words {
		count := float64(s.counts[i])/(1-lengthNorm+lengthNorm*float64(s.length)/averageLength) + titleWeight*float64(page.sections[0].heading[i])
		if at > 0 {
			count += headingWeight * float64(s.heading[i])
		}
		score += w.weight * count / (count + k1)
	}
	return score
}

// headingFit is high when a heading and the page's title cover the query, and the heading has few other words.
func (q *query) headingFit(page pageMatch, at int) float64 {
	s := &page.sections[at]
	both := s.heading
	for i := range q.words {
		both[i] = max(both[i], page.sections[0].heading[i])
	}
	return q.share(&both) * math.Sqrt(s.headingMatched/float64(s.headingLength+1))
}

// isTitle reports whether the query is the page's title, word for word.
func (q *query) isTitle(sequence []byte) bool {
	matched := 0
	for sequence = sequence[4:]; len(sequence) >= 4; sequence = sequence[4:] {
		hash := binary.LittleEndian.Uint32(sequence)
		switch {
		case hash < firstTerm:
			return matched == len(q.words)
		case hash&sameWord != 0:
		case matched == len(q.words) || hash != hashTerm(q.words[matched].variants[0].term):
			return false
		default:
			matched++
		}
	}
	return matched == len(q.words)
}
