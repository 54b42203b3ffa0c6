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

// codeBlock is the block of code that is open, if it has a fence.
type codeBlock struct {
	fence    string
	indent   int
	unfenced bool // the author set it off by an indent alone
}

const codeIndent = 4

// pastCode matches what shows, further left than a fence, that the author forgot to close it.
var pastCode = regexp.MustCompile(`^(?:#{2,6} .*\{#\S+\}$|1\. |\{% end(?:list|cut|note))`)

// codeLine writes a line of the open code block, or closes the block if the line is not part of it.
func (r *renderer) codeLine(lead, text string) bool {
	block, indent := r.code, indentOf(lead)
	switch {
	case block.fence == "":
		return false
	case block.unfenced && text != "" && indent < block.indent+codeIndent,
		!block.unfenced && indent < block.indent && pastCode.MatchString(text):
		r.closeCode()
		return false
	case block.unfenced:
		lead = strings.Repeat(" ", max(indent-codeIndent, 0))
	case closesFence(text, block.fence), len(r.tables) > 0 && strings.HasPrefix(text, block.fence+"|"):
		r.code = codeBlock{}
	}
	r.out = append(r.out, line{text: r.outdent(lead) + text, code: true})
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

// indentedCode opens a block of code at a line that stands four columns right of the text before it.
// The official pages fence all their code, and indent their prose freely.
func (r *renderer) indentedCode(lead, text string) bool {
	inBlock := len(r.tabs)+len(r.tables) > 0
	if r.tree.official || inBlock || r.inParagraph || len(lead) < r.margin+codeIndent || strings.HasPrefix(text, "{%") || opensFence(text) != "" {
		return false
	}
	r.code = codeBlock{fence: "```", indent: r.margin, unfenced: true}
	r.out = append(r.out, line{text: lead[:r.margin] + r.code.fence, code: true})
	return r.codeLine(lead, text)
}

func indentOf(lead string) int { return len(lead) + strings.Count(lead, "\t")*(codeIndent-1) }
