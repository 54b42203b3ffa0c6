package docsearch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"yclens/docsearch/yfm"
	"yclens/internal/op"
)

// fragment is a sentence, a table's row or a line of code.
type fragment struct {
	text      string
	code, row bool
	header    bool       // of a table
	scores    wordScores // the score of each query word in this fragment
}

func (p *fragment) length() int { return utf8.RuneCountInString(p.text) + 1 }

func (p *fragment) score() (sum float32) {
	for _, score := range p.scores {
		sum += score
	}
	return sum
}

// passage is a section split into fragments, from which a text of any length can be cut.
type passage []fragment

func (q *query) passage(sections []yfm.Section, at int, match pageMatch) passage {
	fragments := fragmentsOf(sections[at].Text)
	scale := 1.0
	if solutionAnchor.MatchString(sections[at].ID) { // a solution is relevant throughout, so prefer its start
		scale = 0.2
	}
	for i := range fragments {
		p := &fragments[i]
		eachTerm(p.text, func(term string, _ bool) {
			for _, m := range q.byHash[hashTerm(term)] {
				// A word that is in the title or the heading says little about which part of the section to quote.
				inHeading := max(match.sections[0].heading[m.word], match.sections[at].heading[m.word])
				p.scores[m.word] = max(p.scores[m.word], float32(scale*m.confidence*q.words[m.word].weight)*(1-0.7*inHeading))
			}
		})
	}
	// A short section is continued with its subsections.
	const minFragments = 6
	for _, next := range sections[at+1:] {
		if len(fragments) >= minFragments || len(fragments) > 0 && next.Level <= sections[at].Level {
			break
		}
		if !boilerplateAnchor.MatchString(next.ID) {
			fragments = append(append(fragments, fragment{text: strings.TrimRight(next.Heading, ".:") + ":"}), fragmentsOf(next.Text)...)
		}
	}
	return fragments
}

var sentenceEnd = regexp.MustCompile(`[\pL)]{3}[.!?] \p{Lu}`)

func fragmentsOf(markdown string) []fragment {
	const maxFragments = 2000
	var fragments []fragment
	for line := range yfm.Lines(markdown) {
		text := line.Prose()
		switch {
		case len(fragments) >= maxFragments:
			return fragments
		case line.IsTableRule() && len(fragments) > 0:
			fragments[len(fragments)-1].header = fragments[len(fragments)-1].row
		case text == "" || line.Code && strings.Trim(text, "+-=") == "":
		case line.Code:
			fragments = append(fragments, fragment{text: strings.Join(strings.Fields(strings.TrimSuffix(text, `\`)), " "), code: true})
		case strings.HasPrefix(text, "|") || strings.Contains(text, " | "):
			fragments = append(fragments, fragment{text: rowText(text), row: true})
		case strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**"): // the title of a tab or a cut
			fragments = append(fragments, fragment{text: withPunctuation(yfm.Plain(text), ":")})
		case line.IsItem():
			fragments = appendSentences(fragments, withPunctuation(yfm.Plain(text), ";"))
		default:
			fragments = appendSentences(fragments, yfm.Plain(text))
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

func appendSentences(fragments []fragment, text string) []fragment {
	start := 0
	for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
		space := strings.LastIndexByte(text[:end[1]], ' ')
		fragments, start = append(fragments, fragment{text: text[start:space]}), space+1
	}
	return append(fragments, fragment{text: text[start:]})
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
	if from > 0 && startsWithPronoun.MatchString(p[from].text) && p[from-1].length() <= length/2 {
		from--
	}
	for left := p[from:].length(length); from > 0 && left+p[from-1].length() <= length; from-- {
		left += p[from-1].length()
	}
	for from > 0 && from < start && startsWithPronoun.MatchString(p[from].text) {
		from++
	}
	return p[from:].join(length)
}

// length counts characters, and stops once the count is past limit.
func (p passage) length(limit int) (sum int) {
	for i := 0; i < len(p) && sum <= limit; i++ {
		sum += p[i].length()
	}
	return sum
}

// bestStart finds the run of fragments that matches the query best, favouring matches near its start.
func (p passage) bestStart(length int) int {
	const openingBonus = 0.12 // a section usually starts with its main point
	start, best := 0, float32(0)
	for from := range p {
		var run fragment
		for at, used := from, 0; at < len(p) && used < length*2/3; at++ {
			decay := 1 - 0.6*float32(used)/float32(length)
			if p[at].code {
				decay *= 0.7
			}
			for i, score := range p[at].scores {
				run.scores[i] = max(run.scores[i], score*decay)
			}
			used += p[at].length()
		}
		score := run.score()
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
	byScore := func(a, b int) int { return cmp.Compare(p[b].score(), p[a].score()) }
	// The header must not crowd out the row that answers.
	if header.header && len(body) > 0 && header.length()+p[slices.MinFunc(body, byScore)].length() <= length {
		best, rows, length = passage{header}, body, length-header.length()
	}
	slices.SortStableFunc(rows, byScore)
	fitting := 1
	for used := p[rows[0]].length(); fitting < len(rows) && used+p[rows[fitting]].length() <= length; fitting++ {
		used += p[rows[fitting]].length()
	}
	for _, row := range slices.Sorted(slices.Values(rows[:fitting])) {
		best = append(best, p[row])
	}
	if fitting < len(rows) {
		return append(best, fragment{text: "…"})
	}
	return append(best, p[at:]...)
}

// join concatenates the fragments up to length characters, and ends a text that was cut with an ellipsis.
func (p passage) join(length int) string {
	var text string
	for _, next := range p {
		longer := strings.TrimSpace(text + " " + next.text)
		if utf8.RuneCountInString(longer) <= length {
			text = longer
			continue
		}
		if utf8.RuneCountInString(text) < length*3/4 {
			text = strings.TrimSuffix(op.Shorten(longer, length), "…")
			if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
				text = text[:space]
			}
		}
		return text + " …"
	}
	return strings.TrimSuffix(text, ";")
}
