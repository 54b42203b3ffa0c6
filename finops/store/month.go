package store

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/lists"
)

// DaySet holds days of one month: bit 0 is the first.
type DaySet uint32

// Month says what is stored of one account's calendar month. It is shared between calls; do not change it.
type Month struct {
	Account    string
	Days       period.Period
	Format     export.Format // Yandex if any of its rows are
	Currencies []string      // sorted

	Loaded       DaySet // the days that have data
	Early        DaySet // last exported while they were still running
	General      DaySet // with rows that cannot name their resource
	Detailed     DaySet // with rows that can
	NotAmortized DaySet // with rows that have no effective cost
	Converted    DaySet // with FOCUS rows of storage format 1, which gain it when they are loaded again
	Unmatched    DaySet // a replaced export has charges that the one in force lacks
	Outdated     DaySet // a newer version of their export no longer has them
	Held         DaySet // another export is held back
	damaged      DaySet

	// DownloadedAt is the export time of its oldest Yandex Cloud file of several days. Unlike a daily file, that is never rewritten.
	DownloadedAt time.Time

	exportedAt []int64 // for each day, in Unix seconds
	measures   measureSet

	id          uint64
	replaces    []uint64 // the earlier rows of the manifest for this month
	publishedAt time.Time
	stateHash   uint64

	build      uint64   // the id of its sums, and of the charges that spread its long rows
	loads      []uint64 // those in force
	billedIn   []int32  // the month of each one's invoice; empty if that is this month for all
	otherLoads []uint64 // those that are kept but not counted
	storedRows uint64   // the charges of loads and of build
	summedRows uint64   // those of them that count: a long row's shares, and not the row
	spread     bool     // whether it has long rows
}

type monthKey struct {
	first   Day
	account string
}

func (m *Month) key() monthKey { return monthKey{m.Days.From, m.Account} }

func compareKeys(a, b monthKey) int {
	return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.account, b.account))
}

// Set returns those of some days that are in the month.
func (m *Month) Set(days period.Period) DaySet {
	days = days.Within(m.Days)
	if days.Empty() {
		return 0
	}
	return DaySet(1<<days.Days()-1) << (days.From - m.Days.From)
}

// List returns the days of a set, in order.
func (m *Month) List(set DaySet) (days []Day) {
	for ; set != 0; set &= set - 1 {
		days = append(days, m.Days.From+Day(bits.TrailingZeros32(uint32(set))))
	}
	return days
}

// ExportedAt returns the time of the newest export of any day through last.
func (m *Month) ExportedAt(last Day) time.Time {
	if days := m.Days.Through(last).Days(); days > 0 {
		if newest := slices.Max(m.exportedAt[:days]); newest != 0 {
			return time.Unix(newest, 0).UTC()
		}
	}
	return time.Time{}
}

// summarize describes a resolved state. The ids and the counts of spread rows are filled in later.
func summarize(key monthKey, state *monthState) *Month {
	m := &Month{Account: key.account, Days: period.Month(key.first), Format: export.FOCUS}
	m.exportedAt = make([]int64, m.Days.Days())
	counted := state.loads(inForce)
	lastSpreadDay := period.DayOf(spreadUntil(m.Days, counted).Add(-time.Second))
	for _, l := range state.loads(anyLoad) {
		day := m.Set(period.Single(l.Day))
		switch {
		case l.InForce:
			m.count(l, period.Period{From: l.Day, To: max(l.Day, min(l.LongUntil, lastSpreadDay))})
			continue
		case l.Unmatched:
			m.Unmatched |= day
		case l.source.Hold != nil && !slices.ContainsFunc(counted, l.sameRows):
			m.Held |= day
		}
		m.otherLoads = append(m.otherLoads, l.ID)
	}
	m.General |= m.Loaded &^ m.Detailed
	for _, day := range m.List(m.Loaded) {
		if exportedEarly(day, time.Unix(m.exportedAt[day-m.Days.From], 0)) {
			m.Early |= m.Set(period.Single(day))
		}
	}
	if !slices.ContainsFunc(m.billedIn, func(month int32) bool { return Day(month) != key.first }) {
		m.billedIn = nil
	}
	m.Currencies, m.DownloadedAt = slices.Sorted(maps.Keys(totalsOf(counted))), oldestDownload(state)
	return m
}

// count takes in a load in force, which has rows on some days.
func (m *Month) count(l *load, days period.Period) {
	set, s := m.Set(days), l.source
	mark := func(sets *DaySet, applies bool) {
		if applies {
			*sets |= set
		}
	}
	m.Loaded |= set
	mark(&m.General, s.General)
	mark(&m.Detailed, s.Resources)
	mark(&m.NotAmortized, !s.Effective)
	mark(&m.Converted, s.Converted && s.Format == export.FOCUS)
	mark(&m.Outdated, l.Outdated)
	mark(&m.damaged, l.Lost)
	if s.Format == export.Yandex {
		m.Format = export.Yandex
	}
	for _, day := range m.List(set) {
		m.exportedAt[day-m.Days.From] = max(m.exportedAt[day-m.Days.From], l.ExportedAt.Unix())
	}
	if !l.Lost {
		m.loads, m.billedIn = append(m.loads, l.ID), append(m.billedIn, int32(l.billedIn()))
		m.storedRows, m.summedRows = m.storedRows+l.Rows, m.summedRows+l.Rows-l.LongRows
		m.measures, m.spread = m.measures|l.Measures, m.spread || l.LongRows > 0
	}
}

func oldestDownload(state *monthState) (oldest time.Time) {
	for _, s := range state.Sources {
		if counted := lists.Filter(s.Loads, inForce); s.Format == export.Yandex && len(counted) > 1 {
			if at := newestExport(counted); oldest.IsZero() || at.Before(oldest) {
				oldest = at
			}
		}
	}
	return oldest
}

func newestExport(loads []*load) (newest time.Time) {
	for _, l := range loads {
		if l.ExportedAt.After(newest) {
			newest = l.ExportedAt
		}
	}
	return newest
}

// chargeIDs returns the values of the column load in the month's charges.
func (m *Month) chargeIDs() []uint64 {
	if m.spread {
		return append(slices.Clip(m.loads), m.build)
	}
	return m.loads
}

// ids returns the ids of all the rows that the month needs.
func (m *Month) ids() []uint64 { return slices.Concat(m.loads, m.otherLoads, []uint64{m.build}) }
