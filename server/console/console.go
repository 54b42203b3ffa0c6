// Package console serves the web console: static files that call the REST routes with the visitor's own token.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed static
var static embed.FS

// Trusted Types make the browser itself refuse innerHTML and the like. No other site may frame the approval buttons.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the page at "/" and its files under "/console/".
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "static/index.html"
		if r.URL.Path != "/" {
			name = path.Join("static", strings.TrimPrefix(r.URL.Path, "/console/"))
		}
		if info, err := fs.Stat(static, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		// After an upgrade, old and new modules must not mix.
		header.Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, static, name)
	})
}
