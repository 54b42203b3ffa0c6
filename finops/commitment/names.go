// Package commitment reads Yandex Cloud's committed volumes (CVoS) from billing rows, and advises on new ones.
// It does no input or output. docs/commitments.md describes the methods.
package commitment

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
)

// Term is how long a commitment lasts, in months. Zero is unknown.
type Term int

func (t Term) String() string {
	switch {
	case t == 0:
		return ""
	case t%12 == 0:
		return english.Plural(int(t)/12, "year", "")
	}
	return english.Plural(int(t), "month", "")
}

var (
	marker   = regexp.MustCompile(`(?i)\bcvos\b|\bcommitted\b|резервируем|резерв на`)
	duration = regexp.MustCompile(`(?i)\b(\d{1,2})[ -]*(year|год|month|мес)`)
	platform = regexp.MustCompile(`(?i)ice ?lake|cascade|broadwell|zen ?\d`)
)

// ParseName reports whether a SKU's name is that of a committed price. If so, it returns the name of what it covers, and the term.
func ParseName(name string) (covers string, term Term, ok bool) {
	at := marker.FindStringIndex(name)
	if at == nil {
		return name, 0, false
	}
	if match := duration.FindStringSubmatch(name[at[0]:]); match != nil {
		n, _ := strconv.Atoi(match[1]) // two digits
		if unit := strings.ToLower(match[2]); unit == "year" || unit == "год" {
			n *= 12
		}
		term = Term(n)
	}
	if covers = strings.TrimRight(name[:at[0]], " ,.:;(—–-"); covers == "" {
		covers = name
	}
	return covers, term, true
}

// fillers are the words in which the price list's names of one product differ.
var fillers = []string{"computing", "resources", "of", "host", "hosts", "hoss", "epyc", "amd", "intel"}

// Product returns a text that is the same for the names of an ordinary SKU and of its committed prices.
func Product(name string) string { return strings.Join(wordsOf(name), " ") }

func wordsOf(name string) []string {
	covers, _, _ := ParseName(name)
	covers = strings.ReplaceAll(strings.ToLower(covers), "zen ", "zen")
	words := strings.FieldsFunc(covers, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(fillers, word) })
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// likeness is the share of their words that two names have in common.
func likeness(a, b string) float64 {
	ofA, ofB := wordsOf(a), wordsOf(b)
	all := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(ofA, ofB)))))
	return float64(len(ofA)+len(ofB)-all) / float64(max(all, 1))
}

func platformOf(name string) string {
	return strings.ReplaceAll(strings.ToLower(platform.FindString(name)), " ", "")
}
