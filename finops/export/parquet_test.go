package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
)

type parquetCharge[Tags any] struct {
	BillingAccountID, BillingCurrency string
	BillingPeriodStart                int32     `parquet:",date"`
	ChargePeriodStart                 time.Time `parquet:",timestamp(microsecond)"`
	BilledCost                        int64     `parquet:",decimal(3:18)"`
	EffectiveCost                     *float64
	Tags                              Tags
}

func written[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file strings.Builder
	check(t, parquet.Write(&file, rows, options...))
	return file.String()
}

// charges returns a row of 1.125 for each of the tags.
func charges[Tags any](tags ...Tags) (rows []parquetCharge[Tags]) {
	for _, one := range tags {
		rows = append(rows, parquetCharge[Tags]{"a", "EUR", 20513, time.Date(2026, 3, 4, 5, 0, 0, 0, time.UTC), 1125, nil, one})
	}
	return rows
}

func typedParquet(t *testing.T) string {
	return written(t, charges(map[string]string{"k": "v", "l": "w"}, nil), parquet.Compression(&parquet.Snappy))
}

func readParquet(file string) ([]Row, []string, error) {
	return readFile(TextFile("a.parquet", time.Time{}, file), Options{Decimal: "comma"}) // the option is for CSV alone
}

func TestParquetAcrossPagesRowGroupsAndCodecs(t *testing.T) {
	const count = 700
	tags := make([]map[string]string, count)
	for i := 0; i < count; i += 2 {
		tags[i] = map[string]string{"A": "1", "b": "2", "c": `"`}
	}
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd} {
		file := written(t, charges(tags...), parquet.Compression(codec), parquet.MaxRowsPerRowGroup(300), parquet.PageBufferSize(1024))
		rows, _, err := readParquet(file)
		if err != nil || len(rows) != count {
			t.Fatalf("%s: %d rows, %v", codec, len(rows), err)
		}
		for i, row := range rows {
			if want := []string{`map[a:1 b:2 c:"]`, "map[]"}[i%2]; labelsOf(row) != want || amounts(row, Cost, Amortization) != "1.125 0" ||
				row.Day.String() != "2026-03-04" || row.BillingPeriod.String() != "2026-03-01" {
				t.Fatalf("%s, row %d: %+v", codec, i, row)
			}
		}
	}
}

func TestParquetTags(t *testing.T) {
	type pair struct{ Inherited, Key, Value string }
	type record struct{ Owner string }
	for name, file := range map[string]string{
		"map":    written(t, charges(map[string]string{"Owner": "ann"})),
		"list":   written(t, charges([]pair{{"no", "owner", "ann"}, {"no", "empty", ""}})),
		"record": written(t, charges(record{"ann"})),
		"JSON":   written(t, charges(`{"owner": "ann"}`)),
	} {
		if rows, notes, err := readParquet(file); err != nil || notes != nil || labelsOf(rows[0]) != "map[owner:ann]" {
			t.Errorf("%s: %+v, %q, %v", name, rows, notes, err)
		}
	}
	for name, file := range map[string]string{
		"a list of words": written(t, charges(nil, []string{"a", "b"})),
		"too long":        written(t, charges(nil, map[string]string{"a": strings.Repeat("x", MaxFieldBytes)})),
	} {
		if rows, notes, err := readParquet(file); len(rows) != 2 || len(notes) != 1 || !strings.Contains(notes[0], "row 2, column Tags") {
			t.Errorf("%s: %d rows, %q, %v", name, len(rows), notes, err)
		}
	}
}

func TestParquetValuesAsText(t *testing.T) {
	minusOneAndAHalf := append(bytes.Repeat([]byte{0xff}, 15), 0xf1)
	for _, c := range []struct {
		node  parquet.Node
		value parquet.Value
		want  string
	}{
		{parquet.Decimal(2, 9, parquet.Int32Type), parquet.Int32Value(-5), "-0.05"},
		{parquet.Decimal(1, 38, parquet.FixedLenByteArrayType(16)), parquet.FixedLenByteArrayValue(minusOneAndAHalf), "-1.5"},
		{parquet.Decimal(1, 38, parquet.ByteArrayType), parquet.ByteArrayValue([]byte{0, 0xff}), "25.5"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(0.1), "0.1"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(123456789012), "123456789012"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(math.NaN()), ""},
		{parquet.Leaf(parquet.FloatType), parquet.FloatValue(0.1), "0.1"},
		{parquet.Uint(64), parquet.Int64Value(-1), "18446744073709551615"},
		{parquet.Timestamp(parquet.Millisecond), parquet.Int64Value(1772600400_000), "2026-03-04T05:00:00Z"},
		{parquet.TimestampAdjusted(parquet.Nanosecond, false), parquet.Int64Value(1772600400_000_000_000), "2026-03-04 05:00:00"},
		{parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{1e9, 0, 2461104}), "2026-03-04T00:00:01Z"},
		{parquet.String(), parquet.ByteArrayValue([]byte("a" + LabelStart)), "a\ufffd"},
	} {
		if got := textFunc(c.node.Type())(c.value); got != c.want {
			t.Errorf("%s: got %q, want %q", c.node.Type(), got, c.want)
		}
	}
}

func TestParquetOfSomethingElseIsNoExport(t *testing.T) {
	if _, _, err := readParquet(written(t, []struct{ Name string }{{"a"}})); !errors.Is(err, ErrNotExport) {
		t.Error(err)
	}
}

// The writer gives each page a checksum, so damage there must be refused or leave the amounts as they were. The footer has none.
func TestDamagedParquetIsAnError(t *testing.T) {
	file := typedParquet(t)
	footer := len(file) - 8 - int(binary.LittleEndian.Uint32([]byte(file[len(file)-8:])))
	for at := range len(file) {
		if _, _, err := readParquet(file[:max(at, 1)]); err == nil || errors.Is(err, ErrNotExport) {
			t.Fatalf("cut at %d: %v", at, err)
		}
		damaged := []byte(file)
		damaged[at] ^= 0xff
		rows, _, err := readParquet(string(damaged))
		if errors.Is(err, io.EOF) || err == nil && (len(rows) != 2 || at < footer && amounts(rows[1], Cost) != "1.125") {
			t.Fatalf("byte %d: %+v, %v", at, rows, err)
		}
	}
	// A footer whose list of columns claims two billion entries.
	if _, _, err := readParquet("PAR1" + "\x15\x02\x19\xfc\xff\xff\xff\xff\x07" + "\x09\x00\x00\x00PAR1"); err == nil {
		t.Error("an endless list was accepted")
	}
}

func TestParquetFromAnotherWriter(t *testing.T) {
	files, err := FilesAt("testdata/pyarrow.parquet")
	check(t, err)
	rows, _, err := readFile(files[0], Options{})
	if err != nil || len(rows) != 4 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	if row := rows[3]; amounts(row, Cost, Amortization) != "-1.125 1.225" || labelsOf(row) != "map[owner:ann tier:db]" ||
		!row.Start.Equal(time.Date(2026, 3, 4, 5, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", row)
	}
}
