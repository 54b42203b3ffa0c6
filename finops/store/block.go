package store

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"yclens/finops/export"
)

// A block is sent when it reaches either limit. They bound an import's memory.
const (
	blockRows      = 1 << 17
	blockTextBytes = 32 << 20
	wordOverhead   = 128 // what a distinct text costs beyond its bytes
	lineOverhead   = 768 // what a distinct line costs
)

// words numbers the distinct values of one text column in a block. Number 0 is the empty string.
type words struct {
	values  []string
	hashes  []uint64
	numbers map[string]uint32
}

// namesColumn follows a row's texts among a line's columns.
const namesColumn = export.Texts

// A line is all the texts of a row. Most rows repeat the line of an earlier day, so each is looked up once and not text by text.
type line struct {
	words       [export.Texts + 1]uint32
	hash        uint64
	resourceKey uint64
}

type entry struct {
	load        uint64
	line        *line
	day         Day
	start, span uint32
	number      [export.Measures]export.Fixed
}

// block holds rows on their way to ClickHouse, from any number of files.
type block struct {
	entries   []entry
	lines     map[[export.Texts]string]*line
	words     [export.Texts + 1]words
	textBytes int
	nonzero   measureSet
}

func newBlock(entries []entry) *block {
	b := &block{entries: entries[:0], lines: map[[export.Texts]string]*line{}}
	for i := range b.words {
		b.words[i] = words{values: []string{""}, hashes: []uint64{0}, numbers: map[string]uint32{"": 0}}
	}
	return b
}

func (b *block) full() bool { return len(b.entries) >= blockRows || b.textBytes >= blockTextBytes }

func (b *block) number(column export.Text, value string) uint32 {
	w := &b.words[column]
	if value == "" {
		return 0
	}
	number, ok := w.numbers[value]
	if !ok {
		number, value = uint32(len(w.values)), strings.Clone(value)
		w.values, w.hashes, w.numbers[value] = append(w.values, value), append(w.hashes, xxhash.Sum64String(value)), number
		b.textBytes += len(value) + wordOverhead
	}
	return number
}

func (b *block) lineOf(row *export.Row) *line {
	if known := b.lines[row.Text]; known != nil {
		return known
	}
	var (
		l     = &line{}
		texts [export.Texts]string // the block's own copies
		names [len(nameTexts)]string
	)
	for column, value := range &row.Text {
		number := b.number(export.Text(column), value)
		l.words[column], l.hash, texts[column] = number, mix(l.hash, b.words[column].hashes[number]), b.words[column].values[number]
	}
	for i, text := range nameTexts {
		names[i] = texts[text]
	}
	l.words[namesColumn] = b.number(namesColumn, strings.Join(names[:], nameSeparator))
	l.resourceKey = resourceKey(texts[export.ResourceID])
	b.lines[texts], b.textBytes = l, b.textBytes+lineOverhead
	return l
}

// resourceKey sorts a resource's rows together. It is ClickHouse's xxHash64.
func resourceKey(id string) uint64 { return xxhash.Sum64String(id) }

// add appends a row, and enters it in its load.
func (b *block) add(d *draft, row *export.Row) {
	// Doubling spares the dozen copies that append would make of a large slice.
	if len(b.entries) == cap(b.entries) {
		b.entries = append(make([]entry, 0, max(2*len(b.entries), 64)), b.entries...)
	}
	b.entries = append(b.entries, entry{load: d.ID, line: b.lineOf(row), day: row.Day, number: row.Number})
	e := &b.entries[len(b.entries)-1]
	e.start, e.span = d.addTimes(row)
	e.number[export.Cost] = row.Number[export.Cost].Add(row.Number[export.Credit])
	d.addFolder(row.Text[export.FolderID])
	d.addNumbers(row, mix(mix(e.line.hash, uint64(e.start)), uint64(e.span)))
	b.nonzero |= d.Measures
}

func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}
