package store

import "yclens/finops/export"

// rollup sums entries that fall in the same group. Its memory is used again for each block.
type rollup struct {
	entries []entry
	places  map[group]int
}

func (r *rollup) reset() {
	if r.places == nil {
		r.places = map[group]int{}
	}
	clear(r.places)
	r.entries = r.entries[:0]
}

// place returns where a group's entry is, adding it if need be.
func (r *rollup) place(g *group) int {
	at, ok := r.places[*g]
	if !ok {
		at, r.places[*g], r.entries = len(r.entries), len(r.entries), append(r.entries, entry{group: *g})
	}
	return at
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
		if len(r.entries) >= blockRows/2 {
			if err := emit(r.entries); err != nil {
				return err
			}
			r.reset()
		}
	}
	return emit(r.entries)
}
