package docsearch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The index folder holds versions that never change once published, and a file that names the current one.
const (
	pointerFile = "current"
	bleveFolder = "bleve"
	// versionPrefix changes with the layout of a version, so that another release's index counts as none.
	versionPrefix = "index-2-"
)

// currentVersion returns the published version's folder, or "" if there is none.
func (l *Library) currentVersion() (string, error) {
	name, err := os.ReadFile(filepath.Join(l.dir, pointerFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !strings.HasPrefix(string(name), versionPrefix) {
		return "", nil
	}
	return filepath.Join(l.dir, filepath.Base(string(name))), err
}

// locked runs write as the only writer among all processes. The lock is released if its process is killed.
func (l *Library) locked(ctx context.Context, write func() error) error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(l.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(write(), l.removeOldVersions(), lock.Unlock())
}

// removeOldVersions removes replaced versions and the leftovers of failed runs. Files that a reader has open stay readable.
func (l *Library) removeOldVersions() error {
	current, err := l.currentVersion()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		if dir := filepath.Join(l.dir, entry.Name()); strings.HasPrefix(entry.Name(), "index-") && dir != current {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}

// published returns the current version's folder and catalog. A damaged version counts as none, so that indexing rebuilds it.
func (l *Library) published() (string, *catalog, error) {
	dir, err := l.currentVersion()
	if err != nil || dir == "" {
		return "", &catalog{}, err
	}
	v, err := openVersion(dir)
	if errors.Is(err, fs.ErrPermission) {
		return "", nil, err
	}
	if err != nil {
		return "", &catalog{}, nil //nolint:nilerr // see above
	}
	return dir, v.catalog, v.close()
}

// publish makes a new version from base, which may be "", and switches to it once it is complete.
func (l *Library) publish(ctx context.Context, base string, c *catalog, change func(bleve.Index) error) error {
	dir, err := os.MkdirTemp(l.dir, versionPrefix)
	if err != nil {
		return err
	}
	index, err := forkIndex(base, filepath.Join(dir, bleveFolder))
	if err != nil {
		return err
	}
	if err := errors.Join(change(index), index.Close()); err != nil {
		return err
	}
	if err := c.write(dir); err != nil {
		return err
	}
	if err := precompute(ctx, dir); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(l.dir, pointerFile), []byte(filepath.Base(dir)), 0o600)
}

// forkIndex opens a writable copy of base's index. Segments never change, so the copy shares them as hard links.
func forkIndex(base, to string) (bleve.Index, error) {
	if base == "" {
		return bleve.New(to, bleve.NewIndexMapping())
	}
	from := filepath.Join(base, bleveFolder)
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		if entry.IsDir() {
			return os.Mkdir(target, 0o700)
		}
		if filepath.Ext(name) == ".zap" && os.Link(source, target) == nil {
			return nil
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return renameio.WriteFile(target, data, 0o600)
	})
	if err != nil {
		return nil, err
	}
	return bleve.Open(to)
}
