package export

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"yclens/finops/period"
)

var errLongField = fmt.Errorf("is longer than the limit of %d bytes", MaxFieldBytes)

// readRow fills row from the current record.
func (r *Reader) readRow(row *Row) error {
	if err := r.readDates(row); err != nil {
		return err
	}
	if err := r.readNumbers(row); err != nil {
		return err
	}
	if err := r.readTexts(row); err != nil {
		return err
	}
	r.readLabels(row)
	if row.Text[ChargeCategory] == "credit" {
		amount := row.Number[Cost]
		row.Number[Credit], row.Number[MiscCredit] = amount, amount
		row.Number[Cost], row.Number[Quantity] = Fixed{}, Fixed{} // what it credits was counted when it was charged
	}
	if row.Number[Quantity] == (Fixed{}) && row.Number[Cost] != (Fixed{}) {
		row.Text[Unit] = Unmetered
	}
	return nil
}

func (r *Reader) field(column int) string {
	if column == absent {
		return ""
	}
	return cleanValue(r.record[column])
}

// cleanValue trims a field, and returns "" for the spellings of null.
func cleanValue(field string) string {
	if n := len(field); n > len("NULL") && isGraphicASCII(field[0]) && isGraphicASCII(field[n-1]) {
		return field
	}
	switch field = strings.TrimSpace(field); field {
	case "NULL", "null", `\N`:
		return ""
	}
	return field
}

func isGraphicASCII(c byte) bool { return ' ' < c && c <= '~' }

// badValue returns an error that quotes a field and adds a cause, such as "is not a number".
func (r *Reader) badValue(column int, cause error) error {
	if value := r.field(column); value != "" {
		return r.table.errorAt(column, fmt.Errorf("%s %w", quote(value), cause))
	}
	return r.table.errorAt(column, errors.New("a value is required"))
}

func (r *Reader) readDates(row *Row) error {
	day := r.field(r.day)
	if day == "" {
		return r.table.errorAt(r.day, errors.New("a value is required; if the row holds totals or notes, remove it"))
	}
	start, err := r.dates.parse(day)
	if err != nil {
		return r.badValue(r.day, err)
	}
	row.BillingPeriod, row.Start, row.End, row.ExportedAt = 0, time.Time{}, time.Time{}, time.Time{}
	if r.format == FOCUS {
		row.Day, row.Start = start.dayIn(time.UTC), start.UTC()
		return r.readPeriods(row)
	}
	row.Day = start.dayIn(period.Moscow)
	if text := r.field(r.exportedAt); text != "" {
		exported, err := r.dates.parse(text)
		if err != nil {
			return r.badValue(r.exportedAt, err)
		}
		row.ExportedAt = exported.Time
	}
	return nil
}

// readPeriods reads a FOCUS row's billing period and the end of its charge period.
func (r *Reader) readPeriods(row *Row) error {
	billed, err := r.dates.parse(r.field(r.billingPeriod))
	if err != nil {
		return r.badValue(r.billingPeriod, err)
	}
	row.BillingPeriod = billed.dayIn(time.UTC)
	if text := r.field(r.end); text != "" {
		switch end, err := r.dates.parse(text); {
		case err != nil:
			r.leaveOut(r.end, err)
		case end.Before(row.Start):
			r.leaveOut(r.end, errors.New("is before the start of the charge period"))
		default:
			row.End = end.UTC()
		}
	}
	return nil
}

func (r *Reader) readNumbers(row *Row) (err error) {
	for measure, column := range &r.number {
		number := &row.Number[measure]
		switch text := r.field(column); {
		case text == "0", text == "" && Measure(measure) != Cost:
			*number = Fixed{}
		case Measure(measure) >= ListCost:
			numbers := r.numbers // a copy, so that a bad value here cannot change how amounts are read
			if *number, err = numbers.parse(text); err != nil {
				r.leaveOut(column, err)
			}
		default:
			if *number, err = r.numbers.parse(text); err != nil {
				return r.badValue(column, err)
			}
			if r.numbers.ambiguous != "" && r.markErr == nil {
				r.markErr = r.badValue(column, errAmbiguousMark(r.numbers.ambiguous))
			}
		}
	}
	if r.field(r.number[Amortization]) != "" {
		row.Number[Amortization] = row.Number[Amortization].Add(row.Number[Cost].Neg())
	}
	return nil
}

// A spreadsheet saves a long numeric id as 1.23457E+12. Loading that would count the account twice.
var roundedID = regexp.MustCompile(`^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$`)

func (r *Reader) readTexts(row *Row) error {
	text := &row.Text
	for field, column := range r.text[:LabelSet] {
		if text[field] = r.field(column); len(text[field]) > MaxFieldBytes {
			return r.badValue(column, errLongField)
		}
	}
	for _, f := range r.fallbacks {
		if text[f.text] == "" {
			if text[f.text] = r.field(f.column); len(text[f.text]) > MaxFieldBytes {
				return r.badValue(f.column, errLongField)
			}
		}
	}
	if account := text[AccountID]; account == "" || account != r.last.account && roundedID.MatchString(account) {
		return r.badValue(r.text[AccountID], errors.New("is an id that a spreadsheet has rounded; load the file as it was exported"))
	}
	r.last.account = text[AccountID]
	if text[Currency] = strings.ToUpper(text[Currency]); !isCurrency(text[Currency]) {
		return r.badValue(r.text[Currency], errors.New("is not a currency code such as RUB"))
	}
	for _, id := range [...]Text{CloudID, FolderID, ServiceID, SKUID, ResourceID, CommitmentID} {
		if name := id + 1; text[id] == "" {
			text[id] = text[name]
		}
	}
	if r.format == FOCUS {
		for _, field := range [...]Text{ChargeCategory, PricingCategory, CommitmentStatus} {
			text[field] = category(text[field])
		}
	}
	text[AccountID], text[FolderID] = withoutPointZero(text[AccountID]), withoutPointZero(text[FolderID])
	return nil
}

// categories spares an allocation for the usual values, and renames those of the 1.0 preview, which Oracle writes.
var categories = map[string]string{
	"Usage": "usage", "Standard": "standard", "Committed": "committed", "Used": "used",
	"on-demand": "standard", "ondemand": "standard", "commitment-based": "committed",
}

// category returns a value of ChargeCategory, PricingCategory or CommitmentDiscountStatus in lower case.
func category(value string) string {
	if known, ok := categories[value]; ok {
		return known
	}
	value = strings.ToLower(value)
	return cmp.Or(categories[value], value)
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

func (r *Reader) readLabels(row *Row) {
	if tags := r.text[LabelSet]; tags != absent {
		var err error
		if row.Text[LabelSet], err = r.tags.parse(r.field(tags)); err != nil {
			r.leaveOut(tags, err)
		}
		return
	}
	r.labels = r.labels[:0]
	for _, column := range r.labelColumns {
		switch value := r.record[column.index]; { // not r.field: a user may well give a label the value NULL
		case len(value) > MaxFieldBytes:
			r.leaveOut(column.index, errLongField)
		case value != "" && value != `\N`:
			r.labels = append(r.labels, label{column.key, value})
		}
	}
	if !slices.Equal(r.labels, r.last.labels) {
		r.last.labels = append(r.last.labels[:0], r.labels...)
		r.set = appendLabelSet(r.set[:0], r.labels)
		r.last.set = string(r.set)
	}
	row.Text[LabelSet] = r.last.set
}
