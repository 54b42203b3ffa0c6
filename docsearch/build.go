package docsearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/blevesearch/bleve/v2"

	"yclens/docsearch/yfm"
	"yclens/internal/parallel"
	"yclens/internal/words"
)

// analysisVersion changes whenever rendering or analysis does, so that unchanged trees are indexed anew.
const analysisVersion = "5"

// Options says how to index a tree. All are optional.
type Options struct {
	// Name is the source to replace. By default it is OfficialSource for a tree laid out like the official one, else the folder's name.
	Name string
	// URL is where the files of a source other than the official one are published.
	URL      string
	Progress Progress
}

// Progress is called, one call at a time, for each page in the stages "reading" and "indexing".
type Progress func(stage string, done, total int)

// Result says what a run of the indexer did.
type Result struct {
	Source
	Indexed int `json:"indexed"` // new and changed pages
	Removed int `json:"removed"`
}

var sourceName = regexp.MustCompile(`^[^:\pC]+$`)

// Index brings one source up to date with the tree in dir. Other sources stay, and if it fails nothing changes.
func (l *Library) Index(ctx context.Context, dir string, options Options) (result Result, err error) {
	err = l.locked(ctx, func() error {
		result, err = l.index(ctx, dir, options)
		return err
	})
	return result, err
}

func (l *Library) index(ctx context.Context, dir string, options Options) (Result, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Result{}, err
	}
	tree, err := yfm.Open(dir)
	if err != nil {
		return Result{}, err
	}
	defer tree.Close()
	source, err := describeSource(ctx, dir, tree, options)
	if err != nil {
		return Result{}, err
	}
	base, old, err := l.published()
	if err != nil {
		return Result{}, err
	}
	before := old.source(source.Name)
	if options.Name == "" && !tree.Official() && before.Dir != "" && before.Dir != dir {
		return Result{}, fmt.Errorf("the source %q is %s; give --name to add %s beside it, or --name %[1]q to replace it", source.Name, before.Dir, dir)
	}
	source.URL = cmp.Or(source.URL, before.URL)
	if before.Digest == source.Digest && before.Revision == source.Revision && before.URL == source.URL && before.Dir == dir {
		if !hasPrecomputed(base) {
			err = l.publish(ctx, base, old, func(bleve.Index) error { return nil })
		}
		return Result{Source: before}, err
	}
	b := &build{tree: tree, source: source, progress: options.Progress}
	if err := b.read(ctx); err != nil {
		return Result{}, err
	}
	next, removed := old.without(source.Name)
	next.Sources = append(next.Sources, b.source)
	var changed []*parsedPage
	for _, d := range b.pages {
		next.Pages = append(next.Pages, d.entry)
		if hash, known := removed[d.id()]; !known || hash != d.Hash {
			changed = append(changed, d)
		}
		delete(removed, d.id())
	}
	err = l.publish(ctx, base, next, func(index bleve.Index) error {
		return errors.Join(deletePages(index, removed), b.write(ctx, index, changed))
	})
	return Result{Source: b.source, Indexed: len(changed), Removed: len(removed)}, err
}

func describeSource(ctx context.Context, dir string, tree *yfm.Tree, options Options) (Source, error) {
	name := filepath.Base(dir)
	if tree.Official() {
		name = OfficialSource
	}
	name = cmp.Or(options.Name, name)
	switch {
	case !sourceName.MatchString(name) || len([]rune(name)) > 100:
		return Source{}, fmt.Errorf("%q cannot name a source; give --name, up to 100 characters and without a colon", name)
	case name == OfficialSource && !tree.Official():
		return Source{}, fmt.Errorf("%s is not laid out like the official documentation, so it cannot be the source %s", dir, name)
	case name == OfficialSource && options.URL != "":
		return Source{}, errors.New("the official documentation has its own address; give --name to index this tree as another source")
	}
	digest, err := tree.Digest(ctx)
	if err != nil {
		return Source{}, err
	}
	return Source{
		Name: name, Dir: dir, URL: options.URL, IndexedAt: time.Now().UTC(),
		Revision: cmp.Or(gitRevision(ctx, dir), digest[:8]),
		Digest:   digest + analysisVersion + words.Fingerprint(),
	}, nil
}

// ErrNoSource is returned for a name that is not among the sources.
var ErrNoSource = errors.New("no source has this name; `yclens docs list` shows them")

