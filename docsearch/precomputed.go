package docsearch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"

	"yclens/docsearch/yfm"
	"yclens/internal/parallel"
)

// Beside its Bleve index, a version has a memory-mapped file that holds the same data in the form that a search needs.
var (
	postingsBucket  = []byte("postings")  // by term, merged over the fields
	sequencesBucket = []byte("sequences") // by page id
	sectionsBucket  = []byte("sections")  // by page id, in a form that decodes several times faster than JSON

	// precomputedFile is named after its format and the parameters that went into its postings, so that it is not used once they change.
	precomputedFile = fmt.Sprintf("precomputed-1-%08x.db", hashTerm(fmt.Sprint(fieldParams)))
)

// searchData is where one search reads from: the precomputed file or, in a version stored without one, Bleve.
// Both give the same results. What it returns is valid until close.
type searchData interface {
	postings(ctx context.Context, term string) (postings, error)
	sequence(id string) ([]byte, error)
	sections(id string) ([]yfm.Section, error)
	close()
}

func (v *version) openSearchData() (searchData, error) {
	if v.precomputed == nil {
		return bleveData{v}, nil
	}
	tx, err := v.precomputed.Begin(false)
	return precomputedData{tx}, err
}

type bleveData struct{ *version }

func (d bleveData) postings(ctx context.Context, term string) (postings, error) {
	return d.mergePostings(ctx, term, allFields)
}
func (d bleveData) sequence(id string) ([]byte, error) { return d.stored(id, storedSequence) }
func (d bleveData) close()                             {}

type precomputedData struct{ tx *bbolt.Tx }

func (d precomputedData) postings(_ context.Context, term string) (postings, error) {
	return d.tx.Bucket(postingsBucket).Get([]byte(term)), nil
}

func (d precomputedData) sequence(id string) ([]byte, error) {
	return d.tx.Bucket(sequencesBucket).Get([]byte(id)), nil
}

func (d precomputedData) sections(id string) ([]yfm.Section, error) {
	return decodeSections(d.tx.Bucket(sectionsBucket).Get([]byte(id)))
}

func (d precomputedData) close() { _ = d.tx.Rollback() } // fails only when called twice

func hasPrecomputed(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, precomputedFile))
	return err == nil
}

// openPrecomputed returns nil for a version that has no such file.
func openPrecomputed(dir string) (*bbolt.DB, error) {
	if !hasPrecomputed(dir) {
		return nil, nil
	}
	return bbolt.Open(filepath.Join(dir, precomputedFile), 0o600, &bbolt.Options{ReadOnly: true})
}

// precompute writes the file for the version in dir, which is otherwise complete but not yet published.
func precompute(ctx context.Context, dir string) (err error) {
	v, err := openVersion(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.close()) }()
	terms, err := v.fieldsByTerm()
	if err != nil {
		return err
	}
	ids := make([]string, len(v.pages))
	for i := range v.pages {
		ids[i] = v.pages[i].id()
	}
	db, err := bbolt.Open(filepath.Join(dir, precomputedFile), 0o600, &bbolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Sync(), db.Close()) }()
	return errors.Join(
		fillBucket(ctx, db, postingsBucket, slices.Collect(maps.Keys(terms)), func(term string) ([]byte, error) {
			return v.mergePostings(ctx, term, terms[term])
		}),
		fillBucket(ctx, db, sequencesBucket, ids, bleveData{v}.sequence),
		fillBucket(ctx, db, sectionsBucket, ids, func(id string) ([]byte, error) {
			sections, err := v.sections(id)
			if err != nil {
				return nil, err
			}
			return encodeSections(sections)
		}),
	)
}

// fillBucket stores a value for each key. It commits in batches, since a transaction keeps its values in memory.
func fillBucket(ctx context.Context, db *bbolt.DB, name []byte, keys []string, valueOf func(key string) ([]byte, error)) error {
	const batchSize = 1000
	if err := db.Update(func(tx *bbolt.Tx) error { _, err := tx.CreateBucket(name); return err }); err != nil {
		return err
	}
	slices.Sort(keys)
	for batch := range slices.Chunk(keys, batchSize) {
		values := make([][]byte, len(batch))
		err := parallel.Run(ctx, len(batch), buildWorkers(), func(ctx context.Context, i int) (err error) {
			values[i], err = valueOf(batch[i])
			return errors.Join(err, ctx.Err())
		})
		if err != nil {
			return err
		}
		err = db.Update(func(tx *bbolt.Tx) (err error) {
			bucket := tx.Bucket(name)
			bucket.FillPercent = 1 // the keys come in order, so no room is needed for later ones
			for i, key := range batch {
				err = errors.Join(err, bucket.Put([]byte(key), values[i]))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
