package store

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// File is something to import.
type File struct {
	Name     string // its path or address
	Size     int64
	Modified time.Time
	Open     func(context.Context) (io.ReadCloser, error) // may be called again, after an outage

	// Found marks a file that was not asked for by name but lay in a folder or bucket. If it is no export, it is skipped.
	Found bool
}

// FilesAt returns the files at the paths, and those anywhere below the paths that are folders, each once.
func FilesAt(paths ...string) ([]File, error) {
	var files []File
	listed := map[string]bool{}
	add := func(path string, found bool) error {
		info, err := os.Stat(path)
		switch {
		case found && (err != nil || !info.Mode().IsRegular()), listed[path]:
			return nil
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a file or a folder; save its content to a file first", path)
		}
		listed[path] = true
		files = append(files, File{
			Name: path, Size: info.Size(), Modified: info.ModTime(), Found: found,
			Open: func(context.Context) (io.ReadCloser, error) { return os.Open(path) },
		})
		return nil
	}
	for _, path := range paths {
		root, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if info, statErr := os.Stat(root); statErr != nil || !info.IsDir() {
			err = add(root, false)
		} else {
			// The trailing separator makes a link to a folder count as the folder.
			err = filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
				if err != nil {
					return err
				}
				return add(path, true)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// counted reports the bytes read through it.
type counted struct {
	io.Reader
	report func(bytes int)
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.report(n)
	return n, err
}
