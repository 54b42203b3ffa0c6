package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	libraryName    = "libchdb.so"
	libraryVersion = "26.7.3-stable.1"

	choices = "set CHDB_LIB_PATH to chDB's " + libraryName + " (version " + libraryVersion +
		"), put that file beside the yclens binary, or use a ClickHouse server with --clickhouse DSN"
)

// npmPackage is a pinned release of the library.
type npmPackage struct{ spec, integrity string }

// pinned lists the platforms whose package has a known checksum.
var pinned = map[string]npmPackage{
	"linux/amd64": {
		spec:      "@chdb/lib-linux-x64-gnu@" + libraryVersion,
		integrity: "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
	},
}

// FindLibrary returns the path of the engine library: CHDB_LIB_PATH, the file
// beside the binary, or the copy in the user's cache, which it fetches once,
// reporting to progress.
func FindLibrary(ctx context.Context, progress io.Writer) (string, error) {
	if path := os.Getenv("CHDB_LIB_PATH"); path != "" {
		return namedLibrary(path)
	}
	if self, err := os.Executable(); err == nil {
		if path := filepath.Join(filepath.Dir(self), libraryName); isFile(path) {
			return path, nil
		}
	}
	platform := runtime.GOOS + "/" + runtime.GOARCH
	pkg, ok := pinned[platform]
	if !ok {
		return "", fmt.Errorf("the embedded ClickHouse is not fetched automatically on %s: %s", platform, choices)
	}
	cacheDir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place to keep the embedded ClickHouse (%w): %s", err, choices)
	}
	path := filepath.Join(cacheDir, "yclens", "chdb-"+libraryVersion, libraryName)
	if isFile(path) {
		return path, nil
	}
	return path, pkg.fetch(ctx, path, progress)
}

func namedLibrary(path string) (string, error) {
	for _, candidate := range []string{path, filepath.Join(path, libraryName)} {
		if isFile(candidate) {
			return filepath.Abs(candidate)
		}
	}
	return "", fmt.Errorf("CHDB_LIB_PATH is %s, but there is no %s there", path, libraryName)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// fetch puts the package's library at path, whole or not at all.
func (p npmPackage) fetch(ctx context.Context, path string, progress io.Writer) error {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return errors.New("the embedded ClickHouse is fetched with npm, which is not installed: install npm, " + choices)
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "fetch.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if isFile(path) {
		return nil // another process fetched it meanwhile
	}

	// One fixed name, so that an interrupted fetch is cleared by the next.
	work := filepath.Join(dir, "download")
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(work)

	fmt.Fprintf(progress, "Fetching the embedded ClickHouse, once (%s, about 180 MB)\n", p.spec)
	archive, err := p.pack(ctx, npm, work, progress)
	if err != nil {
		return err
	}
	unpacked := filepath.Join(work, libraryName)
	if err := p.unpack(archive, unpacked, progress); err != nil {
		return fmt.Errorf("unpack %s: %w", p.spec, err)
	}
	return os.Rename(unpacked, path)
}

func (p npmPackage) pack(ctx context.Context, npm, dir string, progress io.Writer) (string, error) {
	defer spin("downloading", progress)()
	cmd := exec.CommandContext(ctx, npm, "pack", "--ignore-scripts", "--loglevel=error", p.spec)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	archives, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
	if err != nil || len(archives) != 1 {
		return "", fmt.Errorf("npm pack %s failed: %s\nTry again, or %s", p.spec, bytes.TrimSpace(output), choices)
	}
	return archives[0], nil
}

func (p npmPackage) unpack(archive, target string, progress io.Writer) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha512.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != p.integrity {
		return fmt.Errorf("integrity check failed: got %s, want %s", got, p.integrity)
	}

	unzipped, err := gzip.NewReader(io.NewSectionReader(file, 0, size))
	if err != nil {
		return err
	}
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if err != nil {
			return fmt.Errorf("find %s: %w", libraryName, err)
		}
		if entry.Name == "package/"+libraryName {
			bar := newBar(entry.Size, "unpacking", progress)
			defer bar.Close()
			return writeSynced(target, io.TeeReader(entries, bar))
		}
	}
}

func writeSynced(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
