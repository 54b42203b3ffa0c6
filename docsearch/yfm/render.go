package yfm

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	maxNesting      = 16
	maxContextBytes = 800 // bytes; a longer line is about more than its links
)

var errTooLarge = fmt.Errorf("larger than %d MB with its includes", maxPageBytes>>20)

// line is one line of output; a heading has a level.
type line struct {
	text  string
	code  bool
	level int
	id    string
}

// renderer turns YFM into Markdown line by line. A CommonMark parser cannot do this:
// it takes the indented bodies of tabs and includes for code.
type renderer struct {
	tree         *Tree
	ref          Ref
	vars         variables
	headingsOnly bool

	files       []string // the page, then the includes now open
	bytesUsed   int      // bytes read and written
	code        codeBlock
	margin      int // the column where the text of the open list item starts
	inParagraph bool
	skipTo      string // the end of the hidden block now open
	tabs        []tabList
	tables      []int // where in out each open multi-line table starts
	htmlTable   htmlTable
	linked      map[string]bool // in this section
	lastHeading string

	out   []line
	links []Link
	err   error
}

// tabList tracks a {% list tabs %} block, whose bodies move left to the level of their titles.
type tabList struct{ titleIndent, shift int }

func (t *Tree) newRenderer(ref Ref) *renderer {
	return &renderer{tree: t, ref: ref, vars: t.variables(path.Dir(ref.File)), linked: map[string]bool{}}
}

func (r *renderer) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// countBytes counts bytes against the page's size limit, so that includes cannot multiply without bound.
func (r *renderer) countBytes(bytes int) {
	if r.bytesUsed += bytes; r.bytesUsed > maxPageBytes {
		r.fail(errTooLarge)
	}
}

// file renders a file's text. The first line follows prefix, an indent or a list marker, and the others line up with it.
func (r *renderer) file(name, text, prefix string) {
	r.countBytes(len(text) + len(name))
	filled, err := r.vars.substitute(strings.Trim(text, "\n"))
	if err != nil {
		r.fail(err)
	}
	r.countBytes(max(len(filled)-len(text), 0))
	r.files = append(r.files, name)
	indent := strings.Repeat(" ", len(prefix))
	r.margin = len(prefix)
	for text := range strings.SplitSeq(filled, "\n") {
		if r.countBytes(len(prefix)); r.err != nil {
			break
		}
		r.line(prefix + text)
		prefix = indent
	}
	// A code block or hidden block that a file leaves open ends with the file.
	r.closeCode()
	r.skipTo = ""
	r.files = r.files[:len(r.files)-1]
}

var (
	listMarker  = regexp.MustCompile(`^(?:(?:[-*+>]|\d{1,3}[.)])\s+|>)+`)
	includeTag  = regexp.MustCompile(`^\{%-?\s*include\s+(notitle\s+)?\[[^%]*?\]\s*\(\s*([^()#]*?)(?:#([^()]*?))?\s*\)\s*-?%\}`)
	tabsTag     = regexp.MustCompile(`^\{%-?\s*(list\s|endlist)[^%]*%\}$`)
	headingID   = regexp.MustCompile(`\{\s*#([^\s{}]+)\s*\}`)
	tableRule   = regexp.MustCompile(`^[-:| ]+$`)
	namedIcon   = regexp.MustCompile(`\(\S+ icon\)`)
	dashes      = regexp.MustCompile(`-{4,}`)
	hiddenBlock = [][2]string{
		{"::: page-constructor", ":::"}, {"<MDX>", "</MDX>"}, {"<style", "</style>"}, {"<script", "</script>"}, {"[//]:", ""},
	}
)

