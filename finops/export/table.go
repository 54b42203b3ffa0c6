package export

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"yclens/internal/text"
)

const bufferBytes = 64 << 10

var (
	errLongRow  = fmt.Errorf("the row is longer than the limit of %d bytes; is a quote left open?", MaxRowBytes)
	errEncoding = errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1251")
)

// table reads the records below a file's header.
type table struct {
	*layout
	csv        *csv.Reader
	input      *rowLimiter
	titleLines int
}

func openTable(file io.Reader, options Options) (*table, error) {
	file, err := decompress(file)
	if err != nil {
		return nil, err
	}
	t := &table{input: &rowLimiter{Reader: text.NewReader(file, options.encoding()), left: MaxRowBytes + bufferBytes}}
	lines := bufio.NewReaderSize(t.input, bufferBytes)
	if head, _ := lines.Peek(bufferBytes); bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		lines = bufio.NewReaderSize(returnsAsNewlines{lines}, bufferBytes)
	}
	for ; t.titleLines <= MaxTitleLines; t.titleLines++ {
		line, readErr := lines.ReadString('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return nil, &Error{Line: t.titleLines + 1, Cause: readErr}
		}
		separator, err := t.tryHeader(line)
		if err != nil {
			return nil, &Error{Line: t.titleLines + 1, Cause: err}
		}
		if t.layout != nil {
			t.csv = newCSV(lines, separator)
			t.csv.TrimLeadingSpace = t.csv.TrimLeadingSpace && strings.Contains(line, string(separator)+" ") // it is slow
			return t, nil
		}
	}
	return nil, fmt.Errorf("%w: no Yandex Cloud or FOCUS header in its first %d lines (text that is not UTF-8 needs --encoding)", ErrNotExport, MaxTitleLines)
}

func decompress(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(file, bufferBytes)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == "\x1f\x8b" {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

// tryHeader sets the layout if line is a header, and returns its separator.
func (t *table) tryHeader(line string) (rune, error) {
	for _, separator := range ",;\t|" {
		if !strings.ContainsRune(line, separator) {
			continue
		}
		header, err := newCSV(strings.NewReader(line), separator).Read()
		if format := recognise(header); err == nil && format != nil {
			t.layout, err = newLayout(format, header)
			return separator, err
		}
	}
	return 0, nil
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// next returns the next record that holds a charge.
func (t *table) next() ([]string, error) {
	for {
		t.input.left = MaxRowBytes + bufferBytes
		record, err := t.csv.Read()
		switch {
		case err != nil:
			return nil, t.readError(record, err)
		case !slices.ContainsFunc(record, func(field string) bool { return cleanValue(field) != "" }):
		case len(record) != len(t.header):
			return nil, t.errorAt(absent, fmt.Errorf("the header has %d fields, but the row has %d", len(t.header), len(record)))
		case !t.repeatsHeader(record):
			return record, nil
		}
	}
}

// repeatsHeader spots the header again, as in files joined end to end.
func (t *table) repeatsHeader(record []string) bool {
	return strings.HasSuffix(strings.TrimSpace(record[t.day]), strings.TrimSpace(t.header[t.day])) &&
		slices.EqualFunc(record, t.header, func(a, b string) bool { return columnKey(a) == columnKey(b) })
}

func (t *table) readError(partial []string, err error) error {
	var syntax *csv.ParseError
	switch {
	case err == io.EOF: //nolint:errorlint // only the bare value is a clean end
		return io.EOF
	case errors.As(err, &syntax):
		if t.input.err != nil {
			syntax.Err = t.input.err // the quote was only cut short
		}
		return &Error{Line: t.titleLines + 1 + syntax.StartLine, Column: t.columnName(len(partial)), Cause: syntax.Err}
	case len(partial) > 0:
		return t.errorAt(len(partial)-1, err)
	}
	return err
}

// errorAt places an error in the record just read.
func (t *table) errorAt(column int, cause error) error {
	line, _ := t.csv.FieldPos(0)
	return &Error{Line: t.titleLines + 1 + line, Column: t.columnName(column), Cause: cause}
}

// quote shows a file's text in a message: short, and with no control characters.
func quote(s string) string { return fmt.Sprintf("%.60q", s) }

// rowLimiter fails after left bytes, so that one endless row cannot fill the memory. After an error it returns only that error.
type rowLimiter struct {
	io.Reader
	left int
	err  error
}

func (r *rowLimiter) Read(p []byte) (int, error) {
	if r.err == nil && r.left <= 0 {
		r.err = errLongRow
	}
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file is cut short: %w", err)
	} else if errors.Is(err, text.ErrNotUTF8) {
		err = errEncoding
	}
	if r.left -= n; err != io.EOF { //nolint:errorlint // only the bare value is a clean end
		r.err = err
	}
	return n, err
}

// returnsAsNewlines reads a file whose lines end in a bare carriage return, as "CSV (Macintosh)" does.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
