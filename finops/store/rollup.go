package store

import (
	"hash/maphash"

	"yclens/finops/export"
)

var groupSeed = maphash.MakeSeed()

// rollup sums entries that fall in the same group. Its memory is used again for each block.
type rollup struct {
	entries []entry
	places  map[uint64]int32 // by the group's hash
}

func (r *rollup) reset() {
	if r.places == nil {
		r.places = map[uint64]int32{}
	}
	clear(r.places)
	r.entries = r.entries[:0]
}

// place returns where a group's entry is, adding it if need be. Groups with one hash just take turns and get more entries.
func (r *rollup) place(g *group) int {
	hash := maphash.Comparable(groupSeed, *g)
	at, ok := r.places[hash]
	if !ok || r.entries[at].group != *g {
		at = int32(len(r.entries))
		r.places[hash], r.entries = at, appendEntry(r.entries, entry{group: *g})
	}
	return int(at)
}

// sum returns the entries summed by load and some of their texts.
func (r *rollup) sum(entries []entry, by []export.Text) []entry {
	r.reset()
	var g, previous group
	at := -1
	for i := range entries {
		g.load = entries[i].load
		for _, column := range by {
			g.text[column] = entries[i].text[column]
		}
		if at < 0 || g != previous {
			at, previous = r.place(&g), g
		}
		r.entries[at].add(&entries[i].sums)
	}
	return r.entries
}

// sumByLabel sums entries once for each of their labels. They can have many, so it hands over its result in pieces.
func (r *rollup) sumByLabel(b *block, entries []entry, emit func([]entry) error) error {
	type label struct{ key, value uint32 }
	labels := make([][]label, len(b.words[export.LabelSet].values))
	for number, set := range b.words[export.LabelSet].values {
		for key, value := range export.DecodeLabels(set) {
			labels[number] = append(labels[number], label{b.number(labelKey, key), b.number(labelValue, value)})
		}
	}
	r.reset()
	for i := range entries {
		g := entries[i].group
		g.text[export.LabelSet] = 0
		for _, l := range labels[entries[i].text[export.LabelSet]] {
			g.text[labelKey], g.text[labelValue] = l.key, l.value
			at := r.place(&g)
			r.entries[at].add(&entries[i].sums)
		}
		if len(r.entries) >= blockRows/4 {
			if err := emit(r.entries); err != nil {
				return err
			}
			r.reset()
		}
	}
	return emit(r.entries)
}
