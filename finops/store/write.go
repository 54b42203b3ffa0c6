package store

import (
	"context"
	"errors"
	"io"

	"yclens/finops/export"
	"yclens/internal/feed"
	"yclens/internal/parallel"
)

// write reads the files and stores their rows, unpublished.
func (r *importer) write(ctx context.Context, files []export.File, report *Report) (drafts []*fileDraft, err error) {
	r.block, r.filled, r.spare = newBlock(nil), make(chan *block), make(chan []entry, 2)
	r.spare <- nil
	const batches, batchRows = 4, 128 // a row holds on to its line, which may be a megabyte
	r.spareRows = make(chan []export.Row, batches)
	for range batches {
		r.spareRows <- make([]export.Row, 0, batchRows)
	}
	readAll := func(ctx context.Context) error {
		defer close(r.filled)
		for _, file := range files {
			f := &fileDraft{file: file, report: &FileReport{File: file.Name, Outcome: Unchanged, archive: file.Archive}, drafts: map[draftKey]*draft{}}
			switch err := r.readFile(ctx, f); {
			case errors.Is(err, feed.ErrChanged):
				f.report.Outcome, f.report.Reason = Held, err.Error()+", so it may be half written; load it again"
			case file.Found && errors.Is(err, export.ErrNotExport):
				f.report.Outcome, f.report.Reason = Skipped, err.Error()
			case err != nil:
				f.report.Outcome, f.report.Reason = Refused, err.Error()
			}
			drafts, report.Files = append(drafts, f), append(report.Files, f.report)
		}
		return r.flush(ctx)
	}
	sendAll := func(ctx context.Context) error {
		for b := range r.filled {
			if err := r.store.insertBlock(ctx, b); err != nil {
				return err
			}
			r.spare <- b.entries
		}
		return nil
	}
	err = parallel.All(ctx, readAll, sendAll)
	return drafts, err
}

func (r *importer) flush(ctx context.Context) error {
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

func (r *importer) readFile(ctx context.Context, f *fileDraft) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	reader, err := export.Open(ctx, f.file, r.options.Options, r.progress)
	if err != nil {
		return err
	}
	defer reader.Close()
	f.format, f.hasColumn, f.effective = reader.Format(), reader.HasResources(), reader.HasEffectiveCost()
	// Parsing takes about as long as the rest, so it has a goroutine of its own.
	parsed := make(chan []export.Row, cap(r.spareRows))
	err = parallel.All(ctx,
		func(ctx context.Context) error { return r.parse(ctx, reader, parsed) },
		func(ctx context.Context) error {
			for rows := range parsed {
				err := r.addRows(ctx, f, rows)
				if r.spareRows <- rows; err != nil {
					return err
				}
			}
			return nil
		})
	for len(parsed) > 0 {
		r.spareRows <- <-parsed
	}
	if err == nil {
		f.report.Notes, f.endsMidLine = reader.Notes(), reader.EndsMidLine()
	}
	return err
}

// parse fills spare batches with the file's rows.
func (r *importer) parse(ctx context.Context, reader *export.Reader, parsed chan<- []export.Row) (err error) {
	defer close(parsed)
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case rows := <-r.spareRows:
			for rows = rows[:0]; len(rows) < cap(rows) && err == nil; {
				if err = reader.Read(&rows[:len(rows)+1][len(rows)]); err == nil {
					rows = rows[:len(rows)+1]
				}
			}
			parsed <- rows
		}
	}
	if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
		return nil
	}
	return err
}

func (r *importer) addRows(ctx context.Context, f *fileDraft, rows []export.Row) error {
	for i := range rows {
		d, err := f.draftOf(&rows[i], r.ids)
		if err != nil {
			return err
		}
		if r.block.add(d, &rows[i]); r.block.full() {
			if err := r.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *importer) progress(bytes int) {
	if r.read += int64(bytes); r.options.Progress != nil {
		r.options.Progress(r.read)
	}
}
