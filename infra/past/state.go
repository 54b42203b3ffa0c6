package past

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"yclens/internal/op"
)

// State says what has been read, and when. Nobody may modify it.
type State struct {
	// Version changes whenever a folder does.
	Version uint64
	Folders map[string]*Folder
}

// A Folder is what is known about the readings of one folder.
type Folder struct {
	ID, Name, CloudID string
	// Gone means that its cloud no longer lists it.
	Gone bool `json:",omitempty"`
	// First and Last are when its first and its last reading began.
	First, Last time.Time
	// Pauses are the latest stretches between those in which it was not read on schedule.
	Pauses []Pause `json:",omitempty"`
	// Changed is the time of its newest change. Record sets it.
	Changed  time.Time
	Listings map[string]Reading
}

// A Pause is the time between two readings.
type Pause struct{ From, To time.Time }

// A Reading is how a listing was last read.
type Reading struct {
	// At is when that last succeeded, if ever.
	At time.Time `json:",omitzero"`
	// Shape stands for the fields that were kept then.
	Shape uint32 `json:",omitempty"`
	// Failure is set if the last attempt failed.
	Failure *op.Error `json:",omitempty"`
	// Off names the API if the failure means that it is turned off.
	Off string `json:",omitempty"`
}

// ListingKey names the resources of one kind that one method lists under one parent.
func ListingKey(kind, source, parent string) string { return kind + " " + source + " " + parent }

// SplitListingKey undoes ListingKey.
func SplitListingKey(key string) (kind, source, parent string) {
	kind, rest, _ := strings.Cut(key, " ")
	source, parent, _ = strings.Cut(rest, " ")
	return kind, source, parent
}

const folderPrefix = "folder "

// pollInterval is how long another process's reading can go unnoticed.
const pollInterval = time.Second

// State returns the state of every remembered folder.
func (s *Store) State(ctx context.Context) (*State, error) {
	s.mu.Lock()
	state, polledAt := s.state, s.polledAt
	s.mu.Unlock()
	if time.Since(polledAt) < pollInterval {
		return state, nil
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	var version uint64
	const ofFolders = " FROM " + stateTable + " WHERE startsWith(key, '" + folderPrefix + "') GROUP BY key"
	if err := s.db.QueryRow(ctx, "SELECT sum(cityHash64(key, last)) FROM (SELECT key, max(at) AS last"+ofFolders+")").Scan(&version); err != nil {
		return nil, err
	}
	if state == nil || state.Version != version {
		var rows []struct {
			Value string `ch:"latest"`
		}
		if err := s.db.Select(ctx, &rows, "SELECT argMax(value, at) AS latest"+ofFolders); err != nil {
			return nil, err
		}
		state = &State{Version: version, Folders: map[string]*Folder{}}
		for _, row := range rows {
			folder := &Folder{}
			if err := json.Unmarshal([]byte(row.Value), folder); err != nil {
				return nil, err
			}
			state.Folders[folder.ID] = folder
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if began.After(s.writtenAt) {
		s.state, s.polledAt = state, began
	}
	return state, nil
}

// pollAgain makes this process see its own writes at once.
func (s *Store) pollAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.polledAt, s.writtenAt = time.Time{}, time.Now()
}

// put replaces a value of the state table. The server's clock orders the writes.
func (s *Store) put(ctx context.Context, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	batch, err := s.db.PrepareBatch(ctx, "INSERT INTO "+stateTable+" (key, value)")
	if err != nil {
		return err
	}
	defer batch.Close()
	if err := batch.Append(key, string(encoded)); err != nil {
		return err
	}
	return batch.Send()
}

// Compact drops the replaced rows of the state table, which ClickHouse would otherwise do at a time of its own choice.
func (s *Store) Compact(ctx context.Context) error {
	return s.db.ExecEach(ctx, "OPTIMIZE TABLE "+s.db.Local(stateTable)+" FINAL")
}
