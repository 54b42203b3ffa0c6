package yfm

import (
	"fmt"
	"slices"
	"strings"
)

// table handles the lines that open and close a multi-line or an HTML table, which becomes a pipe table.
func (r *renderer) table(text string) bool {
	if len(r.tables) == 0 && (strings.HasPrefix(text, "<table>") || strings.HasPrefix(text, "<table ")) {
		r.tables, r.htmlTable.open = append(r.tables, len(r.out)), true
		r.out = append(r.out, line{text: "||"})
	}
	if r.htmlTable.open {
		last, after, closes := strings.Cut(text, "</table>")
		if closes {
			r.out = append(r.out, line{text: r.inline(last)})
			r.htmlTable.open = false
			r.closeTable()
			r.out = append(r.out, line{text: r.inline(after)})
		}
		return closes
	}
	if rest, opens := strings.CutPrefix(text, "#|"); opens {
		if len(r.tables) == maxNesting {
			r.fail(fmt.Errorf("tables nest more than %d deep", maxNesting))
			return true
		}
		r.tables = append(r.tables, len(r.out))
		r.line(rest)
		return true
	}
	if len(r.tables) == 0 {
		return false
	}
	last, closes := strings.CutSuffix(text, "|#")
	if !closes && !strings.HasPrefix(text, "|#") {
		return false
	}
	if closes {
		r.out = append(r.out, line{text: r.inline(last)})
	}
	r.closeTable()
	return true
}

func (r *renderer) closeTable() {
	start := min(r.tables[len(r.tables)-1], len(r.out))
	r.tables = r.tables[:len(r.tables)-1]
	rows := slices.DeleteFunc(splitRows(r.takeAsOneLine(start)), func(cells []string) bool { return len(cells) == 1 && cells[0] == "" })
	r.out = append(r.out, line{})
	for i, cells := range rows {
		if len(r.tables) > 0 { // a cell cannot hold a table
			r.out = append(r.out, line{text: strings.Join(cells, ": ") + ";"})
			continue
		}
		r.out = append(r.out, line{text: "| " + strings.Join(cells, " | ") + " |"})
		if i == 0 {
			r.out = append(r.out, line{text: strings.Repeat("| --- ", len(cells)) + "|"})
		}
	}
	r.out = append(r.out, line{})
}

// takeAsOneLine removes the output from start on and joins it, with code blocks as code spans.
func (r *renderer) takeAsOneLine(start int) string {
	var parts []string
	for _, l := range r.out[min(start, len(r.out)):] {
		text := strings.TrimSpace(l.text)
		if fence := opensFence(text); l.code && fence != "" {
			text = "`" + strings.TrimLeftFunc(text, func(c rune) bool { return c != '|' })
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	r.out = r.out[:min(start, len(r.out))]
	return strings.Join(parts, " ")
}

// splitRows reads "|| a | b || || c | d ||". Bars in code spans and escaped bars are text.
func splitRows(text string) [][]string {
	var rows [][]string
	var cells []string
	inRow, start := false, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '`':
			i += codeSpan(text[i:]) - 1
		case '|':
			if inRow {
				cells = append(cells, strings.TrimSpace(text[start:i]))
			}
			if strings.HasPrefix(text[i:], "||") {
				if inRow {
					rows, cells = append(rows, cells), nil
				}
				inRow = !inRow
				i++
			}
			start = i + 1
		}
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" || cells != nil {
		rows = append(rows, append(cells, rest))
	}
	return rows
}
