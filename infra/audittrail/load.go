package audittrail

import (
	"context"
	"errors"
	"hash/fnv"
	"iter"
	"log/slog"
	"slices"
	"time"

	"yclens/internal/clickhouse"
	"yclens/internal/feed"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// Report is the result of an import or a sync.
type Report struct {
	Loaded    int `json:"loaded"`    // files
	Unchanged int `json:"unchanged"` // files that an earlier sync loaded
	Skipped   int `json:"skipped"`   // files that are not named as trail files are
	// Refused counts the bad files, of which nothing was loaded. Refusals has the first of them.
	Refused  int       `json:"refused"`
	Refusals []Refusal `json:"refusals,omitempty"`
	// Events counts those that report a change, repeats included, and Ignored the others.
	Events  int       `json:"events"`
	Ignored int       `json:"ignored"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
}

// A Refusal says why a file was not loaded.
type Refusal struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// These bound the memory of a load, whatever the number and size of the files.
const (
	maxRefusals   = 100
	filesInStep   = 500
	filesAtOnce   = 4
	eventsInBatch = 10_000
)

// Import loads files. An event that is loaded again is stored once, so files may overlap and come in any order.
// A bad file is refused whole, and is no error: the report has it. With an error, the report says what was loaded before it.
func (s *Store) Import(ctx context.Context, files iter.Seq2[feed.File, error]) (*Report, error) {
	return (&loader{store: s}).load(ctx, files)
}

// Sync imports the files of a feed that are new or changed. With a positive staleAfter, it records how that went, for replies to report.
func (s *Store) Sync(ctx context.Context, from *feed.Feed, staleAfter time.Duration) (*Report, error) {
	report, err := (&loader{store: s, onlyChanged: true}).load(ctx, from.Files(ctx))
	if staleAfter > 0 && ctx.Err() == nil {
		status := SyncStatus{CheckedAt: time.Now(), StaleAfter: int64(staleAfter), Failed: err != nil || report.Refused > 0 || report.Loaded+report.Unchanged == 0}
		if failure := clickhouse.InsertStructs(ctx, s.db, syncTable, []SyncStatus{status}); err == nil {
			err = failure
		}
	}
	return report, err
}

// Follow syncs on schedule, until ctx ends.
func (s *Store) Follow(ctx context.Context, from *feed.Feed, staleAfter time.Duration, log *slog.Logger) {
	from.Follow(ctx, func(ctx context.Context) bool {
		report, err := s.Sync(ctx, from, staleAfter)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			log.Error("trails sync failed", "error", err)
		case report.Refused > 0:
			log.Error("trails sync refused files", "count", report.Refused, "first", report.Refusals[0].File, "reason", report.Refusals[0].Reason)
		}
		return err == nil
	})
}

type loader struct {
	store       *Store
	onlyChanged bool
	report      Report
	pending     []Event
}

func (l *loader) load(ctx context.Context, files iter.Seq2[feed.File, error]) (*Report, error) {
	if err := l.store.migrate(ctx); err != nil {
		return &l.report, err
	}
	var step []feed.File
	for file, err := range files {
		if err != nil {
			return &l.report, errors.Join(err, l.loadStep(ctx, step))
		}
		if !isTrailFile(file) {
			l.report.Skipped++
		} else if step = append(step, file); len(step) == filesInStep {
			if err := l.loadStep(ctx, step); err != nil {
				return &l.report, err
			}
			step = nil
		}
	}
	return &l.report, l.loadStep(ctx, step)
}

type fileVersion struct {
	Hash uint64 `ch:"version"`
}

func versionOf(file feed.File) fileVersion {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(op.Key(file.Name, file.Stamp)))
	return fileVersion{hash.Sum64()}
}

// loadStep stores the events of some files, and only then marks the files as synced.
func (l *loader) loadStep(ctx context.Context, files []feed.File) error {
	if l.onlyChanged && len(files) > 0 {
		var synced []fileVersion
		hashes := lists.Map(files, func(file feed.File) uint64 { return versionOf(file).Hash })
		if err := l.store.db.Select(ctx, &synced, "SELECT version FROM "+filesTable+" WHERE version IN ?", hashes); err != nil {
			return err
		}
		changed := lists.Filter(files, func(file feed.File) bool { return !slices.Contains(synced, versionOf(file)) })
		l.report.Unchanged, files = l.report.Unchanged+len(files)-len(changed), changed
	}
	var loaded []fileVersion
	for some := range slices.Chunk(files, filesAtOnce) {
		checked := make([]checkedFile, len(some))
		parallel.Each(len(some), func(i int) { checked[i] = check(ctx, some[i]) })
		for i, file := range some {
			if err := l.add(ctx, file, &checked[i]); err != nil {
				return err
			}
			if checked[i].err == nil && l.onlyChanged {
				loaded = append(loaded, versionOf(file))
			}
		}
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	return clickhouse.InsertStructs(ctx, l.store.db, filesTable, loaded)
}

// A checkedFile has been read to its end. It holds its events if they fit one batch.
type checkedFile struct {
	events         []Event
	count, ignored int
	err            error
}

func check(ctx context.Context, file feed.File) (c checkedFile) {
	c.err = readFile(ctx, file, func(e Event, isChange bool) error {
		if !isChange {
			c.ignored++
		} else if c.count++; c.count <= eventsInBatch {
			c.events = append(c.events, e)
		}
		return nil
	})
	return c
}

// add takes a file's events if the whole file is sound. A large one is read a second time for that.
func (l *loader) add(ctx context.Context, file feed.File, c *checkedFile) (storeErr error) {
	switch {
	case c.err != nil:
	case c.count == len(c.events):
		for i := 0; i < len(c.events) && storeErr == nil; i++ {
			storeErr = l.take(ctx, c.events[i])
		}
	default:
		c.err = readFile(ctx, file, func(e Event, isChange bool) error {
			if isChange {
				storeErr = l.take(ctx, e)
			}
			return storeErr
		})
	}
	switch {
	case storeErr != nil || ctx.Err() != nil:
		return errors.Join(storeErr, ctx.Err())
	case c.err == nil:
		l.report.Loaded, l.report.Ignored = l.report.Loaded+1, l.report.Ignored+c.ignored
	default:
		if l.report.Refused++; l.report.Refused <= maxRefusals {
			l.report.Refusals = append(l.report.Refusals, Refusal{file.Name, c.err.Error()})
		}
	}
	return nil
}

func (l *loader) take(ctx context.Context, e Event) error {
	r := &l.report
	if r.Events++; r.First.IsZero() || e.Time.Before(r.First) {
		r.First = e.Time
	}
	if e.Time.After(r.Last) {
		r.Last = e.Time
	}
	if l.pending = append(l.pending, e); len(l.pending) < eventsInBatch {
		return nil
	}
	return l.flush(ctx)
}

func (l *loader) flush(ctx context.Context) error {
	events := l.pending
	l.pending = l.pending[:0]
	return clickhouse.InsertStructs(ctx, l.store.db, eventsTable, events)
}
