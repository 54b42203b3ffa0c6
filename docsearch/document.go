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
	inLocation // table of contents and path
	inHeadings
	inLinkTexts
	inProse
	inCode
	inLinkContexts // the text around the links to this page
	fieldCount
)

var fieldNames = [fieldCount]string{"title", "summary", "place", "headings", "anchors", "prose", "code", "contexts"}

// The stored fields: the sections as JSON, and the page's term sequence.
const (
	storedSections = "sections"
	storedSequence = "trace"
)

// A term sequence lists a page's terms in order as 32-bit hashes, so that ranking can score sections and
// word proximity without analysing text. The values below firstTerm mark the page's structure.
const (
	markHeading uint32 = iota // a section starts
	markLine                  // a line of the section's text starts
	firstTerm
	// sameWord is set on a prefix or a concept, which shares the position of the word before it.
	sameWord uint32 = 1 << 31
)

func hashTerm(term string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(term))
	return max(hash.Sum32()&^sameWord, firstTerm)
}

const prefixMark = "*"

// prefixOf returns the first five letters of a long Russian term, or "". A verb and its noun
// (подключить, подключение) have different stems, but the same prefix.
func prefixOf(term string) string {
	const prefixBytes = 5 * len("я")
	if len(term) < prefixBytes || term[0] < utf8.RuneSelf || !utf8.ValidString(term[:prefixBytes]) {
		return ""
	}
	return term[:prefixBytes] + prefixMark
}

// eachTerm calls visit with every word's term, followed by its prefix and the concepts that start at the word.
func eachTerm(text string, visit func(term string, isWord bool)) {
	tokens := words.Tokens(text)
	concepts := words.Concepts(tokens)
	for i, token := range tokens {
		visit(token.Term, true)
		if prefix := prefixOf(token.Term); prefix != "" {
			visit(prefix, false)
		}
		for ; len(concepts) > 0 && concepts[0].From == i; concepts = concepts[1:] {
			visit(concepts[0].Term, false)
		}
	}
}

func appendTerm(sequence []byte, term string, isWord bool) []byte {
	if isWord {
		return binary.LittleEndian.AppendUint32(sequence, hashTerm(term))
	}
	return binary.LittleEndian.AppendUint32(sequence, hashTerm(term)|sameWord)
}

// countedField is a Bleve field whose terms are already counted, so that Bleve need not analyse it.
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

func (d *parsedPage) document(page yfm.Page) (*document.Document, error) {
	doc := document.NewDocument(d.id())
	var fields [fieldCount]*countedField
	for i, name := range fieldNames {
		fields[i] = &countedField{TextField: document.NewTextFieldWithIndexingOptions(name, nil, nil, index.IndexField), terms: index.TokenFrequencies{}}
		doc.AddField(fields[i])
	}
	eachTerm(strings.Join(page.Summary, "\n"), fields[inSummary].add)
	eachTerm(strings.Join(page.Breadcrumbs, "\n")+"\n"+d.Path, fields[inLocation].add)
	for _, anchor := range d.linkTexts {
		eachTerm(anchor, fields[inLinkTexts].add)
	}
	eachTerm(strings.Join(d.linkContexts, "\n"), fields[inLinkContexts].add)
	var sequence []byte
	addLine := func(mark uint32, text string, in field) {
		sequence = binary.LittleEndian.AppendUint32(sequence, mark)
		eachTerm(text, func(term string, isWord bool) {
			fields[in].add(term, isWord)
			sequence = appendTerm(sequence, term, isWord)
		})
	}
	for i, section := range page.Sections {
		if i == 0 {
			addLine(markHeading, section.Heading, inTitle)
		} else {
			addLine(markHeading, section.Heading, inHeadings)
		}
		for line := range yfm.Lines(section.Text) {
			if text := line.Prose(); text != "" && line.Code {
				addLine(markLine, text, inCode)
			} else if text != "" {
				addLine(markLine, text, inProse)
			}
		}
	}
	sections, err := json.Marshal(page.Sections)
	doc.AddField(document.NewTextFieldWithIndexingOptions(storedSections, nil, sections, index.StoreField))
	doc.AddField(document.NewTextFieldWithIndexingOptions(storedSequence, nil, sequence, index.StoreField))
	return doc, err
}

func (v *version) sections(id string) ([]yfm.Section, error) {
	encoded, err := v.stored(id, storedSections)
	if err != nil {
		return nil, err
	}
	var sections []yfm.Section
	return sections, json.Unmarshal(encoded, &sections)
}
