package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
)

// Load is one version of one billing account's day.
type Load struct {
	Account       string
	Day           Day
	BillingPeriod Day // FOCUS only: its first day. A FOCUS day has one load for each period that has rows of it.
	Format        export.Format
	PerResource   bool
	Source        string    // the file's path or address: for administrators
	ExportedAt    time.Time // the greatest exported_at, else the file's modification time
	LoadedAt      time.Time
	Rows          uint64
	Folders       []string           // sorted ids, "" among them if there are account-wide rows
	Totals        map[string]Amounts // by currency, for the whole account: not for a caller limited to folders

	id          uint64 // the second when its import began, then 32 bits to tell it from other loads
	modifiedAt  time.Time
	generation  uint32 // raised by a forced replacement
	fingerprint uint64 // of its rows, in any order
	labels      uint64 // on all its rows together; known only to its importer
}

// unit is what a load replaces.
type unit struct {
	account            string
	day, billingPeriod Day
}

func (l *Load) unit() unit { return unit{l.Account, l.Day, l.BillingPeriod} }

func compareUnits(a, b Load) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Account, b.Account), cmp.Compare(a.BillingPeriod, b.BillingPeriod))
}

// compareAge orders exports by what the files say, never by when they were loaded.
func compareAge(a, b *Load) int {
	return cmp.Or(a.ExportedAt.Compare(b.ExportedAt), a.modifiedAt.Compare(b.modifiedAt),
		cmp.Compare(a.Rows, b.Rows), cmp.Compare(a.fingerprint, b.fingerprint))
}

func (l *Load) sameRows(other *Load) bool {
	return l.Rows == other.Rows && l.fingerprint == other.fingerprint
}

// contest holds the loads of a unit that are in force or may yet be: the newest of each detail level.
// As it keeps only maxima, its outcome does not depend on the order in which loads enter.
type contest struct {
	generation        uint32
	general, detailed *Load
}

func (c contest) with(load *Load) contest {
	if load.generation < c.generation {
		return c
	}
	if load.generation > c.generation {
		c = contest{generation: load.generation}
	}
	place := &c.general
	if load.PerResource {
		place = &c.detailed
	}
	if *place == nil || compareAge(load, *place) > 0 {
		*place = load
	}
	if c.general != nil && c.detailed != nil && compareAge(c.detailed, c.general) >= 0 {
		c.general = nil // it can never win again
	}
	return c
}

func (c contest) holds(load *Load) bool { return load == c.general || load == c.detailed }

// winner is the load in force: the newest, except that detail beats a general export with the same totals.
func (c contest) winner() *Load {
	if c.general == nil || c.detailed != nil && maps.EqualFunc(c.general.Totals, c.detailed.Totals, nearlyEqual) {
		return c.detailed
	}
	return c.general
}

// The two detail levels round their rows apart, so their totals can differ in far decimal places.
var roundingSlack = decimal.New(1, -3)

func nearlyEqual(a, b Amounts) bool {
	return a.Cost.Sub(b.Cost).Abs().LessThan(roundingSlack) && a.Credit.Sub(b.Credit).Abs().LessThan(roundingSlack)
}

// manifestRow is a Load as the manifest keeps it. Times are Unix nanoseconds.
type manifestRow struct {
	ID            uint64            `ch:"id"`
	Account       string            `ch:"account"`
	Day           int32             `ch:"day"`
	BillingPeriod int32             `ch:"billing_period"`
	Format        string            `ch:"format"`
	PerResource   bool              `ch:"per_resource"`
	Source        string            `ch:"source"`
	ExportedAt    int64             `ch:"exported_at"`
	ModifiedAt    int64             `ch:"modified_at"`
	LoadedAt      int64             `ch:"loaded_at"`
	Generation    uint32            `ch:"generation"`
	Fingerprint   uint64            `ch:"fingerprint"`
	Charges       uint64            `ch:"charges"`
	Folders       []string          `ch:"folders"`
	Currencies    []string          `ch:"currencies"`
	Totals        []decimal.Decimal `ch:"totals"` // the fields of Amounts, for each currency in turn
}

func (l *Load) row() manifestRow {
	row := manifestRow{
		ID: l.id, Account: l.Account, Day: int32(l.Day), BillingPeriod: int32(l.BillingPeriod), Format: string(l.Format),
		PerResource: l.PerResource, Source: l.Source, Generation: l.generation, Fingerprint: l.fingerprint, Charges: l.Rows,
		ExportedAt: toNanos(l.ExportedAt), ModifiedAt: toNanos(l.modifiedAt), LoadedAt: toNanos(l.LoadedAt),
		Folders: l.Folders, Currencies: slices.Sorted(maps.Keys(l.Totals)),
	}
	for _, currency := range row.Currencies {
		amounts := l.Totals[currency]
		for _, field := range amounts.fields() {
			row.Totals = append(row.Totals, *field)
		}
	}
	return row
}

func (row manifestRow) load() *Load {
	load := &Load{
		id: row.ID, Account: row.Account, Day: Day(row.Day), BillingPeriod: Day(row.BillingPeriod), Format: export.Format(row.Format),
		PerResource: row.PerResource, Source: row.Source, generation: row.Generation, fingerprint: row.Fingerprint, Rows: row.Charges,
		ExportedAt: fromNanos(row.ExportedAt), modifiedAt: fromNanos(row.ModifiedAt), LoadedAt: fromNanos(row.LoadedAt),
		Folders: row.Folders, Totals: map[string]Amounts{},
	}
	totals := row.Totals
	for _, currency := range row.Currencies {
		var amounts Amounts
		for _, field := range amounts.fields() {
			*field, totals = totals[0], totals[1:]
		}
		load.Totals[currency] = amounts
	}
	return load
}

func toNanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func fromNanos(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
