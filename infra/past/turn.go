package past

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"
)

// A turn says who is reading a scope, and when it was last read to the end.
type turn struct {
	Owner string    `json:",omitempty"`
	Done  time.Time `json:",omitzero"` // when that reading began
}

const (
	// turnLifetime is how long the turn of a process that has died keeps others waiting.
	turnLifetime = time.Minute
	// settlingTime lets the claims of processes that found the turn free at the same moment arrive. The last one wins.
	settlingTime = 500 * time.Millisecond
)

var errTurnLost = errors.New("another process took over the reading")

// InTurn runs read, unless another process is reading the same scope or one did so less than every ago.
// ClickHouse has no locks, so after a long stall two may overlap for a moment. They then store the same change twice, which readers allow for.
func (s *Store) InTurn(ctx context.Context, scope string, every time.Duration, read func(context.Context) error) (ran bool, err error) {
	if err := s.migrate(ctx); err != nil {
		return false, err
	}
	key, began := "turn "+scope, time.Now()
	last, err := s.turn(ctx, key)
	if err != nil || last.Owner != "" || began.Sub(last.Done).Abs() < every {
		return false, err
	}
	mine := turn{Owner: rand.Text(), Done: last.Done}
	if err := s.put(ctx, key, mine); err != nil {
		return false, err
	}
	select {
	case <-ctx.Done():
	case <-time.After(settlingTime):
	}
	if err = s.renew(ctx, key, mine); err == nil {
		ran, err = true, s.holding(ctx, key, mine, read)
	}
	if errors.Is(err, errTurnLost) {
		return false, nil
	}
	if err == nil {
		mine.Done = began
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	return ran, errors.Join(err, s.put(ending, key, turn{Done: mine.Done}), s.Compact(ending))
}

// holding renews the turn while read runs, and stops read if it cannot.
func (s *Store) holding(ctx context.Context, key string, mine turn, read func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	defer func() { stop(nil); <-stopped }()
	go func() {
		defer close(stopped)
		for tick := time.Tick(turnLifetime / 4); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-tick:
				if err := s.renew(ctx, key, mine); err != nil {
					stop(err)
				}
			}
		}
	}()
	err := read(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *Store) renew(ctx context.Context, key string, mine turn) error {
	switch now, err := s.turn(ctx, key); {
	case err != nil:
		return err
	case now.Owner != mine.Owner:
		return errTurnLost
	}
	return s.put(ctx, key, mine)
}

// turn has no owner if the last one has stopped renewing it.
func (s *Store) turn(ctx context.Context, key string) (t turn, err error) {
	var (
		value   string
		expired bool
	)
	err = s.db.QueryRow(ctx, "SELECT argMax(value, (at, value)), toBool(max(at) < now64(6) - toIntervalSecond(?)) FROM "+stateTable+" WHERE key = ?",
		int(turnLifetime.Seconds()), key).Scan(&value, &expired)
	if err != nil || value == "" {
		return t, err
	}
	if err = json.Unmarshal([]byte(value), &t); expired {
		t.Owner = ""
	}
	return t, err
}