// Remove drops a source from the index.
func (l *Library) Remove(ctx context.Context, name string) error {
	return l.locked(ctx, func() error {
		base, old, err := l.published()
		if err != nil {
			return err
		}
		next, removed := old.without(name)
		if len(removed) == 0 {
			return fmt.Errorf("%q: %w", name, ErrNoSource)
		}
		return l.publish(ctx, base, next, func(index bleve.Index) error { return deletePages(index, removed) })
	})
}

// without returns the catalog without one source, and the hashes of that source's pages by id.
func (c *catalog) without(name string) (*catalog, map[string]uint64) {
	rest := &catalog{Sources: slices.DeleteFunc(slices.Clone(c.Sources), func(s Source) bool { return s.Name == name })}
	hashes := map[string]uint64{}
	for _, e := range c.Pages {
		if e.Source == name {
			hashes[e.id()] = e.Hash
		} else {
			rest.Pages = append(rest.Pages, e)
		}
	}
	return rest, hashes
}

func deletePages(index bleve.Index, pages map[string]uint64) error {
	batch := index.NewBatch()
	for id := range pages {
		batch.Delete(id)
	}
	return index.Batch(batch)
}

// build is one run of the indexer over a tree. It renders each page twice, so that the tree's text is never in memory
// all at once: first to find what changed and which pages link to which, and then to index it.
type build struct {
	tree     *yfm.Tree
	source   Source
	pages    []*parsedPage
	progress Progress
}

func (b *build) read(ctx context.Context) error {
	refs, problems, err := b.tree.Load()
	if err != nil {
		return err
	}
	pages, warnings := make([]*parsedPage, len(refs)), make([]string, len(refs))
	err = b.inParallel(ctx, "reading", len(refs), func(next func() (int, bool)) error {
		for i, ok := next(); ok; i, ok = next() {
			if page, err := b.tree.Render(refs[i]); err != nil {
				warnings[i] = "skipped: " + err.Error()
			} else {
				pages[i], warnings[i] = newParsedPage(b.source.Name, refs[i], page), page.Warning
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, warning := range warnings {
		if warning != "" {
			problems = append(problems, yfm.Problem{File: refs[i].File, Reason: warning})
		}
	}
	b.pages = slices.DeleteFunc(pages, func(d *parsedPage) bool { return d == nil })
	switch {
	case len(b.pages) == 0 && len(problems) > 0:
		return fmt.Errorf("no page of %s can be read; %s: %s", b.source.Dir, problems[0].File, problems[0].Reason)
	case len(b.pages) == 0:
		return fmt.Errorf("%s has no Markdown pages", b.source.Dir)
	}
	followLinks(b.pages)
	b.source.Pages, b.source.Problems, b.source.Services = len(b.pages), problems, servicesOf(b.pages)
	return nil
}

func (b *build) write(ctx context.Context, index bleve.Index, pages []*parsedPage) error {
	batchBytes := (24 << 20) / max(buildWorkers(), 2) // so that more cores do not take more memory
	return b.inParallel(ctx, "indexing", len(pages), func(next func() (int, bool)) error {
		batch, size := index.NewBatch(), 0
		for i, ok := next(); ok; i, ok = next() {
			page, err := b.tree.Render(pages[i].ref)
			if err != nil || hashPage(page) != pages[i].pageHash {
				return fmt.Errorf("%s changed while it was being indexed; run again", pages[i].File)
			}
			doc, err := pages[i].document(page)
			if err != nil {
				return err
			}
			if err := batch.IndexAdvanced(doc); err != nil {
				return err
			}
			if size += int(doc.NumPlainTextBytes()); size >= batchBytes {
				if err := index.Batch(batch); err != nil {
					return err
				}
				batch, size = index.NewBatch(), 0
			}
		}
		return index.Batch(batch)
	})
}

func buildWorkers() int { return min(runtime.GOMAXPROCS(0), 4) }

// inParallel runs a few workers and reports their progress. Each worker calls next for the number of its next page.
func (b *build) inParallel(ctx context.Context, stage string, total int, work func(next func() (int, bool)) error) error {
	taken := 0
	var reporting sync.Mutex
	err := parallel.Run(ctx, buildWorkers(), buildWorkers(), func(ctx context.Context, _ int) error {
		return work(func() (int, bool) {
			reporting.Lock()
			defer reporting.Unlock()
			i := taken
			taken++
			if i < total && b.progress != nil {
				b.progress(stage, i+1, total)
			}
			return i, i < total && ctx.Err() == nil
		})
	})
	return cmp.Or(err, ctx.Err())
}
