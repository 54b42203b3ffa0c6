package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/finops/export"
	"yclens/finops/period"
)

// MaxAccountDays is the most pairs of account and day that one file may hold.
const MaxAccountDays = 100_000

// maxMagnitude is about 10^16. ClickHouse's sums wrap around silently at 10^20, which 10,000 such loads would reach.
const maxMagnitude = 1 << 49

const (
	allHours = 1<<24 - 1
	// longRow is the length past which a row is spread over its days. A day has 25 hours when the clocks go back.
	longRow = 25 * time.Hour
)

// draft is a load while its rows are being read.
type draft struct {
	load
	key                   draftKey
	folders               map[string]bool
	totals                []runningTotal
	magnitude             uint64 // the sum of the high words of all numbers, without their signs
	hourly                bool
	longUsage, shortUsage int // its usage rows that span several days, and the others
}

type draftKey struct {
	account string
	slot
}

type runningTotal struct {
	currency     string
	cost, credit export.Fixed
}

func (d *draft) addFolder(folder string) {
	if !d.folders[folder] {
		d.folders[strings.Clone(folder)] = true
	}
}

// addTimes returns when the row starts, in seconds of its day, and the hours that it spans if it is long.
// A long row is spread over them, but a purchase is paid at once, so it stays on its first day.
func (d *draft) addTimes(row *export.Row) (start, span uint32) {
	if row.ExportedAt.After(d.ExportedAt) {
		d.ExportedAt = row.ExportedAt
	}
	if row.Start.IsZero() {
		d.Hours = allHours
		return 0, 0
	}
	offset, length := min(max(row.Start.Sub(row.Day.Time()), 0), 24*time.Hour-time.Second), row.End.Sub(row.Start)
	first := offset / time.Hour
	category := row.Text[export.ChargeCategory]
	if isUsage := category == "usage" || category == ""; isUsage && length > longRow {
		d.longUsage++
	} else if isUsage {
		d.shortUsage++
	}
	switch {
	case length > longRow:
		if span = uint32((length + time.Hour - 1) / time.Hour); category != "purchase" {
			d.LongRows, d.LongUntil = d.LongRows+1, max(d.LongUntil, period.DayOf(row.End.UTC().Add(-time.Second)))
		}
	case length > 0 && length < 23*time.Hour:
		d.Hours, d.hourly = d.Hours|(1<<((length+time.Hour-1)/time.Hour)-1)<<first&allHours, true
	default:
		d.Hours, d.hourly = d.Hours|allHours<<first&allHours, d.hourly || length <= 0 && first > 0
	}
	return uint32(offset / time.Second), span
}

func (d *draft) addNumbers(row *export.Row, hash uint64) {
	for measure := range row.Number {
		if number := row.Number[measure]; number != (export.Fixed{}) {
			hash = mix(mix(hash+uint64(measure), number.Low), number.High)
			d.Measures, d.magnitude = d.Measures|1<<measure, d.magnitude+number.Abs().High
		}
	}
	d.Rows, d.Fingerprint = d.Rows+1, d.Fingerprint+hash
	currency := row.Text[export.Currency]
	at := slices.IndexFunc(d.totals, func(t runningTotal) bool { return t.currency == currency })
	if at < 0 {
		at, d.totals = len(d.totals), append(d.totals, runningTotal{currency: strings.Clone(currency)})
	}
	t := &d.totals[at]
	t.cost, t.credit = t.cost.Add(row.Number[export.Cost]), t.credit.Add(row.Number[export.Credit])
}

// fileDraft is the loads of one file while it is being read.
type fileDraft struct {
	file        export.File
	report      *FileReport
	format      export.Format
	hasColumn   bool // of resource ids
	resources   bool // whether any row has one
	effective   bool
	endsMidLine bool

	drafts map[draftKey]*draft
	last   *draft
}

// draftOf returns the draft that a row belongs to.
func (f *fileDraft) draftOf(row *export.Row, ids *idSequence) (*draft, error) {
	f.resources = f.resources || row.Text[export.ResourceID] != ""
	key := draftKey{row.Text[export.AccountID], slot{row.Day, row.BillingPeriod}}
	if f.last == nil || f.last.key != key {
		f.last = f.drafts[key]
	}
	if f.last == nil {
		if len(f.drafts) == MaxAccountDays {
			return nil, fmt.Errorf("more than %d pairs of account and day in one file; split it by month", MaxAccountDays)
		}
		key.account = strings.Clone(key.account)
		f.last = &draft{load: load{ID: ids.next(), Day: row.Day, BillingPeriod: row.BillingPeriod}, key: key, folders: map[string]bool{}}
		f.drafts[key] = f.last
	}
	if f.last.magnitude > maxMagnitude {
		return nil, fmt.Errorf("the numbers of %s add up to more than 10^16, which cannot be summed exactly", key.day)
	}
	return f.last, nil
}

func (f *fileDraft) fingerprint() (sum uint64) {
	for _, d := range f.drafts {
		sum += d.Fingerprint * uint64(d.Day)
	}
	return sum
}

// sources returns what the file has for each account's month.
func (f *fileDraft) sources(now time.Time) map[monthKey]*source {
	sources, run, long, short := map[monthKey]*source{}, f.file.Run, map[*source]int{}, map[*source]int{}
	for _, key := range slices.SortedFunc(maps.Keys(f.drafts), func(a, b draftKey) int { return compareSlots(a.slot, b.slot) }) {
		d, month := f.drafts[key], monthKey{period.Month(key.day).From, key.account}
		if sources[month] == nil {
			sources[month] = &source{
				Name: f.file.Name, Format: f.format, ModifiedAt: f.file.Modified.UTC(), SeenAt: now.UTC(),
				General: !f.resources && (!f.hasColumn || f.format == export.Yandex || run.ID == ""), Resources: f.resources, Effective: f.effective,
				EndsMidLine: f.endsMidLine, Run: run.ID, Chunk: run.Chunk || run.Certain, CertainRun: run.Certain, Series: run.Series, report: f.report,
			}
		}
		s, l := sources[month], new(d.load)
		stated := cmp.Or(l.ExportedAt, run.At)
		l.source, l.ExportedAt, l.Folders, l.Totals = s, cmp.Or(stated, s.ModifiedAt).UTC(), slices.Sorted(maps.Keys(d.folders)), map[string]total{}
		for _, t := range d.totals {
			l.Totals[t.currency] = total{t.cost.Decimal(), t.credit.Decimal()}
		}
		s.Loads, s.Dated, s.Hourly = append(s.Loads, l), s.Dated || !stated.IsZero(), s.Hourly || d.hourly
		long[s], short[s] = long[s]+d.longUsage, short[s]+d.shortUsage
		s.Monthly = long[s] > 0 && long[s] >= short[s]
	}
	return sources
}
