package yfm

import (
	"iter"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// fenceTracker follows code blocks through consecutive lines.
type fenceTracker struct{ open string }

// inside reports whether the next line belongs to a code block, its fences included.
func (f *fenceTracker) inside(line string) bool {
	line = strings.TrimSpace(line)
	if f.open == "" {
		f.open = opensFence(line[len(leadingMarker(line)):])
		return f.open != ""
	}
	if closesFence(line, f.open) {
		f.open = ""
	}
	return true
}

// Line is a line of rendered Markdown.
type Line struct {
	Text  string
	Code  bool   // part of a code block
	Fence string // the fence that is open after this line
}

// Lines yields the lines of rendered Markdown.
func Lines(markdown string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var code fenceTracker
		for line := range strings.SplitSeq(markdown, "\n") {
			inside := code.inside(line)
			if !yield(Line{Text: line, Code: inside, Fence: code.open}) {
				return
			}
		}
	}
}

// IsItem reports whether the line starts an item of a list.
func (l Line) IsItem() bool { return leadingMarker(strings.TrimSpace(l.Text)) != "" }

// IsTableRule reports whether the line separates a table's header from its rows.
func (l Line) IsTableRule() bool {
	return !l.Code && strings.Trim(l.Text, "-:| ") == "" && strings.Contains(l.Text, "|") && strings.Contains(l.Text, "-")
}

// Prose returns the line without list marker and link targets, and nothing for a fence or a table's rule.
func (l Line) Prose() string {
	line := strings.TrimSpace(l.Text)
	rest := line[len(leadingMarker(line)):]
	switch {
	case opensFence(rest) != "" || strings.Trim(line, "-:| ") == "":
		return ""
	case l.Code:
		return line
	case !strings.Contains(rest, "]("):
		return rest
	}
	var out strings.Builder
	for i := 0; i < len(rest); i++ {
		if label, _, n := parseLink(rest[i:]); n > 0 {
			out.WriteString(label)
			i += n - 1
		} else {
			out.WriteByte(rest[i])
		}
	}
	return out.String()
}

var inlineParser = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 1),
		util.Prioritized(parser.NewLinkParser(), 2),
		util.Prioritized(parser.NewEmphasisParser(), 3),
	),
)

// Plain returns the start of one line of Markdown, up to a few thousand bytes, as plain text.
func Plain(markdown string) string {
	if len(markdown) > 2*maxSpanBytes {
		markdown = strings.ToValidUTF8(markdown[:2*maxSpanBytes], "")
	}
	plain, ok := withoutSimpleSpans(markdown)
	if !ok {
		plain = withoutMarkup(markdown)
	}
	return strings.Join(strings.Fields(plain), " ")
}

const markupBytes = "*_`[\\"

// withoutSimpleSpans handles the many lines whose only markup is `code` and **bold** words, much faster than the parser does.
func withoutSimpleSpans(markdown string) (plain string, ok bool) {
	var out []byte
	for {
		start := strings.IndexAny(markdown, markupBytes)
		if start < 0 {
			return string(out) + markdown, true
		}
		mark, notInside := "`", ""
		if markdown[start] == '*' {
			mark, notInside = "**", markupBytes
		}
		before := markdown[:start]
		rest, opens := strings.CutPrefix(markdown[start:], mark)
		inside, after, closes := strings.Cut(rest, mark)
		standsApart := (before == "" || strings.HasSuffix(before, " ")) && (after == "" || strings.ContainsAny(after[:1], " .,:;"))
		if !opens || !closes || !standsApart || inside == "" || inside != strings.TrimSpace(inside) || strings.ContainsAny(inside, notInside) {
			return "", false
		}
		out, markdown = append(append(out, before...), inside...), after
	}
}

func withoutMarkup(markdown string) string {
	source := []byte(strings.TrimSpace(markdown))
	var out []byte
	_ = ast.Walk(inlineParser.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if leaf, ok := node.(*ast.Text); ok && entering && leaf.IsRaw() {
			out = append(out, leaf.Value(source)...)
		} else if ok && entering {
			out = append(out, util.UnescapePunctuations(leaf.Value(source))...)
		}
		return ast.WalkContinue, nil
	})
	return string(out)
}
