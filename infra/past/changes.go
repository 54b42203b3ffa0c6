package past

import (
	"context"
	"strings"
	"time"

	"yclens/internal/clickhouse"
	"yclens/internal/lists"
)

// A Change is one new state of a resource.
type Change struct {
	Folder string `ch:"folder"`
	// Kind, Source and Parent name the listing that the resource is in.
	Kind       string `ch:"kind"`
	Source     string `ch:"source"`
	Parent     string `ch:"parent"`
	ParentName string `ch:"parent_name"`
	// Key tells the resource from the others of its listing. It is the id, if there is one.
	Key     string    `ch:"key"`
	Name    string    `ch:"name"`
	Created time.Time `ch:"created"`
	// The change happened between LastRead and At. LastRead is zero if the listing had never been read.
	LastRead time.Time `ch:"last_read"`
	At       time.Time `ch:"at"`
	// Before and After are the resource as JSON. Before is empty for a new one, and After for one that is gone.
	Before string `ch:"before"`
	After  string `ch:"after"`
	// Reshaped means that another version of the program wrote Before, and may have kept fewer fields.
	Reshaped bool `ch:"reshaped"`
}

// Listing is the key of the change's listing in Folder.Listings.
func (c *Change) Listing() string { return ListingKey(c.Kind, c.Source, c.Parent) }

// Gone reports whether the resource left its listing.
func (c *Change) Gone() bool { return c.After == "" }

const (
	changeColumns   = "folder, kind, source, parent, parent_name, key, name, created, last_read, at, before, after, reshaped"
	resourceColumns = "folder, kind, source, parent, key"
)

// A Query selects changes in some folders. Each other field that is set narrows it.
type Query struct {
	Folders, Kinds []string
	// Keys matches the key of a resource or of its parent.
	Keys []string
	// Called matches a resource's key or name, or those of its parent, in any letter case.
	Called string
	// Since and Until keep the changes that may have happened between them.
	Since, Until time.Time
	// Latest keeps only the last change of each resource in each folder.
	Latest bool
	// Limit keeps the newest.
	Limit int
}

func (q Query) conditions() (string, []any) {
	conditions, args := []string{"folder IN ?"}, []any{q.Folders}
	add := func(applies bool, condition string, values ...any) {
		if applies {
			conditions, args = append(conditions, condition), append(args, values...)
		}
	}
	const moment = "fromUnixTimestamp64Milli(toInt64(?))"
	add(len(q.Kinds) > 0, "kind IN ?", q.Kinds)
	add(len(q.Keys) > 0, "arrayExists(k -> k IN ?, [key, parent])", q.Keys)
	add(q.Called != "", "has([lowerUTF8(key), lowerUTF8(name), parent, lowerUTF8(parent_name)], ?)", strings.ToLower(q.Called))
	// Of a listing's first reading, only the time of each creation is known.
	add(!q.Since.IsZero(), "if(toUnixTimestamp64Milli(last_read) = 0, created, at) >= "+moment, q.Since.UnixMilli())
	add(!q.Until.IsZero(), "if(toUnixTimestamp64Milli(last_read) = 0, created, last_read) < "+moment, q.Until.UnixMilli())
	return strings.Join(conditions, " AND "), args
}

// Changes returns the changes that match, newest first.
func (s *Store) Changes(ctx context.Context, q Query) ([]Change, error) {
	if len(q.Folders) == 0 {
		return nil, nil
	}
	where, args := q.conditions()
	oneBy := resourceColumns
	if !q.Latest {
		oneBy += ", at"
	}
	return s.read(ctx, "SELECT "+changeColumns+" FROM "+changesTable+" WHERE "+where+" ORDER BY at DESC, key, folder LIMIT 1 BY "+oneBy+" LIMIT ?",
		append(args, q.Limit)...)
}

// Current returns the last change of each resource that the folders still hold, without Before.
func (s *Store) Current(ctx context.Context, folders ...string) ([]Change, error) {
	latest := lists.Map([]string{"parent_name", "name", "created", "after"}, func(column string) string { return "argMax(c." + column + ", c.at) AS " + column })
	return s.read(ctx, "SELECT "+resourceColumns+", "+strings.Join(latest, ", ")+", max(c.at) AS at FROM "+changesTable+" AS c WHERE folder IN ? GROUP BY "+
		resourceColumns+" HAVING after != ''", folders)
}

func (s *Store) read(ctx context.Context, query string, args ...any) (changes []Change, err error) {
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	if err := s.db.Select(ctx, &changes, query, args...); err != nil {
		return nil, err
	}
	for i := range changes {
		for _, t := range []*time.Time{&changes[i].Created, &changes[i].LastRead} {
			if t.UnixMilli() == 0 { // the zero time is stored as 1970
				*t = time.Time{}
			}
		}
	}
	return changes, nil
}

// Record adds a folder's changes, and then its state. If it is interrupted, the next reading goes on from the changes that were added.
func (s *Store) Record(ctx context.Context, folder *Folder, changes []Change) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	if err := s.insert(ctx, changes); err != nil {
		return err
	}
	if err := s.db.QueryRow(ctx, "SELECT max(at) FROM "+changesTable+" WHERE folder = ?", folder.ID).Scan(&folder.Changed); err != nil {
		return err
	}
	defer s.pollAgain()
	return s.put(ctx, folderPrefix+folder.ID, folder)
}

func (s *Store) insert(ctx context.Context, changes []Change) error {
	rows := lists.Map(changes, func(c Change) Change {
		for _, t := range []*time.Time{&c.Created, &c.LastRead} {
			if t.Unix() < 0 {
				*t = time.Unix(0, 0)
			}
		}
		return c
	})
	return clickhouse.InsertStructs(ctx, s.db, changesTable+" ("+changeColumns+")", rows)
}
