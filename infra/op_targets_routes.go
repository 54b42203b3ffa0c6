package infra

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type routeMatch struct {
	balancer, router *record
	domain           string
	route            Route
}

// routesFor finds the routes that can serve a request. A catch-all virtual host counts only if no other claims the domain.
func (r *Reader) routesFor(given string, balancers []*record) ([]routeMatch, error) {
	if !strings.Contains(given, "://") {
		given = "https://" + given
	}
	address, err := url.Parse(given)
	if err != nil || address.Hostname() == "" {
		return nil, op.Invalid("url needs a host").WithHint("For example: shop.example.com/api/orders.")
	}
	var (
		matches []routeMatch
		domains []string
		best    int
	)
	for _, balancer := range lists.Filter(balancers, func(b *record) bool { return b.kind == AppBalancers.kind }) {
		for _, router := range r.resolveReferences(balancer, HTTPRouters.kind, balancer.item.(*AppBalancer).RouterIDs) {
			for _, host := range router.item.(*HTTPRouter).Hosts {
				domains = append(domains, host.Domains...)
				domain, rank := host.matchDomain(address)
				if rank > best {
					best, matches = rank, nil
				}
				if rank == best && rank > 0 {
					for _, route := range host.routesFor(cmp.Or(address.Path, "/")) {
						matches = append(matches, routeMatch{balancer, router, domain, route})
					}
				}
			}
		}
	}
	if len(matches) > 0 {
		return matches, nil
	}
	if best > 0 {
		return nil, op.Errorf(op.NotFound, "the host is served, but no route matches that path").WithHint("lb_http_routers shows its routes.")
	}
	return nil, r.notFound("url", "host behind an application balancer", address.Hostname(), domains)
}

// matchDomain returns the host's domain that best matches an address, and a rank: higher is more exact, and 0 is no match.
func (h VirtualHost) matchDomain(address *url.URL) (domain string, rank int) {
	if len(h.Domains) == 0 {
		return "*", 1
	}
	const exact = 1000
	for _, candidate := range h.Domains {
		before, after, wild := strings.Cut(strings.ToLower(candidate), "*")
		for _, name := range []string{strings.ToLower(address.Host), strings.ToLower(address.Hostname())} {
			if !wild && name == before {
				return candidate, exact
			}
			if wild && strings.HasPrefix(name, before) && strings.HasSuffix(name, after) && len(candidate) > rank {
				domain, rank = candidate, len(candidate)
			}
		}
	}
	return domain, rank
}

// routesFor returns the first route that matches a path, after the conditional ones that may take the request before it.
func (h VirtualHost) routesFor(path string) []Route {
	var routes []Route
	for _, route := range h.Routes {
		if route.matches(path) {
			if routes = append(routes, route); !route.Conditional {
				break
			}
		}
	}
	return routes
}

func (r Route) matches(path string) bool {
	switch r.Match {
	case "exact_match":
		return path == r.Path
	case "regex_match":
		matched, _ := regexp.MatchString("^(?:"+r.Path+")$", path)
		return matched
	}
	return strings.HasPrefix(path, r.Path)
}
