package docsearch

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/blevesearch/bleve/v2"
	index "github.com/blevesearch/bleve_index_api"
	"go.etcd.io/bbolt"

	"yclens/internal/op"
)

// Library is the documentation index in one folder. Any number of processes may read and write it at once.
type Library struct {
	dir string

	mu   sync.RWMutex
	open *version
}

// Open returns the library in dir. It touches the disk only when first used.
func Open(dir string) *Library { return &Library{dir: dir} }

// Close releases the open version, if any.
func (l *Library) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.open.close()
	l.open = nil
	return err
}

// Sources lists what is indexed.
func (l *Library) Sources() ([]Source, error) {
	_, c, err := l.published()
	if err != nil {
		return nil, err
	}
	return c.Sources, nil
}

var errNoIndex = op.Errorf(op.Unavailable, "no documentation is indexed; run `yclens docs sync` or `yclens docs index DIR`").
	WithHint("Do not retry; tell the user to run `yclens docs sync` or `yclens docs index DIR`.")

// view runs read on the current version, switching to it first if another was published.
func view[T any](l *Library, read func(*version) (T, error)) (none T, _ error) {
	for {
		dir, err := l.currentVersion()
		if err != nil {
			return none, err
		}
		if dir == "" {
			return none, errNoIndex
		}
		l.mu.RLock()
		if l.open != nil && l.open.dir == dir {
			break
		}
		l.mu.RUnlock()
		if err := l.switchTo(dir); err != nil {
			return none, op.Errorf(op.Unavailable, "the documentation index cannot be read").WithCause(err).WithHint("%s", errNoIndex.Hint)
		}
	}
	defer l.mu.RUnlock()
	if len(l.open.pages) == 0 {
		return none, errNoIndex
	}
	return read(l.open)
}

func (l *Library) switchTo(dir string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open != nil && l.open.dir == dir {
		return nil
	}
	next, err := openVersion(dir)
	if now, _ := l.currentVersion(); now != dir { // replaced, and perhaps half removed, while it was being opened
		return next.close()
	}
	if err != nil {
		return err
	}
	previous := l.open
	l.open = next
	return previous.close()
}

// version is one published state of the index, open for reading.
type version struct {
	dir         string
	catalog     *catalog
	bleve       bleve.Index
	reader      index.IndexReader
	precomputed *bbolt.DB // nil in a version that has no such file

	pages     []page
	byDoc     []int32            // Bleve's document number → position in pages
	byPath    map[string][]int32 // all languages and sources
	languages map[string]*language

	wordBuffers sync.Pool
}

func openVersion(dir string) (*version, error) {
	c, err := readCatalog(dir)
	if err != nil {
		return nil, err
	}
	v := &version{dir: dir, catalog: c}
	if v.bleve, err = bleve.OpenUsing(filepath.Join(dir, bleveFolder), map[string]any{"read_only": true}); err != nil {
		return nil, err
	}
	if err := v.numberPages(); err != nil {
		return nil, errors.Join(err, v.close())
	}
	if v.precomputed, err = openPrecomputed(dir); err != nil {
		return nil, errors.Join(err, v.close())
	}
	v.describePages()
	v.wordBuffers.New = v.newWordBuffer
	return v, nil
}

func (v *version) numberPages() error {
	engine, err := v.bleve.Advanced()
	if err != nil {
		return err
	}
	if v.reader, err = engine.Reader(); err != nil {
		return err
	}
	positions := make(map[string]int32, len(v.catalog.Pages))
	for i := range v.catalog.Pages {
		positions[v.catalog.Pages[i].id()] = int32(i)
	}
	docs, err := v.reader.DocIDReaderAll()
	if err != nil {
		return err
	}
	defer docs.Close()
	count := 0
	for {
		doc, err := docs.Next()
		if err != nil {
			return err
		}
		if doc == nil {
			break
		}
		id, err := v.reader.ExternalID(doc)
		if err != nil {
			return err
		}
		// Deleted documents leave gaps in the numbers.
		v.byDoc = append(v.byDoc, make([]int32, int(doc.Value())-len(v.byDoc))...)
		v.byDoc = append(v.byDoc, positions[id])
		count++
	}
	if count != len(positions) {
		return fmt.Errorf("the index has %d pages and its catalog %d", count, len(positions))
	}
	return nil
}

func (v *version) close() error {
	if v == nil {
		return nil
	}
	var err error
	if v.reader != nil {
		err = v.reader.Close()
	}
	if v.precomputed != nil {
		err = errors.Join(err, v.precomputed.Close())
	}
	return errors.Join(err, v.bleve.Close())
}

// stored returns a stored field of a page.
func (v *version) stored(id, name string) ([]byte, error) {
	doc, err := v.reader.Document(id)
	if err != nil {
		return nil, err
	}
	if doc == nil {
		return nil, fmt.Errorf("the index lacks %s", id)
	}
	var value []byte
	doc.VisitFields(func(field index.Field) {
		if field.Name() == name {
			value = field.Value()
		}
	})
	return value, nil
}
