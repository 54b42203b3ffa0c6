package store

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"yclens/finops/export"
)

// A block is sent when it reaches either limit. They bound an import's memory.
const (
	blockRows      = 1 << 17
	blockTextBytes = 16 << 20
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

// block holds rows on their way to ClickHouse, from any number of files.
type block struct {
	entries   []entry
	loads     []*draft
	words     [texts]words
	textBytes int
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
		b.textBytes += len(value)
	}
	w.last = number
	return number
}

// add appends a row, and enters it in its load's totals and fingerprint.
func (b *block) add(load *draft, row *export.Row) {
	if int(load.place) >= len(b.loads) || b.loads[load.place] != load {
		load.place, b.loads = uint32(len(b.loads)), append(b.loads, load)
	}
	b.entries = append(b.entries, entry{group{load: load.place}, sums{row.Number, 1}})
	e := &b.entries[len(b.entries)-1]
	var hash uint64
	for column, value := range &row.Text {
		e.text[column] = b.number(export.Text(column), value)
		hash = mix(hash, b.words[column].hashes[e.text[column]])
	}
	for _, number := range &row.Number {
		hash = mix(mix(hash, number.Low), number.High)
	}
	load.add(row, &e.sums, hash)
}

func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// rollup sums entries that fall in the same group.
type rollup struct {
	entries []entry
	places  map[group]int
}

func (r *rollup) add(g group, s *sums) {
	at, ok := r.places[g]
	if !ok {
		at, r.places[g], r.entries = len(r.entries), len(r.entries), append(r.entries, entry{group: g})
	}
	r.entries[at].add(s)
}

// rollUp sums entries by load and some of their texts.
func rollUp(entries []entry, by []export.Text) []entry {
	r := rollup{places: map[group]int{}}
	for i := range entries {
		g := group{load: entries[i].load}
		for _, column := range by {
			g.text[column] = entries[i].text[column]
		}
		r.add(g, &entries[i].sums)
	}
	return r.entries
}

// rollUpLabels sums the block once for each label. Rows can have many, so it hands over its result in pieces.
func (b *block) rollUpLabels(emit func([]entry) error) error {
	type label struct{ key, value uint32 }
	bySet := rollUp(b.entries, placeAnd(export.LabelSet))
	labels := make([][]label, len(b.words[export.LabelSet].values))
	for number, set := range b.words[export.LabelSet].values {
		for key, value := range export.DecodeLabels(set) {
			labels[number] = append(labels[number], label{b.number(labelKey, key), b.number(labelValue, value)})
		}
	}
	r := rollup{places: map[group]int{}}
	for e := range slices.Values(bySet) {
		set := e.text[export.LabelSet]
		e.text[export.LabelSet] = 0
		for _, l := range labels[set] {
			e.text[labelKey], e.text[labelValue] = l.key, l.value
			r.add(e.group, &e.sums)
		}
		if len(r.entries) >= blockRows {
			if err := emit(r.entries); err != nil {
				return err
			}
			r = rollup{r.entries[:0], map[group]int{}}
		}
	}
	return emit(r.entries)
}
