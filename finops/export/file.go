package export

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"yclens/internal/feed"
)

// File is something to import.
type File struct {
	Name     string // its path or address
	Size     int64
	Modified time.Time
	Found    bool // it was not named, but lay in a folder, bucket or archive; if it is no export, it is skipped
	Run      Run  // set by Prepare

	Open    func(context.Context) (Content, error) // may be called again, after an outage
	Changed func(context.Context) bool             // whether it differs from when it was listed; may be nil
	Archive string                                 // the name of the zip that holds it, if any

	err error // why it could not be prepared
}

// Content is the bytes of a file. CSV is read in order, and Parquet and zip by offset.
type Content = feed.Content

// orChanged returns feed.ErrChanged if the file has changed, which may well be the cause of err, and else err.
func (f File) orChanged(ctx context.Context, err error) error {
	if errors.Is(err, feed.ErrChanged) || f.Changed != nil && f.Changed(ctx) {
		return feed.ErrChanged
	}
	return err
}

// unreadable returns the file with an Open that fails, so that it is reported as any other bad file is.
func (f File) unreadable(err error) File {
	f.err = err
	f.Open = func(context.Context) (Content, error) { return nil, err }
	return f
}

var exportExtensions = []string{".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".zip"}

// HasExportName reports whether a file found in a folder, a bucket or an archive is named as exports are.
func HasExportName(name string) bool { return !isHidden(name) && exportExtension(name) != "" }

// exportExtension returns the name's extension in lower case, or "" if exports have no such extension.
func exportExtension(name string) string {
	name = strings.ToLower(name)
	if i := slices.IndexFunc(exportExtensions, func(extension string) bool { return strings.HasSuffix(name, extension) }); i >= 0 {
		return exportExtensions[i]
	}
	return ""
}

// isHidden reports a dot file, or one of the files that macOS adds to a zip.
func isHidden(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") || strings.Contains("/"+name, "/__MACOSX/")
}

// folderOf is path.Dir without the cleaning, which would spoil s3://.
func folderOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

// FilesAt returns the files at the paths, and those anywhere below the paths that are folders, each once.
func FilesAt(paths ...string) ([]File, error) {
	var files []File
	listed := map[string]bool{}
	for file, err := range feed.FilesAt(paths...) {
		if err != nil {
			return nil, err
		}
		if !listed[file.Name] {
			files, listed[file.Name] = append(files, FileOf(file)), true
		}
	}
	return files, nil
}

func diskFile(path string) (File, error) {
	file, err := feed.DiskFile(path)
	return FileOf(file), err
}

// FileOf makes a listed file one to import.
func FileOf(f feed.File) File {
	return File{Name: f.Name, Size: f.Size, Modified: f.Modified, Found: f.Found, Open: f.Open, Changed: f.Changed}
}

// onDisk reports whether the file's name is a path that the operating system can open.
func (f File) onDisk() bool { return f.Archive == "" && filepath.IsAbs(f.Name) }

// TextFile returns a file that is held in memory.
func TextFile(name string, modified time.Time, content string) File {
	return File{Name: name, Size: int64(len(content)), Modified: modified, Open: func(context.Context) (Content, error) {
		return memoryContent{strings.NewReader(content)}, nil
	}}
}

type memoryContent struct{ *strings.Reader }

func (memoryContent) Close() error { return nil }

// SizeOf returns the bytes that reading all the files will report.
func SizeOf(files []File) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}
