package docsearch

import (
	"maps"
	"slices"
	"strings"

	"yclens/internal/op"
	"yclens/internal/words"
)

// serviceFilter accepts a service's folder, a source's name, or words that name one service only, such as k8s or "Object Storage".
func (v *version) serviceFilter(given string) (func(*page) bool, error) {
	if given = strings.TrimSpace(given); given == "" {
		return func(*page) bool { return true }, nil
	}
	titles := map[string]string{}
	for _, source := range v.catalog.Sources {
		titles[source.Name] = ""
		maps.Copy(titles, source.Services)
	}
	all := slices.Sorted(maps.Keys(titles))
	var matches []string
	for _, names := range []func(service string) bool{
		func(service string) bool { return strings.EqualFold(service, strings.ReplaceAll(given, " ", "-")) },
		func(service string) bool {
			return mentions(service, given) && mentions(given, strings.TrimPrefix(service, "managed-"))
		},
		func(service string) bool { return mentions(service+" "+titles[service], given) },
	} {
		if matches = slices.DeleteFunc(slices.Clone(all), func(service string) bool { return !names(service) }); len(matches) > 0 {
			break
		}
	}
	switch len(matches) {
	case 0:
		return nil, op.Invalid("the documentation has no service %q", op.Shorten(given, 80)).
			WithHint("Leave service out, or use one of: %s.", op.Candidates(given, all))
	case 1:
		service := matches[0]
		return func(p *page) bool {
			return p.service == service || p.Source == service || strings.HasPrefix(p.Path, service+"/")
		}, nil
	}
	return nil, op.Invalid("%q names several services", op.Shorten(given, 80)).WithHint("Use one of: %s.", op.Candidates(given, matches))
}

// mentions reports whether text has every word of name, or another name for it.
func mentions(text, name string) bool {
	has := map[string]bool{}
	eachTerm(text, func(term string, _ bool) { has[term] = true })
	tokens := words.Tokens(name)
	concepts := words.Concepts(tokens)
	for i, token := range tokens {
		if !slices.ContainsFunc(variantsOf(token, i, concepts), func(r variant) bool { return has[r.term] }) {
			return false
		}
	}
	return len(tokens) > 0
}

// servicesOf maps each service among the pages to its titles in the tables of contents.
func servicesOf(pages []*parsedPage) map[string]string {
	services := map[string]string{}
	for _, d := range pages {
		folder, _, inFolder := strings.Cut(d.Path, "/")
		if titles, known := services[folder]; inFolder && (!known || !strings.Contains(titles, d.tocTitle)) {
			services[folder] = titles + " " + d.tocTitle
		}
	}
	return services
}
