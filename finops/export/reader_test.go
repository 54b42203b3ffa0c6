package export

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"yclens/finops/period"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const clean = `billing_account_id,folder_id,folder_name,sku_name,date,currency,cost,credit,label.user_labels.app.kind/x,exported_at
acc,f1,Прод,"Ice Lake, 100% vCPU",2026-09-14,RUB,1234.5,-0.25,ml,2026-09-15T01:02:00Z
acc,,,Support,2026-09-03,RUB,0.000012,0,,2026-09-15T01:02:00Z
`

const cleanRows = `2026-09-14 f1 "Прод" "Ice Lake, 100% vCPU" RUB 1234.5 -0.25 map[app.kind/x:ml] 2026-09-15T01:02:00Z
2026-09-03  "" "Support" RUB 0.000012 0 map[] 2026-09-15T01:02:00Z
`

type stream struct {
	io.ReadCloser
	io.ReaderAt
}

func streamed(r io.Reader) File {
	return File{Name: "a.csv", Open: func(context.Context) (Content, error) { return stream{io.NopCloser(r), strings.NewReader("")}, nil }}
}

func readAll(file io.Reader, options Options) ([]Row, error) {
	rows, _, err := readFile(streamed(file), options)
	return rows, err
}

func readFile(file File, options Options) (rows []Row, notes []string, err error) {
	reader, err := Open(context.Background(), file, options, nil)
	for err == nil {
		var row Row
		if err = reader.Read(&row); err == nil {
			rows = append(rows, row)
		}
	}
	if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
		return rows, reader.Notes(), reader.Close()
	}
	return nil, nil, err
}

