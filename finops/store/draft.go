package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/finops/export"
)

// draft is a load while its rows are being read.
type draft struct {
	id    uint64
	unit  unit
	place uint32 // in the loads of the block being filled

	format      export.Format
	exportedAt  time.Time
	fingerprint uint64
	folders     map[string]bool
	totals      map[string]*sums
	labels      uint64 // on all its rows together
	magnitude   uint64 // the sum of the high words of all numbers, without their signs
}

// maxMagnitude is about 10^16. ClickHouse's sums wrap around silently at 10^20, which 10,000 such loads would reach.
const maxMagnitude = 1 << 49

func (d *draft) add(row *export.Row, s *sums, hash uint64) {
	d.fingerprint += hash
	d.labels += uint64(strings.Count(row.Text[export.LabelSet], export.LabelValue))
	if row.ExportedAt.After(d.exportedAt) {
		d.exportedAt = row.ExportedAt
	}
	if folder := row.Text[export.FolderID]; !d.folders[folder] {
		d.folders[strings.Clone(folder)] = true
	}
	total := d.totals[row.Text[export.Currency]]
	if total == nil {
		total = new(sums)
		d.totals[strings.Clone(row.Text[export.Currency])] = total
	}
	total.add(s)
	for _, number := range &s.number {
		d.magnitude += number.Abs().High
	}
}

// drafts are the loads of one export: a file, or several files that are its parts.
type drafts struct {
	byUnit      map[unit]*draft
	last        *draft
	perResource bool
	modifiedAt  time.Time

	lastPart     string
	hasResources bool // whether lastPart has their column
}

// begin takes up the next file. A general and a per-resource export hold the same charges, so they are never added up.
func (ds *drafts) begin(file export.File, hasResources bool) error {
	if ds.lastPart != "" && hasResources != ds.hasResources {
		return fmt.Errorf("only one of it and %s has a column of resource ids, so the two are not parts of one export", ds.lastPart)
	}
	ds.lastPart, ds.hasResources = file.Name, hasResources
	if file.Modified.After(ds.modifiedAt) {
		ds.modifiedAt = file.Modified
	}
	return nil
}

// of returns the draft that a row belongs to.
func (ds *drafts) of(row *export.Row, format export.Format, nextID *uint64) (*draft, error) {
	ds.perResource = ds.perResource || row.Text[export.ResourceID] != ""
	u := unit{row.Text[export.AccountID], row.Day, row.BillingPeriod}
	if ds.last == nil || ds.last.unit != u {
		ds.last = ds.byUnit[u]
	}
	if ds.last == nil {
		if len(ds.byUnit) == MaxAccountDays {
			return nil, fmt.Errorf("more than %d pairs of account and day in one export; split it by month", MaxAccountDays)
		}
		*nextID++
		u.account = strings.Clone(u.account)
		ds.last = &draft{id: *nextID, unit: u, format: format, folders: map[string]bool{}, totals: map[string]*sums{}}
		ds.byUnit[u] = ds.last
	}
	if ds.last.magnitude > maxMagnitude {
		return nil, fmt.Errorf("the numbers of %s add up to more than 10^16, which cannot be summed exactly", u.day)
	}
	return ds.last, nil
}

func (ds *drafts) fingerprint() (sum uint64) {
	for _, d := range ds.byUnit {
		sum += d.fingerprint * uint64(d.unit.day)
	}
	return sum
}

func (ds *drafts) loads(source string) []*Load {
	var loads []*Load
	for u, d := range ds.byUnit {
		load := &Load{
			Account: u.account, Day: u.day, BillingPeriod: u.billingPeriod, Format: d.format, PerResource: ds.perResource,
			Source: source, ExportedAt: d.exportedAt.UTC(), Folders: slices.Sorted(maps.Keys(d.folders)), Totals: map[string]Amounts{},
			id: d.id, modifiedAt: ds.modifiedAt, fingerprint: d.fingerprint, labels: d.labels,
		}
		if d.exportedAt.IsZero() {
			load.ExportedAt = ds.modifiedAt.UTC()
		}
		for currency, total := range d.totals {
			var amounts Amounts
			for measure, field := range amounts.fields() {
				*field = total.number[measure].Decimal()
			}
			load.Totals[currency], load.Rows = amounts, load.Rows+total.charges
		}
		loads = append(loads, load)
	}
	slices.SortFunc(loads, func(a, b *Load) int { return compareUnits(*a, *b) })
	return loads
}
