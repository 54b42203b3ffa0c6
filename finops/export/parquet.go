package export

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"yclens/internal/feed"
)

// MaxFooterBytes limits the index at the end of a Parquet file, which is held in memory.
const MaxFooterBytes = 64 << 20

// parquetTable reads the columns that the layout uses, a page of each at a time.
type parquetTable struct {
	*layout
	source   *parquetSource
	groups   []parquet.RowGroup // not yet begun
	leaves   []*leaf
	fields   []parquetField
	record   []string
	rowsLeft int64 // in the current row group
	row      int64

	rows, size, reported int64
	progress             func(bytes int)
}

// parquetField reads one column of the header.
type parquetField struct {
	column int
	next   func() (string, error)
}

func openParquet(content io.ReaderAt, size int64, progress func(bytes int)) (_ *parquetTable, err error) {
	t := &parquetTable{source: &parquetSource{ReaderAt: content}, size: size, progress: progress}
	defer t.catchPanic(&err)
	if err := checkFooter(t.source, size); err != nil {
		return nil, t.damaged(err)
	}
	file, err := parquet.OpenFile(t.source, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(32<<10))
	if err != nil {
		return nil, t.damaged(err)
	}
	columns := file.Root().Columns()
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = validText([]byte(column.Name()))
	}
	format := recognise(header)
	if format == nil {
		return nil, fmt.Errorf("%w: its columns are not those of Yandex Cloud or FOCUS", ErrNotExport)
	}
	if t.layout, err = newLayout(format, header); err != nil {
		return nil, err
	}
	for _, i := range t.usedColumns() {
		field := parquetField{column: i}
		switch column := columns[i]; {
		case column.Leaf() && column.MaxRepetitionLevel() == 0:
			field.next = t.newLeaf(column).nextText
		case i == t.text[LabelSet]:
			field.next = t.newNestedTags(column).nextJSON
		default:
			return nil, fmt.Errorf("the column %s is a list or a record, and must hold single values", t.columnName(i))
		}
		t.fields = append(t.fields, field)
	}
	t.groups, t.rows, t.record = file.RowGroups(), file.NumRows(), make([]string, len(header))
	return t, nil
}

// checkFooter walks the footer without keeping it. The library trusts the lengths of its lists, so a damaged one could exhaust the memory.
func checkFooter(file io.ReaderAt, size int64) error {
	var end [8]byte
	if _, err := io.ReadFull(io.NewSectionReader(file, size-8, 8), end[:]); err != nil || string(end[4:]) != "PAR1" {
		return errors.New("it does not end as a Parquet file does")
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if length > min(size-8, MaxFooterBytes) {
		return fmt.Errorf("its footer is longer than the file, or than the limit of %d bytes", MaxFooterBytes)
	}
	footer := make([]byte, length)
	if _, err := io.ReadFull(io.NewSectionReader(file, size-8-length, length), footer); err != nil {
		return err
	}
	var version struct {
		Version int32 `thrift:"1"`
	}
	return thrift.Unmarshal(new(thrift.CompactProtocol), footer, &version)
}

func (t *parquetTable) next() (_ []string, err error) {
	defer t.catchPanic(&err)
	for t.rowsLeft <= 0 {
		if err := t.nextGroup(); err != nil {
			return nil, err
		}
	}
	t.row, t.rowsLeft = t.row+1, t.rowsLeft-1
	for _, field := range t.fields {
		if t.record[field.column], err = field.next(); err != nil {
			return nil, t.errorAt(field.column, t.damaged(err))
		}
	}
	if t.row%4096 == 0 || t.row == t.rows {
		t.reportProgress()
	}
	return t.record, nil
}

// nextGroup checks that each column ended with its row group, and begins the next.
func (t *parquetTable) nextGroup() error {
	for _, l := range t.leaves {
		if err := l.end(); err != nil {
			return t.damaged(err)
		}
	}
	if len(t.groups) == 0 {
		if t.row != t.rows {
			return t.damaged(fmt.Errorf("it has %d rows, and says that it has %d", t.row, t.rows))
		}
		return io.EOF
	}
	group := t.groups[0]
	if t.groups, t.rowsLeft = t.groups[1:], group.NumRows(); t.rowsLeft > 0 {
		for _, l := range t.leaves {
			l.begin(group.ColumnChunks()[l.index])
		}
	}
	return nil
}

// reportProgress goes by rows, since the bytes of unused columns are never read.
func (t *parquetTable) reportProgress() {
	done := int64(float64(t.size) * min(float64(t.row)/float64(max(t.rows, 1)), 1))
	t.progress(int(done - t.reported))
	t.reported = done
}

func (t *parquetTable) endNote() string { return "" }

func (t *parquetTable) errorAt(column int, cause error) error {
	return &Error{Place: fmt.Sprint("row ", t.row), Column: t.columnName(column), Cause: cause}
}

// damaged returns the error for bytes that could not be decoded. It never wraps io.EOF, which would pass for the end of the rows.
func (t *parquetTable) damaged(cause error) error {
	switch {
	case errors.Is(t.source.err, feed.ErrChanged):
		return feed.ErrChanged
	case t.source.err != nil:
		return errors.New(t.source.err.Error())
	}
	return fmt.Errorf("the Parquet file is damaged or cut short: %.200q", cause.Error())
}

// catchPanic turns a panic of the library, which some damaged files cause, into an error.
func (t *parquetTable) catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = t.damaged(fmt.Errorf("%v", cause))
	}
}

// parquetSource remembers a failed read, which is no fault of the file's bytes.
type parquetSource struct {
	io.ReaderAt
	err error
}

func (s *parquetSource) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare value is a clean end
		s.err = err
	}
	return n, err
}
