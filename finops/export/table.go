package export

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errCutShort = errors.New("the file is cut short")

// table is the records of a CSV or Parquet file, as text.
type table interface {
	// next returns a record with a field for each column of the header, or io.EOF. The next call overwrites it.
	next() ([]string, error)
	// errorAt places an error in the record just read.
	errorAt(column int, cause error) error
	// endNote says what is uncertain about the end of the file, if anything.
	endNote() string
}

// openTable tells from its first bytes how a file is stored, and sets the reader up for that.
func (r *Reader) openTable(file File, options Options, progress func(bytes int)) error {
	buffered := bufio.NewReaderSize(sourceReader{r.content}, 64<<10)
	magic, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var input io.Reader = countingReader{buffered, progress}
	switch start := string(magic); {
	case start == "PAR1", start != "" && exportExtension(file.Name) == ".parquet":
		t, err := openParquet(r.content, file.Size, progress)
		if err == nil {
			r.table, r.layout, r.numbers = t, t.layout, numbers{mark: '.', confirmed: true}
		}
		return err
	case start == "PK\x03\x04":
		return errors.New("the file is a workbook or a zip; save a workbook as CSV, and name an archive .zip")
	case strings.HasPrefix(start, "\x1f\x8b"):
		if input, err = gzip.NewReader(input); err != nil {
			return fmt.Errorf("the gzip file is damaged or cut short: %w", err)
		}
	}
	t, err := openCSV(input, options)
	if err == nil {
		r.table, r.layout, r.numbers = t, t.layout, newNumbers(t.split.separator, options.Decimal)
	}
	return err
}

// sourceReader keeps a broken connection, whose error may wrap io.EOF, from passing for the end of the file.
type sourceReader struct{ io.Reader }

func (s sourceReader) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != io.EOF && errors.Is(err, io.EOF) { //nolint:errorlint // only the bare value is a clean end
		err = errors.New(err.Error())
	}
	return n, err
}

// countingReader reports the bytes read through it.
type countingReader struct {
	io.Reader
	report func(bytes int)
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.report(n)
	return n, err
}
