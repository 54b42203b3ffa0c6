// Package store keeps billing rows in ClickHouse and sums them exactly.
package store

import (
	"context"
	"errors"
	"time"

	"yclens/finops/export"
)

// Store is the billing store. It is safe for concurrent use, also by several processes.
type Store struct{}

// Load is one version of one billing account's day.
type Load struct {
	Account       string
	Day           Day
	BillingPeriod Day // FOCUS only: its first day. A FOCUS day has one load for each period that has rows of it.
	Format        export.Format
	PerResource   bool
	Source        string    // the file
	ExportedAt    time.Time // the greatest exported_at, else the file's modification time
	LoadedAt      time.Time
	Rows          uint64
	Folders       []string           // sorted ids, "" among them if there are account-wide rows
	Totals        map[string]Amounts // by currency, for the whole account: not for a caller limited to folders
}

// SyncStatus is how following the export last went. It is zero if nothing follows one.
type SyncStatus struct {
	CheckedAt time.Time // the last attempt
	ChangedAt time.Time // the modification time of the newest file
	Problem   string    // why the last attempt failed, fit to show to any caller; "" if it did not
}

// Snapshot is the store at one moment. All its queries see the same loads. Take one for each call; do not change it.
type Snapshot struct {
	Version string // the store's identity and state, for cache keys
	Loads   []Load // those in force, by day, account and billing period
	Sync    SyncStatus
}

var errPending = errors.New("the billing store is not connected")

// Snapshot returns the current state, for the price of one small query.
func (s *Store) Snapshot(ctx context.Context) (*Snapshot, error) { return nil, errPending }

// Between returns the loads in force for the days from..to.
func (s *Snapshot) Between(from, to Day) []Load { return nil }

// History returns every load of the days from..to that has been in force, oldest LoadedAt first. Each replaced the
// one before it with the same account, day and billing period; loads that changed no total may be left out.
func (s *Snapshot) History(from, to Day) []Load { return nil }

// Stalled says why the followed export is not to be trusted as current at now, or "" if it is or none is followed.
func (s *Snapshot) Stalled(now time.Time) string { return "" }

// Sum answers q from the smallest table that can.
func (s *Snapshot) Sum(ctx context.Context, q Query) (*Result, error) { return nil, errPending }

// Entry is an id with its latest name, which may be empty, and the days between which it was billed.
type Entry struct {
	ID, Name    string
	First, Last Day
}

// Dictionary is what a scope can see, over all loaded days. It is shared between calls; do not change it.
type Dictionary struct {
	Entries    map[Dimension][]Entry // Account, Cloud, Folder, Service and SKU, sorted by id, without the empty id
	LabelKeys  []string              // sorted
	Currencies []string              // sorted
}

// Name returns the latest name of an id, or "" if it has none.
func (d *Dictionary) Name(dimension Dimension, id string) string { return "" }

// Dictionary returns the ids, names and label keys in a scope. It is read once for each version and scope.
func (s *Snapshot) Dictionary(ctx context.Context, scope Scope) (*Dictionary, error) {
	return nil, errPending
}

// LabelValues returns the sorted values that a label key has in a scope.
func (s *Snapshot) LabelValues(ctx context.Context, scope Scope, key string) ([]string, error) {
	return nil, errPending
}

// ResourceInfo describes a billed resource as of its last day.
type ResourceInfo struct {
	Entry                           // only FOCUS exports name resources
	Account, Cloud, Folder, Service string
	Labels                          map[string]string
}

// ResourceQuery selects resources by IDs, else by Name, else by Containing.
type ResourceQuery struct {
	Scope      Scope
	Until      Day      // later days are ignored; zero for no limit
	IDs        []string // exact ids: the fast way
	Name       string   // an id or a name, in any letter case
	Containing string   // a part of an id or a name, in any letter case
	Limit      int      // zero for no limit
}

// Resources returns the matching resources, sorted by id.
func (s *Snapshot) Resources(ctx context.Context, q ResourceQuery) ([]ResourceInfo, error) {
	return nil, errPending
}
