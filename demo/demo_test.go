package demo

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"yclens/demo/estate"
	"yclens/docs"
	"yclens/internal/datadir"
)

func export(t *testing.T, dir string, now time.Time) map[string]string {
	t.Helper()
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
		t.Fatal(err)
	}
	_, stop, err := Start(datadir.Dir(dir), now)
	if err != nil {
		t.Fatal(err)
	}
	stop()
	files := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, folder, "export", "*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(content)
	}
	return files
}

func TestALaterStartOnlyAddsToTheHistory(t *testing.T) {
	dir, now := t.TempDir(), time.Date(2026, 10, 8, 9, 30, 0, 0, time.UTC)
	first, second := export(t, dir, now), export(t, dir, now.AddDate(0, 0, 3).Add(5*time.Hour))
	if first["20250801.csv"] == "" || first["20250731.csv"] != "" || len(second) != len(first)+3 {
		t.Errorf("%d files, then %d", len(first), len(second))
	}
	for name, content := range first {
		if unfinished := name == "20261008.csv"; (second[name] != content) != unfinished {
			t.Errorf("%s: changed is %v", name, !unfinished)
		}
		for _, absent := range []string{estate.Foreign, estate.ForeignFolderID, estate.Canary} {
			if strings.Contains(content, absent) {
				t.Errorf("%s holds %s", name, absent)
			}
		}
	}
}

// The demo searches the manual, so a marker there would read as a leak.
func TestTheManualHoldsNoMarker(t *testing.T) {
	pages, _ := fs.Glob(docs.Manual, "*.md")
	if len(pages) == 0 {
		t.Fatal("no pages")
	}
	for _, page := range pages {
		if text, _ := docs.Manual.ReadFile(page); strings.Contains(string(text), estate.Canary) || strings.Contains(string(text), estate.Foreign) {
			t.Errorf("%s holds a marker", page)
		}
	}
}
