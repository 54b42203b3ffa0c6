package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
)

// format1Load is a row of format 1's manifest: one version of one account's day. Times are Unix nanoseconds.
type format1Load struct {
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
	Generation    uint32            `ch:"generation"` // raised by --replace
	Fingerprint   uint64            `ch:"fingerprint"`
	Charges       uint64            `ch:"charges"`
	Folders       []string          `ch:"folders"`
	Currencies    []string          `ch:"currencies"`
	Totals        []decimal.Decimal `ch:"totals"` // cost, credit and its four kinds, for each currency in turn
}

// format1Measures is every number that format 1 kept. It does not say which of them are zero throughout.
const format1Measures = 1<<(export.Quantity+1) - 1

func (row *format1Load) load() *load {
	const totalsPerCurrency = 6
	l := &load{
		ID: row.ID, Day: Day(row.Day), BillingPeriod: Day(row.BillingPeriod), ExportedAt: fromNanos(row.ExportedAt), Rows: row.Charges,
		Fingerprint: row.Fingerprint, Folders: row.Folders, Totals: map[string]total{}, Measures: format1Measures, Hours: allHours,
	}
	for i, currency := range row.Currencies {
		totals := row.Totals[i*totalsPerCurrency:][:totalsPerCurrency]
		l.Totals[currency] = total{totals[0], totals[1]}
	}
	return l
}

func (row *format1Load) newerThan(other *format1Load) bool {
	return other == nil || cmp.Or(cmp.Compare(row.ExportedAt, other.ExportedAt), cmp.Compare(row.ModifiedAt, other.ModifiedAt),
		cmp.Compare(row.Charges, other.Charges), cmp.Compare(row.Fingerprint, other.Fingerprint)) > 0
}

// format1Day is the newest load of a day at each detail level.
type format1Day struct {
	generation        uint32
	general, detailed *format1Load
}

func (d format1Day) with(row *format1Load) format1Day {
	if row.Generation > d.generation {
		d = format1Day{generation: row.Generation}
	}
	switch {
	case row.Generation < d.generation:
	case row.PerResource && row.newerThan(d.detailed):
		d.detailed = row
	case !row.PerResource && row.newerThan(d.general):
		d.general = row
	}
	if d.general != nil && !d.general.newerThan(d.detailed) {
		d.general = nil
	}
	return d
}

// inForce is the newest load, except that detail beats a general export with the same totals.
func (d format1Day) inForce() *format1Load {
	if d.general == nil || d.detailed != nil && sameTotals([]*load{d.general.load()}, []*load{d.detailed.load()}) {
		return d.detailed
	}
	return d.general
}

// replayFormat1 returns the state that one account's loads of a month led to. They come in the order in which they were published.
func replayFormat1(rows []*format1Load) *monthState {
	state, days, counted := &monthState{}, map[slot]format1Day{}, map[slot]*load{}
	for i := 0; i < len(rows); {
		loadedAt, before := rows[i].LoadedAt, slices.Collect(maps.Values(counted))
		for ; i < len(rows) && rows[i].LoadedAt == loadedAt; i++ {
			at := slot{Day(rows[i].Day), Day(rows[i].BillingPeriod)}
			days[at] = days[at].with(rows[i])
			counted[at] = days[at].inForce().load()
		}
		state.Baselines = nextBaselines(state.Baselines, before, slices.Collect(maps.Values(counted)), fromNanos(loadedAt))
	}
	type version struct {
		name        string
		modifiedAt  int64
		perResource bool
	}
	sources := map[version]*source{}
	for _, at := range slices.SortedFunc(maps.Keys(days), compareSlots) {
		for _, row := range []*format1Load{days[at].detailed, days[at].general} {
			if row == nil {
				continue
			}
			v := version{row.Source, row.ModifiedAt, row.PerResource}
			if sources[v] == nil {
				sources[v] = &source{
					Name: row.Source, Format: export.Format(row.Format), ModifiedAt: fromNanos(row.ModifiedAt), SeenAt: fromNanos(row.LoadedAt),
					Dated: row.ExportedAt != row.ModifiedAt, General: !row.PerResource, Resources: row.PerResource, Converted: true,
				}
				state.Sources = append(state.Sources, sources[v])
			}
			l := row.load()
			l.source, l.InForce = sources[v], row == days[at].inForce()
			sources[v].Loads = append(sources[v].Loads, l)
		}
	}
	return state
}
