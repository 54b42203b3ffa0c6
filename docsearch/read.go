package docsearch

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"yclens/docsearch/yfm"
	"yclens/internal/op"
	"yclens/internal/words"
)

type readInput struct {
	Page    string `json:"page" required:"true" desc:"Path or URL"`
	Section string `json:"section" desc:"Anchor or heading"`
	Lang    string `json:"lang" enum:"ru,en" aka:"russian=ru,english=en" desc:"Default: the URL's, else en"`
	Cursor  string `json:"cursor"`
}

func (v *version) read(call *op.Call, in readInput) (*op.Reply, error) {
	name, anchor, _ := strings.Cut(strings.TrimSpace(in.Page), "#")
	if v.byPath[in.Page] != nil { // a file's name may hold a #
		name, anchor = in.Page, ""
	}
	wanted := cmp.Or(strings.TrimLeft(in.Section, "# "), anchor)
	translations, lang, err := v.findPage(name)
	if err != nil {
		return nil, err
	}
	lang = cmp.Or(in.Lang, lang, words.Language(wanted))
	if translations[0].Lang != lang {
		slices.Reverse(translations)
	}
	var known []string
	for _, p := range translations { // a translation may lack the section
		sections, err := v.sections(p.id())
		if err != nil {
			return nil, err
		}
		from, to := findSection(sections, wanted)
		if to == 0 && in.Section == "" { // a link may point at a tab or a paragraph, which have no outline entry
			to = len(sections)
		}
		if to > 0 {
			return v.readReply(call, in, excerpt{p, sections, from, to})
		}
		for _, section := range sections[1:] {
			known = append(known, section.ID)
		}
	}
	return nil, op.Errorf(op.NotFound, "the page has no section %q", op.Shorten(wanted, 80)).
		WithHint("Leave section out, or use one of: %s.", op.Candidates(wanted, known))
}

var pageAddress = regexp.MustCompile(`^(?:(?:https?://)?(?:yandex\.cloud|cloud\.yandex\.\w+))?/?(?:(ru|en)/)?(?:docs/)?(.*?)(?i:\.md|\.markdown|\.html)?/?(?:\?.*)?$`)

// findPage returns a page in each of its languages, and the language that the name asks for, if any.
func (v *version) findPage(name string) (translations []*page, lang string, err error) {
	source, path := "", name
	for _, s := range v.catalog.Sources {
		for _, prefix := range []string{s.Name + ":", strings.TrimSuffix(s.URL, "/") + "/"} {
			if rest, ok := strings.CutPrefix(name, prefix); ok && prefix != "/" {
				source, path = s.Name, rest
			}
		}
	}
	spellings := []string{path, strings.TrimSuffix(path, ".md")}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if parts := pageAddress.FindStringSubmatch(path); parts != nil {
		lang, path = parts[1], parts[2]
	}
	for _, spelling := range append(spellings, path, path+"/index") {
		for _, at := range v.byPath[spelling] {
			if p := &v.pages[at]; source == "" || p.Source == source {
				translations = append(translations, p)
			}
		}
		if len(translations) > 0 {
			translations, err = v.ofOneSource(translations)
			return translations, lang, err
		}
	}
	return nil, "", op.Errorf(op.NotFound, "the documentation has no page %q", op.Shorten(name, 120)).
		WithHint("Find the page with docs_search. Nearest: %s.", op.Candidates(path, slices.Collect(maps.Keys(v.byPath))))
}

// ofOneSource resolves a path that several sources have. Without a source's name it means the official page, as in pageName.
func (v *version) ofOneSource(pages []*page) ([]*page, error) {
	if official := slices.DeleteFunc(slices.Clone(pages), func(p *page) bool { return p.Source != OfficialSource }); len(official) > 0 {
		return official, nil
	}
	var names []string
	for _, p := range pages {
		names = append(names, v.pageName(p))
	}
	if names = slices.Compact(names); len(names) > 1 {
		return nil, op.Invalid("several sources have this page").WithHint("Use one of: %s.", op.Candidates("", names))
	}
	return pages, nil
}

