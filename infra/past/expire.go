package past

import (
	"context"
	"slices"
	"time"
)

// idsInStatement keeps a statement's text well within ClickHouse's limit.
const idsInStatement = 8000

// Expire deletes the states that had ended by cutoff, and the folders that have not been read since. It keeps each resource's state at cutoff.
func (s *Store) Expire(ctx context.Context, cutoff time.Time) error {
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	var abandoned []string
	for id, folder := range state.Folders {
		if folder.Last.Before(cutoff) {
			abandoned = append(abandoned, id)
		}
	}
	if err := s.Forget(ctx, abandoned...); err != nil {
		return err
	}
	const rowID = "cityHash64(" + resourceColumns + ", at)"
	var rows []struct {
		ID uint64 `ch:"id"`
	}
	// The oldest go first, so that an interruption never brings a deleted resource back.
	err = s.db.Select(ctx, &rows, "SELECT id FROM (SELECT "+rowID+" AS id, at, after = '' AS gone, max(at) OVER (PARTITION BY "+resourceColumns+") AS last FROM "+
		changesTable+" WHERE at < fromUnixTimestamp64Milli(toInt64(?))) WHERE gone OR at < last ORDER BY at", cutoff.UnixMilli())
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(rows, idsInStatement) {
		ids := make([]uint64, len(chunk))
		for i, row := range chunk {
			ids[i] = row.ID
		}
		if err := s.delete(ctx, changesTable, rowID+" IN ?", ids); err != nil {
			return err
		}
	}
	return nil
}

// Forget deletes all that is remembered of the folders.
func (s *Store) Forget(ctx context.Context, folders ...string) error {
	if len(folders) == 0 {
		return nil
	}
	defer s.pollAgain()
	if err := s.delete(ctx, changesTable, "folder IN ?", folders); err != nil {
		return err
	}
	return s.delete(ctx, stateTable, "replaceOne(key, '"+folderPrefix+"', '') IN ?", folders)
}

func (s *Store) delete(ctx context.Context, table, condition string, args ...any) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.db.ExecEach(ctx, "ALTER TABLE "+s.db.Local(table)+" DELETE WHERE "+condition+" SETTINGS mutations_sync = 1", args...)
}
