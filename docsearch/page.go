package docsearch

import (
	"math"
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
	// popularity and servicePopularity are from 0 to 1, by inbound links.
	popularity, servicePopularity float64
}

func (p *page) searchedIn(lang string) bool { return p.Lang == lang || p.anyLanguage }

func (v *version) describePages() {
	type group struct{ source, name string }
	languages, serviceLinks, mostLinks := map[group]bool{}, map[group]int{}, map[string]int{}
	v.pages, v.byPath = make([]page, len(v.catalog.Pages)), make(map[string][]int32, len(v.catalog.Pages))
	for i := range v.pages {
		e := &v.catalog.Pages[i]
		p := &v.pages[i]
		*p = page{entry: e, kind: kindOf(e.Path), service: e.service(), translation: -1}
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
	v.byLanguage = map[string][]int32{}
	for i := range v.pages {
		p := &v.pages[i]
		translated := p.Source == OfficialSource && languages[group{p.Source, "ru"}] && languages[group{p.Source, "en"}]
		p.anyLanguage = p.translation < 0 && !translated
		for _, lang := range yfm.Languages {
			if p.searchedIn(lang) {
				v.byLanguage[lang] = append(v.byLanguage[lang], int32(i))
			}
		}
		// A company's runbooks have few links between them, and must not rank below the official pages for that reason.
		p.popularity, p.servicePopularity = 0.4, 1
		if p.Source == OfficialSource {
			p.popularity = min(math.Log1p(float64(p.Inlinks))/math.Log(200), 1)
			p.servicePopularity = math.Log(2+float64(serviceLinks[group{p.Source, p.service}])) / math.Log(2+float64(mostLinks[p.Source]))
		}
	}
}
