package export

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const blockBytes = 128 << 10

var (
	errLongRow    = fmt.Errorf("the row is longer than the limit of %d bytes; is a quote left open?", MaxRowBytes)
	errOpenQuote  = errors.New("a quote is left open; is the file cut short?")
	errAfterQuote = errors.New("there is text after a closing quote; a quote inside a quoted field must be doubled")
	errNeedMore   = errors.New("the text read so far ends inside a row")
)

// splitter cuts CSV text into records. Package csv copies each field and allocates for each row, which is too slow for exports of gigabytes.
// Here fields are parts of one string for each block of text.
type splitter struct {
	input     io.Reader
	err       error // what ended the input
	buffer    []byte
	text      string // read, and not yet split
	separator byte
	newline   byte // '\n', or '\r' in a file that has only those, as "CSV (Macintosh)" does

	record       []string // after an error, the fields before the bad one
	line         int      // on which the record starts
	linesRead    int
	unterminated bool // the record ends the file, with no line break

	endsMidLine bool // the input has ended, and not with a line break
}

func newSplitter(input io.Reader) *splitter {
	s := &splitter{input: input, newline: '\n'}
	if s.fill(); !strings.Contains(s.text, "\n") && strings.Contains(s.text, "\r") {
		s.newline = '\r'
	}
	return s
}

// fill adds a block of the input to the text.
func (s *splitter) fill() {
	if len(s.text) > MaxRowBytes {
		s.err = errLongRow
		return
	}
	size := len(s.text)
	s.buffer = slices.Grow(append(s.buffer[:0], s.text...), blockBytes)[:size+blockBytes]
	for size < len(s.buffer) && s.err == nil {
		var n int
		n, s.err = s.input.Read(s.buffer[size:])
		size += n
	}
	s.text = string(s.buffer[:size])
	s.endsMidLine = s.atEOF() && size > 0 && s.buffer[size-1] != s.newline
}

func (s *splitter) atEOF() bool { return s.err == io.EOF } //nolint:errorlint // only the bare value is a clean end

// nextLine returns a line as it is written.
func (s *splitter) nextLine() (string, error) {
	for s.line = s.linesRead + 1; ; s.fill() {
		line, rest, whole := strings.Cut(s.text, string(s.newline))
		if whole || s.atEOF() && line != "" {
			s.text, s.linesRead = rest, s.line
			return line, nil
		}
		if s.err != nil {
			return "", s.err
		}
	}
}

// next reads a record. Spaces and a carriage return may stay around a field.
func (s *splitter) next() error {
	for s.line = s.linesRead + 1; ; s.fill() {
		if s.text == "" && s.atEOF() {
			return io.EOF
		}
		switch err := s.split(); {
		case err == nil || !errors.Is(err, errNeedMore):
			return err
		case s.atEOF():
			return errOpenQuote
		case s.err != nil:
			return s.err
		}
	}
}

// split takes a record from the start of the text.
func (s *splitter) split() error {
	text, at, lines := s.text, 0, 1
	lineEnd := s.lineEnd(0)
	s.record = s.record[:0]
	for {
		for at < lineEnd && text[at] == ' ' {
			at++
		}
		var field string
		if at < lineEnd && text[at] == '"' {
			var ok bool
			if field, at, ok = unquote(text, at); !ok {
				return errNeedMore
			}
			if at > lineEnd {
				lines += strings.Count(field, string(s.newline))
				field, lineEnd = strings.ReplaceAll(field, "\r\n", "\n"), s.lineEnd(at)
			}
			for at < lineEnd && (text[at] == ' ' || text[at] == '\r') {
				at++
			}
			if at < lineEnd && text[at] != s.separator {
				return errAfterQuote
			}
		} else if length := strings.IndexByte(text[at:lineEnd], s.separator); length >= 0 {
			field, at = text[at:at+length], at+length
		} else {
			field, at = text[at:lineEnd], lineEnd
		}
		if at == len(text) && !s.atEOF() {
			return errNeedMore
		}
		s.record = append(s.record, field)
		if at == lineEnd {
			s.text, s.linesRead, s.unterminated = text[min(at+1, len(text)):], s.linesRead+lines, at == len(text)
			return nil
		}
		at++
	}
}

// lineEnd returns the position of the next line break, or the end of the text.
func (s *splitter) lineEnd(from int) int {
	if length := strings.IndexByte(s.text[from:], s.newline); length >= 0 {
		return from + length
	}
	return len(s.text)
}

// unquote returns the field whose opening quote is at start, and the position after its closing quote.
func unquote(text string, start int) (field string, end int, ok bool) {
	doubled := false
	for end = start + 1; ; end, doubled = end+1, true {
		length := strings.IndexByte(text[end:], '"')
		if length < 0 {
			return "", 0, false
		}
		if end += length + 1; end == len(text) || text[end] != '"' {
			break
		}
	}
	if field = text[start+1 : end-1]; doubled {
		field = strings.ReplaceAll(field, `""`, `"`)
	}
	return field, end, true
}
