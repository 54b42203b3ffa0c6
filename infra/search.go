package infra

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"yclens/internal/op"
	"yclens/internal/parallel"
)

// across returns the resources of several kinds, kind by kind, of those that the caller may see.
func (r *Reader) across(ks []*kind) []*record {
	records, _ := r.acrossUntil(ks, func([]*record) bool { return false })
	return records
}

// acrossUntil is across that stops once enough says so of a listing, and names the kinds that it then left out.
// It goes source by source, so that if time runs out the first kinds are whole.
func (r *Reader) acrossUntil(ks []*kind, enough func([]*record) bool) (records []*record, skipped []string) {
	type part struct {
		kind    *kind
		source  *source
		found   [][]*record // by place
		skipped atomic.Bool
	}
	var (
		parts []*part
		done  atomic.Bool
	)
	for _, k := range filtered(ks, r.permit) {
		if k == folders.kind {
			parts = append(parts, &part{found: [][]*record{r.chosen}})
			done.Store(enough(r.chosen))
			continue
		}
		for i := range k.sources {
			parts = append(parts, &part{kind: k, source: &k.sources[i]})
		}
	}
	skips := func(p *part) bool {
		if done.Load() {
			p.skipped.Store(true)
		}
		return p.skipped.Load()
	}
	parallel.Each(len(parts), func(i int) {
		p := parts[i]
		if p.source == nil || skips(p) {
			return
		}
		places, _ := r.places(p.kind)
		if r.refuseMany(p.kind, places) {
			return
		}
		p.found = make([][]*record, len(places))
		parallel.Each(len(places), func(j int) {
			if skips(p) {
				return
			}
			if ix := r.listing(p.kind, p.source, places[j]); ix != nil {
				p.found[j] = ix.records
			}
			if enough(p.found[j]) {
				done.Store(true)
			}
		})
	})
	var found [][]*record
	for _, p := range parts {
		if found = append(found, p.found...); p.skipped.Load() {
			skipped = append(skipped, p.kind.noun)
		}
	}
	return slices.Concat(found...), slices.Compact(skipped)
}

var (
	idShape = regexp.MustCompile(`^[a-z][a-z0-9]{19}$`)

	errFoundEarly = op.Errorf(op.TooLarge, "the search ended at an exact match").WithHint("To search those too, call again or give kind and folder.")
)

// searchPatience is the part of a call's time after which an exact match is answer enough.
const searchPatience = 0.25

// search returns the resources that a text may mean, and reads no more kinds than it must:
// for an address those that can hold one, for an id up to its owner, and for a name all, unless that is slow and one has it exactly.
func (r *Reader) search(text string, ks []*kind) []*record {
	text = strings.ToLower(text)
	if len(prefixesOf(text)) > 0 {
		return r.across(filtered(ks, func(k *kind) bool { return k.hasIP }))
	}
	if idShape.MatchString(text) {
		return r.searchID(text, ks)
	}
	var named atomic.Bool
	records, skipped := r.acrossUntil(ks, func(found []*record) bool {
		if slices.ContainsFunc(found, func(rec *record) bool { return rec.lowerTitle == text }) {
			named.Store(true)
		}
		return named.Load() && r.hasUsed(searchPatience)
	})
	if len(skipped) > 0 {
		r.addGap(gap{what: someOf(skipped, 6), err: errFoundEarly})
	}
	return records
}

// searchID returns the id's owner alone, or else all that it read, since a name can look like an id.
func (r *Reader) searchID(id string, ks []*kind) []*record {
	owns := func(rec *record) bool { return rec.ID == id && rec.kind != Buckets.kind }
	var records []*record
	hasOwner := func(found []*record) bool { return slices.ContainsFunc(found, owns) }
	// The likely kinds go one by one, as they share their service's rate.
	for _, some := range append(slices.Collect(slices.Chunk(filtered(ks, func(k *kind) bool { return slices.Contains(k.idPrefixes, id[:3]) }), 1)), ks) {
		if records, _ = r.acrossUntil(some, hasOwner); hasOwner(records) {
			return filtered(records, owns)[:1]
		}
	}
	return records
}
