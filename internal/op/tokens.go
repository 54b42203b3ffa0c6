package op

import (
	"unicode"
	"unicode/utf8"
)

type charClass uint8

const (
	latin charClass = iota
	digit
	cyrillic
	space
	mark
	foreign
)

var asciiClasses = func() (classes [utf8.RuneSelf]charClass) {
	for r := range classes {
		classes[r] = classOf(rune(r))
	}
	return classes
}()

func classOf(r rune) charClass {
	switch {
	case 'a' <= r|0x20 && r|0x20 <= 'z':
		return latin
	case '0' <= r && r <= '9':
		return digit
	case r == ' ':
		return space
	case r < utf8.RuneSelf:
		return mark
	case unicode.Is(unicode.Cyrillic, r):
		return cyrillic
	}
	return foreign
}

// EstimateTokens guesses a text's o200k token count, a little high as a rule.
// The real tokenizer would cost more than the rest of a cached call.
func EstimateTokens(text string) int {
	tokens, run, lineEnded := 0, 0, false
	before, class := space, space
	for _, r := range text {
		next := asciiClasses[r%utf8.RuneSelf]
		if r >= utf8.RuneSelf {
			next = classOf(r)
		}
		if next != class || lineEnded && r != '\n' { // a mark that starts a line is a token of its own
			tokens += runTokens(class, run, before, next)
			before, class, run = class, next, 0
		}
		run++
		lineEnded = r == '\n'
		if next == foreign {
			run += utf8.RuneLen(r) / 2
		}
	}
	return tokens + runTokens(class, run, before, space)
}

func runTokens(class charClass, length int, before, after charClass) int {
	const longestWord = 20
	switch class {
	case latin:
		switch {
		case before == digit || after == digit || length > longestWord: // part of an id
			return (length*2 + 2) / 3
		case before == space:
			return (length + 6) / 7
		}
		return (length + 4) / 5
	case digit:
		return (length + 2) / 3
	case cyrillic:
		return (length + 3) / 4
	case space:
		if length == 1 && after != digit {
			return 0
		}
		return (length + 15) / 16
	case mark:
		return (length + 1) / 2
	}
	return length
}
