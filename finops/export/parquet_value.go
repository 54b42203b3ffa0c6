package export

import (
	"encoding/binary"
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
