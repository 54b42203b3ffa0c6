package export

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"yclens/finops/period"
)

// Reader streams the rows of one export.
type Reader struct {
	table   *table
	numbers numbers
	dates   dates
	tags    tagSets
	record  []string
	labels  []byte
	account string // the last row's, which needs no second check
	markErr error  // where the decimal mark was first assumed
}

// NewReader finds the header of a file, which may be gzipped. Without one, the error is ErrNotExport.
func NewReader(file io.Reader, options Options) (*Reader, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	t, err := openTable(file, options)
	if err != nil {
		return nil, err
	}
	r := &Reader{table: t, numbers: numbers{mark: usualMark(t.csv.Comma)}, dates: dates{order: options.DateOrder}}
	if mark, ok := decimalMarks[options.Decimal]; ok {
		r.numbers = numbers{mark: mark, confirmed: true, grouped: true}
	}
	return r, nil
}

// Format returns the kind of export.
func (r *Reader) Format() Format { return r.table.format }

// HasResources reports whether the file has a column of resource ids, which a general export has not.
func (r *Reader) HasResources() bool { return r.table.text[ResourceID] != absent }

// Read fills row with the next charge. After any error but io.EOF, discard the rows read so far.
func (r *Reader) Read(row *Row) (err error) {
	if r.record, err = r.table.next(); err != nil {
		if errors.Is(err, io.EOF) && !r.numbers.confirmed && r.numbers.mark != usualMark(r.table.csv.Comma) {
			return r.markErr
		}
		return err
	}
	if err := r.readDates(row); err != nil {
		return err
	}
	if err := r.readNumbers(row); err != nil {
		return err
	}
	if err := r.readTexts(row); err != nil {
		return err
	}
	return r.readLabels(row)
}

func (r *Reader) field(column int) string {
	if column == absent {
		return ""
	}
	return r.record[column]
}

// badValue returns an error that quotes a field and adds a cause, such as "is not a number".
func (r *Reader) badValue(column int, cause error) error {
	if value := r.field(column); value != "" {
		return r.table.errorAt(column, fmt.Errorf("%s %w", quote(value), cause))
	}
	return r.table.errorAt(column, errors.New("a value is required"))
}

func (r *Reader) readDates(row *Row) error {
	t, zone := r.table, period.Moscow
	row.BillingPeriod, row.ExportedAt = 0, time.Time{}
	if t.format == FOCUS {
		zone = time.UTC
	}
	if r.field(t.day) == "" {
		return t.errorAt(t.day, errors.New("a value is required; if the row holds totals or notes, remove it"))
	}
	start, err := r.dates.parse(r.field(t.day))
	if err != nil {
		return r.badValue(t.day, err)
	}
	row.Day = start.dayIn(zone)
	if t.billingPeriod != absent {
		period, err := r.dates.parse(r.field(t.billingPeriod))
		if err != nil {
			return r.badValue(t.billingPeriod, err)
		}
		row.BillingPeriod = period.dayIn(zone)
	}
	if text := r.field(t.exportedAt); text != "" {
		exported, err := r.dates.parse(text)
		if err != nil {
			return r.badValue(t.exportedAt, err)
		}
		row.ExportedAt = exported.Time
	}
	return nil
}

func (r *Reader) readNumbers(row *Row) (err error) {
	for measure, column := range r.table.number {
		text := r.field(column)
		if text == "0" || text == "" && Measure(measure) != Cost {
			row.Number[measure] = Fixed{}
			continue
		}
		if row.Number[measure], err = r.numbers.parse(text); err != nil {
			return r.badValue(column, err)
		}
		if r.numbers.ambiguous != "" && r.markErr == nil {
			r.markErr = r.badValue(column, errAmbiguousMark(r.numbers.ambiguous))
		}
	}
	if strings.EqualFold(r.field(r.table.chargeCategory), "Credit") {
		amount := row.Number[Cost]
		row.Number[Credit], row.Number[MiscCredit] = amount, amount
		row.Number[Cost], row.Number[Quantity] = Fixed{}, Fixed{} // what it credits was counted when it was charged
	}
	return nil
}

// A spreadsheet saves a long numeric id as 1.23457E+12. Loading that would count the account twice.
var roundedID = regexp.MustCompile(`^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$`)

func (r *Reader) readTexts(row *Row) error {
	columns, text := &r.table.text, &row.Text
	for field, column := range columns {
		text[field] = r.field(column)
	}
	if account := text[AccountID]; account == "" || account != r.account && roundedID.MatchString(account) {
		return r.badValue(columns[AccountID], errors.New("is an id that a spreadsheet has rounded; load the file as it was exported"))
	}
	r.account = text[AccountID]
	if text[Currency] = strings.ToUpper(text[Currency]); !isCurrency(text[Currency]) {
		return r.badValue(columns[Currency], errors.New("is not a currency code such as RUB"))
	}
	for _, id := range [...]Text{CloudID, FolderID, ServiceID, SKUID, ResourceID} {
		if name := id + 1; text[id] == "" {
			text[id] = text[name]
		}
	}
	if row.Number[Quantity] == (Fixed{}) && row.Number[Cost] != (Fixed{}) {
		text[Unit] = Unmetered
	}
	text[AccountID], text[FolderID] = withoutPointZero(text[AccountID]), withoutPointZero(text[FolderID])
	return nil
}

// withoutPointZero undoes what a data frame does to a numeric id: 1234.0 is the account 1234, and not a second one.
func withoutPointZero(id string) string {
	if _, digits := leadingDigits(id); digits > 0 && (id[digits:] == ".0" || id[digits:] == ",0") {
		return id[:digits]
	}
	return id
}

func isCurrency(s string) bool {
	return len(s) == 3 && !strings.ContainsFunc(s, func(r rune) bool { return r < 'A' || r > 'Z' })
}

func (r *Reader) readLabels(row *Row) (err error) {
	if tags := r.table.text[LabelSet]; tags != absent {
		if row.Text[LabelSet], err = r.tags.parse(r.field(tags)); err != nil {
			return r.badValue(tags, err)
		}
		return nil
	}
	r.labels = r.labels[:0]
	for _, label := range r.table.labels {
		r.labels = appendLabel(r.labels, label.key, r.record[label.index])
	}
	row.Text[LabelSet] = string(r.labels)
	return nil
}
