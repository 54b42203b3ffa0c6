package store

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/cespare/xxhash/v2"

	"yclens/finops/export"
	"yclens/internal/lists"
)

// A block is sent when it reaches either limit. They bound an import's memory.
const (
	blockRows      = 1 << 17
	blockTextBytes = 32 << 20
	wordOverhead   = 128 // what a distinct text costs beyond its bytes
	lineOverhead   = 256 // what a distinct line costs
)

// words numbers the distinct values of one text column in a block. Number 0 is the empty string.
type words struct {
	values  []string
	numbers map[string]uint32
}

// namesColumn follows a row's texts among a line's columns.
const namesColumn = export.Texts

// A line is all the texts of a row. Most rows repeat the line of an earlier day, so each is looked up once and not text by text.
type line struct {
	words       [export.Texts + 1]uint32
	resourceKey uint64
	// key stands for all the texts, and labelsKey for those of the daily rollups. Grouping by them is several times faster.
	key, labelsKey uint64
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
	lines     map[string]*line
	joined    []byte // the last row's texts
	words     [export.Texts + 1]words
	textBytes int
	nonzero   measureSet
}

func newBlock(entries []entry) *block {
	b := &block{entries: entries[:0], lines: map[string]*line{}}
	for i := range b.words {
		b.words[i] = words{values: []string{""}, numbers: map[string]uint32{"": 0}}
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
		w.values, w.numbers[value] = append(w.values, value), number
		b.textBytes += len(value) + wordOverhead
	}
	return number
}

// textSeparator is a byte that no text has, not even a label set.
const textSeparator = "\xfc"

func (b *block) lineOf(row *export.Row) *line {
	b.joined = b.joined[:0]
	for _, value := range &row.Text {
		b.joined = append(append(b.joined, value...), textSeparator...)
	}
	if known := b.lines[string(b.joined)]; known != nil {
		return known
	}
	join := func(separator string, texts ...export.Text) string {
		return strings.Join(lists.Map(texts, func(text export.Text) string { return row.Text[text] }), separator)
	}
	l := &line{resourceKey: resourceKey(row.Text[export.ResourceID]), key: keyOf(b.joined)}
	l.labelsKey = keyOf([]byte(join(textSeparator, export.Currency, export.AccountID, export.CloudID, export.FolderID, export.ServiceID, export.LabelSet)))
	for column, value := range &row.Text {
		if textColumns[column] != "" {
			l.words[column] = b.number(export.Text(column), value)
		}
	}
	l.words[namesColumn] = b.number(namesColumn, join(nameSeparator, nameTexts[:]...))
	b.lines[string(b.joined)], b.textBytes = l, b.textBytes+len(b.joined)+lineOverhead
	return l
}

// keyOf is a cryptographic hash, so that nobody can choose labels that make one line pass for another.
func keyOf(texts []byte) uint64 {
	sum := sha256.Sum256(texts)
	return binary.LittleEndian.Uint64(sum[:])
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
	d.addNumbers(row, mix(mix(e.line.key, uint64(e.start)), uint64(e.span)))
	b.nonzero |= d.Measures
}

func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}
