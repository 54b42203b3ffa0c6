package clickhouse_test

import (
	"context"
	"testing"
	"time"

	"yclens/internal/clickhouse"
	"yclens/internal/fair"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

const endless = "SELECT sum(sleepEachRow(0.01)) AS endless FROM system.numbers SETTINGS max_block_size = 1"

func callOf(t *testing.T, token string) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancel(t.Context())
	return fair.WithCall(ctx, fair.Caller{Token: token}), end
}

func waitForEndless(t *testing.T, db *clickhouse.DB, want uint64) {
	t.Helper()
	testenv.Eventually(t, "the right number of endless queries runs", func() bool {
		var running uint64
		check(t, db.QueryRow(t.Context(),
			"SELECT count() FROM system.processes WHERE current_database = currentDatabase() AND startsWith(query, 'SELECT sum(sleep')").Scan(&running))
		return running == want
	})
}

func TestAQueryStopsWithItsCallAndATimeoutIsNoOutage(t *testing.T) {
	for name, config := range map[string]clickhouse.Config{"http": testenv.HTTP(t), "native": testenv.Native(t)} {
		t.Run(name, func(t *testing.T) {
			db := testenv.Open(t, config)
			check(t, db.Migrate(t.Context(), "test", createNumbers))
			ctx, end := callOf(t, "a")
			failed := make(chan error)
			// A load for the cache is detached from its call in this way.
			go func() { failed <- db.QueryRow(context.WithoutCancel(ctx), endless).Scan(new(uint64)) }()
			waitForEndless(t, db, 1)
			end()
			if got := op.AsError(<-failed).Message; got != "the call was cancelled" {
				t.Errorf("a cancelled query: %s", got)
			}
			waitForEndless(t, db, 0)

			ctx, end = callOf(t, "a")
			defer end()
			err := db.QueryRow(expiring(t, ctx), endless).Scan(new(uint64))
			if got := op.AsError(err).Message; got != "the query ran out of time" || clickhouse.IsOutage(err) {
				t.Errorf("a query past its deadline: %s", got)
			}
			waitForEndless(t, db, 0)
		})
	}
}

func expiring(t *testing.T, ctx context.Context) context.Context {
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestTheEmbeddedEnginesLimitsForCalls(t *testing.T) {
	db := testenv.Open(t, clickhouse.Config{})
	check(t, db.Migrate(t.Context(), "test", createNumbers))
	ctx, end := callOf(t, "small")
	defer end()

	t.Run("a burst delays neither another caller nor a health check", func(t *testing.T) {
		const burst = 20 // more than the pool has connections
		ended := make(chan error, burst)
		var ends []context.CancelFunc
		for range burst {
			ctx, end := callOf(t, "greedy")
			ends = append(ends, end)
			go func() { ended <- db.QueryRow(ctx, endless).Scan(new(uint64)) }()
		}
		waitForEndless(t, db, 3)
		check(t, db.QueryRow(ctx, "SELECT 1").Scan(new(uint8)))
		check(t, db.Ping(t.Context()))
		for _, end := range ends {
			end()
		}
		for range burst {
			<-ended //nolint:errcheck // each was cancelled, and only its end matters
		}
		waitForEndless(t, db, 0)
	})
	t.Run("a grouping larger than the limit spills to disk", func(t *testing.T) {
		var groups uint64
		check(t, db.QueryRow(ctx,
			"SELECT count() FROM (SELECT concat(toString(number), repeat('x', 1000)) AS k FROM numbers(600000) GROUP BY k) SETTINGS max_block_size = 8192").Scan(&groups))
		if groups != 600000 {
			t.Errorf("%d groups", groups)
		}
	})
	t.Run("what cannot spill is too large", func(t *testing.T) {
		err := db.QueryRow(ctx, "SELECT arraySum(range(number + 80000000)) FROM numbers(1)").Scan(new(uint64))
		if op.CodeOf(err) != op.TooLarge {
			t.Errorf("got %v", err)
		}
	})
}