func (r *renderer) line(raw string) {
	text := strings.TrimLeft(raw, " \t")
	leading := raw[:len(raw)-len(text)]
	text = strings.TrimRight(text, " \t\r")
	if r.codeLine(leading, text) {
		return
	}
	leading = strings.ReplaceAll(leading, "\t", "    ")
	if text != "" && r.skipTo == "" && r.indentedCode(leading, text) {
		return
	}
	text, visible := r.skipHidden(text)
	if !visible {
		return
	}
	if r.inParagraph = text != "" && text[0] != '#'; text == "" {
		r.out = append(r.out, line{})
		return
	}
	marker := leadingMarker(text)
	if r.margin = min(r.margin, len(leading)); marker != "" {
		r.margin = len(leading) + len(marker)
	}
	if r.tab(len(leading), text) || r.table(text) || r.heading(text) {
		return
	}
	rest := text[len(marker):]
	if match := matchAt(includeTag, "{%", rest); match != nil && len(match[0]) == len(rest) {
		r.include(match, leading+marker)
		return
	}
	// In a table, a fence before a bar ends the code that began after a bar.
	if fence := opensFence(rest); fence != "" && (len(r.tables) == 0 || !strings.Contains(rest, "|")) {
		r.code = codeBlock{fence: fence, indent: len(leading) + len(marker)}
		r.out = append(r.out, line{text: r.outdent(leading) + text, code: true})
		return
	}
	if r.headingsOnly {
		return
	}
	if strings.Contains(text, "----") && tableRule.MatchString(text) {
		rest = dashes.ReplaceAllString(rest, "---")
	}
	firstLink := len(r.links)
	rest = r.inline(rest)
	if len(rest) <= maxContextBytes {
		for i := firstLink; i < len(r.links); i++ {
			r.links[i].Context = r.lastHeading + "\n" + Line{Text: rest}.Prose()
		}
	}
	if rest == "" {
		r.out = append(r.out, line{})
		return
	}
	r.out = append(r.out, line{text: r.outdent(leading) + marker + rest})
}

// matchAt matches pattern at the start of text. Checking prefix first avoids running the regular expression on most lines.
func matchAt(pattern *regexp.Regexp, prefix, text string) []string {
	const maxTagBytes = 1000
	if !strings.HasPrefix(text, prefix) {
		return nil
	}
	return pattern.FindStringSubmatch(text[:min(len(text), maxTagBytes)])
}

func leadingMarker(text string) string {
	if text == "" || !strings.Contains("-*+>0123456789", text[:1]) {
		return ""
	}
	return listMarker.FindString(text)
}

// skipHidden drops layout blocks, scripts and comments, and returns what is left of the line.
func (r *renderer) skipHidden(text string) (rest string, visible bool) {
	if r.skipTo == "" {
		i := slices.IndexFunc(hiddenBlock, func(block [2]string) bool { return strings.HasPrefix(text, block[0]) })
		if i < 0 {
			return text, true
		}
		text, r.skipTo = text[len(hiddenBlock[i][0]):], hiddenBlock[i][1]
	}
	_, rest, closed := strings.Cut(text, r.skipTo)
	if !closed || r.skipTo == "" {
		return "", false
	}
	r.skipTo = ""
	return strings.TrimSpace(rest), true
}

func (r *renderer) outdent(leading string) string {
	for _, list := range r.tabs {
		leading = leading[min(max(list.shift, 0), len(leading)):]
	}
	return leading
}

// tab handles the lines that open or close a tab list or start a tab.
func (r *renderer) tab(indent int, text string) bool {
	marker := leadingMarker(text)
	tag := matchAt(tabsTag, "{%", text[len(marker):])
	if tag != nil && tag[1] == "endlist" {
		r.tabs = r.tabs[:max(len(r.tabs)-1, 0)]
		return true
	}
	if len(r.tabs) > 0 {
		list := &r.tabs[len(r.tabs)-1]
		isItem := strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "* ") && list.titleIndent < 0
		if isItem && (list.titleIndent < 0 || indent <= list.titleIndent) {
			*list = tabList{titleIndent: indent, shift: -1}
			title := strings.Trim(r.inline(text[2:]), "*")
			r.out = append(r.out, line{}, line{text: r.outdent(strings.Repeat(" ", indent)) + "**" + title + "**"}, line{})
			return true
		}
		if list.titleIndent >= 0 && list.shift < 0 {
			list.shift = max(indent-list.titleIndent, 0)
		}
	}
	if tag != nil && len(r.tabs) == maxNesting {
		r.fail(fmt.Errorf("tabs nest more than %d deep", maxNesting))
	} else if tag != nil {
		r.tabs = append(r.tabs, tabList{titleIndent: -1})
	}
	return tag != nil
}

