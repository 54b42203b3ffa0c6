package toolindex

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"yclens/internal/words"
)

// speller finds the indexed stems that resemble a query's.
type speller struct {
	stems  []string
	uses   map[string]int      // how often the tools use each stem
	byGram map[[3]rune][]int32 // positions in stems
}

const (
	minSimilarLength   = 4 // letters; shorter stems resemble too many others
	minCorrectedLength = 5
	minSimilarity      = 0.5
	compoundSimilarity = 0.6 // between a stem and a compound that contains it
)

func newSpeller(uses map[string]int) speller {
	s := speller{stems: slices.Sorted(maps.Keys(uses)), uses: uses, byGram: map[[3]rune][]int32{}}
	for i, stem := range s.stems {
		for _, gram := range trigrams(stem) {
			s.byGram[gram] = append(s.byGram[gram], int32(i))
		}
	}
	return s
}

// trigrams returns one trigram for each letter of stem.
func trigrams(stem string) [][3]rune {
	letters := []rune(" " + stem + " ")
	grams := make([][3]rune, len(letters)-2)
	for i := range grams {
		grams[i] = [3]rune(letters[i:])
	}
	return grams
}

func (s speller) knows(stem string) bool { return s.uses[stem] > 0 || words.Known(stem) }

// similar returns the stems that share trigrams with stem, each weighted by its similarity.
func (s speller) similar(stem string) []feature {
	grams := trigrams(stem)
	if len(grams) < minSimilarLength {
		return nil
	}
	var found []feature
	shared := make([]uint8, len(s.stems))
	var candidates []int32
	for _, gram := range grams {
		for _, i := range s.byGram[gram] {
			if shared[i]++; shared[i] == 2 {
				candidates = append(candidates, i)
			}
		}
	}
	for _, i := range candidates {
		other := s.stems[i]
		length := utf8.RuneCountInString(other)
		similarity := min(1, 2*float64(shared[i])/float64(len(grams)+length))
		if length >= minSimilarLength && (strings.Contains(other, stem) || strings.Contains(stem, other)) {
			similarity = max(similarity, compoundSimilarity)
		}
		found = append(found, feature{other, similarity})
	}
	return found
}

// correct returns the intended stem of an unknown word that has a typo or is typed in the other alphabet.
func (s speller) correct(t words.Token, similar []feature) (string, bool) {
	if s.knows(t.Term) || utf8.RuneCountInString(t.Word) < minCorrectedLength {
		return "", false
	}
	var best string
	for _, other := range similar {
		if s.uses[other.term] > s.uses[best] && oneEditApart(t.Term, other.term) {
			best = other.term
		}
	}
	if best != "" {
		return best, true
	}
	// Swapped letters in a short word leave no trigram whole.
	letters := []rune(t.Word)
	for i := 1; i < len(letters); i++ {
		swapped := slices.Clone(letters)
		swapped[i-1], swapped[i] = swapped[i], swapped[i-1]
		if stem := words.Stem(string(swapped)); s.knows(stem) {
			return stem, true
		}
	}
	latin := words.ToLatin(t.Word)
	for _, spelling := range []string{words.ToCyrillic(t.Word), latin, strings.ReplaceAll(latin, "k", "c")} { // скрипт is script
		if stem := words.Stem(spelling); s.knows(stem) {
			return stem, true
		}
	}
	return "", false
}

func oneEditApart(typed, stem string) bool {
	return utf8.RuneCountInString(typed) >= minSimilarLength && max(len(typed)-len(stem), len(stem)-len(typed)) <= 2 &&
		levenshtein.ComputeDistance(typed, stem) == 1
}

// The keys of a keyboard in its two layouts.
var (
	latinKeys    = []rune("`qwertyuiop[]asdfghjkl;'zxcvbnm,.")
	cyrillicKeys = []rune("ёйцукенгшщзхъфывапролджэячсмитьбю")
)

// inRightLayout retypes a query that makes sense only in the keyboard's other layout.
func (s speller) inRightLayout(query string) string {
	if s.knownShare(query) > 0.25 {
		return query
	}
	from, to := latinKeys, cyrillicKeys
	if words.IsCyrillic(query) {
		from, to = to, from
	}
	retyped := strings.Map(func(r rune) rune {
		if i := slices.Index(from, r); i >= 0 {
			return to[i]
		}
		return r
	}, strings.ToLower(query))
	if s.knownShare(retyped) > 0.5 {
		return retyped
	}
	return query
}

func (s speller) knownShare(text string) float64 {
	var known, all float64
	for _, t := range words.Tokens(text) {
		all += float64(len(t.Word))
		if s.knows(t.Term) {
			known += float64(len(t.Word))
		}
	}
	return known / max(all, 1)
}
