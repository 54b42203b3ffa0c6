package docsearch

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"yclens/docsearch/yfm"
	"yclens/internal/op"
)

// fragment is a sentence, a table's row or a line of code.
type fragment struct {
	text      string
	length    int // in characters, with the space that follows
	code, row bool
	header    bool      // of a table
	scores    []float32 // of each query word in this fragment; nil if it has none
}

func newFragment(text string) fragment {
	return fragment{text: text, length: utf8.RuneCountInString(text) + 1}
}

func sum(scores []float32) (total float32) {
	for _, score := range scores {
		total += score
	}
	return total
}

// passage is a section split into fragments, from which a text of any length can be cut.
type passage []fragment

// passage splits a section into fragments and scores them. It takes each line's terms from the
// page's term sequence, and analyses text again only where a line that matches has several sentences.
func (q *query) passage(sections []yfm.Section, at int, match pageMatch) passage {
	scale := 1.0
	if solutionAnchor.MatchString(sections[at].ID) { // a solution is relevant throughout, so prefer its start
		scale = 0.2
	}
	addTerm := func(p *fragment, hash uint32) {
		for word, confidence := range q.terms.matches(hash) {
			if p.scores == nil {
				p.scores = make([]float32, len(q.words))
			}
			// A word that is in the title or the heading says little about which part of the section to quote.
			inHeading := max(match.sections[0].heading[word], match.sections[at].heading[word])
			p.scores[word] = max(p.scores[word], confidence*float32(scale*q.words[word].weight)*(1-0.7*inHeading))
		}
	}
	_, sequence := cutLine(match.sequence[match.sections[at].start:]) // skips the heading
	fragments := fragmentsOf(sections[at].Text, func(ofLine []fragment) bool {
		var whole fragment
		var terms []byte
		for terms, sequence = cutLine(sequence); len(terms) > 0; terms = terms[4:] {
			addTerm(&whole, binary.LittleEndian.Uint32(terms)&^sameWord)
		}
		if len(ofLine) == 1 {
			ofLine[0].scores = whole.scores
		} else if whole.scores != nil {
			for i := range ofLine {
				eachTerm(ofLine[i].text, func(term string, _ bool) { addTerm(&ofLine[i], hashTerm(term)) })
			}
		}
		return true
	})
	// A short section is continued with its subsections.
	const minFragments = 6
	for _, next := range sections[at+1:] {
		if len(fragments) >= minFragments || len(fragments) > 0 && next.Level <= sections[at].Level {
			break
		}
		if !boilerplateAnchor.MatchString(next.ID) {
			length := 0
			more := fragmentsOf(next.Text, func(ofLine []fragment) bool {
				length += passage(ofLine).length(maxPassageLength)
				return length <= maxPassageLength
			})
			fragments = append(append(fragments, newFragment(strings.TrimRight(next.Heading, ".:")+":")), more...)
		}
	}
	return fragments
}

