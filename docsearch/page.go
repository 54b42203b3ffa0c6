package docsearch

import (
	"math"
	"slices"
	"strings"

	"yclens/docsearch/yfm"
)

// kind is the type of a page, derived from its path.
type kind int

const (
	kindOther kind = iota
	kindReference
	kindTutorial
	kindTroubleshooting
	kindPricing
	kindLimits
	kindHistory
	kindCount
)

var kindByName = map[string]kind{
	"quickstart": kindTutorial, "tutorials": kindTutorial, "glossary": kindTutorial,
	"troubleshooting": kindTroubleshooting, "pricing": kindPricing, "limits": kindLimits,
	"release-notes": kindHistory, "pricing-archive": kindHistory, "training": kindHistory,
}

// kindOf goes by the last part of the path that names a kind. Everything below a reference or a history folder has that kind.
func kindOf(path string) kind {
	result := kindOther
	for part := range strings.SplitSeq(path, "/") {
		if part == "api-ref" || part == "cli-ref" || part == "tf-ref" {
			return kindReference
		}
		if k, ok := kindByName[part]; ok && result != kindHistory {
			result = k
		}
	}
	return result
}

// page is a catalog entry with what ranking needs to know about it.
type page struct {
	*entry
	kind        kind
	service     string
	translation int32 // the page in the other language, or -1
	// anyLanguage marks a page that is searched for queries in every language, because its source is not translated.
	anyLanguage bool
	official    bool
	serviceID   int32   // numbers the services from 0
	prior       float64 // the part of the score that does not depend on the query
}

func (p *page) searchedIn(lang string) bool { return p.Lang == lang || p.anyLanguage }

func (v *version) describePages() {
	type group struct{ source, name string }
	languages, serviceLinks, mostLinks := map[group]bool{}, map[group]int{}, map[string]int{}
	serviceIDs := map[string]int32{}
	v.pages, v.byPath = make([]page, len(v.catalog.Pages)), make(map[string][]int32, len(v.catalog.Pages))
	for i := range v.pages {
		e := &v.catalog.Pages[i]
		p := &v.pages[i]
		*p = page{entry: e, kind: kindOf(e.Path), service: e.service(), translation: -1, official: e.Source == OfficialSource}
		if _, known := serviceIDs[p.service]; !known {
			serviceIDs[p.service] = int32(len(serviceIDs))
		}
		p.serviceID = serviceIDs[p.service]
		for _, other := range v.byPath[e.Path] {
			if v.pages[other].Source == e.Source {
				p.translation, v.pages[other].translation = other, int32(i)
			}
		}
		v.byPath[e.Path] = append(v.byPath[e.Path], int32(i))
		languages[group{e.Source, e.Lang}] = true
		if p.kind != kindReference {
			serviceLinks[group{e.Source, p.service}] += e.Inlinks
			mostLinks[e.Source] = max(mostLinks[e.Source], serviceLinks[group{e.Source, p.service}])
		}
	}
	for i := range v.pages {
		p := &v.pages[i]
		translated := p.official && languages[group{p.Source, "ru"}] && languages[group{p.Source, "en"}]
		p.anyLanguage = p.translation < 0 && !translated
		// A company's runbooks have few links between them, and must not rank below the official pages for that reason.
		popularity, servicePopularity := 0.4, 1.0
		if p.official {
			popularity = min(math.Log1p(float64(p.Inlinks))/math.Log(200), 1)
			servicePopularity = math.Log(2+float64(serviceLinks[group{p.Source, p.service}])) / math.Log(2+float64(mostLinks[p.Source]))
		}
		p.prior = priorScore(p, popularity, servicePopularity)
	}
	v.languages = map[string]*language{}
	for _, lang := range yfm.Languages {
		v.languages[lang] = newLanguage(lang, v.pages, len(serviceIDs))
	}
}

// language describes the pages that are searched for a query in one language.
type language struct {
	ranges   []pageRange // few, since the pages of a source and a language folder are next to each other
	services []int32     // by page: its serviceID, or -1 if it is not searched or is a reference page
	// How many pages have each serviceID in services, and how many have any.
	servicePages    []float64
	allServicePages float64
}

// pageRange is the positions [from, to) in version.pages.
type pageRange struct{ from, to int32 }

func newLanguage(lang string, pages []page, services int) *language {
	l := &language{services: slices.Repeat([]int32{-1}, len(pages)), servicePages: make([]float64, services)}
	for at, p := range pages {
		if !p.searchedIn(lang) {
			continue
		}
		if at == 0 || !pages[at-1].searchedIn(lang) {
			l.ranges = append(l.ranges, pageRange{from: int32(at)})
		}
		l.ranges[len(l.ranges)-1].to = int32(at + 1)
		if p.kind != kindReference {
			l.services[at] = p.serviceID
			l.servicePages[p.serviceID]++
			l.allServicePages++
		}
	}
	return l
}

// count is a term's document frequency in the language.
func (l *language) count(list postings) (count float64) {
	for _, r := range l.ranges {
		count += float64(list.search(r.to) - list.search(r.from))
	}
	return count
}
