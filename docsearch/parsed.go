package docsearch

import (
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"yclens/docsearch/yfm"
	"yclens/internal/words"
)

// parsedPage is what a build keeps of a page between reading and indexing it.
type parsedPage struct {
	entry
	ref          yfm.Ref
	pageHash     uint64
	tocTitle     string // the title of its table of contents
	links        []yfm.Link
	linkTexts    []string // the texts of the links to this page
	linkContexts []string // the text around those links
}

func newParsedPage(source string, ref yfm.Ref, page yfm.Page) *parsedPage {
	d := &parsedPage{entry: entry{Source: source, Lang: ref.Lang, Path: ref.Path, File: ref.File}, ref: ref, pageHash: hashPage(page)}
	if d.Lang == "" {
		d.Lang = languageOf(page)
	}
	if len(page.Breadcrumbs) > 0 {
		d.tocTitle = page.Breadcrumbs[0]
	}
	body, prose, linked := fnv.New64a(), 0, 0
	for i, section := range page.Sections {
		if i > 0 {
			_, _ = io.WriteString(body, section.Heading)
		}
		for line := range yfm.Lines(section.Text) {
			text := line.Prose()
			_, _ = io.WriteString(body, text)
			prose += len(text)
		}
	}
	if prose == 0 { // pages with nothing but a title are not copies of each other
		_, _ = io.WriteString(body, page.Title)
	}
	seen := map[yfm.Link]bool{}
	for _, link := range page.Links {
		linked += len(link.Text)
		if !seen[link] {
			seen[link] = true
			d.links = append(d.links, yfm.Link{Page: link.Page, Text: strings.Clone(link.Text), Context: link.Context})
		}
	}
	d.BodyHash, d.LinkShare = body.Sum64(), min(float32(linked+1)/float32(prose+1), 1)
	return d
}

// languageOf detects the language of a page that is not in a language folder. A few Russian words do not make it Russian.
func languageOf(page yfm.Page) string {
	var cyrillic, letters int
	for _, section := range page.Sections {
		for _, r := range section.Heading + section.Text {
			if unicode.IsLetter(r) {
				letters++
			}
			if unicode.Is(unicode.Cyrillic, r) {
				cyrillic++
			}
		}
	}
	if cyrillic*6 > letters {
		return "ru"
	}
	return "en"
}

func hashPage(page yfm.Page) uint64 {
	sum := fnv.New64a()
	_, _ = fmt.Fprintln(sum, analysisVersion, words.Fingerprint(), page.Summary, page.Breadcrumbs, page.Sections)
	return sum.Sum64()
}

// followLinks gives each page its number of inbound links and their texts, and completes its hash.
func followLinks(pages []*parsedPage) {
	type name struct{ lang, path string }
	byName := make(map[name]*parsedPage, len(pages))
	for _, d := range pages {
		byName[name{d.ref.Lang, d.Path}] = d
	}
	texts := map[*parsedPage]map[string]uint{}
	for _, from := range pages {
		counted := map[*parsedPage]bool{}
		for _, link := range from.links {
			to := byName[name{from.ref.Lang, link.Page}]
			if to == nil {
				continue
			}
			if texts[to] == nil {
				texts[to] = map[string]uint{}
			}
			texts[to][link.Text]++
			to.linkContexts = append(to.linkContexts, link.Context)
			if !counted[to] {
				counted[to] = true
				to.Inlinks++
			}
		}
		from.links = nil
	}
	for _, d := range pages {
		// A shared fragment repeats one link on hundreds of pages, so repeats count by their logarithm.
		for _, text := range slices.Sorted(maps.Keys(texts[d])) {
			d.linkTexts = append(d.linkTexts, slices.Repeat([]string{text}, bits.Len(texts[d][text]))...)
		}
		d.linkContexts = slices.Compact(slices.Sorted(slices.Values(d.linkContexts)))
		sum := fnv.New64a()
		_, _ = fmt.Fprintln(sum, d.pageHash, d.linkTexts, d.linkContexts)
		d.Hash = sum.Sum64()
	}
}
