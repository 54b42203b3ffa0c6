// Package metrics counts calls for Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"yclens/policy"
)

// Metrics is one process's registry.
type Metrics struct {
	registry *prometheus.Registry
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

// New returns a registry that also has the Go runtime's and the process's figures.
func New() *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "yclens_calls_total", Help: "Calls and refusals.",
		}, []string{"operation", "outcome", "cache"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "yclens_call_duration_seconds", Help: "Time from identifying a call to auditing it.",
			Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2, 10},
		}, []string{"operation"}),
	}
	m.registry.MustRegister(m.calls, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Observe counts an audited call under the given name, which must come from a bounded set.
func (m *Metrics) Observe(operation string, record *policy.AuditRecord) {
	m.calls.WithLabelValues(operation, record.Outcome, string(record.Cache)).Inc()
	m.seconds.WithLabelValues(operation).Observe(float64(record.Micros) / 1e6)
}

// Flag adds a gauge that is 1 while holds reports true.
func (m *Metrics) Flag(name, help string, holds func() bool) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		if holds() {
			return 1
		}
		return 0
	}))
}

// Handler serves the text format.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
