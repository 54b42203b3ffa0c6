package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/lists"
)

// manifestCopies is how many times each row of the manifest is stored.
const manifestCopies = 2

// manifest is what follows from one state of the manifest table. Snapshots of that state share it.
type manifest struct {
	digest  digest
	version string
	// all has every stored row of each month, and current those that no other replaces, both oldest first.
	// A month has several current rows if two importers changed it at once.
	all, current map[monthKey][]*Month
	months       []*Month   // the current row of each month that has loads, by month and account
	conflicts    []monthKey // the months whose current rows differ
	publishedAt  time.Time  // of the newest row

	mu           sync.Mutex
	dictionaries map[string]*Dictionary // by scope
	values       sync.Map               // of labels and defined dimensions, by scope and dimension
	ledgers      sync.Map               // of commitments, by monthKey
}

// digest changes whenever the manifest does.
type digest struct{ count, ids uint64 }

func (s *Store) readManifest(ctx context.Context, at digest) (*manifest, error) {
	m := &manifest{digest: at, all: map[monthKey][]*Month{}, current: map[monthKey][]*Month{}, dictionaries: map[string]*Dictionary{}}
	replaced := map[uint64]bool{}
	query := `SELECT id, replaces, published_at, account, first_day, format, currencies, exported_at, downloaded_at, day_sets, measures,
		build, loads, billed_in, other_loads, stored_rows, summed_rows, spread, state_hash FROM ` + monthsTable + " LIMIT 1 BY id"
	err := s.scanEach(ctx, query, func(rows driver.Rows) error {
		var r monthRow
		if err := rows.Scan(&r.ID, &r.Replaces, &r.PublishedAt, &r.Account, &r.FirstDay, &r.Format, &r.Currencies, &r.ExportedAt, &r.DownloadedAt,
			&r.DaySets, &r.Measures, &r.Build, &r.Loads, &r.BilledIn, &r.OtherLoads, &r.StoredRows, &r.SummedRows, &r.Spread, &r.StateHash); err != nil {
			return err
		}
		month := r.month()
		m.all[month.key()] = append(m.all[month.key()], month)
		for _, id := range r.Replaces {
			replaced[id] = true
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var ids uint64
	for _, key := range slices.SortedFunc(maps.Keys(m.all), compareKeys) {
		slices.SortFunc(m.all[key], func(a, b *Month) int { return cmp.Or(a.publishedAt.Compare(b.publishedAt), cmp.Compare(a.id, b.id)) })
		current := lists.Filter(m.all[key], func(month *Month) bool { return !replaced[month.id] })
		newest := current[len(current)-1]
		if slices.ContainsFunc(current, func(month *Month) bool { return month.stateHash != newest.stateHash }) {
			m.conflicts = append(m.conflicts, key)
		}
		if newest.Loaded|newest.Held != 0 {
			m.months, ids = append(m.months, newest), ids+newest.id
		}
		if m.current[key] = current; newest.publishedAt.After(m.publishedAt) {
			m.publishedAt = newest.publishedAt
		}
	}
	m.version = fmt.Sprintf("%s/%d-%x", s.db.Identity(), len(m.months), ids)
	return m, nil
}

// readStates returns the state of each of some rows of the manifest, by id.
func (s *Store) readStates(ctx context.Context, months []*Month) (map[uint64]*monthState, error) {
	states := map[uint64]*monthState{}
	if len(months) == 0 {
		return states, nil
	}
	query := fmt.Sprintf("SELECT id, state FROM %s WHERE %s LIMIT 1 BY id", monthsTable, hasID("id", monthIDs(months)))
	scan := func(rows driver.Rows) error {
		var (
			id      uint64
			encoded string
		)
		state := &monthState{}
		if err := cmp.Or(rows.Scan(&id, &encoded), json.Unmarshal([]byte(encoded), state)); err != nil {
			return err
		}
		for _, source := range state.Sources {
			for _, l := range source.Loads {
				l.source = source
			}
		}
		states[id] = state
		return nil
	}
	err := s.mendingRecords(ctx, func() error { return s.scanEach(ctx, query, scan) })
	if err == nil && len(states) != len(months) {
		err = errStale
	}
	return states, err
}

func monthIDs(months []*Month) []uint64 {
	ids := make([]uint64, len(months))
	for i, m := range months {
		ids[i] = m.id
	}
	return ids
}

// monthRow is a Month and its state as the manifest keeps them. Single times are Unix nanoseconds.
type monthRow struct {
	Copy         uint8    `ch:"copy"`
	ID           uint64   `ch:"id"`
	Replaces     []uint64 `ch:"replaces"`
	PublishedAt  int64    `ch:"published_at"`
	Account      string   `ch:"account"`
	FirstDay     int32    `ch:"first_day"`
	Format       string   `ch:"format"`
	Currencies   []string `ch:"currencies"`
	ExportedAt   []int64  `ch:"exported_at"`
	DownloadedAt int64    `ch:"downloaded_at"`
	DaySets      []uint32 `ch:"day_sets"`
	Measures     uint32   `ch:"measures"`
	Build        uint64   `ch:"build"`
	Loads        []uint64 `ch:"loads"`
	BilledIn     []int32  `ch:"billed_in"`
	OtherLoads   []uint64 `ch:"other_loads"`
	StoredRows   uint64   `ch:"stored_rows"`
	SummedRows   uint64   `ch:"summed_rows"`
	Spread       bool     `ch:"spread"`
	StateHash    uint64   `ch:"state_hash"`
	State        string   `ch:"state"`
}

// daySets lists the month's sets in their stored order.
func (m *Month) daySets() []*DaySet {
	return []*DaySet{&m.Loaded, &m.Early, &m.General, &m.Detailed, &m.NotAmortized, &m.Converted, &m.Unmatched, &m.Outdated, &m.Held, &m.damaged}
}

func (m *Month) row(state string) monthRow {
	row := monthRow{
		ID: m.id, Replaces: m.replaces, PublishedAt: toNanos(m.publishedAt), Account: m.Account, FirstDay: int32(m.Days.From),
		Format: string(m.Format), Currencies: m.Currencies, ExportedAt: m.exportedAt, DownloadedAt: toNanos(m.DownloadedAt),
		Measures: uint32(m.measures), Build: m.build, Loads: m.loads, BilledIn: m.billedIn, OtherLoads: m.otherLoads,
		StoredRows: m.storedRows, SummedRows: m.summedRows, Spread: m.spread, StateHash: m.stateHash, State: state,
	}
	for _, set := range m.daySets() {
		row.DaySets = append(row.DaySets, uint32(*set))
	}
	return row
}

func (r *monthRow) month() *Month {
	m := &Month{
		id: r.ID, replaces: r.Replaces, publishedAt: fromNanos(r.PublishedAt), Account: r.Account, Days: period.Month(Day(r.FirstDay)),
		Format: export.Format(r.Format), Currencies: r.Currencies, exportedAt: r.ExportedAt, DownloadedAt: fromNanos(r.DownloadedAt),
		measures: measureSet(r.Measures), build: r.Build, loads: r.Loads, billedIn: r.BilledIn, otherLoads: r.OtherLoads,
		storedRows: r.StoredRows, summedRows: r.SummedRows, spread: r.Spread, stateHash: r.StateHash,
	}
	for i, set := range m.daySets() {
		*set = DaySet(r.DaySets[i])
	}
	return m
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
