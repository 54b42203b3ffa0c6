package docsearch

import (
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"yclens/docsearch/yfm"
	"yclens/internal/words"
)

// field is a part of a page that is searched with a weight of its own.
type field int

const (
	inTitle field = iota
	inSummary
	inPlace // table of contents and path
	inHeadings
	inAnchors
	inProse
	inCode
	inContexts // what other pages say where they link here
	fieldCount
)

var fieldNames = [fieldCount]string{"title", "summary", "place", "headings", "anchors", "prose", "code", "contexts"}

// The stored fields: the sections as JSON, and the page's trace.
const (
	storedSections = "sections"
	storedTrace    = "trace"
)

// A trace lists a page's terms in order as 32-bit hashes, so that ranking can look at sections and
// at neighbouring words without analysing text. The hashes below firstTerm mark its structure.
const (
	markHeading uint32 = iota // a section starts
	markLine                  // a line of the section's text starts
	firstTerm
	// sameWord is set on a term that is another name for the word before it.
	sameWord uint32 = 1 << 31
)

func hashTerm(term string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(term))
	return max(hash.Sum32()&^sameWord, firstTerm)
}

const rootMark = "*"

// rootOf returns the start of a long Russian term, or "". Stemming keeps a verb apart from its noun
// (подключить, подключение), and their first letters bring them together.
func rootOf(term string) string {
	const rootBytes = 5 * len("я")
	if len(term) < rootBytes || term[0] < utf8.RuneSelf || !utf8.ValidString(term[:rootBytes]) {
		return ""
	}
	return term[:rootBytes] + rootMark
}

// eachTerm calls visit with every word's term, followed by its root and the concepts that start at it.
func eachTerm(text string, visit func(term string, isWord bool)) {
	tokens := words.Tokens(text)
	concepts := words.Concepts(tokens)
	for i, token := range tokens {
		visit(token.Term, true)
		if root := rootOf(token.Term); root != "" {
			visit(root, false)
		}
		for ; len(concepts) > 0 && concepts[0].From == i; concepts = concepts[1:] {
			visit(concepts[0].Term, false)
		}
	}
}

func appendTrace(trace []byte, term string, isWord bool) []byte {
	if isWord {
		return binary.LittleEndian.AppendUint32(trace, hashTerm(term))
	}
	return binary.LittleEndian.AppendUint32(trace, hashTerm(term)|sameWord)
}

// countedField hands Bleve terms that are already counted, which spares it a token stream.
type countedField struct {
	*document.TextField
	terms  index.TokenFrequencies
	length int
}

func (f *countedField) Analyze()                                         {}
func (f *countedField) AnalyzedLength() int                              { return f.length }
func (f *countedField) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.terms }

func (f *countedField) add(term string, isWord bool) {
	count := f.terms[term]
	if count == nil {
		count = &index.TokenFreq{Term: []byte(term)}
		f.terms[term] = count
	}
	count.SetFrequency(count.Frequency() + 1)
	if isWord {
		f.length++
	}
}

func (d *draft) document(page yfm.Page) (*document.Document, error) {
	doc := document.NewDocument(d.id())
	var fields [fieldCount]*countedField
	for i, name := range fieldNames {
		fields[i] = &countedField{TextField: document.NewTextFieldWithIndexingOptions(name, nil, nil, index.IndexField), terms: index.TokenFrequencies{}}
		doc.AddField(fields[i])
	}
	eachTerm(strings.Join(page.Summary, "\n"), fields[inSummary].add)
	eachTerm(strings.Join(page.Trail, "\n")+"\n"+d.Path, fields[inPlace].add)
	for _, anchor := range d.anchors {
		eachTerm(anchor, fields[inAnchors].add)
	}
	eachTerm(strings.Join(d.contexts, "\n"), fields[inContexts].add)
	var trace []byte
	traced := func(mark uint32, text string, in field) {
		trace = binary.LittleEndian.AppendUint32(trace, mark)
		eachTerm(text, func(term string, isWord bool) {
			fields[in].add(term, isWord)
			trace = appendTrace(trace, term, isWord)
		})
	}
	for i, section := range page.Sections {
		if i == 0 {
			traced(markHeading, section.Heading, inTitle)
		} else {
			traced(markHeading, section.Heading, inHeadings)
		}
		for line := range yfm.Lines(section.Text) {
			if text := line.Prose(); text != "" && line.Code {
				traced(markLine, text, inCode)
			} else if text != "" {
				traced(markLine, text, inProse)
			}
		}
	}
	sections, err := json.Marshal(page.Sections)
	doc.AddField(document.NewTextFieldWithIndexingOptions(storedSections, nil, sections, index.StoreField))
	doc.AddField(document.NewTextFieldWithIndexingOptions(storedTrace, nil, trace, index.StoreField))
	return doc, err
}

func (v *version) sections(p *page) ([]yfm.Section, error) {
	encoded, err := v.stored(p, storedSections)
	if err != nil {
		return nil, err
	}
	var sections []yfm.Section
	return sections, json.Unmarshal(encoded, &sections)
}
