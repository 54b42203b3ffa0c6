package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// standInNPM puts on the path an npm that packs a tiny library, and returns that package.
func standInNPM(t *testing.T) npmPackage {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	dir := t.TempDir()
	err := errors.Join(
		entries.AddFS(fstest.MapFS{"package/index.js": {}, "package/" + libraryName: {Data: []byte("engine")}}),
		entries.Close(), zipped.Close(),
		os.WriteFile(filepath.Join(dir, "lib.tgz"), archive.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "npm"), []byte("#!/bin/sh\nuntil [ -e \"$PATH/go-on\" ]; do /bin/sleep 0.01; done\n/bin/cp \"$PATH/lib.tgz\" .\n"), 0o700),
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	sum := sha512.Sum512(archive.Bytes())
	return npmPackage{"lib@1", "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
}

// display lets the stand-in npm finish once the download's progress has been shown.
type display struct{ strings.Builder }

func (d *display) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("downloading")) {
		_ = os.WriteFile(filepath.Join(os.Getenv("PATH"), "go-on"), nil, 0o600) // npm waits until it is there
	}
	return d.Builder.Write(text)
}

// WriteString keeps io.WriteString from going round Write.
func (d *display) WriteString(text string) (int, error) { return d.Write([]byte(text)) }

func TestFetchKeepsOnlyAnIntactLibrary(t *testing.T) {
	pkg, path := standInNPM(t), filepath.Join(t.TempDir(), libraryName)
	tampered := npmPackage{pkg.spec, "sha512-other"}
	if err := tampered.fetch(t.Context(), path, &display{}); err == nil || !strings.Contains(err.Error(), "integrity") || isFile(path) {
		t.Fatalf("a package with another checksum: %v", err)
	}
	var progress display
	if err := os.Remove(filepath.Join(os.Getenv("PATH"), "go-on")); err != nil {
		t.Fatal(err)
	}
	if err := pkg.fetch(t.Context(), path, &progress); err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(path); string(content) != "engine" || !strings.Contains(progress.String(), "lib@1") ||
		!strings.Contains(progress.String(), "downloading") {
		t.Errorf("fetched %q, showing %q", content, progress.String())
	}
}

func TestWithoutNPMTheChoicesAreNamed(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("CHDB_LIB_PATH", "")
	if _, err := FindLibrary(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), choices) {
		t.Error(err)
	}
}