// findSection returns the range of the section with this anchor or heading and its subsections; to is 0 if there is none.
func findSection(sections []yfm.Section, wanted string) (from, to int) {
	if unescaped, err := url.PathUnescape(wanted); err == nil {
		wanted = unescaped
	}
	if _, heading, ok := strings.Cut(wanted, titleSeparator); ok {
		wanted = heading
	}
	from = slices.IndexFunc(sections, func(s yfm.Section) bool { return s.ID == wanted })
	if from < 0 {
		spelled := words.Split(wanted)
		from = slices.IndexFunc(sections, func(s yfm.Section) bool {
			return strings.EqualFold(s.ID, wanted) || slices.Equal(words.Split(s.Heading), spelled)
		})
	}
	if from < 0 {
		return 0, 0
	}
	for to = from + 1; to < len(sections) && sections[to].Level > sections[from].Level; {
		to++
	}
	return from, to
}

// excerpt is the sections [from, to) of a page.
type excerpt struct {
	page     *page
	sections []yfm.Section
	from, to int
}

func (e excerpt) markdown() string {
	var blocks []string
	for _, section := range e.sections[e.from:e.to] {
		blocks = append(blocks, strings.TrimSpace(strings.Repeat("#", section.Level)+" "+section.Heading+"\n\n"+section.Text))
	}
	return strings.Join(blocks, "\n\n")
}

// checksum goes into a cursor, so that the cursor is refused once the text has changed.
func checksum(text string) uint32 { return hashTerm(text) % 0x1000 }

func (v *version) readReply(call *op.Call, in readInput, e excerpt) (*op.Reply, error) {
	const cursorFormat = "%d-%x"
	text := e.markdown()
	offset, textSum := 0, checksum(text)
	if in.Cursor != "" {
		var cursorSum uint32
		_, err := fmt.Sscanf(in.Cursor, cursorFormat, &offset, &cursorSum)
		if err != nil || cursorSum != textSum || offset < 0 || offset >= len(text) || !utf8.RuneStart(text[offset]) {
			return nil, op.Invalid("the cursor does not fit this text: the arguments differ or the page has changed").
				WithHint("Pass the next cursor with the same page, section and lang, or leave it out to start again.")
		}
	}
	points := splitPoints(text, offset)
	var outline [][]string
	var unlisted int
	build := func(n int) *op.Reply {
		first, last := points[0], points[n]
		reply := v.newReply(call, e.page)
		reply.Fact("page", op.Text(v.pageName(e.page)))
		if e.from > 0 || offset > 0 { // otherwise the text opens with it
			reply.Fact("title", op.Text(op.Shorten(e.sections[0].Heading, 200)))
		}
		reply.Fact("url", op.Text(v.catalog.source(e.page.Source).url(e.page.entry, e.sections, e.from)))
		part := textBetween(text, first, last)
		reply.Fact("text", op.Text(part+"\n"))
		reply.Table("outline", []string{"section", "heading"}, outline)
		if unlisted > 0 {
			reply.Note("Sections left out of the outline: %d; docs_search finds them.", unlisted)
		}
		if in.Lang != "" && in.Lang != e.page.Lang {
			reply.Note("This text exists only in %s.", e.page.Lang)
		}
		if strings.Contains(part, yfm.MissingPrice) {
			reply.Note(noPrices)
		}
		if last.offset < len(text) {
			reply.Next = fmt.Sprintf(cursorFormat, last.offset, textSum)
		}
		return reply
	}
	reply := call.Fit(len(points)-1, build)
	if reply.Next != "" && offset == 0 {
		outline, unlisted = e.outline(call.Budget / 3)
		reply = call.Fit(len(points)-1, build)
	}
	return reply, nil
}

// outline lists the subsections, to the depth that fits the budget, and counts those left out.
func (e excerpt) outline(budget int) (rows [][]string, unlisted int) {
	below := e.sections[e.from+1 : e.to]
	for depth := 2; depth <= 6; depth++ {
		var deeper [][]string
		tokens := 0
		for _, section := range below {
			if section.Level > depth {
				continue
			}
			if tokens += op.EstimateTokens(section.ID + "|" + section.Heading + "\n"); tokens <= budget {
				deeper = append(deeper, []string{section.ID, section.Heading})
			}
		}
		if tokens <= budget || len(rows) < 2 {
			rows = deeper
		}
	}
	return rows, len(below) - len(rows)
}
