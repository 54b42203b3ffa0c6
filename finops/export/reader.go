package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Reader streams the rows of one export.
type Reader struct {
	*layout
	table   table
	content Content
	outcome func(error) error // turns the error that ends the reading into feed.ErrChanged, if the file has changed

	record  []string
	numbers numbers
	dates   dates
	tags    tagSets
	labels  []label
	set     []byte        // room in which a label set is built
	markErr error         // where the decimal mark was first assumed
	notes   map[int]*note // by column

	last struct { // the last row's values, which are not checked or built again
		account, set string
		labels       []label
	}
}

// Open finds the columns of a file. If it is no export, the error is ErrNotExport.
// Progress, if not nil, is told each count of the file's bytes that is read.
func Open(ctx context.Context, file File, options Options, progress func(bytes int)) (*Reader, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if file.err == nil && file.Found && isManifestName(file.Name) {
		return nil, fmt.Errorf("%w, but a manifest", ErrNotExport)
	}
	if file.err == nil && file.Found && !HasExportName(file.Name) {
		return nil, fmt.Errorf("%w: its name does not end in %s", ErrNotExport, strings.Join(exportExtensions, ", "))
	}
	if progress == nil {
		progress = func(int) {}
	}
	content, err := file.Open(ctx)
	if err != nil {
		return nil, file.orChanged(ctx, err)
	}
	r := &Reader{
		content: content, outcome: func(err error) error { return file.orChanged(ctx, err) },
		dates: dates{order: options.DateOrder}, notes: map[int]*note{},
	}
	if err := r.openTable(file, options, progress); err != nil {
		_ = content.Close() // it was only read
		return nil, r.outcome(err)
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() error { return r.content.Close() }

// Format returns the kind of export.
func (r *Reader) Format() Format { return r.format }

// HasResources reports whether the file has a column of resource ids, which a general export has not.
func (r *Reader) HasResources() bool { return r.text[ResourceID] != absent }

// EndsMidLine reports, after the last row, whether a CSV file has no line break at its end. Its last value may then be cut short.
func (r *Reader) EndsMidLine() bool {
	csv, ok := r.table.(*csvTable)
	return ok && csv.split.endsMidLine
}

// HasEffectiveCost reports whether the file has the column that Amortization comes from.
func (r *Reader) HasEffectiveCost() bool { return r.number[Amortization] != absent }

// Read fills row with the next charge. After any error but io.EOF, discard the rows read so far.
func (r *Reader) Read(row *Row) (err error) {
	r.record, err = r.table.next()
	switch {
	case err == nil:
		err = r.readRow(row)
	case errors.Is(err, io.EOF) && r.numbers.undecided():
		err = r.markErr
	}
	if err != nil {
		return r.outcome(err)
	}
	return nil
}
