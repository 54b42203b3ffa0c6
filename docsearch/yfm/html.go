package yfm

import (
	"regexp"
	"strings"
)

// htmlTags gives the text that replaces a tag. Other words in angle brackets are placeholders, such as <ID>, and stay.
var htmlTags = map[string]string{
	"br": " ", "p": " ", "div": " ", "ul": " ", "ol": " ", "li": " ", "hr": " ", "center": " ", "details": " ", "summary": " ",
	"table": " ", "thead": " ", "tbody": " ", "tr": " ", "td": " ", "th": " ", "pre": " ", "blockquote": " ", "iframe": " ",
	"h1": " ", "h2": " ", "h3": " ", "h4": " ", "h5": " ", "h6": " ", "sup": " ", "dl": " ", "dt": " ", "dd": " ",
	"tfoot": " ", "caption": " ", "colgroup": " ", "col": " ",
	"a": "", "b": "", "i": "", "u": "", "s": "", "em": "", "strong": "", "span": "", "font": "", "small": "", "sub": "",
	"img": "", "nobr": "", "kbd": "", "var": "", "ins": "", "del": "", "wbr": "", "mark": "",
	"code": "`", "q": `"`,
}

var htmlLink = regexp.MustCompile(`^<a (?:[^<>]* )?href="(https?://[^"\s]+)"[^<>]*>([^<]*)</a>`)

func (r *renderer) html(text string) (string, int) {
	if strings.HasPrefix(text, "<!--") {
		if end := strings.Index(text, "-->"); end >= 0 {
			return "", end + 3
		}
		r.skipTo = "-->"
		return "", len(text)
	}
	if match := matchAt(htmlLink, "<a ", text); match != nil {
		return r.link(match[2], match[1]), len(match[0])
	}
	end := 1 + strings.IndexAny(text[1:min(len(text), maxSpanBytes)], "<>")
	if end == 0 || text[end] != '>' {
		return "", 0
	}
	name, attributes, _ := strings.Cut(strings.Trim(text[1:end], "/ "), " ")
	name = strings.ToLower(name)
	replacement, known := htmlTags[name]
	if !known || attributes != "" && !strings.Contains(attributes, "=") && attributes != "open" {
		return "", 0
	}
	if r.htmlTable.open && text[1] != '/' {
		replacement += r.htmlTable.separators(name)
	}
	return replacement, end + 1
}

// htmlTable rewrites an HTML table's rows and cells as those of a multi-line table.
type htmlTable struct {
	open  bool
	cells int // so far in this row
}

func (t *htmlTable) separators(tag string) string {
	switch tag {
	case "tr":
		t.cells = 0
		return "|| || "
	case "td", "th":
		if t.cells++; t.cells > 1 {
			return "| "
		}
	}
	return ""
}
