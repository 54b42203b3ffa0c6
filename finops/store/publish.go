package store

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/dustin/go-humanize/english"
)

// choose enters the candidates into the contests of their days, and returns the loads that stay in one.
func (r *importRun) choose(ctx context.Context, candidates []*candidate) ([]*Load, error) {
	snapshot, err := r.store.snapshotWithin(ctx, 0)
	if err != nil {
		return nil, err
	}
	stored := snapshot.manifest.contests
	contests := r.judge(candidates, stored)

	var loads []*Load
	for _, c := range candidates {
		c.tally(stored, contests)
		c.noteDaysLeftBehind(snapshot.Loads)
		for _, load := range c.loads {
			if contests[load.unit()].holds(load) {
				loads = append(loads, load)
			}
		}
	}
	if err := r.store.verify(ctx, loads); err != nil {
		return nil, err
	}
	return loads, nil
}

// publish makes loads visible, all at once. If it fails, they may be visible all the same.
func (r *importRun) publish(ctx context.Context, loads []*Load) error {
	now := r.store.now()
	if now.Sub(r.began) > maxImportTime {
		return fmt.Errorf("the import took more than %s, so its rows may have been swept: load fewer files at once", maxImportTime)
	}
	rows := make([]manifestRow, len(loads))
	for i, load := range loads {
		load.LoadedAt = now
		rows[i] = load.row()
	}
	return insertStructs(ctx, r.store.db, "billing_loads", rows)
}

// judge returns the contests as they are with the candidates, and refuses those that would drop folders.
// It takes the oldest first, so that the order of the files does not matter.
func (r *importRun) judge(candidates []*candidate, stored map[unit]contest) map[unit]contest {
	contests := maps.Clone(stored)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return len(c.loads) == 0 })
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return compareAge(slices.MaxFunc(a.loads, compareAge), slices.MaxFunc(b.loads, compareAge))
	})
	var all []*Load
	for _, c := range candidates {
		for _, load := range c.loads {
			load.generation = stored[load.unit()].generation
		}
		if !r.options.Replace {
			c.refuseIfItDropsFolders(contests)
		}
		enter(contests, c.loads)
		all = append(all, c.loads...)
	}
	if r.options.Replace {
		// Where the stored day has beaten the best of the files, a new generation leaves it out of the contest.
		own := enter(map[unit]contest{}, all)
		for _, load := range all {
			if !contests[load.unit()].winner().sameRows(own[load.unit()].winner()) {
				load.generation++
			}
		}
		enter(contests, all)
	}
	return contests
}

func enter(contests map[unit]contest, loads []*Load) map[unit]contest {
	for _, load := range loads {
		contests[load.unit()] = contests[load.unit()].with(load)
	}
	return contests
}

func (c *candidate) refuseIfItDropsFolders(contests map[unit]contest) {
	for _, load := range c.loads {
		current := contests[load.unit()]
		if lost := lostFolders(current.winner(), load); lost != "" && current.with(load).winner() == load {
			c.Outcome, c.loads = Refused, nil
			c.Reason = fmt.Sprintf("it would drop %s, loaded from %s; pass --parts with both files if they are parts of one export, or --replace to drop them",
				lost, current.winner().Source)
			return
		}
	}
}

// lostFolders describes the folders that old has and next lacks, unless next is a later version of the same file.
func lostFolders(old, next *Load) string {
	if old == nil || old.Source == next.Source {
		return ""
	}
	var lost []string
	for _, folder := range old.Folders {
		if _, kept := slices.BinarySearch(next.Folders, folder); !kept {
			lost = append(lost, fmt.Sprintf("%.60q", folder))
		}
	}
	// Files of one name in two places are versions of each other only if they have some folder in common.
	if len(lost) == 0 || fileName(old.Source) == fileName(next.Source) && len(lost) < len(old.Folders) {
		return ""
	}
	if old.Folders[0] == "" && next.Folders[0] != "" {
		lost[0] = "(charges with no folder)"
	}
	const shown = 3
	if len(lost) > shown {
		lost = append(lost[:shown], fmt.Sprintf("%d more", len(lost)-shown))
	}
	return fmt.Sprintf("the folders %s of %s in account %.60q", strings.Join(lost, ", "), old.Day, old.Account)
}

