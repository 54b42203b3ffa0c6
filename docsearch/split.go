package docsearch

import (
	"cmp"
	"strings"

	"yclens/docsearch/yfm"
)

// splitPoint is a position where a long text may be split into parts.
type splitPoint struct {
	offset int
	fence  string // of the code block that it is in
	header string // of the table that it is in, with its rule
}

// textBetween returns the text between two split points. It adds the fences of code, or the header of a table, that the split cut off.
func textBetween(text string, first, last splitPoint) string {
	return strings.Trim(cmp.Or(first.fence, first.header)+"\n"+strings.Trim(text[first.offset:last.offset], "\n")+"\n"+last.fence, "\n")
}

// splitPoints lists offset and the split points after it: the ends of lines, and positions within very long lines.
func splitPoints(text string, offset int) []splitPoint {
	const maxStep, maxHeader = 600, 400
	points, start := []splitPoint{{offset: offset}}, 0
	var fence, header, previous string
	add := func(at int) {
		if at > offset {
			points = append(points, splitPoint{at, fence, header})
		} else {
			points[0] = splitPoint{offset, fence, header}
		}
	}
	for line := range yfm.Lines(text) {
		end := start + len(line.Text)
		for end-start > maxStep {
			step := strings.ToValidUTF8(text[start:start+maxStep], "")
			start += cmp.Or(strings.LastIndexByte(step, ' ')+1, len(step), maxStep)
			add(start)
		}
		if line.IsTableRule() && len(previous)+len(line.Text) <= maxHeader {
			header = previous + "\n" + line.Text
		}
		next, _, _ := strings.Cut(text[min(end+1, len(text)):], "\n")
		if !strings.Contains(next, "|") {
			header = ""
		}
		// A heading, an opening fence and a table's header stay with what follows them.
		opens := line.Fence != "" && fence == "" || line.IsTableRule() ||
			!line.Code && (strings.HasPrefix(line.Text, "#") || yfm.Line{Text: next}.IsTableRule())
		if start, fence, previous = end+1, line.Fence, line.Text; line.Text != "" && !opens || end == len(text) {
			add(end)
		}
	}
	return points
}
