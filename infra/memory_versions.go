package infra

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"yclens/infra/past"
	"yclens/internal/op"
)

// A Version is a resource as it was for a time. Both ends are when a survey noticed the change, so they can be late by the time between two surveys.
type Version[T any] struct {
	Item *T
	// From is the creation time for a resource's first version, which so stands for any earlier ones too. Until is zero while it is current.
	From, Until time.Time
	// ParentID is set for a kind that is listed by parent.
	ParentID string
}

// maxPastChanges bounds what one call reads of the past.
const maxPastChanges = 100_000

var errLongPast = op.Errorf(op.TooLarge, "there are over %d remembered changes", maxPastChanges).WithHint("Name a folder or a shorter time.")

// Past returns the remembered versions of the kind's resources in the reader's folders, deleted ones included, which nobody may modify.
// Those of one resource follow each other, oldest first. It lacks what is newer than the last survey, and is empty where nothing is remembered.
// If complete is false, some could not be read or may not be shown to this caller, and Reader.Gaps says which.
func (k Kind[T]) Past(r *Reader) (versions []Version[T], complete bool) {
	if !r.checkAccess(k.kind) {
		return nil, false
	}
	type result struct {
		Versions []Version[T]
		Cut      bool
	}
	found, err := cachedPast(r, past.Query{Kinds: []string{k.Noun()}}, "versions", func(changes []past.Change) (found result, err error) {
		found.Cut = len(changes) > maxPastChanges
		for _, v := range versionsOf(changes) {
			it, err := k.kind.decodeItem(v.Item.After)
			if err != nil {
				return found, err
			}
			found.Versions = append(found.Versions, Version[T]{any(it).(*T), v.From, v.Until, v.Item.Parent})
		}
		return found, nil
	})
	if found.Cut {
		err = errLongPast
	}
	if err != nil {
		r.addGap(gap{what: "the past of " + k.Noun(), err: err})
	}
	return found.Versions, err == nil
}

// cachedPast returns what derive makes of the changes that match in the reader's folders. Its name tells it from other derivations.
func cachedPast[T any](r *Reader, q past.Query, name string, derive func([]past.Change) (T, error)) (none T, err error) {
	state, err := r.pastState()
	if err != nil {
		return none, err
	}
	remembered := r.pastFolders(state)
	if len(remembered) == 0 {
		return none, nil
	}
	q.Folders, q.Limit = pastFolderIDs(remembered), maxPastChanges+1
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q %q %q %d %d", q.Kinds, q.Keys, q.Called, q.Since.Unix(), q.Until.Unix())
	for _, f := range remembered {
		_, _ = fmt.Fprint(digest, f.ID, f.Changed.UnixMilli())
	}
	store := r.estate.memory.Store
	return op.Cached(r.ctx, r.call, "infra_get", op.Key("past", name, hex.EncodeToString(digest.Sum(nil))), func(ctx context.Context) (T, error) {
		changes, err := store.Changes(ctx, q)
		if err != nil {
			return none, err
		}
		return derive(changes)
	})
}

// resourceKey is the same for all changes of a resource, in whatever folder. Only a child's key is not unique alone.
func resourceKey(c *past.Change) [3]string {
	k := kinds[c.Kind]
	return [3]string{c.Kind, textIf(k != nil && k.parent != nil, c.Parent), c.Key}
}

// byResource groups changes by resource, each group oldest first. It drops a change that two replicas both stored, and a departure
// from a listing that was no deletion: the resource had moved to another of the folders, or was missed once while pages shifted.
func byResource(changes []past.Change) (groups [][]*past.Change) {
	ordered := make([]*past.Change, len(changes))
	for i := range changes {
		ordered[i] = &changes[i]
	}
	slices.SortFunc(ordered, func(a, b *past.Change) int {
		x, y := resourceKey(a), resourceKey(b)
		return cmp.Or(slices.Compare(x[:], y[:]), a.At.Compare(b.At))
	})
	for len(ordered) > 0 {
		n := 1
		for n < len(ordered) && resourceKey(ordered[n]) == resourceKey(ordered[0]) {
			n++
		}
		if life := lifeOf(ordered[:n]); len(life) > 0 {
			groups = append(groups, life)
		}
		ordered = ordered[n:]
	}
	return groups
}

func lifeOf(changes []*past.Change) (life []*past.Change) {
	for _, c := range changes {
		if len(life) == 0 {
			life = append(life, c)
			continue
		}
		last := life[len(life)-1]
		// A name can be used again, but with another creation time.
		returned := c.Before == "" && !c.Created.IsZero() && c.Created.Equal(last.Created)
		switch {
		case c.After == last.After:
			continue
		case c.Gone() && c.Folder != last.Folder: // its new folder was surveyed first
			last.Before = cmp.Or(last.Before, c.Before)
			continue
		case returned && last.Gone():
			life, c.Before, c.LastRead = life[:len(life)-1], last.Before, last.LastRead
		case returned:
			c.Before = last.After
		}
		if c.After != c.Before {
			life = append(life, c)
		}
	}
	return life
}

func versionsOf(changes []past.Change) (versions []Version[past.Change]) {
	for _, life := range byResource(changes) {
		for i, c := range life {
			v := Version[past.Change]{Item: c, From: c.At}
			if c.Before == "" && !c.Created.IsZero() && c.Created.Before(c.At) && (i == 0 || c.Created.After(life[i-1].At)) {
				v.From = c.Created
			}
			if i+1 < len(life) {
				v.Until = life[i+1].At
			}
			if !c.Gone() {
				versions = append(versions, v)
			}
		}
	}
	return versions
}
