// Package docs is the manual, embedded for the demo to search.
package docs

import "embed"

// Manual holds the pages.
//
//go:embed *.md
var Manual embed.FS
