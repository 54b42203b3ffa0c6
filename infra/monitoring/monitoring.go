// Package monitoring answers questions about metrics and logs. Folders and resources come from an infra.Reader,
// so a caller reaches only what it could list.
package monitoring

import (
	"context"
	"errors"
	"time"

	"yclens/infra"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// Config limits what reading metrics may cost.
type Config struct {
	// DailyValues is how many metric values all replicas together may read in a day without confirmation.
	DailyValues int64 `yaml:"daily_values"`
}

// DefaultConfig allows about 8 RUB of reads a day.
func DefaultConfig() Config { return Config{DailyValues: 1_000_000} }

// Validate refuses a negative cap. With zero, every read needs confirmation.
func (c Config) Validate() error {
	if c.DailyValues < 0 {
		return errors.New("daily_values cannot be negative")
	}
	return nil
}

// Counter keeps totals that replicas share. A total ends ttl after its first addition.
type Counter interface {
	Add(ctx context.Context, key string, n int64, ttl time.Duration) (total int64, err error)
}

// Monitor reads the metrics and logs of an estate.
type Monitor struct {
	estate  *infra.Estate
	cloud   infra.Cloud
	counter Counter
	cfg     Config
	days    *dayStore
}

// New reads nothing yet.
func New(estate *infra.Estate, cloud infra.Cloud, counter Counter, cfg Config) *Monitor {
	return &Monitor{estate: estate, cloud: cloud, counter: counter, cfg: cfg}
}

// bulkLimit is how far reads of many series may take the day's count. It leaves some values for questions about metrics.
func (m *Monitor) bulkLimit() int64 { return m.cfg.DailyValues / 5 * 4 }

// Service is the service of the operations on metrics and logs.
var Service = infra.MonitoringService

// Operations returns the operations on metrics and log entries.
func Operations(m *Monitor) []*op.Operation {
	return []*op.Operation{
		op.Define(Service, op.Def[metricsInput]{Name: MetricsOperation, Description: metricsDescription, Risk: op.RiskPaid, Lifetime: time.Minute, InputsDeclared: true, Run: m.metrics}),
		op.Define(Service, op.Def[namesInput]{Name: namesOperation, Description: namesDescription, Risk: op.RiskRead, Lifetime: 10 * time.Minute, InputsDeclared: true, Run: m.metricNames}),
		op.Define(Service, op.Def[logsInput]{Name: "monitoring_logs", Description: logsDescription, Risk: op.RiskSensitive, Check: m.checkLogs, Run: m.logs}),
	}
}

// readEach does read for every job, a few at a time, and returns the results and errors in the jobs' order.
func readEach[Job, Result any](jobs []Job, read func(Job) (Result, error)) ([]Result, []error) {
	results, errs := make([]Result, len(jobs)), make([]error, len(jobs))
	parallel.Each(len(jobs), func(i int) { results[i], errs[i] = read(jobs[i]) })
	return results, errs
}

// noteFailures records each failed read as a gap. If every read failed, it returns the first error instead.
func noteFailures(r *infra.Reader, what string, errs []error, where func(i int) string) error {
	failed := 0
	for i, err := range errs {
		if err != nil {
			failed++
			r.AddGap(what, where(i), err)
		}
	}
	if failed > 0 && failed == len(errs) {
		return errs[0]
	}
	return nil
}
