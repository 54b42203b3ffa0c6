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

// draft is what a build keeps of a page between reading and indexing it.
type draft struct {
	entry
	ref      yfm.Ref
	pageHash uint64
	book     string // the title of its table of contents
	links    []yfm.Link
	anchors  []string // what other pages call this one
	contexts []string // and what they say around it
}

func newDraft(source string, ref yfm.Ref, page yfm.Page) *draft {
	d := &draft{entry: entry{Source: source, Lang: ref.Lang, Path: ref.Path, File: ref.File}, ref: ref, pageHash: hashPage(page)}
	if d.Lang == "" {
		d.Lang = languageOf(page)
	}
	if len(page.Trail) > 0 {
		d.book = page.Trail[0]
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

// languageOf tells the language of a page that is not filed under one. A Russian word or two do not make it Russian.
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
	_, _ = fmt.Fprintln(sum, analysisVersion, words.Fingerprint(), page.Summary, page.Trail, page.Sections)
	return sum.Sum64()
}

// followLinks gives each page its number of inbound links and their texts, and completes its hash.
func followLinks(drafts []*draft) {
	type name struct{ lang, path string }
	byName := make(map[name]*draft, len(drafts))
	for _, d := range drafts {
		byName[name{d.ref.Lang, d.Path}] = d
	}
	texts := map[*draft]map[string]uint{}
	for _, from := range drafts {
		counted := map[*draft]bool{}
		for _, link := range from.links {
			to := byName[name{from.ref.Lang, link.Page}]
			if to == nil {
				continue
			}
			if texts[to] == nil {
				texts[to] = map[string]uint{}
			}
			texts[to][link.Text]++
			to.contexts = append(to.contexts, link.Context)
			if !counted[to] {
				counted[to] = true
				to.Inlinks++
			}
		}
		from.links = nil
	}
	for _, d := range drafts {
		// A shared fragment repeats one link on hundreds of pages, so repeats count by their logarithm.
		for _, text := range slices.Sorted(maps.Keys(texts[d])) {
			d.anchors = append(d.anchors, slices.Repeat([]string{text}, bits.Len(texts[d][text]))...)
		}
		d.contexts = slices.Compact(slices.Sorted(slices.Values(d.contexts)))
		sum := fnv.New64a()
		_, _ = fmt.Fprintln(sum, d.pageHash, d.anchors, d.contexts)
		d.Hash = sum.Sum64()
	}
}
