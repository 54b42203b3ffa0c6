// Package words turns Russian and English text into search terms. Tool search and
// documentation search share it, so a word means the same to both.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"yclens/internal/lists"
)

// Token is one meaningful word of a text.
type Token struct {
	Word       string // lower case, in one script, with е for ё
	Term       string // the stem, shared by the word's forms
	Start, End int    // byte offsets of the run of letters and digits it came from
}

// Tokens returns the words of text in order, without stop words.
// An identifier gives its parts, and a camelCase one also itself.
func Tokens(text string) []Token {
	cache := takeTokenCache()
	defer cache.release()
	tokens := make([]Token, 0, len(text)/8+1)
	for start, end := nextRun(text, 0); start < end; start, end = nextRun(text, end) {
		for _, t := range cache.analyze(text[start:end]) {
			t.Start, t.End = start, end
			tokens = append(tokens, t)
		}
	}
	return tokens
}

// Terms returns the stems of the words of text, in order.
func Terms(text string) []string {
	return lists.Map(Tokens(text), func(t Token) string { return t.Term })
}

// Split returns the normalised words of text, stop words included and nothing stemmed.
func Split(text string) []string {
	var all []string
	for start, end := nextRun(text, 0); start < end; start, end = nextRun(text, end) {
		if isNormalized(text[start:end]) {
			all = append(all, text[start:end])
			continue
		}
		for _, piece := range singleScript(text[start:end]) {
			for _, part := range camelParts(piece) {
				all = append(all, normalize(part))
			}
		}
	}
	return all
}

// Language is "ru" when text has a Cyrillic word and "en" otherwise: Russian requests are full
// of English names, and the reverse is rare.
func Language(text string) string {
	if slices.ContainsFunc(Split(text), IsCyrillic) {
		return "ru"
	}
	return "en"
}

// IsCyrillic reports whether a word has a Cyrillic letter.
func IsCyrillic(word string) bool { return strings.ContainsFunc(word, isCyrillic) }

// nextRun finds the next run of letters and digits at or after from.
func nextRun(text string, from int) (start, end int) {
	start = -1
	for i, r := range text[from:] {
		switch in := inWord(r); {
		case in && start < 0:
			start = from + i
		case !in && start >= 0:
			return start, from + i
		}
	}
	if start < 0 {
		return len(text), len(text)
	}
	return start, len(text)
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isLatin(r) || '0' <= r && r <= '9'
	}
	return 'А' <= r && r <= 'я' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn)
}

const (
	maxRunBytes   = 160 // longer runs are keys and encoded data, not words
	maxCachedRuns = 50_000
)

// tokenCache caches the tokens of each run of letters: texts repeat a small set of words, and stemming is slow.
type tokenCache map[string][]Token

// idleCaches holds the caches that are not in use. A sync.Pool would drop them at garbage collections.
var idleCaches = make(chan tokenCache, 4)

func takeTokenCache() tokenCache {
	select {
	case cache := <-idleCaches:
		return cache
	default:
		return tokenCache{}
	}
}

func (m tokenCache) release() {
	select {
	case idleCaches <- m:
	default:
	}
}

func (m tokenCache) analyze(run string) []Token {
	if len(run) > maxRunBytes {
		return nil
	}
	tokens, ok := m[run]
	if !ok {
		if len(m) >= maxCachedRuns {
			clear(m)
		}
		run = strings.Clone(run) // do not keep the whole text alive
		tokens = analyzeRun(run)
		m[run] = tokens
	}
	return tokens
}

func analyzeRun(run string) []Token {
	var tokens []Token
	add := func(word string) {
		if word != "" && !stopWords()[word] {
			tokens = append(tokens, Token{Word: word, Term: Stem(word)})
		}
	}
	for _, piece := range singleScript(run) {
		whole := normalize(piece)
		add(whole)
		// ClickHouse and PostgreSQL are words, not identifiers.
		if parts := camelParts(piece); len(parts) > 1 && !vocabulary().known[Stem(whole)] {
			for _, part := range parts {
				add(normalize(part))
			}
		}
	}
	return tokens
}
