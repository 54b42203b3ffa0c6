package docsearch

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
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

// termTable finds the query words that a term matches. It is asked about every term of every shortlisted page, for which a map is too slow.
type termTable struct {
	mayHave [filterSize]bool // by the low bits of the hash
	buckets [bucketCount][]termMatch
}

const filterSize, bucketCount = 1 << 12, 1 << 6

type termMatch struct {
	hash       uint32
	word       int
	confidence float32
}

func (t *termTable) add(hash uint32, word int, confidence float64) {
	bucket := &t.buckets[hash%bucketCount]
	*bucket, t.mayHave[hash%filterSize] = append(*bucket, termMatch{hash, word, float32(confidence)}), true
}

// matches yields each query word that the term with this hash matches, and the confidence of the match.
func (t *termTable) matches(hash uint32) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		for _, m := range t.buckets[hash%bucketCount] {
			if m.hash == hash && !yield(m.word, m.confidence) {
				return
			}
		}
	}
}

// sectionMatch describes the query's matches in one section.
type sectionMatch struct {
	heading, counts wordScores
	start           int // the offset of its heading in the term sequence
	length          int
	headingLength   int
	headingMatched  float64 // how many of the heading's words are in the query
	bestLine        float64 // the largest share of the query in one line
}

// pageMatch describes the query's matches in a page. It is computed from the page's term sequence.
type pageMatch struct {
	sequence []byte
	sections []sectionMatch
	// adjacency is the share of the query's adjacent word pairs that are also close together somewhere in the page.
	adjacency float64
}

// scan finds the query's words in a page's term sequence. It reuses the memory of buffer, which may be nil.
func (q *query) scan(sequence []byte, buffer []sectionMatch) pageMatch {
	s := scanner{query: q, match: pageMatch{sequence: sequence, sections: buffer[:0]}}
	position := near + 1
	for offset := 0; offset+4 <= len(sequence); offset += 4 {
		hash := binary.LittleEndian.Uint32(sequence[offset:])
		position += int(^hash / sameWord) // 1, unless sameWord is set; a branch here would often be mispredicted
		switch {
		case hash < firstTerm:
			s.endLine(position - 1)
			position += near - 1 // so that words of different lines are not near each other
			if s.lineStart, s.inHeading = position, hash == markHeading; s.inHeading {
				s.match.sections = append(s.match.sections, sectionMatch{start: offset})
			}
		case q.terms.mayHave[hash%filterSize]:
			s.addTerm(hash&^sameWord, position)
		}
	}
	s.endLine(position)
	for i := 1; i < len(q.words); i++ {
		s.match.adjacency += float64(s.together[i]) * min(q.words[i].weight, q.words[i-1].weight)
	}
	return s.match
}

// near is the greatest distance, in words, at which two words count as close together.
const near = 2

// scanner holds the state of scan. Positions count the page's words.
type scanner struct {
	*query
	match pageMatch

	// The page's latest word that matched: its position, a bit for each query word that it matches, and their confidences.
	position int
	matched  uint32
	word     wordScores

	lineStart   int
	inHeading   bool
	lineMatched bool
	line        wordScores

	lastSeen [maxWords + 1]int // the position of each query word's latest match
	together wordScores        // 1 for a query word that was seen near the one before it
}

func (s *scanner) addTerm(hash uint32, position int) {
	if position != s.position {
		s.endWord()
		s.position = position
	}
	for word, confidence := range s.terms.matches(hash) {
		s.matched |= 1 << word
		s.word[word] = max(s.word[word], confidence)
	}
}

func (s *scanner) endWord() {
	if s.matched == 0 {
		return
	}
	section, best := &s.match.sections[len(s.match.sections)-1], float32(0)
	for ; s.matched != 0; s.matched &= s.matched - 1 {
		i := bits.TrailingZeros32(s.matched)
		confidence := s.word[i]
		s.word[i], s.line[i], s.lastSeen[i], best = 0, max(s.line[i], confidence), s.position, max(best, confidence)
		if s.inHeading {
			section.heading[i] = max(section.heading[i], confidence)
		} else {
			section.counts[i] += confidence
		}
		if i > 0 && s.position-s.lastSeen[i-1] <= near {
			s.together[i] = 1
		}
		if s.position-s.lastSeen[i+1] <= near {
			s.together[i+1] = 1
		}
	}
	if s.lineMatched = true; s.inHeading {
		section.headingMatched += float64(best)
	}
}

func (s *scanner) endLine(position int) {
	if len(s.match.sections) == 0 {
		return
	}
	s.endWord()
	section := &s.match.sections[len(s.match.sections)-1]
	if section.length += position - s.lineStart; s.inHeading {
		section.headingLength = position - s.lineStart
	}
	if s.lineMatched {
		section.bestLine = max(section.bestLine, s.share(&s.line))
		s.line, s.lineMatched = wordScores{}, false
	}
}

// cutLine splits a term sequence that starts with a mark into that line's terms and the lines after it.
func cutLine(sequence []byte) (terms, rest []byte) {
	end := 4
	for end < len(sequence) && binary.LittleEndian.Uint32(sequence[end:]) >= firstTerm {
		end += 4
	}
	if end > len(sequence) {
		return nil, nil
	}
	return sequence[4:end], sequence[end:]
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
	for title, _ := cutLine(sequence); len(title) > 0; title = title[4:] {
		switch hash := binary.LittleEndian.Uint32(title); {
		case hash&sameWord != 0:
		case matched == len(q.words) || hash != hashTerm(q.words[matched].variants[0].term):
			return false
		default:
			matched++
		}
	}
	return matched == len(q.words)
}
