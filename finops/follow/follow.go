// Package follow keeps the billing store in step with an export in a bucket or a folder.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/finops/store"
	"yclens/internal/feed"
)

// object is a file of the export, with a stamp that changes when it does.
type object struct {
	export.File
	stamp string
}

// Follower loads the files of an export as they appear and change. Several may follow one export into one store.
type Follower struct {
	config Config
	store  *store.Store
	feed   *feed.Feed
	// scheduled says that nobody is there to read its errors.
	scheduled bool
}

// New prepares to follow config's source, and dials nothing.
func New(config Config, into *store.Store) (*Follower, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if config.Source == "" {
		return nil, errors.New("no export to follow: name s3://BUCKET/PREFIX or a folder, or set billing.source in the config")
	}
	from, err := feed.Open(config.Config)
	if err != nil {
		return nil, fmt.Errorf("billing: %w", err)
	}
	config.Source = from.Source
	return &Follower{config: config, store: into, feed: from}, nil
}

func (f *Follower) list(ctx context.Context) (objects []object, err error) {
	for file, err := range f.feed.Files(ctx) {
		if err != nil {
			return nil, err
		}
		objects = append(objects, object{export.FileOf(file), file.Stamp})
	}
	return objects, nil
}

// Check lists the export without loading anything, and returns how many files it has.
func (f *Follower) Check(ctx context.Context) (int, error) {
	objects, err := f.list(ctx)
	return len(objects), err
}

// Report is the result of one look at the export.
type Report struct {
	Listed int `json:"listed"` // files in the export; those that are not in Files had not changed
	store.Report
}

// SyncOptions change one sync.
type SyncOptions struct {
	OneOff   bool                    // the source is not the configured one
	Replace  bool                    // trust the newest files, whatever they lack of the stored days
	Progress func(read, total int64) // told how many bytes of the changed files have been read
}

// Sync loads the files that are new or changed, however old their days, and those of damaged days. It tries refused and held ones again.
// Its results are as those of store.Import.
func (f *Follower) Sync(ctx context.Context, options SyncOptions) (*Report, error) {
	status := store.SyncStatus{OneOff: options.OneOff, StaleAfter: f.config.StaleAfter}
	var report *Report
	objects, err := f.list(ctx)
	if err != nil {
		err, status.Problem = fmt.Errorf("list %s: %w", f.config.Source, err), "the export cannot be listed"
	} else if report, err = f.loadChanged(ctx, objects, options); errors.Is(err, errNoExport) {
		status.Problem = "the export has no files that can be read"
	} else if err != nil {
		// Any caller may be shown this, so it names no file, folder or value.
		status.Problem = "some files could not be loaded; `yclens billing sync` says why"
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && !f.scheduled && !f.wasSynced(ctx) {
		return report, err // a mistyped command must not put a warning on every reply
	}
	for _, o := range objects {
		if export.HasExportName(o.Name) && o.Modified.After(status.ChangedAt) {
			status.ChangedAt = o.Modified
		}
	}
	status.CheckedAt = time.Now()
	return report, cmp.Or(err, f.store.SetSyncStatus(ctx, status))
}

// wasSynced reports whether any file of the source has ever been loaded.
func (f *Follower) wasSynced(ctx context.Context) bool {
	seen, _ := f.store.Seen(ctx, f.config.Source, nil) // if the store is down too, no status can be recorded either
	return len(seen) > 0
}

// LoadFolder loads the files of a folder that are new or changed. Unlike Sync, it promises no later look, so replies never call it stalled.
func LoadFolder(ctx context.Context, dir string, into *store.Store) error {
	config := DefaultConfig()
	config.Source = dir
	f, err := New(config, into)
	if err != nil {
		return err
	}
	objects, err := f.list(ctx)
	if err == nil {
		_, err = f.loadChanged(ctx, objects, SyncOptions{Replace: true})
	}
	return err
}

var errNoExport = errors.New("no billing export was found")

func (f *Follower) loadChanged(ctx context.Context, objects []object, options SyncOptions) (*Report, error) {
	again, err := f.store.Repair(ctx, !f.scheduled)
	if err != nil {
		return nil, err
	}
	if options.Replace {
		snapshot, err := f.store.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		again = append(again, snapshot.Doubtful()...)
	}
	seen, err := f.store.Seen(ctx, f.config.Source, again)
	if err != nil {
		return nil, err
	}
	listed, stamps := make([]export.File, len(objects)), map[string]string{}
	for i, o := range objects {
		listed[i], stamps[o.Name] = o.File, o.stamp
	}
	isChanged := func(file export.File) bool { return seen[file.Name] != stamps[file.Name] }
	changed := export.Prepare(ctx, listed, isChanged)
	importOptions := store.ImportOptions{Options: f.config.Options, Trust: options.Replace}
	if size := export.SizeOf(changed); options.Progress != nil {
		importOptions.Progress = func(read int64) { options.Progress(read, size) }
	}
	imported, err := f.store.Import(ctx, changed, importOptions) // with no files it still sweeps
	if imported == nil {
		return nil, err
	}
	report := &Report{len(objects), *imported}
	if allNew := !slices.ContainsFunc(listed, func(file export.File) bool { return !isChanged(file) }); allNew && !imported.FoundExport() {
		return report, fmt.Errorf("%w in %s", errNoExport, f.config.Source)
	}
	return report, errors.Join(err, f.store.MarkSeen(ctx, f.config.Source, stamps, imported))
}

// Run syncs at once and then on schedule, until ctx ends. After a failure it tries again sooner.
func (f *Follower) Run(ctx context.Context, log *slog.Logger) {
	f.scheduled = true
	f.feed.Follow(ctx, func(ctx context.Context) bool {
		report, err := f.Sync(ctx, SyncOptions{})
		switch {
		case ctx.Err() != nil:
		case err != nil:
			log.Error("billing sync failed", "error", err)
		case len(report.Files) > 0:
			log.Info("billing synced", "listed", report.Listed, "changed", len(report.Files))
			for _, file := range report.Files {
				for _, note := range file.Notes {
					log.Warn("billing file needs a look", "file", file.File, "note", note)
				}
			}
		}
		return report != nil
	})
}
