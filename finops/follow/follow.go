// Package follow keeps the billing store in step with an export in a bucket or a folder.
package follow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"path/filepath"
	"strings"
	"time"

	"yclens/finops/export"
	"yclens/finops/store"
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
	list   func(context.Context) ([]object, error)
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
	f := &Follower{config: config, store: into}
	if !strings.HasPrefix(config.Source, bucketScheme) {
		var err error
		f.config.Source, err = filepath.Abs(config.Source)
		f.list = f.listFolder
		return f, err
	}
	b, err := openBucket(config, silenceLimit)
	f.list = b.list
	return f, err
}

func (f *Follower) listFolder(context.Context) ([]object, error) {
	files, err := export.FilesAt(f.config.Source)
	objects := make([]object, len(files))
	for i, file := range files {
		objects[i] = object{file, fmt.Sprint(file.Size, file.Modified.UnixNano())}
	}
	return objects, err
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

// Sync loads the files that are new or changed, however old their days, and tries refused ones again.
// It tells progress, if not nil, how many of their bytes it has read. Its results are as those of store.Import.
func (f *Follower) Sync(ctx context.Context, progress func(read, total int64)) (*Report, error) {
	status := store.SyncStatus{StaleAfter: f.config.StaleAfter}
	var report *Report
	objects, err := f.list(ctx)
	if err != nil {
		err, status.Problem = fmt.Errorf("list %s: %w", f.config.Source, err), "the export cannot be listed"
		if !f.scheduled && !f.wasSynced(ctx) {
			return nil, err // a mistyped command must not put a warning on every reply
		}
	} else if report, err = f.loadChanged(ctx, objects, progress); err != nil {
		// Any caller may be shown this, so it names no file, folder or value.
		status.Problem = "some files could not be loaded; `yclens billing sync` says why"
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, o := range objects {
		if export.HasExportName(path.Base(o.Name)) && o.Modified.After(status.ChangedAt) {
			status.ChangedAt = o.Modified
		}
	}
	status.CheckedAt = time.Now()
	if statusErr := f.store.SetSyncStatus(ctx, status); err == nil {
		err = statusErr
	}
	return report, err
}

func (f *Follower) wasSynced(ctx context.Context) bool {
	seen, _ := f.store.Seen(ctx, f.config.Source) // if the store is down too, no status can be recorded either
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
		_, err = f.loadChanged(ctx, objects, nil)
	}
	return err
}

func (f *Follower) loadChanged(ctx context.Context, objects []object, progress func(read, total int64)) (*Report, error) {
	seen, err := f.store.Seen(ctx, f.config.Source)
	if err != nil {
		return nil, err
	}
	var (
		changed []export.File
		size    int64
	)
	stamps := map[string]string{}
	for _, o := range objects {
		if seen[o.Name] != o.stamp {
			changed, size, stamps[o.Name] = append(changed, o.File), size+o.Size, o.stamp
		}
	}
	options := store.ImportOptions{Options: f.config.Options}
	if progress != nil {
		options.Progress = func(read int64) { progress(read, size) }
	}
	imported, err := f.store.Import(ctx, changed, options) // with no files it still sweeps
	if imported == nil {
		return nil, err
	}
	for _, file := range imported.Files {
		if file.Outcome == store.Refused {
			delete(stamps, file.File)
		}
	}
	return &Report{len(objects), *imported}, errors.Join(err, f.store.MarkSeen(ctx, f.config.Source, stamps))
}

// Run syncs at once and then on schedule, until ctx ends. After a failure it tries again sooner.
func (f *Follower) Run(ctx context.Context, log *slog.Logger) {
	f.scheduled = true
	for {
		wait := f.config.Every
		report, err := f.Sync(ctx, nil)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			log.Error("billing sync failed", "error", err)
			if report == nil {
				wait = min(wait, time.Minute)
			}
		case len(report.Files) > 0:
			log.Info("billing synced", "listed", report.Listed, "changed", len(report.Files))
			for _, file := range report.Files {
				for _, note := range file.Notes {
					log.Warn("billing file needs a look", "file", file.File, "note", note)
				}
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
