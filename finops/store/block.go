package store

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"yclens/finops/export"
)

// A block is sent when it reaches either limit. They bound an import's memory.
const (
	blockRows      = 1 << 17
	blockTextBytes = 16 << 20
	wordOverhead   = 128 // what a distinct text costs beyond its bytes
)

// words numbers the distinct values of one text column in a block. Number 0 is the empty string.
type words struct {
	values  []string
	hashes  []uint64
	numbers map[string]uint32
	last    uint32
}

func newWords() words {
	return words{values: []string{""}, hashes: []uint64{0}, numbers: map[string]uint32{"": 0}}
}

// group is a row's place in a table: its load and the numbers of its texts.
type group struct {
	load uint32 // in block.loads
	text [texts]uint32
}

type sums struct {
	number  [export.Measures]export.Fixed
	charges uint64
}

func (s *sums) add(other *sums) {
	for i := range s.number {
		s.number[i] = s.number[i].Add(other.number[i])
	}
	s.charges += other.charges
}

type entry struct {
	group
	sums
}

// appendEntry doubles the room when it runs out. Append alone would make a dozen copies of a large slice.
func appendEntry(entries []entry, e entry) []entry {
	if len(entries) == cap(entries) {
		entries = append(make([]entry, 0, max(2*len(entries), 64)), entries...)
	}
	return append(entries, e)
}

// block holds rows on their way to ClickHouse, from any number of files.
type block struct {
	entries   []entry
	loads     []*draft
	words     [texts]words
	textBytes int
	nonzero   [export.Measures]bool
}

func newBlock(entries []entry) *block {
	b := &block{entries: entries[:0]}
	for i := range b.words {
		b.words[i] = newWords()
	}
	return b
}

func (b *block) full() bool { return len(b.entries) >= blockRows || b.textBytes >= blockTextBytes }

func (b *block) number(column export.Text, value string) uint32 {
	w := &b.words[column]
	if w.values[w.last] == value {
		return w.last
	}
	number, ok := w.numbers[value]
	if !ok {
		number, value = uint32(len(w.values)), strings.Clone(value)
		w.values, w.hashes, w.numbers[value] = append(w.values, value), append(w.hashes, xxhash.Sum64String(value)), number
		b.textBytes += len(value) + wordOverhead
	}
	w.last = number
	return number
}

// add appends a row, and enters it in its load's totals and fingerprint.
func (b *block) add(load *draft, row *export.Row) {
	if int(load.place) >= len(b.loads) || b.loads[load.place] != load {
		load.place, b.loads = uint32(len(b.loads)), append(b.loads, load)
	}
	b.entries = appendEntry(b.entries, entry{group{load: load.place}, sums{row.Number, 1}})
	e := &b.entries[len(b.entries)-1]
	var hash uint64
	for column, value := range &row.Text {
		e.text[column] = b.number(export.Text(column), value)
		hash = mix(hash, b.words[column].hashes[e.text[column]])
	}
	for measure, number := range &row.Number {
		hash = mix(mix(hash, number.Low), number.High)
		b.nonzero[measure] = b.nonzero[measure] || number != export.Fixed{}
	}
	load.add(row, &e.sums, hash)
}

func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}
