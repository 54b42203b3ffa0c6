package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
)

// MaxAccountDays is the most pairs of account and day that one export may hold.
const MaxAccountDays = 100_000

// ImportOptions change how files are loaded. The zero value is right for files as they were exported.
type ImportOptions struct {
	export.Options
	Replace  bool              // put the files in force even if they are older than a stored day or lack folders of it
	Parts    bool              // the files together are one export
	Progress func(bytes int64) // told how much of the files has been read
}

// Import loads files, each whole or not at all, and publishes them at one moment. A bad file does not stop the others.
//
// With a nil report, the import as a whole failed. With a report, the error is the report's Err.
func (s *Store) Import(ctx context.Context, files []export.File, options ImportOptions) (*Report, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	var report *Report
	attempt := func() (err error) {
		run := &importRun{store: s, options: options, began: s.now()}
		run.lastID = uint64(run.began.Unix())<<32 | uint64(rand.Uint32()>>1)
		report, err = run.do(ctx, files)
		return err
	}
	// The first attempt is outside Retry, whose patience would be used up by a long import.
	err := attempt()
	if clickhouse.IsOutage(err) {
		err = clickhouse.Retry(ctx, attempt)
	}
	if err != nil {
		return nil, err
	}
	return report, report.Err()
}

// importRun is one attempt at an import. It reads rows into one block while the one before is being sent.
type importRun struct {
	store   *Store
	options ImportOptions
	began   time.Time
	lastID  uint64
	read    int64

	block  *block
	filled chan *block
	spare  chan []entry
}

// candidate is an export that has been read.
type candidate struct {
	FileReport
	loads []*Load
}

func (r *importRun) do(ctx context.Context, files []export.File) (*Report, error) {
	firstID := r.lastID + 1
	var kept []*Load
	candidates, err := r.write(ctx, files)
	if err == nil {
		kept, err = r.choose(ctx, candidates)
	}
	r.store.discardAllBut(firstID, r.lastID, kept)
	if err == nil {
		err = r.publish(ctx, kept)
		defer r.store.outlastLeases(time.Now())
	}
	if !clickhouse.IsOutage(err) {
		if err != nil { // a full disk stalls deletions too, and the user is waiting for the cause
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 3*time.Second)
			defer cancel()
		}
		// The import's result stands whatever happens here: what is left now goes in a later sweep.
		_ = r.store.Sweep(ctx)
	}
	if err != nil {
		return nil, err
	}
	report := &Report{Files: []FileReport{}}
	for _, c := range candidates {
		report.Files = append(report.Files, c.FileReport)
	}
	return report, nil
}

// write reads the files and stores their rows, unpublished.
func (r *importRun) write(ctx context.Context, files []export.File) ([]*candidate, error) {
	r.block, r.filled, r.spare = newBlock(nil), make(chan *block), make(chan []entry, 2)
	r.spare <- nil
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		sender := sender{db: r.store.db}
		for b := range r.filled {
			if err := sender.send(ctx, b); err != nil {
				return err
			}
			r.spare <- b.entries
		}
		return nil
	})
	var candidates []*candidate
	group.Go(func() error {
		defer close(r.filled)
		size := 1
		if r.options.Parts {
			size = max(len(files), 1)
		}
		for parts := range slices.Chunk(files, size) {
			candidates = append(candidates, r.readExport(ctx, parts)...)
		}
		return r.flush(ctx)
	})
	err := group.Wait()
	return candidates, err
}

func (r *importRun) flush(ctx context.Context) error {
	select {
	case r.filled <- r.block:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case entries := <-r.spare:
		r.block = newBlock(entries)
	case <-ctx.Done():
	}
	return ctx.Err()
}

const partSeparator = " + "

// readExport reads the files of one export. It returns a candidate for them, after one for each stray file.
func (r *importRun) readExport(ctx context.Context, parts []export.File) (candidates []*candidate) {
	ds := &drafts{byUnit: map[unit]*draft{}}
	var names []string
	contents := map[uint64]string{}
	for _, file := range parts {
		before := ds.fingerprint()
		err := r.readFile(ctx, file, ds)
		content := ds.fingerprint() - before
		if twin, ok := contents[content]; ok && err == nil && content != 0 {
			err = fmt.Errorf("it has the same rows as %s, so the two are not parts of one export", twin)
		}
		switch {
		case file.Found && errors.Is(err, export.ErrNotExport):
			candidates = append(candidates, &candidate{FileReport: FileReport{File: file.Name, Outcome: Skipped, Reason: err.Error()}})
		case err != nil:
			return append(candidates, &candidate{FileReport: FileReport{File: file.Name, Outcome: Refused, Reason: err.Error()}})
		default:
			names, contents[content] = append(names, file.Name), file.Name
		}
	}
	if len(names) == 0 {
		return candidates
	}
	slices.Sort(names)
	c := &candidate{FileReport: FileReport{File: strings.Join(names, partSeparator), Outcome: Unchanged}}
	c.loads = ds.loads(c.File)
	c.describe(c.loads)
	return append(candidates, c)
}

func (r *importRun) readFile(ctx context.Context, file export.File, ds *drafts) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	reader, err := export.Open(ctx, file, r.options.Options, r.progress)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := ds.begin(file, reader.HasResources()); err != nil {
		return err
	}
	var row export.Row
	for {
		if err := reader.Read(&row); err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return nil
		} else if err != nil {
			return err
		}
		load, err := ds.of(&row, reader.Format(), &r.lastID)
		if err != nil {
			return err
		}
		if r.block.add(load, &row); r.block.full() {
			if err := r.flush(ctx); err != nil {
				return err
			}
		}
	}
}

func (r *importRun) progress(bytes int) {
	if r.read += int64(bytes); r.options.Progress != nil {
		r.options.Progress(r.read)
	}
}
