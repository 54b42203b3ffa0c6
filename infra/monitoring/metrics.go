package monitoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"yclens/infra"
	"yclens/internal/op"
)

const (
	// MetricsOperation is the operation that metric values belong to.
	MetricsOperation   = "monitoring_metrics"
	metricsDescription = "Average, peak and latest value of a metric, for one resource or the top ones, such as the busiest VMs. Not cost."

	longestMetricsWindow = 92 * day
	// A reply with no more series than this also shows how each went, in trendPoints parts.
	seriesWithTrend, trendPoints = 3, 8
)

type metricsInput struct {
	Metric   string  `json:"metric" default:"cpu" desc:"VMs: cpu (default), network_in, network_out, disk_read, disk_write; databases: db_cpu, db_memory, db_disk, db_free; L7 balancers: lb_errors, lb_latency; or any metric's name, with service or resource"`
	Resource op.List `json:"resource" desc:"name or id"`
	Folder   op.List `json:"folder"`
	Service  string  `json:"service"`
	Labels   op.List `json:"labels" desc:"key=value"`
	windowArgs
	Top   int    `json:"top" default:"10" min:"1" max:"100"`
	Order string `json:"order" enum:"highest,peak,lowest" default:"highest"`
}

// A summary is all that is kept of a series.
type summary struct {
	Labels          map[string]string
	Mean, Max, Last float64
	MaxAt, LastAt   time.Time
	Trend           []string
	// folder is filled in after the cache.
	folder string
}

// summaries is the cached answer to one query.
type summaries struct {
	Window window
	Series []summary
}

func (m *Monitor) metrics(ctx context.Context, call *op.Call, in metricsInput) (*op.Reply, error) {
	w, err := in.window(call.Started, longestMetricsWindow)
	if err != nil {
		return nil, err
	}
	r, err := m.estate.Read(ctx, call, in.Folder)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(call, r, in)
	if err != nil {
		return nil, err
	}
	results, errs := m.run(ctx, call, p, in, w, m.cfg.DailyValues)
	if slices.ContainsFunc(errs, func(err error) bool { return errors.Is(err, ErrDailyCap) }) {
		reason := fmt.Sprintf("metric reads are billed, and this one would pass today's cap of %d values", m.cfg.DailyValues)
		if err := call.Confirm(ctx, reason); err != nil {
			return nil, err
		}
		results, errs = m.run(ctx, call, p, in, w, math.MaxInt64)
	}
	if err := noteFailures(r, "metrics", errs, func(i int) string { return r.FolderName(p.jobs[i].folder) }); err != nil {
		return nil, err
	}
	var all []summary
	for i, result := range results {
		if errs[i] == nil && result.Window.To.Before(w.To) {
			w = result.Window
		}
		for _, s := range result.Series {
			s.folder = p.jobs[i].folder
			all = append(all, s)
		}
	}
	score := map[string]func(summary) float64{
		"highest": func(s summary) float64 { return -s.Mean }, "lowest": func(s summary) float64 { return s.Mean }, "peak": func(s summary) float64 { return -s.Max },
	}[in.Order]
	slices.SortStableFunc(all, func(a, b summary) int { return cmp.Compare(score(a), score(b)) })
	return call.Fit(min(in.Top, len(all)), func(n int) *op.Reply { return p.reply(r, w, all, n) }), nil
}

func (m *Monitor) run(ctx context.Context, call *op.Call, p plan, in metricsInput, w window, dailyLimit int64) ([]summaries, []error) {
	step, _ := w.step()
	return readEach(p.jobs, func(j job) (summaries, error) {
		// The key holds the times as given, so that "the last hour" is shared for as long as the lifetime allows.
		key := op.Key(m.cloud.Identity(), j.folder, j.query, p.unit, in.Since, in.Until)
		return op.Cached(ctx, call, MetricsOperation, key, func(ctx context.Context) (summaries, error) {
			all, err := m.read(ctx, readRequest{folder: j.folder, query: j.query, window: w, step: step, series: in.Top + 1, dailyLimit: dailyLimit})
			result := summaries{Window: w}
			for _, s := range all {
				result.Series = append(result.Series, p.summarise(s, w))
			}
			return result, err
		})
	})
}

