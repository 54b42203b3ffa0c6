package export

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"
)

// leaf reads the values of a Parquet column that has no columns inside it.
type leaf struct {
	index    int
	asText   func(parquet.Value) string
	reader   parquet.ColumnChunkValueReader // of the current row group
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

// peek returns the next value without taking it, or io.EOF at the end of the row group.
func (l *leaf) peek() (parquet.Value, error) {
	for len(l.values) == 0 {
		n, err := l.reader.ReadValues(l.buffer)
		if l.values = l.buffer[:n]; n == 0 && err != nil {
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
	if _, err := l.peek(); err == nil {
		return errors.New("a column has more values than there are rows")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	reader := l.reader
	l.reader = nil
	return reader.Close()
}

// textFunc returns what spells the values of a type.
func textFunc(t parquet.Type) func(parquet.Value) string {
	if t.LogicalType() == nil {
		return physicalText
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DecimalType:
		return func(v parquet.Value) string { return decimalText(v, logical.Scale) }
	case *format.DateType:
		return func(v parquet.Value) string {
			return time.Unix(int64(v.Int32())*24*60*60, 0).UTC().Format(time.DateOnly)
		}
	case *format.TimestampType:
		return func(v parquet.Value) string { return timestampText(v.Int64(), logical) }
	case *format.UUIDType:
		return func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		} else if !logical.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
	}
	return physicalText
}

func physicalText(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		return strconv.Itoa(int(v.Int32()))
	case parquet.Int64:
		return strconv.FormatInt(v.Int64(), 10)
	case parquet.Int96:
		return int96Text(v.Bytes())
	case parquet.Float:
		return floatText(float64(v.Float()), 32)
	case parquet.Double:
		return floatText(v.Double(), 64)
	}
	return validText(v.ByteArray())
}

// validText keeps out the bytes that label sets and Unmetered reserve. Parquet's strings are UTF-8, so there is nothing to decode.
func validText(b []byte) string { return strings.ToValidUTF8(string(b), "\ufffd") }

// floatText returns the shortest decimal that reads back as f, which is the one that its writer meant. Data frames write null as NaN.
func floatText(f float64, bits int) string {
	if math.IsNaN(f) {
		return ""
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

func decimalText(v parquet.Value, scale int32) string {
	const mostBytes, mostPlaces = 32, 76 // of the widest decimal that any writer has
	var unscaled big.Int
	switch {
	case scale < -mostPlaces || scale > mostPlaces:
		return "a decimal with too many places"
	case v.Kind() == parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case v.Kind() == parquet.Int64:
		unscaled.SetInt64(v.Int64())
	case len(v.ByteArray()) > mostBytes:
		return "a decimal with too many digits"
	default: // two's complement, most significant byte first
		b := v.ByteArray()
		if unscaled.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			unscaled.Sub(&unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	return decimal.NewFromBigInt(&unscaled, -scale).String()
}

func timestampText(count int64, t *format.TimestampType) string {
	at := time.Unix(0, count)
	switch t.Unit.Value.(type) {
	case *format.MilliSeconds:
		at = time.UnixMilli(count)
	case *format.MicroSeconds:
		at = time.UnixMicro(count)
	}
	if t.IsAdjustedToUTC {
		return at.UTC().Format(time.RFC3339Nano)
	}
	return at.UTC().Format("2006-01-02 15:04:05.999999999")
}

// int96Text reads the timestamp of Spark and Hive: nanoseconds of the day, then a Julian day number.
func int96Text(b []byte) string {
	const julianDayOf1970 = 2440588
	days := int64(binary.LittleEndian.Uint32(b[8:])) - julianDayOf1970
	return time.Unix(days*24*60*60, int64(binary.LittleEndian.Uint64(b))).UTC().Format(time.RFC3339Nano)
}
