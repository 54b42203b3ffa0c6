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
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	input      *rationed
	titleLines int
}

func openTable(file io.Reader, encoding string) (*table, error) {
	text, err := decode(file, encoding)
	if err != nil {
		return nil, err
	}
	t := &table{input: &rationed{Reader: text, left: MaxRowBytes + bufferBytes}}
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
	return nil, fmt.Errorf("%w: no Yandex Cloud or FOCUS header in its first %d lines; only CSV is read", ErrNotExport, MaxTitleLines)
}

func decode(file io.Reader, encoding string) (io.Reader, error) {
	buffered := bufio.NewReaderSize(file, bufferBytes)
	file = buffered
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == "\x1f\x8b" {
		if file, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	var decoder transform.Transformer = transform.Nop
	if named, err := htmlindex.Get(encoding); err == nil && named != unicode.UTF8 {
		decoder = named.NewDecoder()
	}
	return transform.NewReader(file, unicode.BOMOverride(decoder)), nil
}

// tryHeader sets the layout if line is a header, and returns its separator.
func (t *table) tryHeader(line string) (rune, error) {
	for _, separator := range ",;\t|" {
		if !strings.ContainsRune(line, separator) {
			continue
		}
		header, err := newCSV(strings.NewReader(strings.ReplaceAll(line, "\x00", "")), separator).Read()
		format := recognise(header)
		switch {
		case err != nil || format == nil:
			continue
		case strings.Contains(line, "\x00"):
			return 0, errors.New("the text looks like UTF-16 with no byte order mark; pass --encoding utf-16le or --encoding utf-16be")
		case !utf8.ValidString(line):
			return 0, errEncoding
		}
		t.layout, err = newLayout(format, header)
		return separator, err
	}
	return 0, nil
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// next returns the next record that holds a charge, with its fields trimmed and NULL made empty.
func (t *table) next() ([]string, error) {
	for {
		t.input.left = MaxRowBytes + bufferBytes
		record, err := t.csv.Read()
		if err != nil {
			return nil, t.readFault(record, err)
		}
		empty := true
		for i, field := range record {
			if field == "" {
				continue
			}
			if !isGraphicASCII(field[0]) || !isGraphicASCII(field[len(field)-1]) {
				field = strings.TrimSpace(field)
				record[i] = field
			}
			if field == "NULL" || field == `\N` {
				field, record[i] = "", ""
			}
			if len(field) > MaxFieldBytes {
				return nil, t.fault(i, fmt.Errorf("the field is longer than the limit of %d bytes", MaxFieldBytes))
			}
			empty = empty && field == ""
		}
		switch {
		case empty:
		case len(record) != len(t.header):
			return nil, t.fault(absent, fmt.Errorf("the header has %d fields, but the row has %d", len(t.header), len(record)))
		case !t.repeatsHeader(record):
			return record, nil
		}
	}
}

func isGraphicASCII(c byte) bool { return ' ' < c && c <= '~' }

// repeatsHeader spots the header again, as in files joined end to end.
func (t *table) repeatsHeader(record []string) bool {
	return strings.HasSuffix(record[t.day], strings.TrimSpace(t.header[t.day])) &&
		slices.EqualFunc(record, t.header, func(a, b string) bool { return fold(a) == fold(b) })
}

func (t *table) readFault(partial []string, err error) error {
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
		return t.fault(absent, err)
	}
	return err
}

// fault places an error in the record just read.
func (t *table) fault(column int, cause error) error {
	line, _ := t.csv.FieldPos(0)
	return &Error{Line: t.titleLines + 1 + line, Column: t.columnName(column), Cause: cause}
}

func (t *table) columnName(column int) string {
	if column == absent || column >= len(t.header) {
		return ""
	}
	return strings.Trim(quote(strings.TrimSpace(t.header[column])), `"`)
}

// quote shows a file's text in a message: short, and with no control characters.
func quote(s string) string { return fmt.Sprintf("%.60q", s) }

// rationed fails once its ration is read, so that one endless row cannot fill the memory. Its errors are final.
type rationed struct {
	io.Reader
	left int
	err  error
}

func (r *rationed) Read(p []byte) (int, error) {
	if r.err == nil && r.left <= 0 {
		r.err = errLongRow
	}
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file is cut short: %w", err)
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
