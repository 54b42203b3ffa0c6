package yfm

import (
	"bytes"
	"cmp"
	"html"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// maxSpanBytes bounds the search for the end of a link, tag or code span, which keeps rendering linear.
const maxSpanBytes = 2000

var (
	noteTag        = regexp.MustCompile(`^\{%-?\s*(note|cut|endnote|endcut|list|endlist)\b\s*(\w*)([^{]*?)-?% ?\}`)
	attribute      = regexp.MustCompile(`^\{\s*(?:# ?[^\s{}]+(?: [\w-]+)*|\.[a-z][\w-]*(?: \.[\w-]+)*|(?:width|height|target|wide-content)\b[^{}]*)\s*\}`)
	entity         = regexp.MustCompile(`^&#?\w{2,8};`)
	superscriptTag = regexp.MustCompile(`^(?:\^([\d*,®™]{1,5})\^|<sup>([\d*,®™]{1,5})</sup>)`)
	powerBase      = regexp.MustCompile(`(?:^|[^\w.,])(?:2|10)$`)
	siteLink       = regexp.MustCompile(`^(?:https://(?:cloud\.yandex\.(?:ru|com)|yandex\.cloud))?(?:/ru|/en)?/docs/`)
)

var noteLabels = map[string]map[string]string{
	"ru": {"info": "Примечание", "tip": "Совет", "warning": "Важно", "alert": "Внимание"},
	"en": {"info": "Note", "tip": "Tip", "warning": "Warning", "alert": "Alert"},
}

// inline cleans one line: it rewrites links to page names, and removes images, HTML, comments and YFM tags. Code spans stay as they are.
func (r *renderer) inline(text string) string {
	out := make([]byte, 0, len(text))
	for text != "" && r.err == nil {
		replacement, length := r.markup(out, text)
		if length == 0 {
			replacement, length = text[:1], 1
		}
		text = text[length:]
		if replacement != " " || len(out) > 0 && out[len(out)-1] != ' ' {
			out = append(out, replacement...)
		}
	}
	return strings.TrimSpace(string(out))
}

// markup returns what replaces the markup that text starts with, and the markup's length: zero if there is none.
// before is the output of the line so far.
func (r *renderer) markup(before []byte, text string) (string, int) {
	switch text[0] {
	case '\\':
		return text[:min(2, len(text))], min(2, len(text))
	case '`':
		n := codeSpan(text)
		return text[:n], n
	case '\t':
		return " ", 1
	case '!', '@':
		if _, target, n := parseLink(text[1:]); n > 0 {
			return icon(before, target, text[n+1:]), n + 1
		}
		if strings.HasPrefix(text, "![](") { // an image whose author left it open
			image, _, _ := strings.Cut(text, " ")
			return "", len(image)
		}
	case '[':
		if label, target, n := parseLink(text); n > 0 {
			return r.link(label, target), n
		}
	case '|':
		if r.htmlTable.open {
			return `\|`, 1
		}
	case '<':
		if match := matchAt(superscriptTag, "<sup>", text); match != nil {
			return superscript(before, match[2]), len(match[0])
		}
		return r.html(text)
	case '{':
		return r.tag(text)
	case '&':
		if match := matchAt(entity, "&", text); match != nil {
			return strings.Map(spaceForBlank, html.UnescapeString(match[0])), len(match[0])
		}
	case '^':
		if match := matchAt(superscriptTag, "^", text); match != nil {
			return superscript(before, match[1]), len(match[0])
		}
	}
	return "", 0
}

// icon names an image that stands for a word: a tick in a table, or a button in "click … and select".
// A picture on its own, a badge and the icon of a labelled button are dropped.
func icon(before []byte, target, after string) string {
	if size := matchAt(attribute, "{", after); size != nil {
		after = after[len(size[0]):]
	}
	name := strings.TrimSuffix(path.Base(target), path.Ext(target))
	labelled := strings.HasPrefix(strings.TrimLeft(after, " "), "**") && !bytes.HasSuffix(before, []byte("**"))
	switch {
	case name == "yes" || name == "no":
		return name
	case target == "" || strings.Contains(target, ":") || labelled || len(before) == 0 && !strings.HasPrefix(after, " "):
		return ""
	}
	return "(" + name + " icon)"
}

// superscript writes an exponent of two or ten as ^n, and anything else as a footnote mark.
func superscript(before []byte, text string) string {
	if power, err := strconv.Atoi(text); err == nil && power > 2 && powerBase.Match(before[max(len(before)-3, 0):]) {
		return "^" + text
	}
	if text == "®" || text == "™" {
		return text
	}
	return " (" + text + ")"
}

func spaceForBlank(c rune) rune {
	if c < ' ' || c == '\u00a0' {
		return ' '
	}
	return c
}

// codeSpan returns the length of the code span that text starts with, or of its backticks if nothing closes them.
func codeSpan(text string) int {
	ticks := len(text) - len(strings.TrimLeft(text, "`"))
	if end := strings.Index(text[ticks:min(len(text), ticks+maxSpanBytes)], text[:ticks]); end >= 0 {
		return end + 2*ticks
	}
	return ticks
}

// parseLink reads the [label](target) that text starts with.
func parseLink(text string) (label, target string, length int) {
	labelEnd := closing(text, '[', ']')
	if labelEnd == 0 {
		return "", "", 0
	}
	targetEnd := closing(text[labelEnd+1:], '(', ')')
	if targetEnd == 0 {
		return "", "", 0
	}
	length = labelEnd + targetEnd + 2
	target, _, _ = strings.Cut(strings.TrimSpace(text[labelEnd+2:length-1]), " ")
	return text[1:labelEnd], strings.Trim(target, "<>"), length
}

// closing finds the bracket that closes the one that text starts with.
func closing(text string, open, closer byte) int {
	const maxDepth = 4
	depth := 0
	for i := range min(len(text), maxSpanBytes) {
		switch text[i] {
		case open:
			depth++
		case closer:
			depth--
		}
		if depth <= 0 {
			return i
		}
		if depth > maxDepth {
			break
		}
	}
	return 0
}

// link writes a link to a page as [label](page#anchor), which docs_read accepts. A section links each target once.
func (r *renderer) link(label, target string) string {
	target = strings.ReplaceAll(target, "&amp;", "&")
	file, anchor := r.resolve(target)
	if strings.Contains(label, "{#T}") {
		title := ""
		if file != "" && !r.headingsOnly {
			title = r.tree.heading(file, anchor)
		}
		label = cmp.Or(title, strings.TrimSuffix(path.Base(target), ".md"))
		r.countBytes(len(label))
	} else {
		label = r.inline(label)
	}
	external := strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://")
	if file != "" {
		page := r.tree.ref(file).Path
		if page == r.ref.Path {
			return label
		}
		r.links = append(r.links, Link{Page: page, Text: label})
		target = strings.TrimSuffix(strings.ReplaceAll(page, " ", "%20")+"#"+anchor, "#")
	} else if !external {
		return label
	}
	if label == "" || label == target || r.linked[target] {
		return label
	}
	r.linked[target] = true
	return "[" + label + "](" + target + ")"
}

// resolve finds the file of the tree that a link leads to, if there is one.
func (r *renderer) resolve(target string) (file, anchor string) {
	target, anchor, _ = strings.Cut(target, "#")
	anchor = strings.Trim(anchor, "{#}")
	if target == "" {
		return r.ref.File, anchor
	}
	if unescaped, err := url.PathUnescape(target); err == nil {
		target = unescaped
	}
	name := path.Join(path.Dir(r.files[len(r.files)-1]), target)
	if strings.Contains(target, "/docs/") {
		if prefix := siteLink.FindString(target); prefix != "" {
			name = path.Join(r.ref.Lang, target[len(prefix):])
		}
	}
	for _, file := range []string{name, name + ".md", name + "/index.md"} {
		if r.tree.files[file] {
			return file, anchor
		}
	}
	return "", ""
}

// tag handles what YFM writes in braces.
func (r *renderer) tag(text string) (string, int) {
	if match := matchAt(includeTag, "{%", text); match != nil {
		start := len(r.out)
		r.include(match, "")
		return r.takeAsOneLine(start), len(match[0])
	}
	if match := matchAt(noteTag, "{%", text); match != nil {
		title := r.inline(strings.Trim(match[3], ` "'“”«»`))
		switch match[1] {
		case "note":
			labels := noteLabels[cmp.Or(r.ref.Lang, "en")]
			return "**" + cmp.Or(title, labels[match[2]], labels["info"]) + ":**", len(match[0])
		case "cut":
			return "**" + strings.Trim(match[2]+" "+title, "* ") + "**", len(match[0])
		}
		return "", len(match[0])
	}
	if match := matchAt(attribute, "{", text); match != nil {
		return "", len(match[0])
	}
	if strings.HasPrefix(text, "{{") { // a template example, such as {{.name}}
		return "{{", 2
	}
	return "", 0
}