// fragmentsOf calls visit with the fragments, if any, of each line that is in the term sequence, until it returns false.
func fragmentsOf(markdown string, visit func(ofLine []fragment) bool) []fragment {
	const maxFragments = 2000
	fragments := make([]fragment, 0, min(strings.Count(markdown, "\n")+1, maxFragments))
	for line := range yfm.Lines(markdown) {
		text, first := line.Prose(), len(fragments)
		switch {
		case len(fragments) >= maxFragments:
			return fragments
		case line.IsTableRule() && len(fragments) > 0:
			fragments[len(fragments)-1].header = fragments[len(fragments)-1].row
		case text == "" || line.Code && strings.Trim(text, "+-=") == "":
		case line.Code:
			fragments = append(fragments, newFragment(strings.Join(strings.Fields(strings.TrimSuffix(text, `\`)), " ")))
			fragments[len(fragments)-1].code = true
		case strings.HasPrefix(text, "|") || strings.Contains(text, " | "):
			fragments = append(fragments, newFragment(rowText(text)))
			fragments[len(fragments)-1].row = true
		case strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**"): // the title of a tab or a cut
			fragments = append(fragments, newFragment(withPunctuation(yfm.Plain(text), ":")))
		case line.IsItem():
			fragments = appendSentences(fragments, withPunctuation(yfm.Plain(text), ";"))
		default:
			fragments = appendSentences(fragments, yfm.Plain(text))
		}
		if text != "" && !visit(fragments[first:]) {
			break
		}
	}
	return fragments
}

// rowText keeps an empty cell's place, so that the cells after it stay under their headers.
func rowText(row string) string {
	cells := strings.Split(strings.TrimRight(strings.TrimPrefix(yfm.Plain(row), "|"), "| "), "|")
	for i := range cells {
		cells[i] = cmp.Or(strings.TrimSpace(cells[i]), "-")
	}
	return withPunctuation(strings.Join(cells, " — "), ";")
}

// withPunctuation appends mark to a text that has no closing punctuation, to separate it from the next fragment.
func withPunctuation(text, mark string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".:;!?,") {
		return text
	}
	return text + mark
}

// appendSentences splits text where closing punctuation is followed by a space and a capital.
func appendSentences(fragments []fragment, text string) []fragment {
	start := 0
	for i := 0; i+2 < len(text); i++ {
		if mark := text[i]; mark != '.' && mark != '!' && mark != '?' || text[i+1] != ' ' {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(text[i+2:]); unicode.IsUpper(next) && endsSentence(text[start:i]) {
			fragments, start = append(fragments, newFragment(text[start:i+1])), i+2
		}
	}
	return append(fragments, newFragment(text[start:]))
}

// endsSentence asks for three letters at the end of text, which keeps most abbreviations inside their sentence.
func endsSentence(text string) bool {
	word := text[len(strings.TrimRightFunc(text, func(r rune) bool { return r == ')' || unicode.IsLetter(r) })):]
	return utf8.RuneCountInString(word) >= 3
}

// startsWithPronoun matches a sentence that could mislead without the one before it: "It is not blocked."
var startsWithPronoun = regexp.MustCompile(`^(?:It|They|This|These|Он|Она|Оно|Они|Это|Этот|Эта|Эти) `)

// cut returns the text, of at most length characters, that best answers the query.
func (p passage) cut(length int) string {
	if len(p) == 0 {
		return ""
	}
	start := p.bestStart(length)
	if p[start].row {
		return p.bestRows(start, length).join(length)
	}
	from := start
	if from > 0 && startsWithPronoun.MatchString(p[from].text) && p[from-1].length <= length/2 {
		from--
	}
	for left := p[from:].length(length); from > 0 && left+p[from-1].length <= length; from-- {
		left += p[from-1].length
	}
	for from > 0 && from < start && startsWithPronoun.MatchString(p[from].text) {
		from++
	}
	return p[from:].join(length)
}

// length counts characters, and stops once the count is past limit.
func (p passage) length(limit int) (total int) {
	for i := 0; i < len(p) && total <= limit; i++ {
		total += p[i].length
	}
	return total
}

// bestStart finds the run of fragments that matches the query best, favouring matches near its start.
func (p passage) bestStart(length int) int {
	const openingBonus = 0.12 // a section usually starts with its main point
	start, best := 0, float32(0)
	for from := range p {
		if from > 0 && p[from].scores == nil { // the run from the next fragment scores higher
			continue
		}
		var run wordScores
		for at, used := from, 0; at < len(p) && used < length*2/3; at++ {
			decay := 1 - 0.6*float32(used)/float32(length)
			if p[at].code {
				decay *= 0.7
			}
			for i, score := range p[at].scores {
				run[i] = max(run[i], score*decay)
			}
			used += p[at].length
		}
		score := sum(run[:])
		if from == 0 {
			score += openingBonus
		}
		if score > best {
			start, best = from, score
		}
	}
	return start
}

// bestRows returns the header and the best-matching rows of the table that contains position at: as many as fit, in their order.
func (p passage) bestRows(at, length int) passage {
	for at > 0 && p[at-1].row && !p[at].header {
		at--
	}
	rows := []int{at}
	for at++; at < len(p) && p[at].row && !p[at].header; at++ {
		rows = append(rows, at)
	}
	var best passage
	header, body := p[rows[0]], rows[1:]
	byScore := func(a, b int) int { return cmp.Compare(sum(p[b].scores), sum(p[a].scores)) }
	// The header must not crowd out the row that answers.
	if header.header && len(body) > 0 && header.length+p[slices.MinFunc(body, byScore)].length <= length {
		best, rows, length = passage{header}, body, length-header.length
	}
	slices.SortStableFunc(rows, byScore)
	fitting := 1
	for used := p[rows[0]].length; fitting < len(rows) && used+p[rows[fitting]].length <= length; fitting++ {
		used += p[rows[fitting]].length
	}
	for _, row := range slices.Sorted(slices.Values(rows[:fitting])) {
		best = append(best, p[row])
	}
	if fitting < len(rows) {
		return append(best, newFragment("…"))
	}
	return append(best, p[at:]...)
}

// join concatenates the fragments up to length characters, and ends a text that was cut with an ellipsis.
func (p passage) join(length int) string {
	joined := make([]byte, 0, 2*length)
	used := 0
	for _, next := range p {
		if next.text == "" {
			continue
		}
		if used += next.length; used-1 <= length {
			joined = append(append(joined, ' '), next.text...)
			continue
		}
		text := strings.TrimSpace(string(joined))
		if utf8.RuneCountInString(text) < length*3/4 {
			text = strings.TrimSuffix(op.Shorten(strings.TrimSpace(text+" "+next.text), length), "…")
			if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
				text = text[:space]
			}
		}
		return text + " …"
	}
	return strings.TrimSuffix(strings.TrimSpace(string(joined)), ";")
}