func fileName(source string) string {
	names := strings.Split(source, partSeparator)
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".gz")
	}
	return strings.Join(names, partSeparator)
}

// tally counts what became of a candidate's days.
func (c *candidate) tally(before, after map[unit]contest) {
	for _, load := range c.loads {
		old, winner := before[load.unit()].winner(), after[load.unit()].winner()
		switch {
		case winner == load && old == nil:
			c.NewDays, c.Outcome = c.NewDays+1, Loaded
		case winner == load && !old.sameRows(load):
			c.ReplacedDays, c.Outcome = c.ReplacedDays+1, Loaded
		case winner.sameRows(load):
			c.SameDays++
		default:
			c.SupersededDays++
			if lost := lostFolders(load, winner); lost != "" && len(c.Notes) == 0 {
				c.Notes = append(c.Notes, fmt.Sprintf("%s are not counted, because %s is in force and lacks them; pass --parts with both files if they are parts of one export",
					lost, winner.Source))
			}
			// A file that loses its latest rows looks older than it was.
			if winner.Source == load.Source && load.modifiedAt.After(winner.modifiedAt) && len(c.Notes) == 0 {
				c.Notes = append(c.Notes, fmt.Sprintf("it has changed, but its earlier version is a newer or more detailed export of %s and stays in force; import it with --replace if the change is right",
					load.Day))
			}
		}
		rival := winner
		if winner == load {
			rival = old
		}
		if rival != nil && len(c.Notes) == 0 && lookLikeParts(load, rival) {
			c.Notes = append(c.Notes, fmt.Sprintf("it and %s were exported at one moment with different totals for %s, and only one counts; pass --parts with both files if they are parts of one export",
				rival.Source, load.Day))
		}
	}
}

// lookLikeParts reports whether two loads of a day cannot be versions of each other, as neither is the later.
func lookLikeParts(a, b *Load) bool {
	return !shareAFile(a, b) && a.PerResource == b.PerResource && a.ExportedAt.Equal(b.ExportedAt) &&
		!maps.EqualFunc(a.Totals, b.Totals, func(x, y Amounts) bool { return x.Cost.Equal(y.Cost) })
}

func shareAFile(a, b *Load) bool {
	others := strings.Split(b.Source, partSeparator)
	return slices.ContainsFunc(strings.Split(a.Source, partSeparator), func(name string) bool { return slices.Contains(others, name) })
}

// noteDaysLeftBehind tells of stored days that an earlier version of the file had. Only another export of a day replaces it.
func (c *candidate) noteDaysLeftBehind(inForce []Load) {
	if c.Outcome != Loaded && c.Outcome != Unchanged {
		return
	}
	var left []Day
	for i := range inForce {
		if old := &inForce[i]; old.Source == c.File {
			if _, ok := slices.BinarySearchFunc(c.loads, old, func(a, b *Load) int { return compareUnits(*a, *b) }); !ok {
				left = append(left, old.Day)
			}
		}
	}
	if len(left) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("it no longer has %s (%s..%s); only another export of a day replaces it",
			english.Plural(len(left), "stored day", ""), left[0], left[len(left)-1]))
	}
}

// verify checks that queries will see every row of the loads.
func (s *Store) verify(ctx context.Context, loads []*Load) error {
	if len(loads) == 0 {
		return nil
	}
	var charges, labels uint64
	sorted := make([]Load, len(loads))
	for i, load := range loads {
		charges, labels, sorted[i] = charges+load.Rows, labels+load.labels, *load
	}
	slices.SortFunc(sorted, compareUnits)
	for _, t := range amountTables {
		want, seen := charges, uint64(0)
		if t.byLabel() {
			want = labels
		}
		query := fmt.Sprintf("SELECT sum(charges) FROM %s WHERE %s", t.name, ofLoads(sorted))
		if err := s.scanEach(ctx, query, func(rows driver.Rows) error { return rows.Scan(&seen) }); err != nil {
			return err
		}
		if seen != want {
			return fmt.Errorf("%d rows were written, but ClickHouse shows %d in %s; nothing was published", want, seen, t.name)
		}
	}
	return nil
}
