// Package rest is the HTTP server: the REST routes, and those that lead to MCP and the console.
package rest

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/gateway"
)

// Options holds the routes' dependencies and settings.
type Options struct {
	Gateway       *gateway.Gateway
	Confirmations *policy.Confirmations
	Admin         Admin
	MCP           MCP
	Metrics       http.Handler
	// Console serves the static files under "/" and "/console/", which need no token.
	Console http.Handler
	// Ready reports why the server should get no traffic.
	Ready       func(context.Context) error
	CountTokens func(text string) int
	// AllowedHosts names the server besides its own address and localhost.
	AllowedHosts []string
	// PublicURL is where clients reach the server, if not at the address that they ask.
	PublicURL string
	Version   string
}

// MCP answers one MCP request of an identified caller.
type MCP interface {
	ServeHTTP(w http.ResponseWriter, r *http.Request, caller *policy.Caller, assistant string)
}

type server struct{ Options }

// handler answers a request whose caller is known.
type handler func(c *gin.Context, caller *policy.Caller) error

// New returns the handler of every route.
func New(options Options) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	s := &server{options}
	router := gin.New()
	router.RedirectTrailingSlash = false
	router.Match([]string{http.MethodGet, http.MethodHead}, "/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.Match([]string{http.MethodGet, http.MethodHead}, "/readyz", s.ready)

	router.Use(s.checkHostAndOrigin)
	router.GET("/", gin.WrapH(s.Console))
	router.GET("/console/*file", gin.WrapH(s.Console))

	router.POST("/v1/ops/:name", s.authenticated(s.call))
	router.GET("/v1/tools", s.authenticated(s.tools))
	router.POST("/v1/tools/search", s.authenticated(s.search))
	router.GET("/openapi.json", s.authenticated(s.openAPI))
	router.Any("/mcp", s.authenticated(s.mcp))
	router.Any("/mcp/", s.authenticated(s.mcp))
	router.Any("/mcp/:assistant", s.authenticated(s.mcp))

	router.GET("/v1/policy", s.authenticated(s.policy))
	router.GET("/v1/confirmations", s.authenticated(s.listConfirmations))
	router.GET("/v1/confirmations/:id", s.authenticated(s.getConfirmation))
	router.POST("/v1/confirmations/:id/approve", s.authenticated(s.answer(policy.Approved)))
	router.POST("/v1/confirmations/:id/decline", s.authenticated(s.answer(policy.Declined)))

	router.GET("/v1/admin/audit", s.authenticated(s.audit))
	router.GET("/v1/admin/cache", s.authenticated(s.adminOnly(s.cacheStats)))
	router.PUT("/v1/admin/cache/ttl/:name", s.authenticated(s.adminOnly(s.setTTL)))
	router.DELETE("/v1/admin/cache/ttl/:name", s.authenticated(s.adminOnly(s.resetTTL)))
	router.POST("/v1/admin/cache/purge", s.authenticated(s.adminOnly(s.purge)))
	router.GET("/metrics", s.authenticated(s.metrics))

	router.NoRoute(s.authenticated(func(c *gin.Context, _ *policy.Caller) error {
		return op.Errorf(op.NotFound, "there is no route %s", op.Shorten(route(c), 100)).
			WithHint("Call an operation with POST /v1/ops/{name}; GET /openapi.json lists them.")
	}))
	return router
}

// authenticated identifies the caller before it runs handle, and audits every refusal once.
func (s *server) authenticated(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		caller, err := s.Gateway.Identify(credentials(c), action(c))
		if err == nil {
			err = handle(c, caller)
		}
		if err == nil {
			return
		}
		if op.AsError(err).CallID == "" {
			err = s.Gateway.Record(caller, action(c), nil, err)
		}
		respondError(c, err)
	}
}

func credentials(c *gin.Context) policy.Credentials {
	found := policy.Credentials{Header: c.Request.Header, Via: "rest"}
	if scheme, secret, _ := strings.Cut(c.GetHeader("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		found.Secret = strings.TrimSpace(secret)
	}
	if strings.HasPrefix(c.FullPath(), "/mcp") {
		found.Via = "mcp"
	} else if c.GetHeader("User-Agent") == client.UserAgent {
		found.Via = "cli"
	}
	return found
}

// action names a request in the audit.
func action(c *gin.Context) string {
	if c.FullPath() == "/v1/ops/:name" {
		return c.Param("name")
	}
	return route(c)
}

func route(c *gin.Context) string { return c.Request.Method + " " + c.Request.URL.Path }

func (s *server) ready(c *gin.Context) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), 2*time.Second)
	defer cancel()
	// The cause can name hosts, and this route takes no token.
	if s.Ready(ctx) != nil {
		c.String(http.StatusServiceUnavailable, "not ready; run yclens doctor\n")
		return
	}
	c.String(http.StatusOK, "ready\n")
}

func (s *server) metrics(c *gin.Context, _ *policy.Caller) error {
	s.Metrics.ServeHTTP(c.Writer, c.Request)
	return nil
}

func (s *server) mcp(c *gin.Context, caller *policy.Caller) error {
	assistant := c.Param("assistant")
	if _, err := caller.Policy.Assistant(assistant); err != nil {
		return err
	}
	s.MCP.ServeHTTP(c.Writer, c.Request, caller, assistant)
	return nil
}
