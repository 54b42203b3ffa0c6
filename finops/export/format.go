// Package export reads billing exports: Yandex Cloud's at both detail levels and FOCUS 1.x, as CSV or Parquet, zipped or not.
package export

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"yclens/finops/period"
)

// Format is the kind of export that a file is.
type Format string

// The formats that can be read.
const (
	Yandex Format = "yandex" // a day is a Moscow day
	FOCUS  Format = "focus"  // a day is the UTC date of ChargePeriodStart
)

// Limits. A file beyond one is refused where it passes it.
const (
	MaxFieldBytes  = 64 << 10 // longer tags are left out, and unknown columns are not limited
	MaxRowBytes    = 1 << 20
	MaxColumns     = 4096
	MaxTitleLines  = 50 // lines above the header
	MaxWholeDigits = 15 // digits before the decimal mark
)

// Text is one of a row's descriptive fields.
type Text int

// The descriptive fields. One that a file lacks is empty; a missing id is the name.
const (
	AccountID Text = iota
	AccountName
	CloudID
	CloudName
	FolderID
	FolderName
	ServiceID
	ServiceName
	SKUID
	SKUName
	ResourceID
	ResourceName
	Unit
	Currency
	ChargeCategory  // in lower case: usage, purchase, tax, credit or adjustment
	PricingCategory // in lower case: standard, dynamic, committed or other
	CommitmentID
	CommitmentName
	CommitmentStatus // in lower case: used or unused
	CommitmentUnit
	LabelSet // see DecodeLabels
	Texts    // how many there are
)

// Measure is one of a row's numbers.
type Measure int

// The numbers. Credits are negative, and the four kinds are parts of Credit.
const (
	Cost Measure = iota
	Credit
	GrantCredit
	VolumeCredit
	CUDCredit
	MiscCredit
	Quantity
	Amortization // EffectiveCost minus the net amount; zero if the row has no EffectiveCost
	ListCost
	ContractedCost
	CommitmentQuantity
	Measures // how many there are
)

// Row is one charge. Its strings share memory with a block of the file, so clone those that are kept.
type Row struct {
	Day           period.Day
	BillingPeriod period.Day // FOCUS only: its first day
	Start, End    time.Time  // FOCUS only: the charge period. End is exclusive, and zero if absent or unreadable
	ExportedAt    time.Time  // zero if the file does not say
	Text          [Texts]string
	Number        [Measures]Fixed
}

// Unmetered is the unit of a row with a cost and no quantity, which keeps that cost apart in sums. No file can hold it, as it is not UTF-8.
const Unmetered = "\xFF"

// DateOrder says how to read 01/02/2026.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Options decide what a file leaves ambiguous. None is needed for a file as it was exported.
type Options struct {
	Encoding  string    `yaml:"encoding"`   // such as windows-1251; by default UTF-8, or what a byte order mark says
	Decimal   string    `yaml:"decimal"`    // point or comma
	DateOrder DateOrder `yaml:"date_order"` // dmy or mdy
}

var decimalMarks = map[string]byte{"point": '.', "comma": ','}

// Validate reports an option with an unknown value.
func (o Options) Validate() error {
	if _, err := htmlindex.Get(o.Encoding); o.Encoding != "" && err != nil {
		return fmt.Errorf("unknown encoding %q: use a name such as windows-1251, koi8-r or utf-16le", o.Encoding)
	}
	if o.Decimal != "" && decimalMarks[o.Decimal] == 0 {
		return fmt.Errorf("unknown decimal mark %q: use point or comma", o.Decimal)
	}
	if o.DateOrder != "" && o.DateOrder != DayFirst && o.DateOrder != MonthFirst {
		return fmt.Errorf("unknown date order %q: use dmy or mdy", o.DateOrder)
	}
	return nil
}

func (o Options) encoding() encoding.Encoding {
	if named, err := htmlindex.Get(o.Encoding); err == nil && named != unicode.UTF8 { // that decoder would hide bad bytes
		return named
	}
	return encoding.Nop
}

// ErrNotExport marks a file with no billing header, such as a manifest beside the exports.
var ErrNotExport = errors.New("not a billing export")

// Error is a fault at a place in a file.
type Error struct {
	Place  string // a line of a CSV file or a row of a Parquet file, such as "line 7"
	Column string // empty if the whole row is at fault
	Cause  error
}

func (e *Error) Error() string {
	if e.Column == "" {
		return fmt.Sprintf("%s: %v", e.Place, e.Cause)
	}
	return fmt.Sprintf("%s, column %s: %v", e.Place, e.Column, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// quote shows a file's text in a message: short, and with no control characters.
func quote(s string) string { return fmt.Sprintf("%.60q", s) }
