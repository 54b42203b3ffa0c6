package docsearch

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"yclens/docsearch/yfm"
	"yclens/internal/op"
)

// The official pages give their standing sections fixed anchors, which are the same in both languages.
var (
	asideAnchor   = regexp.MustCompile(`^(see-also|whats?-(is-)?next|next-steps|before-(you-)?begin|clear-out|paid-resources|if-issue-still-persists|if-nothing-worked|global-flags)$`)
	problemAnchor = regexp.MustCompile(`^(issue|case)-description$`)
	answerAnchor  = regexp.MustCompile(`^(issue|case)-resolution$`)
)

// bestSection picks the section that answers. The title's words are true of every section, so they hardly tell them apart.
func (q *query) bestSection(match pageMatch, sections []yfm.Section) int {
	const titleWeight, laterPenalty = 3, 0.03
	best, bestScore := 0, -1.0
	for at, section := range sections {
		score := q.sectionScore(match, at, titleWeight) + 0.15*match.sections[at].bestLine + 0.25*q.headingFit(match, at) -
			laterPenalty*float64(at)/float64(at+3)
		if asideAnchor.MatchString(section.ID) {
			score /= 2
		}
		if score > bestScore {
			best, bestScore = at, score
		}
	}
	if best == 0 || problemAnchor.MatchString(sections[best].ID) {
		if answer := slices.IndexFunc(sections, func(s yfm.Section) bool { return answerAnchor.MatchString(s.ID) }); answer > 0 {
			return answer
		}
	}
	return best
}

// piece is a sentence, a table's row or a line of code.
type piece struct {
	text  string
	code  bool
	found found
}

// passage is a section in pieces, from which a run of any length can be cut.
type passage struct {
	pieces []piece
	// worth is what each word of the query counts: little if the headings already say it.
	worth found
}

func (q *query) passage(sections []yfm.Section, at int, match pageMatch) passage {
	var p passage
	for i, w := range q.words {
		p.worth[i] = float32(w.weight) * (1 - 0.7*max(match.sections[0].heading[i], match.sections[at].heading[i]))
	}
	// A heading may have no text of its own before its subsections.
	for ; at < len(sections) && len(p.pieces) == 0; at++ {
		p.pieces = piecesOf(sections[at].Text)
	}
	for i := range p.pieces {
		eachTerm(p.pieces[i].text, func(term string, _ bool) {
			for _, m := range q.byHash[hashTerm(term)] {
				p.pieces[i].found[m.word] = max(p.pieces[i].found[m.word], float32(m.trust))
			}
		})
	}
	return p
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
		case text == "" || line.Code && strings.Trim(text, "+-=") == "":
			continue
		case line.Code:
			pieces = append(pieces, piece{text: strings.Join(strings.Fields(strings.TrimSuffix(text, `\`)), " "), code: true})
			continue
		}
		text = closed(line, yfm.Plain(text))
		start := 0
		for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
			next := strings.LastIndexByte(text[:end[1]], ' ')
			pieces, start = append(pieces, piece{text: text[start:next]}), next+1
		}
		pieces = append(pieces, piece{text: text[start:]})
	}
	return pieces
}

// closed makes a line readable in running text: cells are parted by dashes, and rows, items and labels get an end.
func closed(line yfm.Line, text string) string {
	if strings.Contains(text, "|") {
		cells := strings.FieldsFunc(strings.ReplaceAll(text, "|", " \n"), func(r rune) bool { return r == '\n' })
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		text = strings.Join(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), " — ")
	}
	markdown := strings.TrimSpace(line.Text)
	switch {
	case text == "" || strings.ContainsAny(text[len(text)-1:], ".:;!?,"):
		return text
	case strings.HasPrefix(markdown, "**") && strings.HasSuffix(markdown, "**"):
		return text + ":"
	case strings.Contains(markdown, "|") || line.IsItem():
		return text + ";"
	}
	return text
}

// cut returns the run of pieces, of about length characters, that has most of the query, and has it early.
func (p passage) cut(length int) string {
	start, bestScore := 0, float32(0)
	for from := range p.pieces {
		var has found
		score := float32(0)
		for at, used := from, 0; at < len(p.pieces) && used < length*2/3; at++ {
			nearness := 1 - 0.6*float32(used)/float32(length)
			if p.pieces[at].code {
				nearness *= 0.7
			}
			for i, trust := range p.pieces[at].found {
				score += p.worth[i] * max(trust*nearness-has[i], 0)
				has[i] = max(has[i], trust*nearness)
			}
			used += utf8.RuneCountInString(p.pieces[at].text) + 1
		}
		if from == 0 {
			score *= 1.25 // a section opens with its point
		}
		if score > bestScore {
			start, bestScore = from, score
		}
	}
	var text string
	for _, next := range p.pieces[start:] {
		longer := strings.TrimSpace(text + " " + next.text)
		if utf8.RuneCountInString(longer) <= length {
			text = longer
			continue
		}
		if utf8.RuneCountInString(text) < length*3/4 {
			return shortenAtWord(longer, length)
		}
		return text + " …"
	}
	return text
}

func shortenAtWord(text string, length int) string {
	short := op.Shorten(text, length)
	if space := strings.LastIndexByte(short, ' '); space > len(short)/2 {
		return short[:space] + " …"
	}
	return short
}
