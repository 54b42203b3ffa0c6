package words

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func isLatin(r rune) bool    { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isCyrillic(r rune) bool { return 0x400 <= r && r <= 0x4FF }

// isNormalized reports whether a word is already normalised, as most are.
func isNormalized(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) ||
		!strings.ContainsFunc(word, func(r rune) bool { return r < 'а' || r > 'я' })
}

// normalize lowers the case, folds ё into е and drops stress marks.
func normalize(word string) string {
	return strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case r == 'ё':
			return 'е'
		case unicode.Is(unicode.Mn, r):
			return -1
		}
		return r
	}, norm.NFKC.String(word))
}

// Letters that look alike in the two scripts, in matching order.
const (
	latinLookalikes    = "aceopxykABCEHKMOPTX"
	cyrillicLookalikes = "асеорхукАВСЕНКМОРТХ"
)

var latinLookalike, cyrillicLookalike = pairs(cyrillicLookalikes, latinLookalikes), pairs(latinLookalikes, cyrillicLookalikes)

func pairs(from, to string) map[rune]rune {
	paired, targets := map[rune]rune{}, []rune(to)
	for i, r := range []rune(from) {
		paired[r] = targets[i]
	}
	return paired
}

// singleScript corrects a word typed with look-alike letters of the other script,
// and splits one that really changes script, such as VMки.
func singleScript(run string) []string {
	var latin, cyrillic, onlyLatin, onlyCyrillic int
	for _, r := range run {
		switch {
		case isLatin(r):
			latin++
			if cyrillicLookalike[r] == 0 {
				onlyLatin++
			}
		case isCyrillic(r):
			cyrillic++
			if latinLookalike[r] == 0 {
				onlyCyrillic++
			}
		}
	}
	switch {
	case latin == 0 || cyrillic == 0:
		return []string{run}
	case onlyCyrillic == 0 && (onlyLatin > 0 || latin >= cyrillic):
		return []string{replace(run, latinLookalike)}
	case onlyLatin == 0:
		return []string{replace(run, cyrillicLookalike)}
	}
	return cut(run, func(letters []rune, i int) bool { return isCyrillic(letters[i]) != isCyrillic(letters[i-1]) })
}

func replace(word string, with map[rune]rune) string {
	return strings.Map(func(r rune) rune {
		if other, ok := with[r]; ok {
			return other
		}
		return r
	}, word)
}

// camelParts cuts getHTTPRouter into get, HTTP and Router, but leaves VMs and ВМки whole.
func camelParts(word string) []string {
	return cut(word, func(letters []rune, i int) bool {
		if !unicode.IsUpper(letters[i]) {
			return false
		}
		if unicode.IsLower(letters[i-1]) {
			return true
		}
		rest := letters[i+1:]
		if len(rest) == 0 || !unicode.IsLower(rest[0]) || isCyrillic(rest[0]) {
			return false
		}
		return len(rest) > 1 && unicode.IsLower(rest[1]) || rest[0] != 's' && rest[0] != 'v' // IPs, IPv6
	})
}

func cut(word string, before func(letters []rune, i int) bool) []string {
	var parts []string
	letters, start := []rune(word), 0
	for i := 1; i < len(letters); i++ {
		if before(letters, i) {
			parts = append(parts, string(letters[start:i]))
			start = i
		}
	}
	return append(parts, string(letters[start:]))
}
