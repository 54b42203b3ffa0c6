package monitoring

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"yclens/infra/past"
	"yclens/internal/clickhouse"
)

// A dayStore keeps the days of clusters in ClickHouse. Each is one row, so a day is stored whole or not at all.
type dayStore struct {
	db *clickhouse.DB
	// turns keep two processes from paying for the same read.
	turns *past.Store
}

// WithStore gives the monitor the place where ClusterDays keeps what it has read, and returns it.
func (m *Monitor) WithStore(db *clickhouse.DB) *Monitor {
	m.days = &dayStore{db, past.New(db)}
	return m
}

const daysTable = "kubernetes_days"

func createDaysTable(l clickhouse.Layout) []string {
	return l.Create(clickhouse.Table{
		Name:    daysTable,
		Columns: "cluster String, grouped_by LowCardinality(String), start DateTime('UTC'), usage String CODEC(ZSTD)",
		Engine:  "ReplacingMergeTree",
		Clauses: "ORDER BY (cluster, grouped_by, start)",
		ShardBy: "cityHash64(cluster)",
	})
}

// load sets days[i] to the stored day that begins at starts[i], if there is one.
func (s *dayStore) load(ctx context.Context, cluster string, by Grouping, starts []time.Time, days []*ClusterDay) error {
	if len(starts) == 0 {
		return nil
	}
	if err := s.db.Migrate(ctx, "kubernetes", createDaysTable); err != nil {
		return err
	}
	var rows []struct {
		Start time.Time `ch:"start"`
		Usage string    `ch:"usage"`
	}
	err := s.db.Select(ctx, &rows, "SELECT start, usage FROM "+daysTable+
		" WHERE cluster = ? AND grouped_by = ? AND start BETWEEN toDateTime(?) AND toDateTime(?) ORDER BY start, usage LIMIT 1 BY start",
		cluster, string(by), starts[0].Unix(), starts[len(starts)-1].Unix())
	if err != nil {
		return err
	}
	for _, row := range rows {
		if i, wanted := slices.BinarySearchFunc(starts, row.Start, time.Time.Compare); wanted {
			stored := &ClusterDay{}
			if err := json.Unmarshal([]byte(row.Usage), stored); err != nil {
				return err
			}
			days[i] = stored
		}
	}
	return nil
}

func (s *dayStore) save(ctx context.Context, cluster string, by Grouping, starts []time.Time, days []*ClusterDay) error {
	batch, err := s.db.PrepareBatch(ctx, "INSERT INTO "+daysTable)
	if err != nil {
		return err
	}
	defer func() { _ = batch.Close() }()
	for i, d := range days {
		usage, err := json.Marshal(d)
		if err != nil {
			return err
		}
		if err := batch.Append(cluster, string(by), starts[i], string(usage)); err != nil {
			return err
		}
	}
	return batch.Send()
}
