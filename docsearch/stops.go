package docsearch

import (
	"cmp"
	"strings"

	"yclens/docsearch/yfm"
)

// stop is a place where a part of a long text may start or end.
type stop struct {
	offset int
	fence  string // of the code block that it is in
	header string // of the table that it is in, with its rule
}

// between returns the text from one stop to another, so that it reads alone: code has its fences, and a table its header.
func between(text string, first, last stop) string {
	return strings.Trim(cmp.Or(first.fence, first.header)+"\n"+strings.Trim(text[first.offset:last.offset], "\n")+"\n"+last.fence, "\n")
}

// stopsOf lists offset and the stops after it: the ends of lines, and places within very long lines.
func stopsOf(text string, offset int) []stop {
	const longestStep, longestHeader = 600, 400
	stops, start := []stop{{offset: offset}}, 0
	var fence, header, previous string
	add := func(at int) {
		if at > offset {
			stops = append(stops, stop{at, fence, header})
		} else {
			stops[0] = stop{offset, fence, header}
		}
	}
	for line := range yfm.Lines(text) {
		end := start + len(line.Text)
		for end-start > longestStep {
			step := strings.ToValidUTF8(text[start:start+longestStep], "")
			start += cmp.Or(strings.LastIndexByte(step, ' ')+1, len(step), longestStep)
			add(start)
		}
		if line.IsTableRule() && len(previous)+len(line.Text) <= longestHeader {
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
	return stops
}
