package yfm

import (
	"regexp"
	"strings"
)

// opensFence returns the run of backticks or tildes with which text opens a code block.
func opensFence(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	info := strings.TrimLeft(text, text[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return text[:len(text)-len(info)]
}

func closesFence(text, fence string) bool {
	text = strings.TrimLeft(text, "> ")
	return strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]+" |") == ""
}

// codeBlock is the open block of code. Its fence is empty when no block is open.
type codeBlock struct {
	fence    string
	indent   int
	unfenced bool // the source marks it by indentation only
}

const codeIndent = 4

// endsUnclosedCode matches a line that, when indented less than the open fence, shows that the author forgot to close the block.
var endsUnclosedCode = regexp.MustCompile(`^(?:#{2,6} .*\{#\S+\}$|1\. |\{% end(?:list|cut|note))`)

// codeLine writes a line of the open code block, or closes the block if the line is not part of it.
func (r *renderer) codeLine(leading, text string) bool {
	block, indent := r.code, indentOf(leading)
	switch {
	case block.fence == "":
		return false
	case block.unfenced && text != "" && indent < block.indent+codeIndent,
		!block.unfenced && indent < block.indent && endsUnclosedCode.MatchString(text):
		r.closeCode()
		return false
	case block.unfenced:
		leading = strings.Repeat(" ", max(indent-codeIndent, 0))
	case closesFence(text, block.fence), len(r.tables) > 0 && strings.HasPrefix(text, block.fence+"|"):
		r.code = codeBlock{}
	}
	r.out = append(r.out, line{text: r.outdent(leading) + text, code: true})
	return true
}

// closeCode writes the closing fence that the source lacks.
func (r *renderer) closeCode() {
	if r.code.fence == "" {
		return
	}
	for len(r.out) > 0 && strings.TrimSpace(r.out[len(r.out)-1].text) == "" {
		r.out = r.out[:len(r.out)-1]
	}
	r.out = append(r.out, line{text: r.outdent(strings.Repeat(" ", r.code.indent)) + r.code.fence, code: true}, line{})
	r.code = codeBlock{}
}

// indentedCode opens a block of code at a line that is indented four columns more than the text before it.
// It does not apply to the official pages, which fence all their code and indent their prose freely.
func (r *renderer) indentedCode(leading, text string) bool {
	inBlock := len(r.tabs)+len(r.tables) > 0
	if r.tree.official || inBlock || r.inParagraph || len(leading) < r.margin+codeIndent || strings.HasPrefix(text, "{%") || opensFence(text) != "" {
		return false
	}
	r.code = codeBlock{fence: "```", indent: r.margin, unfenced: true}
	r.out = append(r.out, line{text: leading[:r.margin] + r.code.fence, code: true})
	return r.codeLine(leading, text)
}

func indentOf(leading string) int { return len(leading) + strings.Count(leading, "\t")*(codeIndent-1) }
