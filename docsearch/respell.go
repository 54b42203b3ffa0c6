package docsearch

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	index "github.com/blevesearch/bleve_index_api"

	"yclens/internal/words"
)

var latinLetters = strings.NewReplacer(
	"кс", "x", "дж", "j", "а", "a", "б", "b", "в", "v", "г", "g", "д", "d", "е", "e", "ж", "j", "з", "z", "и", "i", "й", "i", "к", "k",
	"л", "l", "м", "m", "н", "n", "о", "o", "п", "p", "р", "r", "с", "s", "т", "t", "у", "u", "ф", "f", "х", "h", "ц", "c", "ч", "ch",
	"ш", "sh", "щ", "sh", "ъ", "", "ы", "y", "ь", "", "э", "e", "ю", "u", "я", "ya",
)

// respell guesses at a word that no page has: it may be a typo, or an English name in Russian letters (графана).
func (v *version) respell(token words.Token) ([]reading, error) {
	const shortest, guessTrust = 5, 0.7
	if utf8.RuneCountInString(token.Word) < shortest || strings.ContainsFunc(token.Word, unicode.IsDigit) {
		return nil, nil
	}
	spellings := []string{token.Term}
	if words.IsCyrillic(token.Term) {
		spellings = append(spellings, latinLetters.Replace(token.Term))
	}
	for _, in := range []field{inProse, inCode, inTitle, inHeadings} {
		if _, pages, err := v.nearestTerm(in, token.Term, 0); err != nil || pages > 0 {
			return nil, err
		}
	}
	var guess reading
	var most uint64
	for _, spelling := range spellings {
		term, pages, err := v.nearestTerm(inProse, spelling, 1)
		if err != nil {
			return nil, err
		}
		if pages > most && utf8.RuneCountInString(spelling) >= shortest {
			guess, most = reading{term: term, trust: guessTrust}, pages
		}
	}
	if most == 0 {
		return nil, nil
	}
	return []reading{guess}, nil
}

// nearestTerm returns the commonest term within so many edits of the given one, and how many pages have it.
func (v *version) nearestTerm(in field, term string, edits int) (nearest string, pages uint64, err error) {
	var terms index.FieldDict
	if edits == 0 {
		terms, err = v.reader.FieldDictRange(fieldNames[in], []byte(term), []byte(term))
	} else {
		terms, err = v.reader.(index.IndexReaderFuzzy).FieldDictFuzzy(fieldNames[in], term, edits, "")
	}
	if err != nil {
		return "", 0, err
	}
	for {
		entry, err := terms.Next()
		if err != nil || entry == nil {
			return nearest, pages, errors.Join(err, terms.Close())
		}
		if entry.Count > pages && !strings.ContainsAny(entry.Term, "*"+words.ConceptMark) {
			nearest, pages = entry.Term, entry.Count
		}
	}
}
