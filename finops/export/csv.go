package export

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"yclens/internal/text"
)

var errEncoding = errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1251")

// csvTable reads the records below the header of a CSV file.
type csvTable struct {
	*layout
	split     *splitter
	lastField string // of the record before
}

func openCSV(file io.Reader, options Options) (*csvTable, error) {
	t := &csvTable{split: newSplitter(text.NewReader(file, options.encoding()))}
	for range MaxTitleLines + 1 {
		line, err := t.split.nextLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = t.tryHeader(line)
		}
		if err != nil {
			return nil, t.errorAt(absent, err)
		}
		if t.layout != nil {
			return t, nil
		}
	}
	return nil, fmt.Errorf("%w: no Yandex Cloud or FOCUS header in its first %d lines (text that is not UTF-8 needs --encoding)", ErrNotExport, MaxTitleLines)
}

// tryHeader sets the layout and the separator if line is a header.
func (t *csvTable) tryHeader(line string) (err error) {
	for _, separator := range []byte(",;\t|") {
		header := splitter{text: line, err: io.EOF, separator: separator, newline: '\n'}
		if header.next() != nil {
			continue
		}
		if format := recognise(header.record); format != nil {
			t.split.separator = separator
			t.layout, err = newLayout(format, header.record)
			return err
		}
	}
	return nil
}

// next returns the next record that holds a charge.
func (t *csvTable) next() ([]string, error) {
	for {
		err := t.split.next()
		record := t.split.record
		switch {
		case err == io.EOF: //nolint:errorlint // only the bare value is a clean end
			return nil, io.EOF
		case err != nil:
			return nil, t.errorAt(len(record), err)
		case !slices.ContainsFunc(record, func(field string) bool { return cleanValue(field) != "" }):
		case len(record) != len(t.header):
			err = fmt.Errorf("the header has %d fields, but the row has %d", len(t.header), len(record))
			if t.split.unterminated && len(record) < len(t.header) {
				err = fmt.Errorf("%w: %w", err, errCutShort)
			}
			return nil, t.errorAt(absent, err)
		case t.split.unterminated && t.endsInCutDate(record):
			return nil, t.errorAt(len(record)-1, errCutShort)
		case !t.repeatsHeader(record):
			t.lastField = record[len(record)-1]
			return record, nil
		}
	}
}

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// endsInCutDate spots a last field such as 2026-09-1, which reads as a date but is shorter than the one above it.
func (t *csvTable) endsInCutDate(record []string) bool {
	column := len(record) - 1
	above, last := strings.TrimSpace(t.lastField), strings.TrimSpace(record[column])
	return slices.Contains([]int{t.day, t.end, t.billingPeriod, t.exportedAt}, column) &&
		isoDate.MatchString(above) && len(last) < len(above) && !strings.HasSuffix(last, "Z")
}

// repeatsHeader spots the header again, as in files joined end to end.
func (t *csvTable) repeatsHeader(record []string) bool {
	return strings.HasSuffix(strings.TrimSpace(record[t.day]), strings.TrimSpace(t.header[t.day])) &&
		slices.EqualFunc(record, t.header, func(a, b string) bool { return columnKey(a) == columnKey(b) })
}

// endNote warns of a cut that cannot be told from a whole file, since many programs end a file with no line break.
func (t *csvTable) endNote() string {
	if last := len(t.header) - 1; t.split.unterminated && slices.Contains(t.number[:Quantity], last) {
		return fmt.Sprintf("the file ends in %s with no line break; if it was cut short, that amount is wrong", t.columnName(last))
	}
	return ""
}

func (t *csvTable) errorAt(column int, cause error) error {
	switch {
	case errors.Is(cause, text.ErrNotUTF8):
		cause = errEncoding
	case errors.Is(cause, io.ErrUnexpectedEOF):
		cause = fmt.Errorf("%w: %w", errCutShort, cause)
	}
	return &Error{Place: fmt.Sprint("line ", t.split.line), Column: t.columnName(column), Cause: cause}
}
