package infra

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"yclens/internal/lists"
)

// keptLinks holds the links that were last worked out, each with the listings that they came from.
// For 10,000 VMs, working them out takes several times as long as the rest of a list with costs.
type keptLinks struct {
	mu    sync.Mutex
	byKey map[string]derivedLinks
}

type derivedLinks struct {
	links []Link
	from  map[listingKey]*index
}

// maxKeptLinks bounds the memory that they take.
const maxKeptLinks = 16

// keptOrDerived returns derive's links, and calls it only if its name, the caller's view, the past or one of its listings has changed.
func (r *Reader) keptOrDerived(name string, derive func(*Reader) []Link) []Link {
	state, err := r.pastState()
	if err != nil {
		return derive(r)
	}
	closed := distinct(nounsOf(lists.Filter(slices.Collect(maps.Values(kinds)), func(k *kind) bool { return !r.may(k) })))
	key := fmt.Sprint(name, r.Folders(), r.Everywhere().Folders(), r.narrowed, r.call.Scope.Restricted(), closed, state.Version, r.call.Started.Truncate(time.Hour).Unix())
	kept := r.estate.links
	kept.mu.Lock()
	last, known := kept.byKey[key]
	kept.mu.Unlock()
	if known && r.stillReads(last.from) {
		return slices.Clone(last.links)
	}
	own := r.fork()
	before := len(own.gaps)
	links := derive(own)
	r.mu.Lock()
	r.gaps, r.readAny = append(r.gaps, own.gaps[before:]...), r.readAny || own.readAny
	maps.Copy(r.listings, own.listings)
	r.mu.Unlock()
	if len(own.gaps) == 0 && !slices.Contains(slices.Collect(maps.Values(own.listings)), nil) {
		kept.mu.Lock()
		defer kept.mu.Unlock()
		if len(kept.byKey) >= maxKeptLinks || kept.byKey == nil {
			kept.byKey = map[string]derivedLinks{}
		}
		kept.byKey[key] = derivedLinks{slices.Clone(links), own.listings}
	}
	return links
}

// stillReads reports whether the cache still gives these very listings. It checks parents first, so that it never asks about one that is gone.
func (r *Reader) stillReads(listings map[listingKey]*index) bool {
	for _, children := range []bool{false, true} {
		for key, ix := range listings {
			if (ix.kind.parent != nil) == children && r.listing(ix.kind, key.source, ix.parent) != ix {
				return false
			}
		}
	}
	return true
}
