// Package yfm reads a documentation tree, written in Yandex Flavored Markdown or plain Markdown,
// and renders its pages as clean Markdown cut into sections.
package yfm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"yclens/internal/parallel"
	"yclens/internal/text"
)

const (
	// maxPageBytes limits one file, and all that one page includes.
	maxPageBytes = 8 << 20
	// rendered is the official repository's folder of pre-rendered Russian pages.
	rendered = "md-docs"
)

// Languages are the language folders that a tree may have.
var Languages = []string{"ru", "en"}

// Ref names one page of a tree.
type Ref struct {
	Lang string // empty when the tree does not say
	Path string // without language or extension
	File string // relative to the tree
}

// Problem is a file that had to be left out, and why.
type Problem struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Tree is an open documentation folder. Nothing outside the folder can be read through it.
type Tree struct {
	root     *os.Root
	files    map[string]bool
	official bool
	// onlyRendered is set when the folder is md-docs itself.
	onlyRendered bool
	problems     []Problem

	presets     map[string]map[string]string // by folder
	breadcrumbs map[string][]string          // by file: its ancestors in the table of contents
	included    sync.Map                     // file → text
	headings    sync.Map                     // file → map of anchor to heading
}

// Open lists the tree's files. Close it when done.
func Open(dir string) (*Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	t := &Tree{root: root, files: map[string]bool{}}
	if err := fs.WalkDir(os.DirFS(dir), ".", t.visit); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	if abs, err := filepath.Abs(dir); err == nil && filepath.Base(abs) == rendered {
		t.official, t.onlyRendered = true, true
	}
	return t, nil
}

func (t *Tree) visit(file string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	name := entry.Name()
	if entry.IsDir() {
		if file != "." && isHidden(name) {
			return fs.SkipDir
		}
		return nil
	}
	if strings.HasPrefix(name, "._") { // macOS keeps a file's attributes under such a name
		return nil
	}
	if !isMarkdown(name) && name != presetsFile && name != tocFile && file != settingsFile {
		if entry.Type() == fs.ModeSymlink && !isHidden(name) && isFolder(filepath.Join(t.root.Name(), file)) {
			t.problems = append(t.problems, Problem{file, "a link to a folder is not followed"})
		}
		return nil
	}
	if !entry.Type().IsRegular() {
		if info, err := t.root.Stat(file); err != nil || !info.Mode().IsRegular() {
			t.problems = append(t.problems, Problem{file, "not a regular file inside the tree"})
			return nil
		}
	}
	t.files[file] = true
	lang, _ := splitLang(file)
	if strings.HasPrefix(file, rendered+"/") || lang != "" && (!isMarkdown(name) || t.files[settingsFile]) {
		t.official = true
	}
	return nil
}

func isHidden(folder string) bool { return strings.HasPrefix(folder, ".") || folder == "node_modules" }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Close releases the folder.
func (t *Tree) Close() error { return t.root.Close() }

// Official reports whether the tree is laid out like the Yandex Cloud documentation repository.
func (t *Tree) Official() bool { return t.official }

// Digest identifies the content of every file that rendering can depend on.
func (t *Tree) Digest(ctx context.Context) (string, error) {
	const filesPerTask = 500
	tasks := slices.Collect(slices.Chunk(slices.Sorted(maps.Keys(t.files)), filesPerTask))
	sums := make([][]byte, len(tasks))
	err := parallel.Run(ctx, len(tasks), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		sums[i] = t.hashFiles(tasks[i])
		return ctx.Err()
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256(slices.Concat(sums...))), nil
}

func (t *Tree) hashFiles(names []string) []byte {
	sum, buffer := sha256.New(), make([]byte, 64<<10)
	for _, name := range names {
		// An unreadable file is hashed with the size -1. Its error is reported when a page needs it.
		size := int64(-1)
		// Opening through the root is slower, and these bytes are only hashed, never shown.
		if file, err := os.Open(filepath.Join(t.root.Name(), name)); err == nil {
			size, _ = io.CopyBuffer(sum, io.LimitReader(file, maxPageBytes+1), buffer)
			_ = file.Close()
		}
		_, _ = fmt.Fprintln(sum, name, size)
	}
	return sum.Sum(nil)
}

// Load reads the tree's variables and tables of contents and lists its pages. Call it before Render.
func (t *Tree) Load() ([]Ref, []Problem, error) {
	ignored, err := t.loadSettings()
	if err != nil {
		return nil, nil, err
	}
	hasRussianSources := false
	files := slices.Sorted(maps.Keys(t.files))
	for _, file := range files {
		hasRussianSources = hasRussianSources || strings.HasPrefix(file, "ru/")
	}
	var refs []Ref
	seen := map[Ref]bool{}
	for _, file := range files {
		if !isMarkdown(file) || strings.Contains("/"+file, "/_") || ignored(file) {
			continue
		}
		if hasRussianSources && strings.HasPrefix(file, rendered+"/") {
			continue // Render reads it in place of its source
		}
		ref := t.ref(file)
		if t.official && ref.Lang == "" {
			continue // the repository's README and guides for authors
		}
		name := Ref{Lang: ref.Lang, Path: ref.Path}
		if seen[name] {
			t.problems = append(t.problems, Problem{file, "another file has the same page name"})
			continue
		}
		seen[name] = true
		refs = append(refs, ref)
	}
	return refs, t.problems, nil
}

func (t *Tree) ref(file string) Ref {
	lang, rest := splitLang(file)
	if t.onlyRendered {
		lang, rest = "ru", file
	}
	return Ref{Lang: lang, Path: strings.TrimSuffix(rest, path.Ext(rest)), File: file}
}

func splitLang(file string) (lang, rest string) {
	first, rest, _ := strings.Cut(file, "/")
	switch {
	case first == rendered:
		return "ru", rest
	case slices.Contains(Languages, first):
		return first, rest
	}
	return "", file
}

func isMarkdown(file string) bool {
	ext := strings.ToLower(path.Ext(file))
	return ext == ".md" || ext == ".markdown"
}

// read returns a listed file's text with Unix line ends.
func (t *Tree) read(name string) (string, error) {
	if !t.files[name] {
		return "", fmt.Errorf("%s is not a Markdown file of the tree", name)
	}
	file, err := t.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPageBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxPageBytes:
		return "", errTooLarge
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s is not UTF-8 text", name)
	}
	content = strings.ReplaceAll(content, "\r\n", "\n")
	if !strings.Contains(content, "\n") {
		content = strings.ReplaceAll(content, "\r", "\n")
	}
	for _, invisible := range []string{"\ufeff", "\u200b", "\u00ad"} { // zero-width spaces and the soft hyphen, which would split words
		content = strings.ReplaceAll(content, invisible, "")
	}
	return content, nil
}

// readIncluded is read for files that many pages share.
func (t *Tree) readIncluded(name string) (string, error) {
	if text, ok := t.included.Load(name); ok {
		return text.(string), nil
	}
	text, err := t.read(name)
	if err == nil {
		t.included.Store(name, text)
	}
	return text, err
}
