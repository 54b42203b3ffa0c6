package rest

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"yclens/internal/op"
	"yclens/policy"
)

// checkHostAndOrigin keeps a web page from reaching the server through a visitor's
// browser, whether across origins or by rebinding its own name to this address.
func (s *server) checkHostAndOrigin(c *gin.Context) {
	header := ""
	switch origin := c.GetHeader("Origin"); {
	case !s.ownHost(c.Request):
		header = "Host"
	case origin != "" && !s.ownOrigin(origin, c.Request.Host):
		header = "Origin"
	default:
		return
	}
	refusal := op.Errorf(op.Denied, "the request's %s is not one of this server's", header).
		WithHint("Behind a proxy, an administrator adds the public name to server.allowed_hosts.")
	respondError(c, s.Gateway.Record(&policy.Caller{Via: credentials(c).Via}, action(c), nil, refusal))
	c.Abort()
}

func (s *server) ownHost(r *http.Request) bool {
	name := hostname(r.Host)
	if ip := net.ParseIP(name); ip != nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || local != nil && local.IP.Equal(ip) {
			return true
		}
	}
	return strings.EqualFold(name, "localhost") || s.allowed(r.Host)
}

// ownOrigin treats another port of this machine as foreign: any local program can serve a page there.
func (s *server) ownOrigin(origin, host string) bool {
	page, err := url.Parse(origin)
	return err == nil && page.Host != "" && (strings.EqualFold(page.Host, host) || s.allowed(page.Host))
}

func (s *server) allowed(host string) bool {
	return slices.ContainsFunc(s.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold(allowed, host) || strings.EqualFold(allowed, hostname(host))
	})
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }
