package export

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// leaf reads the values of a Parquet column that has no columns inside it.
type leaf struct {
	index    int
	asText   func(parquet.Value) string
	reader   parquet.ColumnChunkValueReader // of the current row group
	unread   int64                          // values in that group
	buffer   []parquet.Value
	values   []parquet.Value // read, and not yet taken
	last     []byte          // the last value's bytes, and its text: most values repeat the one before
	lastText string
	scratch  []byte
}

func (t *parquetTable) newLeaf(column *parquet.Column) *leaf {
	l := &leaf{index: column.Index(), asText: textFunc(column.Type()), buffer: make([]parquet.Value, 256)}
	t.leaves = append(t.leaves, l)
	return l
}

func (l *leaf) begin(chunk parquet.ColumnChunk) {
	l.reader, l.unread = parquet.NewColumnChunkValueReader(skippingChunk{chunk}), chunk.NumValues()
}

// peek returns the next value without taking it, or io.EOF at the end of the row group.
func (l *leaf) peek() (parquet.Value, error) {
	for len(l.values) == 0 {
		n, err := l.reader.ReadValues(l.buffer)
		if l.values, l.unread = l.buffer[:n], l.unread-int64(n); n == 0 && err != nil {
			return parquet.Value{}, err
		}
	}
	return l.values[0], nil
}

// nextText takes a value, and returns it as CSV would have it. Null is "".
func (l *leaf) nextText() (string, error) {
	value, err := l.peek()
	if err != nil {
		return "", err
	}
	if l.values = l.values[1:]; value.IsNull() {
		return "", nil
	}
	if l.scratch = value.AppendBytes(l.scratch[:0]); l.lastText == "" || string(l.scratch) != string(l.last) {
		l.last, l.scratch, l.lastText = l.scratch, l.last, l.asText(value)
	}
	return l.lastText, nil
}

// continuesRow reports whether the next value belongs to the same row as the one just taken.
func (l *leaf) continuesRow() (bool, error) {
	value, err := l.peek()
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return value.RepetitionLevel() > 0, err
}

// end closes the current row group, in which no value may be left.
func (l *leaf) end() error {
	if l.reader == nil {
		return nil
	}
	switch _, err := l.peek(); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case err == nil || l.unread != 0:
		return errors.New("a column has the wrong number of values")
	}
	reader := l.reader
	l.reader = nil
	return reader.Close()
}

// skippingChunk goes past a page on which the library panics, as it does on the empty pages that pyarrow writes.
// If the page did hold values, leaf.end finds them missing.
type skippingChunk struct{ parquet.ColumnChunk }

func (c skippingChunk) Pages() parquet.Pages { return skippingPages{c.ColumnChunk.Pages()} }

type skippingPages struct{ parquet.Pages }

func (p skippingPages) ReadPage() (page parquet.Page, err error) {
	for range 100 {
		func() {
			defer func() { _ = recover() }()
			page, err = p.Pages.ReadPage()
		}()
		if page != nil || err != nil {
			return page, err
		}
	}
	return nil, errors.New("its pages cannot be decoded")
}
