package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"yclens/internal/clickhouse"

	"github.com/cespare/xxhash/v2"
)

// A revision is one account's month on its way from one state to the next.
type revision struct {
	key    monthKey
	state  *monthState
	stored *Month  // the row that it starts from; nil for a new month
	before []*load // copies of the loads that were in force
	intact bool    // whether the stored row's charges and sums are all there
	month  *Month  // the row to publish; nil if nothing changed
}

// update changes some months and publishes them at one moment. Every write of the manifest goes through it.
// It first merges concurrent changes and marks the loads that are damaged, so with no edit it repairs what it can.
func (s *Store) update(ctx context.Context, ids *idSequence, keys []monthKey, edit func(*revision)) (revisions []*revision, err error) {
	var published []*Month
	defer func() { s.discardAllBut(ids, published) }()
	snapshot, err := s.snapshotWithin(ctx, 0)
	if err != nil {
		return nil, err
	}
	if revisions, err = s.open(ctx, snapshot.manifest, keys); err != nil {
		return nil, err
	}
	states := make([]*monthState, len(revisions))
	for i, r := range revisions {
		if states[i] = r.state; edit != nil {
			edit(r)
		}
	}
	overlaps, err := s.readOverlaps(ctx, states)
	if err != nil {
		return nil, err
	}
	var (
		changed []*revision
		encoded []string
	)
	for _, r := range revisions {
		current, at := snapshot.manifest.current[r.key], ids.began
		if edit == nil {
			at = r.stored.publishedAt // so that two processes which merge at once get the same state
		}
		resolve(r.state, overlaps)
		r.state.Baselines = nextBaselines(r.state.Baselines, r.before, r.state.loads(inForce), at)
		state, err := r.state.encode()
		if err != nil {
			return nil, err
		}
		if hash := xxhash.Sum64String(state); len(current) != 1 || hash != r.stored.stateHash || !r.intact {
			r.month = summarize(r.key, r.state)
			r.month.stateHash, r.month.replaces = hash, monthIDs(snapshot.manifest.all[r.key])
			changed, encoded = append(changed, r), append(encoded, state)
		}
	}
	if err := s.buildSums(ctx, ids, changed); err != nil {
		return nil, err
	}
	for _, r := range changed {
		published = append(published, r.month) // an insert that fails may be visible all the same
	}
	return revisions, s.publish(ctx, ids, published, encoded)
}

// open reads the months' states, and checks them against the rows that ClickHouse has.
func (s *Store) open(ctx context.Context, m *manifest, keys []monthKey) ([]*revision, error) {
	var rows []*Month
	for _, key := range keys {
		rows = append(rows, m.current[key]...)
	}
	states, err := s.readStates(ctx, rows)
	if err != nil {
		return nil, err
	}
	losses, err := s.findLosses(ctx, rows, states)
	if err != nil {
		return nil, err
	}
	revisions := make([]*revision, len(keys))
	for i, key := range keys {
		r := &revision{key: key, state: &monthState{}}
		if current := m.current[key]; len(current) > 0 {
			r.stored, r.state, r.intact = current[0], states[current[0].id], !losses[current[0].id]
			for _, l := range r.state.loads(inForce) {
				r.before = append(r.before, new(*l))
			}
			for _, concurrent := range current[1:] {
				r.state.merge(states[concurrent.id], concurrent.publishedAt)
			}
		}
		revisions[i] = r
	}
	return revisions, nil
}

// merge takes in the sources of a state that another importer published at the same time.
func (m *monthState) merge(other *monthState, now time.Time) {
	for _, s := range other.Sources {
		for _, l := range s.Loads {
			l.InForce = false
		}
		m.add(s, now)
	}
}

// encode gives equal states the same bytes.
func (m *monthState) encode() (string, error) {
	slices.SortStableFunc(m.Sources, func(a, b *source) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.ModifiedAt.Compare(b.ModifiedAt), cmp.Compare(a.Loads[0].ID, b.Loads[0].ID))
	})
	encoded, err := json.Marshal(m)
	return string(encoded), err
}

func (s *Store) publish(ctx context.Context, ids *idSequence, months []*Month, states []string) error {
	now := s.now()
	if now.Sub(ids.began) > maxImportTime {
		return fmt.Errorf("the import took more than %s, so its rows may have been swept: load fewer files at once", maxImportTime)
	}
	rows := make([]monthRow, 0, manifestCopies*len(months))
	for i, m := range months {
		m.id, m.publishedAt = ids.next(), now
		row := m.row(states[i])
		for row.Copy = 0; row.Copy < manifestCopies; row.Copy++ {
			rows = append(rows, row)
		}
	}
	return clickhouse.InsertStructs(ctx, s.db, monthsTable, rows)
}
