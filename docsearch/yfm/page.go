package yfm

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Page is a rendered page.
type Page struct {
	Title       string
	Summary     []string // the front matter's title, description and keywords
	Breadcrumbs []string // the page's ancestors in the table of contents, starting with the service
	Sections    []Section
	Links       []Link
	Warning     string // a problem that did not prevent rendering
}

// Section is a heading and the Markdown up to the next heading. A page's first section has level 1 and the page's title.
type Section struct {
	Level   int
	Heading string
	ID      string // unique in the page; empty for the first section
	Derived bool   // the ID was made from the heading, not written by the author
	Text    string
}

// Link is a link to another page of the tree.
type Link struct {
	Page, Text string
	// Context is the heading and the line that contain the link.
	Context string
}

type frontMatter struct {
	Title, Description string
	Keywords           yaml.Node // a list or one string
}

// Render resolves one page. It is safe for concurrent use.
func (t *Tree) Render(ref Ref) (Page, error) {
	text, err := t.read(ref.File)
	if err != nil {
		return Page{}, err
	}
	return t.render(ref, text)
}

func (t *Tree) render(ref Ref, text string) (page Page, err error) {
	head, body := cutFrontMatter(text)
	var meta frontMatter
	if err := yaml.Unmarshal([]byte(head), &meta); err != nil {
		page.Warning = "indexed without its front matter: " + err.Error()
	}
	// The pre-rendered copy of a Russian page has the prices, but no front matter.
	file := ref.File
	if prerendered := rendered + "/" + ref.Path + ".md"; ref.Lang == "ru" && t.files[prerendered] {
		if text, err = t.read(prerendered); err != nil {
			return Page{}, err
		}
		file = prerendered
		_, body = cutFrontMatter(text)
	}
	r := t.newRenderer(ref)
	r.file(file, body, "")
	if r.err != nil {
		return Page{}, r.err
	}
	page.Breadcrumbs, page.Links = t.breadcrumbs[ref.File], r.links
	page.Sections = cutSections(r.out, t.onlyRendered || strings.HasPrefix(file, rendered+"/"))
	summary := []string{meta.Title, meta.Description, meta.Keywords.Value}
	for _, keyword := range meta.Keywords.Content {
		summary = append(summary, keyword.Value)
	}
	for i, text := range summary {
		if summary[i], err = r.vars.substitute(text); err != nil {
			return Page{}, err
		}
	}
	page.Summary = summary
	page.Title = cmp.Or(page.Sections[0].Heading, summary[0], path.Base(ref.Path))
	page.Sections[0].Heading = page.Title
	return page, nil
}

var tomlSummary = regexp.MustCompile(`(?m)^(title|description) *= *(".*"|'.*')`)

// cutFrontMatter returns the front matter as YAML, also where it is Hugo's TOML.
func cutFrontMatter(text string) (head, body string) {
	first, rest, _ := strings.Cut(text, "\n")
	if toml, body, closed := strings.Cut(rest, "\n+++"); closed && strings.TrimSpace(first) == "+++" {
		for _, setting := range tomlSummary.FindAllStringSubmatch(toml, -1) {
			head += setting[1] + ": " + setting[2] + "\n"
		}
		return head, body
	}
	if strings.TrimSpace(first) != "---" {
		return "", text
	}
	head, body, closed := strings.Cut("\n"+rest, "\n---")
	// Without a key it is text between two rules.
	if !closed || strings.TrimSpace(head) != "" && !strings.Contains(head, ":") {
		return "", text
	}
	_, body, _ = strings.Cut(body, "\n")
	return head, body
}

// cutSections splits at headings. The first level-1 heading is the title, and in a pre-rendered page only a breadcrumb precedes it.
func cutSections(lines []line, dropBreadcrumb bool) []Section {
	sections := []Section{{Level: 1}}
	taken := map[string]int{}
	var text []string
	flush := func() {
		sections[len(sections)-1].Text = strings.Trim(strings.Join(text, "\n"), "\n")
		text = text[:0]
	}
	for _, l := range lines {
		switch {
		case l.level == 0:
			if l.text != "" || l.code || len(text) > 0 && text[len(text)-1] != "" {
				text = append(text, l.text)
			}
		case l.level == 1 && len(sections) == 1 && sections[0].Heading == "":
			sections[0].Heading = l.text
			if dropBreadcrumb {
				text = text[:0]
			}
		default:
			flush()
			section := Section{Level: max(l.level, 2), Heading: l.text, ID: cmp.Or(l.id, slug(l.text)), Derived: l.id == ""}
			for base := section.ID; taken[section.ID] > 0; taken[base]++ {
				section.ID, section.Derived = base+"-"+strconv.Itoa(taken[base]), true
			}
			taken[section.ID]++
			sections = append(sections, section)
		}
	}
	flush()
	return sections
}

// slug makes an anchor the way GitHub does.
func slug(heading string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading), "section")
}

// heading returns the title of a page or of one of its sections, for links written as [{#T}](page.md#anchor).
func (t *Tree) heading(file, anchor string) string {
	known, ok := t.headings.Load(file)
	if !ok {
		headings := map[string]string{}
		if text, err := t.read(file); err == nil {
			r := t.newRenderer(t.ref(file))
			r.headingsOnly = true
			_, body := cutFrontMatter(text)
			r.file(file, body, "")
			for _, section := range cutSections(r.out, false) {
				headings[strings.Clone(section.ID)] = strings.Clone(section.Heading)
			}
		}
		known, _ = t.headings.LoadOrStore(file, headings)
	}
	headings := known.(map[string]string)
	return cmp.Or(headings[anchor], headings[""])
}
