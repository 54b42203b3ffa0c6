package docsearch

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	index "github.com/blevesearch/bleve_index_api"

	"yclens/internal/words"
)

// correctSpelling handles a word that no page has: it may be a typo, or an English name in Russian letters (кибана).
// It returns the commonest term that is one edit away, or "".
func (v *version) correctSpelling(ctx context.Context, token words.Token) (term string, _ error) {
	const minLength = 5
	if utf8.RuneCountInString(token.Word) < minLength || strings.ContainsFunc(token.Word, unicode.IsDigit) {
		return "", nil
	}
	bestCount := uint64(0)
	// A typo in the ending defeats the stemmer, so the word is also tried without its last letter.
	_, last := utf8.DecodeLastRuneInString(token.Word)
	spellings := []string{token.Term, words.Stem(token.Word[:len(token.Word)-last]), words.Stem(words.ToLatin(token.Word)), words.ToLatin(token.Term)}
	for _, spelling := range slices.Compact(slices.Sorted(slices.Values(spellings))) {
		if utf8.RuneCountInString(spelling) < minLength {
			continue
		}
		near, err := v.termsNear(spelling)
		if err != nil {
			return "", err
		}
		for _, candidate := range near {
			pages, err := v.reader.TermFieldReader(ctx, []byte(candidate), fieldNames[inProse], false, false, false)
			if err != nil {
				return "", err
			}
			if count := pages.Count(); count > bestCount {
				term, bestCount = candidate, count
			}
			_ = pages.Close()
		}
	}
	return term, nil
}

func (v *version) termsNear(spelling string) (terms []string, _ error) {
	near, err := v.reader.(index.IndexReaderFuzzy).FieldDictFuzzy(fieldNames[inProse], spelling, 1, "")
	if err != nil {
		return nil, err
	}
	defer near.Close()
	for {
		entry, err := near.Next()
		if err != nil || entry == nil {
			return terms, err
		}
		if !strings.ContainsAny(entry.Term, prefixMark+words.ConceptMark) {
			terms = append(terms, entry.Term)
		}
	}
}
