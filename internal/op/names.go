package op

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A name or a label can be thousands of characters long. In a reply that does not fit, any
// text longer than overlong is cut to its two ends, which is where such names differ.
const (
	overlong       = 1000
	shortestName   = 80
	shortestPhrase = 400 // a note or a fact, which can have words around the name
)

// withShortNames returns a copy with the overlong texts shortened to about length, or nil if there are none.
// A fact of several lines is quoted text, such as a page, and is left for its operation to fit.
func (r *Reply) withShortNames(length int) *Reply {
	s := shortener{length: length}
	short := &Reply{Op: r.Op, Next: r.Next, Facts: s.facts(r.Facts), Estimates: s.facts(r.Estimates), Notes: s.all(r.Notes, shortestPhrase)}
	for _, table := range r.Tables {
		rows := make([][]string, len(table.Rows))
		for i, row := range table.Rows {
			rows[i] = s.all(row, shortestName)
		}
		short.Tables = append(short.Tables, Table{Name: s.one(table.Name, shortestName), Columns: s.all(table.Columns, shortestName), Rows: rows})
	}
	if !s.shortened {
		return nil
	}
	short.Notes = append(slices.Clip(short.Notes), "Long values were cut in the middle to fit the reply; ask for less to get them whole.")
	return short
}

type shortener struct {
	length    int
	shortened bool
}

func isOverlong(text string) bool {
	return len(text) > overlong && utf8.RuneCountInString(text) > overlong
}

func (s *shortener) one(text string, shortest int) string {
	length := max(s.length, shortest)
	if !isOverlong(text) || utf8.RuneCountInString(text) <= length {
		return text
	}
	s.shortened = true
	return keepEnds(text, length)
}

func keepEnds(text string, length int) string {
	runes := []rune(text)
	return string(runes[:length/2]) + "…" + string(runes[len(runes)-length/2:])
}

func (s *shortener) all(texts []string, shortest int) []string {
	if !slices.ContainsFunc(texts, isOverlong) {
		return texts
	}
	short := make([]string, len(texts))
	for i, text := range texts {
		short[i] = s.one(text, shortest)
	}
	return short
}

func (s *shortener) facts(facts Facts) (short Facts) {
	for _, fact := range facts {
		switch value := fact.Value.(type) {
		case List:
			fact.Value = List(s.all(value, shortestName))
		case Text:
			if !strings.Contains(string(value), "\n") {
				fact.Value = Text(s.one(string(value), shortestPhrase))
			}
		}
		short = append(short, Fact{s.one(fact.Key, shortestName), fact.Value})
	}
	return short
}
