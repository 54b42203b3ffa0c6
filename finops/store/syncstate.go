package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"yclens/finops/period"
	"yclens/internal/clickhouse"
)

// SyncStatus is how a sync last went.
type SyncStatus struct {
	OneOff     bool          // its source is not the configured one, so nothing may ever sync it again
	CheckedAt  time.Time     // the last attempt
	ChangedAt  time.Time     // the modification time of the newest file
	StaleAfter time.Duration // how long the export may stay unchanged
	Problem    string        // why the last attempt failed, fit to show to any caller; "" if it did not
}

// The ids of billing_sync.
const followedSync, oneOffSync = 0, 1

type syncRow struct {
	ID         uint8  `ch:"id"`
	CheckedAt  int64  `ch:"checked_at"`
	ChangedAt  int64  `ch:"changed_at"`
	StaleAfter int64  `ch:"stale_after"`
	Problem    string `ch:"problem"`
}

func (row syncRow) status() SyncStatus {
	return SyncStatus{row.ID == oneOffSync, fromNanos(row.CheckedAt), fromNanos(row.ChangedAt), time.Duration(row.StaleAfter), row.Problem}
}

// SetSyncStatus records an attempt to sync, for every process to report.
func (s *Store) SetSyncStatus(ctx context.Context, status SyncStatus) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	row := syncRow{followedSync, toNanos(status.CheckedAt), toNanos(status.ChangedAt), int64(status.StaleAfter), status.Problem}
	if status.OneOff {
		row.ID = oneOffSync
	}
	defer func() { s.awaitReaders(time.Now()) }()
	return clickhouse.InsertStructs(ctx, s.db, "billing_sync", []syncRow{row})
}

// Stalled says why the synced export is not to be trusted as current at now, or "" if it is or none is synced.
func (s *Snapshot) Stalled(now time.Time) string {
	const minute = "2006-01-02 15:04 UTC"
	status, oneOff := s.syncs[followedSync], s.syncs[oneOffSync]
	if status.CheckedAt.IsZero() || oneOff.CheckedAt.Sub(status.CheckedAt) > status.StaleAfter {
		status = oneOff
	}
	sinceCheck, changedSince := now.Sub(status.CheckedAt), s.manifest.publishedAt.Sub(status.CheckedAt)
	switch {
	case status.CheckedAt.IsZero(), changedSince > status.StaleAfter:
		return "" // files are loaded by hand
	case status.Problem != "" && status.OneOff && (changedSince > 0 || sinceCheck > status.StaleAfter):
		return "" // whoever ran it saw the error, and has dealt with it or moved on
	case status.Problem != "":
		return "billing sync is failing (" + status.Problem + "); recent days may be missing or out of date"
	case sinceCheck > status.StaleAfter:
		return "billing sync has stalled: it last ran at " + status.CheckedAt.Format(minute)
	case status.ChangedAt.IsZero():
		return "the billing export has stalled or not started: it has no files"
	case now.Sub(status.ChangedAt) > status.StaleAfter:
		return "the billing export has stalled: no file has changed since " + status.ChangedAt.Format(minute)
	}
	return ""
}

// syncedFile is a version of a file that sync has dealt with. One that was synced in format 1 has days but no accounts, and stands for any.
type syncedFile struct {
	Origin   string   `ch:"origin"`
	Name     string   `ch:"name"`
	Stamp    string   `ch:"stamp"`
	Accounts []string `ch:"accounts"`
	FirstDay int32    `ch:"first_day"`
	LastDay  int32    `ch:"last_day"`
	SeenAt   int64    `ch:"seen_at"`
}

func (f syncedFile) has(account string, days []Day) bool {
	own := period.Period{From: Day(f.FirstDay), To: Day(f.LastDay)}
	return (len(f.Accounts) == 0 || slices.Contains(f.Accounts, account)) && slices.ContainsFunc(days, own.Contains)
}

func (s *Store) syncedFiles(ctx context.Context, condition string) (files []syncedFile, err error) {
	query := "SELECT * FROM (SELECT * FROM billing_files ORDER BY origin, name, seen_at DESC LIMIT 1 BY origin, name) WHERE " + condition
	err = s.mendingRecords(ctx, func() error { return s.db.Select(ctx, &files, query) })
	return files, err
}

// Seen returns the stamps that MarkSeen recorded for the files of a bucket or folder, by name.
// A file has an empty stamp if it must be read again, because it has some of the given days, or days that were forgotten.
func (s *Store) Seen(ctx context.Context, origin string, again []AccountDays) (map[string]string, error) {
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	files, err := s.syncedFiles(ctx, "origin = "+literal(origin))
	stamps := map[string]string{}
	for _, f := range files {
		if stamps[f.Name] = f.Stamp; slices.ContainsFunc(again, func(d AccountDays) bool { return f.has(d.Account, d.Days) }) {
			stamps[f.Name] = ""
		}
	}
	return stamps, err
}

// MarkSeen records the stamps, by name, of the files that an import has dealt with for good. An archive counts once all its members do.
func (s *Store) MarkSeen(ctx context.Context, origin string, stamps map[string]string, report *Report) error {
	byName := map[string][]*FileReport{}
	for _, file := range report.Files {
		name := cmp.Or(file.archive, file.File)
		byName[name] = append(byName[name], file)
	}
	var rows []syncedFile
	for name, files := range byName {
		row := syncedFile{Origin: origin, Name: name, Stamp: stamps[name], SeenAt: s.now().UnixNano()}
		for _, file := range files {
			if file.Unfinished() {
				row.Stamp = ""
			}
			if file.Rows > 0 {
				row.Accounts = append(row.Accounts, file.accounts...)
				row.FirstDay, row.LastDay = min(cmp.Or(row.FirstDay, int32(file.First)), int32(file.First)), max(row.LastDay, int32(file.Last))
			}
		}
		if row.Stamp != "" || len(row.Accounts) > 0 {
			rows = append(rows, row)
		}
	}
	return clickhouse.InsertStructs(ctx, s.db, "billing_files", rows)
}
