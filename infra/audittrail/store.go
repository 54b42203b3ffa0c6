package audittrail

import (
	"context"
	"strings"
	"time"

	"yclens/internal/clickhouse"
)

// Store holds the events. Several processes may use one at once.
type Store struct{ db *clickhouse.DB }

// New dials nothing.
func New(db *clickhouse.DB) *Store { return &Store{db} }

const eventsTable, filesTable, syncTable = "trail_events", "trail_files", "trail_sync"

const (
	eventColumns = "id, request_id, time, service, name, action, status, error_code, cloud, folder, object, resource_id, resource_name, " +
		"subject_id, subject_name, impersonator_id, impersonator_name"
	// eventKey is the same for the copies of an event that come from several files or trails.
	eventKey = "folder, time, resource_id, name, status, id"
	moment   = "fromUnixTimestamp64Milli(toInt64(?))"
)

func (s *Store) migrate(ctx context.Context) error { return s.db.Migrate(ctx, "trails", createTables) }

func createTables(l clickhouse.Layout) []string {
	return l.Create(
		clickhouse.Table{
			Name: eventsTable,
			Columns: `id String, request_id String, time DateTime64(3, 'UTC') CODEC(Delta, ZSTD), service LowCardinality(String), name LowCardinality(String),
				action LowCardinality(String), status LowCardinality(String), error_code UInt32, cloud LowCardinality(String), folder LowCardinality(String),
				object LowCardinality(String), resource_id String, resource_name String, subject_id String, subject_name String,
				impersonator_id String, impersonator_name String`,
			Engine:  "ReplacingMergeTree",
			Clauses: "ORDER BY (" + eventKey + ")",
			ShardBy: "cityHash64(id)",
		},
		// A version is a hash of a file's name and stamp.
		clickhouse.Table{Name: filesTable, Columns: "version UInt64", Engine: "ReplacingMergeTree", Clauses: "ORDER BY version", ShardBy: "version"},
		clickhouse.Table{
			Name:    syncTable,
			Columns: "id UInt8, checked_at DateTime64(3, 'UTC'), stale_after Int64, failed Bool",
			Engine:  "ReplacingMergeTree(checked_at)", Clauses: "ORDER BY id", ShardBy: "id",
		})
}

// A Query selects operations in some places. Each other field that is set narrows it.
type Query struct {
	// Folders may hold the empty id, for the events that name no folder.
	Folders     []string
	ResourceIDs []string
	// Called matches a resource's id or name, in any letter case.
	Called       string
	Action       Action
	Since, Until time.Time
	// Limit is the most events to read, the newest first.
	Limit int
}

func (q Query) conditions() (string, []any) {
	conditions, args := []string{"folder IN ?"}, []any{q.Folders}
	add := func(applies bool, condition string, value any) {
		if applies {
			conditions, args = append(conditions, condition), append(args, value)
		}
	}
	add(len(q.ResourceIDs) > 0, "resource_id IN ?", q.ResourceIDs)
	add(q.Called != "", "has([lowerUTF8(resource_id), lowerUTF8(resource_name)], ?)", strings.ToLower(q.Called))
	add(q.Action != "", "action = ?", string(q.Action))
	add(!q.Since.IsZero(), "time >= "+moment, q.Since.UnixMilli())
	add(!q.Until.IsZero(), "time < "+moment, q.Until.Add(longestOperation).UnixMilli()) // to learn how the last ones ended
	return strings.Join(conditions, " AND "), args
}

// Operations returns the operations that match, oldest first, and some that follow Until. whole is false if there were more events than the limit.
func (s *Store) Operations(ctx context.Context, q Query) (found []*Operation, whole bool, err error) {
	if len(q.Folders) == 0 {
		return nil, true, nil
	}
	if err := s.migrate(ctx); err != nil {
		return nil, false, err
	}
	var events []Event
	where, args := q.conditions()
	err = s.db.Select(ctx, &events, "SELECT "+eventColumns+" FROM "+eventsTable+" WHERE "+where+" ORDER BY time DESC LIMIT 1 BY "+eventKey+" LIMIT ?", append(args, q.Limit+1)...)
	return operationsOf(events), len(events) <= q.Limit, err
}

// A Span is the time from a folder's first loaded event to its last.
type Span struct {
	Folder string    `ch:"folder"`
	First  time.Time `ch:"first"`
	Last   time.Time `ch:"last"`
}

// SyncStatus is how the last sync of the configured source went. It is zero if there was none.
type SyncStatus struct {
	ID         uint8     `ch:"id"`
	CheckedAt  time.Time `ch:"checked_at"`
	StaleAfter int64     `ch:"stale_after"` // in nanoseconds
	Failed     bool      `ch:"failed"`
}

// IsCurrent reports whether new events are being loaded at now.
func (s SyncStatus) IsCurrent(now time.Time) bool {
	return !s.Failed && now.Sub(s.CheckedAt) < time.Duration(s.StaleAfter)
}

// Coverage returns the spans of those of the folders that have events, and the status of the sync.
func (s *Store) Coverage(ctx context.Context, folders []string) (spans []Span, status SyncStatus, err error) {
	if err := s.migrate(ctx); err != nil || len(folders) == 0 {
		return nil, status, err
	}
	if err := s.db.Select(ctx, &spans, "SELECT folder, min(time) AS first, max(time) AS last FROM "+eventsTable+" WHERE folder IN ? GROUP BY folder", folders); err != nil {
		return nil, status, err
	}
	var last []SyncStatus
	if err = s.db.Select(ctx, &last, "SELECT * FROM "+syncTable+" ORDER BY checked_at DESC LIMIT 1"); len(last) > 0 {
		status = last[0]
	}
	return spans, status, err
}

// Expire deletes the events from before cutoff.
func (s *Store) Expire(ctx context.Context, cutoff time.Time) error {
	return s.deleteWhere(ctx, "time < "+moment, cutoff.UnixMilli())
}

// Forget deletes the events with these ids.
func (s *Store) Forget(ctx context.Context, ids []string) error {
	return s.deleteWhere(ctx, "id IN ?", ids)
}

func (s *Store) deleteWhere(ctx context.Context, condition string, value any) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	var count uint64
	if err := s.db.QueryRow(ctx, "SELECT count() FROM "+eventsTable+" WHERE "+condition, value).Scan(&count); err != nil || count == 0 {
		return err
	}
	return s.db.ExecEach(ctx, "ALTER TABLE "+s.db.Local(eventsTable)+" DELETE WHERE "+condition+" SETTINGS mutations_sync = 1", value)
}
