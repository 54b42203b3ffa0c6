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

// piece is a sentence, a table's row or a line of code.
type piece struct {
	text      string
	code, row bool
	header    bool  // of a table
	found     found // what each word of the query is worth here
}

func (p *piece) length() int { return utf8.RuneCountInString(p.text) + 1 }

func (p *piece) worth() (sum float32) {
	for _, worth := range p.found {
		sum += worth
	}
	return sum
}

// passage is a section in pieces, from which a text of any length can be cut.
type passage []piece

func (q *query) passage(sections []yfm.Section, at int, match pageMatch) passage {
	pieces := piecesOf(sections[at].Text)
	scale := 1.0
	if answerAnchor.MatchString(sections[at].ID) { // all of it answers, so it is best read from the start
		scale = 0.2
	}
	for i := range pieces {
		p := &pieces[i]
		eachTerm(p.text, func(term string, _ bool) {
			for _, m := range q.byHash[hashTerm(term)] {
				// A word that the headings already say tells little about where to look.
				said := max(match.sections[0].heading[m.word], match.sections[at].heading[m.word])
				p.found[m.word] = max(p.found[m.word], float32(scale*m.trust*q.words[m.word].weight)*(1-0.7*said))
			}
		})
	}
	// A short section runs on into its subsections.
	const enough = 6
	for _, next := range sections[at+1:] {
		if len(pieces) >= enough || len(pieces) > 0 && next.Level <= sections[at].Level {
			break
		}
		if !asideAnchor.MatchString(next.ID) {
			pieces = append(append(pieces, piece{text: strings.TrimRight(next.Heading, ".:") + ":"}), piecesOf(next.Text)...)
		}
	}
	return pieces
}

var sentenceEnd = regexp.MustCompile(`[\pL)]{3}[.!?] \p{Lu}`)

func piecesOf(markdown string) []piece {
	const mostPieces = 2000
	var pieces []piece
	for line := range yfm.Lines(markdown) {
		text := line.Prose()
		switch {
		case len(pieces) >= mostPieces:
			return pieces
		case line.IsTableRule() && len(pieces) > 0:
			pieces[len(pieces)-1].header = pieces[len(pieces)-1].row
		case text == "" || line.Code && strings.Trim(text, "+-=") == "":
		case line.Code:
			pieces = append(pieces, piece{text: strings.Join(strings.Fields(strings.TrimSuffix(text, `\`)), " "), code: true})
		case strings.HasPrefix(text, "|") || strings.Contains(text, " | "):
			pieces = append(pieces, piece{text: rowText(text), row: true})
		case strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**"): // the title of a tab or a cut
			pieces = append(pieces, piece{text: ended(yfm.Plain(text), ":")})
		case line.IsItem():
			pieces = appendSentences(pieces, ended(yfm.Plain(text), ";"))
		default:
			pieces = appendSentences(pieces, yfm.Plain(text))
		}
	}
	return pieces
}

// rowText keeps an empty cell's place, so that the cells after it stay under their headers.
func rowText(row string) string {
	cells := strings.Split(strings.TrimRight(strings.TrimPrefix(yfm.Plain(row), "|"), "| "), "|")
	for i := range cells {
		cells[i] = cmp.Or(strings.TrimSpace(cells[i]), "-")
	}
	return ended(strings.Join(cells, " — "), ";")
}

// ended gives text a mark, if it has none, to part it from what follows in running text.
func ended(text, mark string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".:;!?,") {
		return text
	}
	return text + mark
}

func appendSentences(pieces []piece, text string) []piece {
	start := 0
	for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
		space := strings.LastIndexByte(text[:end[1]], ' ')
		pieces, start = append(pieces, piece{text: text[start:space]}), space+1
	}
	return append(pieces, piece{text: text[start:]})
}

// refersBack matches a sentence that would seem to be about the query if it stood alone: "It is not blocked."
var refersBack = regexp.MustCompile(`^(?:It|They|This|These|Он|Она|Оно|Они|Это|Этот|Эта|Эти) `)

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
	if from > 0 && refersBack.MatchString(p[from].text) && p[from-1].length() <= length/2 {
		from--
	}
	for left := p[from:].length(length); from > 0 && left+p[from-1].length() <= length; from-- {
		left += p[from-1].length()
	}
	for from > 0 && from < start && refersBack.MatchString(p[from].text) {
		from++
	}
	return p[from:].join(length)
}

// length counts characters, but no further than it takes to pass limit.
func (p passage) length(limit int) (sum int) {
	for i := 0; i < len(p) && sum <= limit; i++ {
		sum += p[i].length()
	}
	return sum
}

// bestStart finds the run of pieces that has most of the query, and has it early.
func (p passage) bestStart(length int) int {
	const openingBonus = 0.12 // a section opens with its point
	start, best := 0, float32(0)
	for from := range p {
		var run piece
		for at, used := from, 0; at < len(p) && used < length*2/3; at++ {
			nearness := 1 - 0.6*float32(used)/float32(length)
			if p[at].code {
				nearness *= 0.7
			}
			for i, worth := range p[at].found {
				run.found[i] = max(run.found[i], worth*nearness)
			}
			used += p[at].length()
		}
		score := run.worth()
		if from == 0 {
			score += openingBonus
		}
		if score > best {
			start, best = from, score
		}
	}
	return start
}

// bestRows takes from the table that holds the piece at its header and the rows with most of the query, as many as fit, in their order.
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
	byWorth := func(a, b int) int { return cmp.Compare(p[b].worth(), p[a].worth()) }
	// The header must not crowd out the row that answers.
	if header.header && len(body) > 0 && header.length()+p[slices.MinFunc(body, byWorth)].length() <= length {
		best, rows, length = passage{header}, body, length-header.length()
	}
	slices.SortStableFunc(rows, byWorth)
	fitting := 1
	for used := p[rows[0]].length(); fitting < len(rows) && used+p[rows[fitting]].length() <= length; fitting++ {
		used += p[rows[fitting]].length()
	}
	for _, row := range slices.Sorted(slices.Values(rows[:fitting])) {
		best = append(best, p[row])
	}
	if fitting < len(rows) {
		return append(best, piece{text: "…"})
	}
	return append(best, p[at:]...)
}

// join runs the pieces together, and marks where it had to stop.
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
