package op

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Text renders the reply for a model: "key: value" lines, then each table as a
// "[name] a|b" line over its rows, then notes and origin. Whatever could pass
// for a line or a cell of the format is quoted, so data cannot forge one.
func (r *Reply) Text() string {
	var out bytes.Buffer
	out.Grow(1024)
	r.writeContent(&out)
	out.WriteString("source: ")
	if r.Meta.Source != "" {
		out.WriteString(Printable(r.Meta.Source) + ", ")
	}
	out.WriteString("as of " + r.Meta.AsOf.UTC().Format("2006-01-02 15:04") + " UTC")
	if r.Meta.Cache == CacheStale {
		out.WriteString(", stale")
	}
	out.WriteString(", call " + r.Meta.CallID + "\n")
	return out.String()
}

// FactsText renders the facts and estimates alone.
func (r *Reply) FactsText() string {
	var out bytes.Buffer
	r.writeFacts(&out)
	return out.String()
}

func (r *Reply) writeFacts(out *bytes.Buffer) {
	for _, fact := range r.Facts {
		writeFact(out, fact.Key, fact.Value.String())
	}
	for _, estimate := range r.Estimates {
		writeFact(out, "estimated "+estimate.Key, estimate.Value.String())
	}
}

func (r *Reply) writeContent(out *bytes.Buffer) {
	r.writeFacts(out)
	for _, table := range r.Tables {
		out.WriteString("[" + quoteCell(table.Name, false) + "] ")
		writeRow(out, table.Columns)
		for _, row := range table.Rows {
			writeRow(out, row)
		}
	}
	for _, note := range r.Notes {
		writeLine(out, "note", note)
	}
	if r.Next != "" {
		writeLine(out, "next", "cursor="+r.Next)
	}
}

// Text renders the error for a model.
func (e *Error) Text() string {
	var out bytes.Buffer
	writeLine(&out, "error", string(e.Code)+": "+e.Message)
	if c := e.Confirmation; c != nil {
		writeLine(&out, "confirmation", c.ID)
		writeLine(&out, "approve at", c.URL)
		writeLine(&out, "expires", c.ExpiresAt.UTC().Format(time.RFC3339))
		writeLine(&out, "service", c.Service+" ("+c.Purpose+")")
		writeLine(&out, "operation", c.Operation+" "+string(c.Arguments))
		writeLine(&out, "risk", string(c.Risk))
	}
	writeLine(&out, "hint", e.Hint)
	if e.Code == Internal {
		writeLine(&out, "call", e.CallID)
	}
	return out.String()
}

func writeFact(out *bytes.Buffer, key, value string) {
	if !strings.Contains(value, "\n") {
		writeLine(out, key, value)
		return
	}
	out.WriteString(quoteCell(key, true) + ":\n")
	for line := range strings.Lines(value) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")
		out.WriteString(strings.TrimRight("> "+Printable(line), " ") + "\n")
	}
}

func writeLine(out *bytes.Buffer, key, value string) {
	out.WriteString(quoteCell(key, true) + ": " + Printable(value) + "\n")
}

func writeRow(out *bytes.Buffer, cells []string) {
	for i, cell := range cells {
		if i > 0 {
			out.WriteByte('|')
		}
		out.WriteString(quoteCell(cell, i == 0))
	}
	out.WriteByte('\n')
}

// isPlain is true of most cells, which then need no closer look.
func isPlain(cell string) bool {
	for i := range len(cell) {
		if c := cell[i]; c < '#' && c != ' ' || c > 'z' || c == ':' || c == '>' || c == '[' {
			return false
		}
	}
	return true
}

func quoteCell(cell string, startsLine bool) string {
	if isPlain(cell) {
		return cell
	}
	looksLikeLine := startsLine && (cell[0] == '[' || cell[0] == '>' || strings.Contains(cell, ": ") || strings.HasSuffix(cell, ":"))
	if !looksLikeLine && cell[0] != '"' && strings.IndexByte(cell, '|') < 0 && isPrintable(cell) {
		return cell
	}
	return strings.ReplaceAll(strconv.QuoteToGraphic(cell), "|", `\|`)
}

// Printable returns text as it is, or quoted if it holds a line break, a
// control code or an invisible character.
func Printable(text string) string {
	if isPrintable(text) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}

func isPrintable(text string) bool {
	for _, r := range text {
		if (r < ' ' || r > '~') && !unicode.IsGraphic(r) {
			return false
		}
	}
	return true
}