// parseHeading reads a line such as "## Title {#id}".
func parseHeading(text string) (level int, title, id string) {
	title = strings.TrimLeft(text, "#")
	level = len(text) - len(title)
	if level == 0 || level > 6 || !strings.HasPrefix(title, " ") && !strings.HasPrefix(title, "\u00a0") {
		return 0, "", ""
	}
	for _, match := range headingID.FindAllStringSubmatch(title, -1) {
		if match[1] != "T" {
			id = match[1]
			break
		}
	}
	if open := strings.TrimRight(title, "#"); strings.HasSuffix(open, " ") {
		title = open
	}
	return level, title, id
}

func (r *renderer) heading(text string) bool {
	level, title, id := parseHeading(text)
	if level == 0 {
		return r.underline(text)
	}
	clear(r.linked)
	if title = Plain(namedIcon.ReplaceAllString(r.inline(title), "")); title != "" {
		r.out = append(r.out, line{text: title, level: level, id: id})
		r.lastHeading = title[:min(len(title), maxContextBytes)]
	}
	return true
}

// underline makes a heading of a lone line above === or ---.
func (r *renderer) underline(text string) bool {
	level, n := 1+strings.IndexByte("=-", text[0]), len(r.out)
	if level == 0 || len(text) < 3 || strings.Trim(text, text[:1]) != "" || n == 0 || n > 1 && r.out[n-2].text != "" {
		return false
	}
	above := &r.out[n-1]
	if above.text == "" || above.code || above.level > 0 || strings.Contains(above.text, "|") || leadingMarker(above.text) != "" {
		return false
	}
	above.text, above.level = Plain(above.text), level
	return true
}

// include renders the file that an includeTag match names.
func (r *renderer) include(match []string, prefix string) {
	noTitle, target, anchor := match[1] != "", match[2], match[3]
	name := path.Join(path.Dir(r.files[len(r.files)-1]), target)
	if strings.HasPrefix(target, "/") {
		name = path.Join(".", target)
	}
	switch {
	case name == ".." || strings.HasPrefix(name, "../"):
		r.fail(fmt.Errorf("include %s leaves the tree", target))
	case slices.Contains(r.files, name):
		r.fail(fmt.Errorf("include %s loops", name))
	case len(r.files) > maxNesting:
		r.fail(fmt.Errorf("includes nest more than %d deep", maxNesting))
	case !isMarkdown(name):
		r.fail(fmt.Errorf("include %s is not Markdown", name))
	}
	if r.err != nil {
		return
	}
	text, err := r.tree.readIncluded(name)
	if err != nil {
		r.fail(fmt.Errorf("include: %w", err))
		return
	}
	_, body := cutFrontMatter(text)
	if anchor != "" {
		body = anchoredPart(body, anchor)
	}
	if first, rest, _ := strings.Cut(strings.TrimLeft(body, "\n "), "\n"); noTitle && strings.HasPrefix(first, "#") && first != "#|" {
		body = rest
	}
	r.countBytes(len(text) - len(body))
	r.file(name, body, prefix)
}

// anchoredPart returns the section with the given anchor and its subsections, or all the text if there is no such section.
func anchoredPart(text, anchor string) string {
	start, startLevel, offset := 0, 0, 0
	var code fenceTracker
	for raw := range strings.Lines(text) {
		if !code.inside(raw) {
			level, _, id := parseHeading(strings.TrimSpace(raw))
			if startLevel == 0 && id == anchor {
				start, startLevel = offset, level
			} else if level > 0 && level <= startLevel {
				break
			}
		}
		offset += len(raw)
	}
	return text[start:offset]
}
