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
		os.WriteFile(filepath.Join(dir, "npm"), []byte("#!/bin/sh\n/bin/sleep 0.7\n/bin/cp \"$PATH/lib.tgz\" .\n"), 0o700),
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	sum := sha512.Sum512(archive.Bytes())
	return npmPackage{"lib@1", "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
}

func TestFetchKeepsOnlyAnIntactLibrary(t *testing.T) {
	pkg, path := standInNPM(t), filepath.Join(t.TempDir(), libraryName)
	tampered := npmPackage{pkg.spec, "sha512-other"}
	if err := tampered.fetch(t.Context(), path, io.Discard); err == nil || !strings.Contains(err.Error(), "integrity") || isFile(path) {
		t.Fatalf("a package with another checksum: %v", err)
	}
	var progress strings.Builder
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