func (m metricSpec) summarise(s series, w window) summary {
	var parts [trendPoints][]float64
	for i, value := range s.Values {
		s.Values[i] = m.offset + m.scale*value
		part := int(time.UnixMilli(s.Times[i]).Sub(w.From) * trendPoints / w.To.Sub(w.From))
		part = min(max(part, 0), trendPoints-1)
		parts[part] = append(parts[part], s.Values[i])
	}
	peak, last := slices.Index(s.Values, slices.Max(s.Values)), len(s.Values)-1
	result := summary{
		Labels: s.Labels, Mean: mean(s.Values), Max: s.Values[peak], Last: s.Values[last],
		MaxAt: time.UnixMilli(s.Times[peak]), LastAt: time.UnixMilli(s.Times[last]),
	}
	for _, values := range parts {
		text := "-"
		if len(values) > 0 {
			text = formatValue(mean(values))
		}
		result.Trend = append(result.Trend, text)
	}
	return result
}

// formatValue writes a value to three significant digits, or as a whole number if it has three to eight digits.
func formatValue(value float64) string {
	if size := math.Abs(value); size >= 99.95 && size < 1e8 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func (s summary) trendText() string {
	if len(slices.Compact(slices.Clone(s.Trend))) == 1 {
		return "flat"
	}
	return strings.Join(s.Trend, " ")
}

func (p plan) reply(r *infra.Reader, w window, all []summary, n int) *op.Reply {
	step, stepText := w.step()
	reply := &op.Reply{}
	reply.Fact("metric", op.Text(p.title()))
	reply.Fact("unit", op.Text(p.unit))
	reply.Fact("period", op.Text(w.String()))
	reply.Fact("points", op.Text(stepText+" averages"))
	columns := []string{"resource", "folder", "avg", "max", "max_at", "last"}
	if n <= seriesWithTrend {
		columns = append(columns, "trend")
	}
	var rows [][]string
	for _, s := range all[:n] {
		last := formatValue(s.Last)
		if w.To.Sub(s.LastAt) > 2*step+5*time.Minute {
			last += " at " + w.formatTime(s.LastAt)
		}
		row := []string{p.name(s, all[:n]), r.FolderName(s.folder), formatValue(s.Mean), formatValue(s.Max), w.formatTime(s.MaxAt), last, s.trendText()}
		rows = append(rows, row[:len(columns)])
	}
	reply.Table("series", columns, rows)
	switch {
	case len(all) == 0:
		reply.Note("No values, which is not zero: nothing that matches reported this metric then. monitoring_metric_names lists what exists.")
	case n < len(all):
		reply.Note("The first %d are shown; there are more.", n)
	}
	reply.NoteGaps(r.Gaps())
	return reply
}

func (m metricSpec) title() string {
	if m.scale < 0 {
		return fmt.Sprintf("%v - %s", m.offset, m.metric)
	}
	return m.metric
}

// name names a series by its resource, and adds the labels that distinguish it from the others shown.
func (p plan) name(s summary, shown []summary) string {
	label := cmp.Or(p.source.labelOf(p.metric), "resource_id")
	name := s.Labels[label]
	for _, resource := range p.resources {
		if resource.ID == name {
			name = resource.Title()
		}
	}
	parts := []string{name}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		differs := slices.ContainsFunc(shown, func(other summary) bool {
			return other.folder == s.folder && other.Labels[label] == s.Labels[label] && other.Labels[key] != s.Labels[key]
		})
		if differs || name == "" && key != "service" {
			parts = append(parts, key+"="+s.Labels[key])
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
