// Package docsearch indexes documentation trees and answers docs_search and docs_read from the index.
package docsearch

import (
	"cmp"
	"encoding/gob"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"yclens/docsearch/yfm"
)

// OfficialSource names the Yandex Cloud documentation among the sources.
const OfficialSource = "yandex-cloud"

const (
	officialSite        = "https://yandex.cloud"
	officialAttribution = "© YANDEX LLC, CC BY 4.0"
	catalogFile         = "catalog.gob"
)

// Source is one indexed tree.
type Source struct {
	Name      string        `json:"name"`
	Dir       string        `json:"dir"`
	URL       string        `json:"url,omitempty"`
	Revision  string        `json:"revision"`
	IndexedAt time.Time     `json:"indexed_at"`
	Pages     int           `json:"pages"`
	Problems  []yfm.Problem `json:"problems,omitempty"`
	// Services maps the top folders to their titles.
	Services map[string]string `json:"-"`
	// Digest covers the tree's files and the way they are analysed.
	Digest string `json:"-"`
}

// entry is what the catalog stores about a page; its terms and text are in Bleve.
type entry struct {
	Source, Lang, Path string
	File               string
	Hash               uint64  // of everything that was indexed for the page
	BodyHash           uint64  // equal for copies of a page under other paths
	Inlinks            int     // pages that link here
	LinkShare          float32 // the share of the prose that is link text
}

// catalog describes one version of the index.
type catalog struct {
	Sources []Source
	Pages   []entry
}

func (e *entry) id() string { return e.Source + ":" + e.Lang + ":" + e.Path }

// troubleshootingServices maps a folder under troubleshooting/ to its service's folder, where the two names differ.
var troubleshootingServices = map[string]string{"cloud-logging": "logging", "dataproc": "data-proc", "managed-ydb": "ydb", "clickhouse": "managed-clickhouse"}

// service is the first folder, or the second for the troubleshooting pages, which are filed by service.
func (e *entry) service() string {
	if filed, ok := strings.CutPrefix(e.Path, "troubleshooting/"); ok && strings.Contains(filed, "/") {
		folder, _, _ := strings.Cut(filed, "/")
		return cmp.Or(troubleshootingServices[folder], folder)
	}
	if folder, _, ok := strings.Cut(e.Path, "/"); ok {
		return folder
	}
	return e.Source
}

func (c *catalog) source(name string) Source {
	if i := slices.IndexFunc(c.Sources, func(s Source) bool { return s.Name == name }); i >= 0 {
		return c.Sources[i]
	}
	return Source{}
}

// url returns the public address of a section. For a source that is not published, it is the file's path in its tree.
func (s Source) url(page *entry, sections []yfm.Section, at int) string {
	address, anchor := page.File, sections[at].ID
	switch {
	case s.Name == OfficialSource:
		name := page.Path
		if path.Base(name) == "index" {
			name = strings.TrimSuffix(name, "index")
		}
		address = officialSite + "/" + page.Lang + "/docs/" + escapePath(name)
		anchor = writtenAnchor(sections, at)
	case s.URL != "":
		address = strings.TrimSuffix(s.URL, "/") + "/" + escapePath(page.File)
	}
	return strings.TrimSuffix(address+"#"+anchor, "#")
}

func escapePath(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// writtenAnchor returns the anchor that the author gave the section, or else its nearest parent's.
// The site generates the other anchors by rules that we cannot reproduce.
func writtenAnchor(sections []yfm.Section, at int) string {
	level := sections[at].Level + 1
	for _, section := range slices.Backward(sections[:at+1]) {
		if section.Level < level && !section.Derived {
			return section.ID
		}
		level = min(level, section.Level)
	}
	return ""
}

func readCatalog(dir string) (*catalog, error) {
	file, err := os.Open(filepath.Join(dir, catalogFile))
	if err != nil {
		return nil, err
	}
	var c catalog
	return &c, errors.Join(gob.NewDecoder(file).Decode(&c), file.Close())
}

func (c *catalog) write(dir string) error {
	slices.SortFunc(c.Sources, func(a, b Source) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(c.Pages, func(a, b entry) int { return cmp.Compare(a.Source, b.Source) })
	file, err := os.Create(filepath.Join(dir, catalogFile))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(c), file.Sync(), file.Close())
}
