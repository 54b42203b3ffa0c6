package store

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/finops/period"
)

// The types of this file are stored as JSON in the manifest, so their tags are a part of the storage format.

// A monthState is all that the store knows of one account's month.
type monthState struct {
	Sources []*source `json:"sources"`
	// Baselines are what restatements are measured from, by the first day of the month that the rows are billed in.
	Baselines []baseline `json:"baselines,omitempty"`
}

// A source is what one version of one file has for the month.
type source struct {
	Name        string        `json:"name"`
	Format      export.Format `json:"format"`
	ModifiedAt  time.Time     `json:"modified_at"`
	SeenAt      time.Time     `json:"seen_at"`                 // when this version was first read
	Dated       bool          `json:"dated,omitempty"`         // its export time is stated, and not taken from ModifiedAt
	General     bool          `json:"general,omitempty"`       // it sums charges over resources
	Resources   bool          `json:"resources,omitempty"`     // some of its rows name a resource
	Hourly      bool          `json:"hourly,omitempty"`        // it has rows that are shorter than a day
	Monthly     bool          `json:"monthly,omitempty"`       // most of its usage rows span several days
	EndsMidLine bool          `json:"ends_mid_line,omitempty"` // its last row may be cut short
	Effective   bool          `json:"effective,omitempty"`     // it has EffectiveCost
	Converted   bool          `json:"converted,omitempty"`     // it was stored in format 1, with no time of day
	Run         string        `json:"run,omitempty"`           // as export.Run.ID
	Chunk       bool          `json:"chunk,omitempty"`         // it is numbered or listed as a chunk of its run
	CertainRun  bool          `json:"certain_run,omitempty"`   // as export.Run.Certain
	Series      string        `json:"series,omitempty"`        // as export.Run.Series
	Hold        *hold         `json:"hold,omitempty"`
	Loads       []*load       `json:"loads"`

	report  *FileReport // set if the current import has read it
	trusted bool        // an administrator has said that what it lacks is rightly gone
	forced  bool        // an administrator has put it in force, whatever its age
	known   bool        // the store had a file of its name before the current import
	settled bool        // it was held back, and has stayed unchanged for settlingTime
}

// A hold says why a source is stored but not in force.
type hold struct {
	Reason string `json:"reason"`
	// Rewrite marks a new version of a stored file, which may only be half written. It counts once it has settled.
	Rewrite bool `json:"rewrite,omitempty"`
}

// A load is the rows that a source has for one day of one billing period.
type load struct {
	ID            uint64           `json:"id"`
	Day           Day              `json:"day"`
	BillingPeriod Day              `json:"billing_period,omitzero"` // FOCUS only: its first day
	ExportedAt    time.Time        `json:"exported_at"`
	Rows          uint64           `json:"rows"`
	Fingerprint   uint64           `json:"fingerprint"` // of its rows, in any order
	Folders       []string         `json:"folders"`     // sorted ids, "" among them if there are account-wide rows
	Totals        map[string]total `json:"totals"`      // by currency
	Measures      measureSet       `json:"measures"`
	Hours         uint32           `json:"hours,omitempty"`     // a bit for each hour of the day that its ordinary rows cover
	LongRows      uint64           `json:"long_rows,omitempty"` // those that span several days, and are spread over them
	LongUntil     Day              `json:"long_until,omitzero"` // the last day that they span
	InForce       bool             `json:"in_force,omitempty"`  // it is counted
	Unmatched     bool             `json:"unmatched,omitempty"` // it is not counted, and has charges that the loads in force lack
	Outdated      bool             `json:"outdated,omitempty"`  // it is counted, though a newer version of its export no longer has its day
	Lost          bool             `json:"lost,omitempty"`      // ClickHouse no longer has all its rows

	source *source
}

type total struct {
	Cost   decimal.Decimal `json:"cost"`
	Credit decimal.Decimal `json:"credit"`
}

// A slot is what loads compete for: one day of one billing period, so that October's file can add a row to 30 September.
type slot struct{ day, billingPeriod Day }

func (l *load) slot() slot { return slot{l.Day, l.BillingPeriod} }

