package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"yclens/finops/period"
	"yclens/internal/clickhouse"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// Unwanted is an account's rows of some days.
type Unwanted struct {
	Account string
	Days    period.Period
	File    string // if not empty, only the rows that were loaded from this path
}

// Forgotten is what Forget removes.
type Forgotten struct {
	Account string            `json:"account"`
	Days    []Day             `json:"days"`
	Rows    uint64            `json:"rows"`
	Totals  map[string]string `json:"net_total"` // by currency, exact
	// SpreadUntil is the last day of the rows that begin on these days and span later ones. They go whole.
	SpreadUntil Day      `json:"spread_until,omitzero"`
	Files       []string `json:"files"`
	// Synced names the files with these days in the buckets and folders that have been synced, by bucket or folder.
	Synced map[string][]string `json:"synced,omitempty"`
}

// Forget takes an account's days out of the store, as if they had never been imported. With dryRun it only says what it would remove.
func (s *Store) Forget(ctx context.Context, what Unwanted, dryRun bool) (*Forgotten, error) {
	account, days := what.Account, what.Days
	snapshot, err := s.freshSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	months := lists.Filter(snapshot.Between(days), func(m *Month) bool { return m.Account == account })
	states, err := s.readStates(ctx, months)
	if err != nil {
		return nil, err
	}
	unwanted := func(l *load) bool { return days.Contains(l.Day) && (what.File == "" || l.source.Name == what.File) }
	var (
		loads []*load
		keys  []monthKey
	)
	for _, m := range months {
		loads, keys = append(loads, states[m.id].loads(unwanted)...), append(keys, m.key())
	}
	if len(loads) == 0 {
		return nil, nothingToForget(snapshot, what)
	}
	forgotten := describeForgotten(account, loads)
	synced, err := s.syncedFiles(ctx, "has(accounts, "+literal(account)+") OR empty(accounts)")
	if err != nil {
		return nil, err
	}
	synced = lists.Filter(synced, func(f syncedFile) bool { return f.has(account, forgotten.Days) })
	for i, f := range synced {
		if len(f.Accounts) > 0 && what.File == "" || slices.Contains(forgotten.Files, f.Name) {
			forgotten.Synced[f.Origin] = append(forgotten.Synced[f.Origin], f.Name)
		}
		synced[i].Stamp, synced[i].SeenAt = "", s.now().UnixNano()
	}
	if dryRun {
		return forgotten, nil
	}
	// The files are marked as unread first. If the rest then fails, the next sync only reads them once more.
	if err := clickhouse.InsertStructs(ctx, s.db, "billing_files", synced); err != nil {
		return nil, err
	}
	if _, err := s.update(ctx, s.newIDs(), keys, func(r *revision) { r.state.drop(unwanted) }); err != nil {
		return nil, err
	}
	defer s.awaitReaders(time.Now())
	_ = s.Sweep(ctx) // what is left now goes in a later sweep
	return forgotten, nil
}

func describeForgotten(account string, loads []*load) *Forgotten {
	files, counted := map[string]bool{}, lists.Filter(loads, inForce)
	var spreadUntil Day
	for _, l := range loads {
		files[l.source.Name], spreadUntil = true, max(spreadUntil, l.LongUntil)
	}
	return &Forgotten{
		Account: account, Days: daysOf(loads), Rows: rowsOf(counted), Totals: netTotals(counted),
		SpreadUntil: spreadUntil, Files: slices.Sorted(maps.Keys(files)), Synced: map[string][]string{},
	}
}

func nothingToForget(snapshot *Snapshot, what Unwanted) error {
	account := what.Account
	var accounts []string
	for _, m := range snapshot.Months {
		accounts = append(accounts, m.Account)
	}
	slices.Sort(accounts)
	switch accounts = slices.Compact(accounts); {
	case len(accounts) == 0:
		return errors.New("no billing data is loaded")
	case slices.Contains(accounts, account):
		return fmt.Errorf("account %s has no rows of those days, or none from that file; without --period and --file, this lists its days and files", account)
	}
	return fmt.Errorf("no loaded account has the id %q; the nearest are %s", account, op.Candidates(account, accounts))
}