func spell(rows []Row) (text string) {
	for _, r := range rows {
		text += fmt.Sprintf("%s %s %q %q %s %s %s %v %s\n", r.Day, r.Text[FolderID], r.Text[FolderName], r.Text[SKUName], r.Text[Currency],
			r.Number[Cost].Decimal(), r.Number[Credit].Decimal(), DecodeLabels(r.Text[LabelSet]), r.ExportedAt.UTC().Format(time.RFC3339))
	}
	return text
}

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func encoded(e encoding.Encoding) string {
	text, _ := e.NewEncoder().String(clean)
	return text
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	head, body, _ := strings.Cut(clean, "\n")
	first, second, _ := strings.Cut(body, "\n")
	for name, c := range map[string]struct {
		file    string
		options Options
	}{
		"clean":              {file: clean},
		"Russian Excel":      {file: changed("Lake,", "Lake,", ",", ";", "1234.5", "1\u00a0234,50", "-0.25", "-0,25", "0.000012", "1,2E-05", "2026-09-14", "14.09.2026", "2026-09-03", "03.09.2026", "2026-09-15T01:02:00Z", "15.09.2026 1:02")},
		"American Excel":     {file: changed("1234.5", `"1,234.50"`, "-0.25", "(0.25)", "2026-09-14", "9/14/2026", "2026-09-03", "9/3/26", "2026-09-15T01:02:00Z", "9/15/2026 1:02:00 AM")},
		"tabs":               {file: changed("Lake,", "Lake,", ",", "\t")},
		"spaces":             {file: changed("Lake,", "Lake,", ",", ", ", "RUB", "rub ")},
		"BOM and CRLF":       {file: "\ufeff" + changed("\n", "\r\n")},
		"CR":                 {file: changed("\n", "\r")},
		"UTF-16":             {file: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		"windows-1251":       {encoded(charmap.Windows1251), Options{Encoding: "windows-1251"}},
		"header case":        {file: strings.ToUpper(strings.Replace(head, "billing_account_id", "Billing Account ID", 1)) + "\n" + body},
		"title":              {file: "sep=,\nReport \"September\n\n,,\n" + clean},
		"empty rows":         {file: changed("\n", "\n\n,,,\n  \n")},
		"joined files":       {file: head + "\n" + first + "\n\ufeff" + head + "\n" + second},
		"no last line break": {file: strings.TrimSuffix(clean, "\n")},
		"gzip":               {file: gzipped(clean)},
		"Moscow's midnight":  {file: changed("2026-09-14", "2026-09-13T21:00:00Z", "2026-09-15T01:02:00Z", "2026-09-15 04:02:00+03")},
		"stated date order":  {changed("2026-09-14", "14 Sep 2026", "2026-09-03", "03/09/2026"), Options{DateOrder: DayFirst}},
	} {
		rows, err := readAll(strings.NewReader(c.file), c.options)
		if diff := cmp.Diff(cleanRows, spell(rows)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{changed("1234.5", "12x"), `line 2, column cost: "12x" is not a number`},
		{"Title\n" + changed("0.000012", ""), "line 4, column cost: a value is required"},
		{changed("1234.5", "NaN"), "not a number"},
		{changed("1234.5", "1e999"), "more than 15 digits"},
		{changed("1234.5", "1234,5"), "line 2: the header has 10 fields, but the row has 11"},
		{changed("-0.25", `"-0,25"`), "decimal mark"},
		{changed("0.000012", `"1,234"`), "--decimal"},
		{changed("2026-09-14", "2026-02-30"), "line 2, column date"},
		{changed("2026-09-03", "03/09/2026"), "--date-order"},
		{changed("2026-09-14", "46279"), "day number"},
		{clean + "Total,,,,,,1234.500012,-0.25,,\n", "line 4, column date: a value is required; if the row holds totals"},
		{changed("RUB", "₽"), "column currency"},
		{changed("acc,", "1.23457E+12,"), "a spreadsheet has rounded"},
		{changed(",credit,", ",rebate,"), "lacks a required column: credit"},
		{changed("sku_name", "Cost"), `"cost" twice`},
		{changed("Support", `"Support`), "line 3, column sku_name"},
		{clean[:len(clean)-30], "line 3: the header has 10 fields, but the row has 7: the file is cut short"},
		{clean[:len(clean)-12], "line 3, column exported_at: the file is cut short"},
		{clean[:len(clean)-21], "line 3, column exported_at: the file is cut short"},
		{changed("Support", `"Sup"port`), "line 3, column sku_name: there is text after a closing quote"},
		{changed("Ice Lake", "Ice\nLake", "0.000012", "x"), "line 4, column cost"},
		{"PK\x03\x04\x14\x00\xff", "save a workbook as CSV"},
		{gzipped(clean)[:len(gzipped(clean))-4], "unexpected EOF"},
		{encoded(charmap.Windows1251), "line 2, column folder_name: the text is not UTF-8; name its encoding, as in --encoding windows-1251"},
		{encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), "--encoding"},
		{changed("Support", strings.Repeat("x", MaxFieldBytes+1)), "is longer than the limit of 65536"},
		{changed("exported_at", strings.Repeat("x,", MaxColumns)), "the limit is 4096"},
		{"", "not a billing export"},
		{`{"files": ["a.csv", "b.csv"]}`, "not a billing export"},
	} {
		if _, err := readAll(strings.NewReader(c.file), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestEndlessRowIsRefused(t *testing.T) {
	for _, start := range []string{"", clean, clean + `acc,"`} {
		if _, err := readAll(io.MultiReader(strings.NewReader(start), endless{}), Options{}); !errors.Is(err, errLongRow) {
			t.Errorf("after %q: %v", start, err)
		}
	}
}

func TestDecimalMarkIsLearnedOrAskedFor(t *testing.T) {
	for _, c := range []struct{ costs, decimal, want string }{
		{"1,234 5", "", "1.234 5"},
		{"1.234 0.5", "", "1.234 0.5"},
		{"1.234,5 2.500", "", "1234.5 2500"},
		{"1.234 5", "comma", "1234 5"},
		{"1.234 5", "point", "1.234 5"},
		{"1.234 5", "", "ambiguous"},
		{"1.234 0,5", "", "ambiguous"},
		{"0,5 1.234", "", "ambiguous"},
		{"1,234 0.5", "", "ambiguous"},
		{"1.2345678901234567E-05 .5 +5.", "", "0.000012345678901235 0.5 5"},
	} {
		file := "billing_account_id;date;currency;credit;cost\n"
		for cost := range strings.FieldsSeq(c.costs) {
			file += "a;2026-09-01;RUB;0;" + cost + "\n"
		}
		rows, err := readAll(strings.NewReader(file), Options{Decimal: c.decimal})
		var got []string
		for _, row := range rows {
			got = append(got, row.Number[Cost].Decimal().String())
		}
		if err != nil && strings.Contains(err.Error(), "--decimal") {
			got = []string{"ambiguous"}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.costs, got, err, c.want)
		}
	}
}

const focus = `BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,ChargeCategory,BilledCost,SubAccountId,ServiceName,Tags
1.0,USD,2024-10-01 00:00:00,2024-10-01T01:00:00+03:00,Credit,-2.5,NULL,Queues,"{"" org"": ""a"", ""on"": true, ""none"": null}"
`

func TestFOCUSRow(t *testing.T) {
	rows, err := readAll(strings.NewReader(focus), Options{})
	if err != nil {
		t.Fatal(err)
	}
	const want = `2024-09-30  "" "" USD 0 -2.5 map[on:true org:a] 0001-01-01T00:00:00Z` + "\n"
	if row := rows[0]; spell(rows) != want || row.BillingPeriod != period.Date(2024, 10, 1) || row.Text[ServiceID] != "Queues" ||
		row.Text[AccountID] != "1" || row.Number[MiscCredit] != row.Number[Credit] {
		t.Errorf("got %s%+v", spell(rows), row)
	}
}

func TestFixedSumsEqualArbitraryPrecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			got  Fixed
			want decimal.Decimal
		)
		n := numbers{mark: '.', confirmed: true}
		for _, text := range rapid.SliceOf(rapid.StringMatching(`-?[0-9]{1,15}(\.[0-9]{1,24})?|-?[0-9]\.[0-9]{1,9}E-?[0-9]`)).Draw(t, "amounts") {
			f, err := n.parse(text)
			if err != nil {
				t.Fatal(err)
			}
			got, want = got.Add(f), want.Add(decimal.RequireFromString(text).Round(Scale))
		}
		if !got.Decimal().Equal(want) {
			t.Fatalf("got %s, want %s", got.Decimal(), want)
		}
	})
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{clean, focus, gzipped(clean), changed(",", ";", ".", ",")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, err := readAll(bytes.NewReader(file), Options{})
		if err != nil && strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("the file's text breaks out of the message: %q", err)
		}
		for _, row := range rows {
			year, set := row.Day.Time().Year(), row.Text[LabelSet]
			if year < 1999 || year > 2100 || row.Text[AccountID] == "" || !isCurrency(row.Text[Currency]) ||
				strings.Count(set, LabelValue) != len(DecodeLabels(set)) {
				t.Errorf("accepted %+v", row)
			}
		}
	})
}
