package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
)

// ImportOptions change how files are loaded. The zero value is right for files as they were exported.
type ImportOptions struct {
	export.Options
	Replace  bool              // put the files in force even if they are older than a stored day, or lack rows of it
	Trust    bool              // put newer files in force even if they lack rows, but leave the other parts of their days
	Parts    bool              // the files together are one export
	Progress func(bytes int64) // told how much of the files has been read
}

// Import loads files from export.Prepare, and publishes them at one moment. A bad file does not stop the others.
//
// With a nil report, the import as a whole failed. With a report, the error is the report's Err.
func (s *Store) Import(ctx context.Context, files []export.File, options ImportOptions) (*Report, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	var report *Report
	attempt := func() (err error) {
		report, err = (&importer{store: s, options: options, ids: s.newIDs()}).run(ctx, files)
		return err
	}
	// The first attempt is outside Retry, whose patience would be used up by a long import.
	err := attempt()
	if clickhouse.IsOutage(err) {
		err = clickhouse.Retry(ctx, attempt)
	}
	if err != nil {
		return nil, err
	}
	return report, report.Err()
}

// importer is one attempt at an import. It reads rows into one block while the one before is being sent.
type importer struct {
	store   *Store
	options ImportOptions
	ids     *idSequence
	read    int64

	block     *block
	filled    chan *block
	spare     chan []entry
	spareRows chan []export.Row
}

func (r *importer) run(ctx context.Context, files []export.File) (*Report, error) {
	report := &Report{Files: []*FileReport{}}
	drafts, err := r.write(ctx, files, report)
	if err == nil {
		err = r.publish(ctx, checkRuns(drafts, r.options))
	} else {
		r.store.discardAllBut(r.ids, nil)
	}
	if err == nil {
		// An importer that published at the same time is merged with before this one reports success.
		_, err = r.store.freshSnapshot(ctx)
	}
	defer r.store.awaitReaders(time.Now())
	if !clickhouse.IsOutage(err) {
		if err != nil { // a full disk stalls deletions too, and the user is waiting for the cause
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 3*time.Second)
			defer cancel()
		}
		// The import's result stands whatever happens here: what is left now goes in a later sweep.
		_ = r.store.Sweep(ctx)
	}
	if err != nil {
		return nil, err
	}
	return report, nil
}

// publish enters the files in their months, and reports what became of each.
func (r *importer) publish(ctx context.Context, drafts []*fileDraft) error {
	byMonth, read := map[monthKey][]*source{}, map[*source][]*load{}
	for _, f := range drafts {
		sources := f.sources(r.ids.began)
		for key, s := range sources {
			s.trusted, s.forced = r.options.Replace || r.options.Trust, r.options.Replace
			byMonth[key], read[s] = append(byMonth[key], s), slices.Clone(s.Loads)
		}
		f.report.describe(sources)
	}
	revisions, err := r.store.update(ctx, r.ids, slices.SortedFunc(maps.Keys(byMonth), compareKeys), func(month *revision) {
		for _, s := range byMonth[month.key] {
			month.state.add(s, r.ids.began)
		}
		month.state.dropReloaded()
	})
	for _, month := range revisions {
		for _, s := range byMonth[month.key] {
			s.report.record(month, s, read[s])
		}
	}
	// A damaged file can hold the sums of other months too.
	if err == nil && slices.ContainsFunc(revisions, func(month *revision) bool { return month.stored != nil && !month.intact }) {
		_, err = r.store.Repair(ctx, false)
	}
	return err
}
