package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// SyncStatus is how following the export last went. It is zero if nothing follows one.
type SyncStatus struct {
	CheckedAt  time.Time     // the last attempt
	ChangedAt  time.Time     // the modification time of the newest file
	StaleAfter time.Duration // how long the export may stay unchanged
	Problem    string        // why the last attempt failed, fit to show to any caller; "" if it did not
}

type syncRow struct {
	ID         uint8  `ch:"id"`
	CheckedAt  int64  `ch:"checked_at"`
	ChangedAt  int64  `ch:"changed_at"`
	StaleAfter int64  `ch:"stale_after"`
	Problem    string `ch:"problem"`
}

func (row syncRow) status() SyncStatus {
	return SyncStatus{fromNanos(row.CheckedAt), fromNanos(row.ChangedAt), time.Duration(row.StaleAfter), row.Problem}
}

// SetSyncStatus records an attempt to follow the export, for every process to report.
func (s *Store) SetSyncStatus(ctx context.Context, status SyncStatus) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	err := insertStructs(ctx, s.db, "billing_sync", []syncRow{{
		CheckedAt: toNanos(status.CheckedAt), ChangedAt: toNanos(status.ChangedAt),
		StaleAfter: int64(status.StaleAfter), Problem: status.Problem,
	}})
	s.outlastLeases(time.Now())
	return err
}

// Stalled says why the followed export is not to be trusted as current at now, or "" if it is or none is followed.
func (s *Snapshot) Stalled(now time.Time) string {
	const minute = "2006-01-02 15:04 UTC"
	status := s.Sync
	if status.CheckedAt.IsZero() {
		return ""
	}
	if all := s.manifest.all; len(all) > 0 && all[len(all)-1].LoadedAt.Sub(status.CheckedAt) > status.StaleAfter {
		return "" // files are loaded by hand now
	}
	switch {
	case status.Problem != "":
		return "billing sync is failing (" + status.Problem + "); recent days may be missing or out of date"
	case now.Sub(status.CheckedAt) > status.StaleAfter:
		return "billing sync has stalled: it last ran at " + status.CheckedAt.Format(minute)
	case status.ChangedAt.IsZero():
		return "the billing export has stalled or not started: it has no files"
	case now.Sub(status.ChangedAt) > status.StaleAfter:
		return "the billing export has stalled: no file has changed since " + status.ChangedAt.Format(minute)
	}
	return ""
}

type objectRow struct {
	Origin string `ch:"origin"`
	Name   string `ch:"name"`
	Stamp  string `ch:"stamp"`
	SeenAt int64  `ch:"seen_at"`
}

// Seen returns the stamps that MarkSeen recorded for the files of a bucket or folder, by name.
func (s *Store) Seen(ctx context.Context, origin string) (map[string]string, error) {
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	stamps := map[string]string{}
	query := "SELECT name, argMax(stamp, seen_at) FROM billing_objects WHERE origin = " + literal(origin) + " GROUP BY name"
	return stamps, s.scanEach(ctx, query, func(rows driver.Rows) error {
		var name, stamp string
		err := rows.Scan(&name, &stamp)
		stamps[name] = stamp
		return err
	})
}

// MarkSeen records that these versions of files have been dealt with.
func (s *Store) MarkSeen(ctx context.Context, origin string, stamps map[string]string) error {
	var rows []objectRow
	for name, stamp := range stamps {
		rows = append(rows, objectRow{origin, name, stamp, s.now().UnixNano()})
	}
	return insertStructs(ctx, s.db, "billing_objects", rows)
}