func compareSlots(a, b slot) int {
	return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.billingPeriod, b.billingPeriod))
}

// billedIn returns the first day of the month whose invoice has the load.
func (l *load) billedIn() Day {
	if l.BillingPeriod == 0 {
		return period.Month(l.Day).From
	}
	return period.Month(l.BillingPeriod + 1).From // a period that starts at a local midnight starts a day early in UTC
}

func (l *load) sameRows(other *load) bool {
	return l.slot() == other.slot() && l.Rows == other.Rows && l.Fingerprint == other.Fingerprint
}

// exportedEarly reports whether a day was still running at the time of its export.
func exportedEarly(day Day, exportedAt time.Time) bool {
	left := period.End(day).Sub(exportedAt)
	return left > 0 && left <= 24*time.Hour
}

func (s *source) loadIn(at slot) *load {
	if i, ok := slices.BinarySearchFunc(s.Loads, at, func(l *load, at slot) int { return compareSlots(l.slot(), at) }); ok {
		return s.Loads[i]
	}
	return nil
}

func (s *source) days() period.Period {
	return period.Period{From: s.Loads[0].Day, To: s.Loads[len(s.Loads)-1].Day}
}

// within reports whether other has the very same rows on each of the source's days.
func (s *source) within(other *source) bool {
	return !slices.ContainsFunc(s.Loads, func(l *load) bool {
		twin := other.loadIn(l.slot())
		return twin == nil || !twin.sameRows(l)
	})
}

// sameFile reports whether two sources have one path. Format 1 named the parts of an export together.
func sameFile(a, b *source) bool {
	names := func(joined, one *source) bool {
		return joined.Converted && slices.Contains(strings.Split(joined.Name, " + "), one.Name)
	}
	return a.Name == b.Name || names(a, b) || names(b, a)
}

// inOneRun reports whether two files look like chunks of one run.
func inOneRun(a, b *source) bool { return a.Chunk && b.Chunk && a.Run == b.Run }

// rewrites reports whether two versions come from one export, and not from two that happen to share charges.
func rewrites(a, b *source) bool {
	name := func(s *source) string { return strings.TrimSuffix(path.Base(s.Name), ".gz") }
	return sameFile(a, b) || name(a) == name(b) || a.Series != "" && a.Series == b.Series
}

// loads returns the state's loads that pass a test.
func (m *monthState) loads(keep func(*load) bool) (loads []*load) {
	for _, s := range m.Sources {
		for _, l := range s.Loads {
			if keep(l) {
				loads = append(loads, l)
			}
		}
	}
	return loads
}

func anyLoad(*load) bool   { return true }
func inForce(l *load) bool { return l.InForce }

// drop removes loads, and the sources that are left with none.
func (m *monthState) drop(unwanted func(*load) bool) {
	for _, s := range m.Sources {
		s.Loads = slices.DeleteFunc(s.Loads, unwanted)
	}
	m.Sources = slices.DeleteFunc(m.Sources, func(s *source) bool { return len(s.Loads) == 0 })
}

func bySlot(loads []*load) map[slot][]*load {
	slots := map[slot][]*load{}
	for _, l := range loads {
		slots[l.slot()] = append(slots[l.slot()], l)
	}
	return slots
}

func rowsOf(loads []*load) (rows uint64) {
	for _, l := range loads {
		rows += l.Rows
	}
	return rows
}

func idsOf(loads []*load) []uint64 {
	ids := make([]uint64, len(loads))
	for i, l := range loads {
		ids[i] = l.ID
	}
	return ids
}

func foldersOf(loads []*load) (folders []string) {
	for _, l := range loads {
		folders = append(folders, l.Folders...)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func totalsOf(loads []*load) map[string]total {
	totals := map[string]total{}
	for _, l := range loads {
		for currency, t := range l.Totals {
			totals[currency] = total{totals[currency].Cost.Add(t.Cost), totals[currency].Credit.Add(t.Credit)}
		}
	}
	return totals
}

func (t total) net() decimal.Decimal { return t.Cost.Add(t.Credit) }
