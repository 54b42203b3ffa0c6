package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// File is a file on disk or in a bucket, as it was listed.
type File struct {
	Name     string // its path or address
	Size     int64
	Modified time.Time
	Stamp    string // changes when the file does
	Found    bool   // it was not named, but lay in a folder or bucket

	Open    func(context.Context) (Content, error) // may be called again
	Changed func(context.Context) bool             // whether it differs from when it was listed; may be nil
}

// Content is the bytes of a file, in order or by offset.
type Content interface {
	io.ReadCloser
	io.ReaderAt
}

// ErrChanged marks a file that was written to between its listing and the end of its reading.
var ErrChanged = errors.New("the file changed while it was read")

// FilesAt lists the files at the paths, and those anywhere below the paths that are folders. It ends after an error.
func FilesAt(paths ...string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		for _, path := range paths {
			if !walk(path, yield) {
				return
			}
		}
	}
}

func walk(path string, yield func(File, error) bool) (goOn bool) {
	root, err := filepath.Abs(path)
	if err != nil {
		yield(File{}, err)
		return false
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		file, err := DiskFile(root)
		return yield(file, err) && err == nil
	}
	goOn = true
	// The trailing separator makes a link to a folder count as the folder.
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if file, err := DiskFile(path); err == nil {
			file.Found = true
			if goOn = yield(file, nil); !goOn {
				return fs.SkipAll
			}
		}
		return nil
	})
	if err != nil {
		yield(File{}, err)
	}
	return goOn && err == nil
}

// DiskFile returns the regular file at a path.
func DiskFile(path string) (File, error) {
	listed, err := os.Stat(path)
	if err != nil {
		return File{}, err
	}
	if !listed.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is not a file or a folder; save its content to a file first", path)
	}
	return File{
		Name: path, Size: listed.Size(), Modified: listed.ModTime(), Stamp: fmt.Sprint(listed.Size(), listed.ModTime().UnixNano()),
		Open: func(context.Context) (Content, error) { return os.Open(path) },
		Changed: func(context.Context) bool {
			now, err := os.Stat(path)
			return err != nil || now.Size() != listed.Size() || !now.ModTime().Equal(listed.ModTime())
		},
	}, nil
}
