package past

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"yclens/internal/clickhouse"
	"yclens/internal/lists"
	"yclens/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func day(n int) time.Time { return time.Date(2026, time.September, n, 0, 0, 0, 0, time.UTC) }

func TestChangesAreFoundAndExpire(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		s, ctx := New(db), t.Context()
		change := func(key string, lastRead time.Time, at int, after string) Change {
			return Change{Folder: "f", Kind: "vm", Key: key, Name: `Имя'\?` + key, LastRead: lastRead, At: day(at), After: after}
		}
		check(t, s.Record(ctx, &Folder{ID: "f", Last: day(20)}, []Change{
			change("a", time.Time{}, 1, "a1"), change("a", day(1), 2, "a2"), change("a", day(19), 20, "a3"),
			change("b", time.Time{}, 1, "b1"), change("b", day(2), 3, ""), change("c", time.Time{}, 1, "c1"),
		}))
		check(t, s.Record(ctx, &Folder{ID: "abandoned", Last: day(1)}, []Change{{Folder: "abandoned", Key: "z", At: day(1), After: "z1"}}))
		want := func(q Query, want string) {
			t.Helper()
			q.Folders, q.Limit = []string{"f", "abandoned"}, 100
			found, err := s.Changes(ctx, q)
			check(t, err)
			if got := fmt.Sprint(lists.Map(found, func(c Change) string { return c.Key + ":" + c.After })); got != want {
				t.Errorf("%+v: got %s, want %s", q, got, want)
			}
		}
		want(Query{Since: day(2)}, "[a:a3 b: a:a2]")
		want(Query{Since: day(3), Until: day(10)}, "[b:]")
		want(Query{Called: `имя'\?B`}, "[b: b:b1]")
		want(Query{Keys: []string{"c", "' OR 1 --"}, Kinds: []string{"vm"}}, "[c:c1]")
		if current, err := s.Current(ctx, "f"); err != nil || len(current) != 2 || !current[0].Created.IsZero() {
			t.Errorf("current: %+v, %v", current, err)
		}

		check(t, s.Expire(ctx, day(10)))
		want(Query{}, "[a:a3 a:a2 c:c1]")
		if state, err := s.State(ctx); err != nil || len(state.Folders) != 1 || !state.Folders["f"].Changed.Equal(day(20)) {
			t.Errorf("state: %+v, %v", state, err)
		}
	})
}

func TestOneReplicaReadsAtATime(t *testing.T) {
	db, ctx := testenv.Open(t, testenv.Sharded(t)), t.Context()
	failure := errors.New("the cloud is down")
	if _, err := New(db).InTurn(ctx, "scope", time.Hour, func(context.Context) error { return failure }); !errors.Is(err, failure) {
		t.Fatalf("a failed reading gave %v", err)
	}
	rows, err := New(db).Rows(ctx)
	check(t, err)
	var (
		readings atomic.Int32
		replicas sync.WaitGroup
	)
	replica := func() {
		if _, err := New(db).InTurn(ctx, "scope", time.Hour, func(context.Context) error { readings.Add(1); return nil }); err != nil {
			t.Error(err)
		}
	}
	for range 3 {
		replicas.Go(replica)
	}
	replicas.Wait()
	replica() // it is not due again
	if after, _ := New(db).Rows(ctx); readings.Load() != 1 || after != rows {
		t.Errorf("%d readings, and %d rows after %d", readings.Load(), after, rows)
	}
}
