package commitment

import (
	"maps"
	"slices"
)

// A billedSKU is what a month's lines say of one SKU.
type billedSKU struct {
	name, service, unit string
	committed, credited bool
}

func billedSKUs(lines []Line, nameOf func(sku string) string) map[string]*billedSKU {
	skus := map[string]*billedSKU{}
	for _, line := range lines {
		s := skus[line.SKU]
		if s == nil {
			s = &billedSKU{name: nameOf(line.SKU), service: line.Place.Service}
			_, _, s.committed = ParseName(s.name)
			skus[line.SKU] = s
		}
		s.unit, s.credited = max(s.unit, line.Unit), s.credited || line.Credit.IsPositive()
	}
	return skus
}

// pair returns the ordinary SKU that each committed one covers: the one with its name, or else the most similar of those that
// got a commitment discount and have no commitment by name. A committed SKU that covers none is left out.
func pair(skus map[string]*billedSKU) map[string]string {
	ids, covers, taken := slices.Sorted(maps.Keys(skus)), map[string]string{}, map[string]bool{}
	choose := func(fits func(fee, ordinary *billedSKU, id string) bool) {
		for _, feeID := range ids {
			fee, best := skus[feeID], -1.0
			if !fee.committed || covers[feeID] != "" {
				continue
			}
			for _, id := range ids {
				if ordinary := skus[id]; !ordinary.committed && fits(fee, ordinary, id) {
					if score := likeness(fee.name, ordinary.name) + count(fee.service == ordinary.service) + count(ordinary.credited); score > best {
						covers[feeID], best = id, score
					}
				}
			}
		}
	}
	choose(func(fee, ordinary *billedSKU, _ string) bool {
		return (fee.service == ordinary.service || ordinary.credited) && Product(fee.name) == Product(ordinary.name)
	})
	for _, id := range covers {
		taken[id] = true
	}
	choose(func(fee, ordinary *billedSKU, id string) bool {
		named := platformOf(fee.name)
		return ordinary.credited && !taken[id] && (fee.unit == ordinary.unit || fee.unit == "") &&
			(named == "" || named == platformOf(ordinary.name) && fee.service == ordinary.service)
	})
	return covers
}

func count(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
