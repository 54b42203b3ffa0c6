package infra

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// readKinds returns the resources of those of the kinds that the caller may see, kind by kind.
func (r *Reader) readKinds(ks []*kind) []*record {
	records, _ := r.readKindsUntil(ks, func([]*record) bool { return false })
	return records
}

// readKindsUntil is readKinds that stops once enough returns true for a listing, and names the kinds that it skipped.
// It reads source by source, so that if time runs out the first kinds are complete.
func (r *Reader) readKindsUntil(ks []*kind, enough func([]*record) bool) (records []*record, skipped []string) {
	type part struct {
		kind    *kind
		source  *source
		found   [][]*record // by parent
		skipped atomic.Bool
	}
	var (
		parts []*part
		done  atomic.Bool
	)
	for _, k := range lists.Filter(ks, r.checkAccess) {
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
		parents, _ := r.parents(p.kind)
		if r.tooManyParents(p.kind, parents) {
			return
		}
		p.found = make([][]*record, len(parents))
		parallel.Each(len(parents), func(j int) {
			if skips(p) {
				return
			}
			if ix := r.listing(p.kind, p.source, parents[j]); ix != nil {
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

	errStoppedAtMatch = op.Errorf(op.TooLarge, "the search ended at an exact match").WithHint("To search those too, call again or give kind and folder.")
)

// exactMatchFraction is the fraction of a call's time after which a search stops if it has an exact match.
const exactMatchFraction = 0.25

// search returns the resources that a text may mean, and reads as few kinds as it can. For an IP address it reads those with hasIP.
// For an id it stops at the resource. For a name it reads all, unless that is slow and there is an exact match.
func (r *Reader) search(text string, ks []*kind) []*record {
	text = strings.ToLower(text)
	if len(prefixesOf(text)) > 0 {
		return r.readKinds(kindsToSearch(text, ks))
	}
	if idShape.MatchString(text) {
		return r.searchID(text, ks)
	}
	var named atomic.Bool
	records, skipped := r.readKindsUntil(ks, func(found []*record) bool {
		if slices.ContainsFunc(found, func(rec *record) bool { return rec.lowerTitle == text }) {
			named.Store(true)
		}
		return named.Load() && r.hasUsedTime(exactMatchFraction)
	})
	if len(skipped) > 0 {
		r.addGap(gap{what: joinFirst(skipped, 6), err: errStoppedAtMatch})
	}
	return records
}

// kindsToSearch leaves out the kinds that cannot have what the text names.
func kindsToSearch(text string, ks []*kind) []*kind {
	isAddress := len(prefixesOf(text)) > 0
	return lists.Filter(ks, func(k *kind) bool { return k.hasIP || !isAddress })
}

// searchID returns the id's owner alone, or else all that it read, since a name can look like an id.
func (r *Reader) searchID(id string, ks []*kind) []*record {
	owns := func(rec *record) bool { return rec.ID == id && rec.kind != Buckets.kind }
	var records []*record
	hasOwner := func(found []*record) bool { return slices.ContainsFunc(found, owns) }
	// The likely kinds go one by one, as they share their service's rate.
	for _, some := range append(slices.Collect(slices.Chunk(lists.Filter(ks, func(k *kind) bool { return slices.Contains(k.idPrefixes, id[:3]) }), 1)), ks) {
		if records, _ = r.readKindsUntil(some, hasOwner); hasOwner(records) {
			return lists.Filter(records, owns)[:1]
		}
	}
	return records
}
