package monitoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"yclens/infra"
	"yclens/internal/op"
)

// A survey reads one metric of many resources, in few queries. It never asks for confirmation.
type survey struct {
	// what names it in a gap, and operation gives the lifetime of its cached results.
	what, operation string
	metric          string
	// combine is the query function, if any, that makes one series of all that a resource has.
	combine string
	window
	step       time.Duration
	dailyLimit int64
}

// A subject is a resource in a survey.
type subject struct {
	*infra.Resource
	service string
	// series is how many it has.
	series int
}

// A trend is all that a survey keeps of a series.
type trend struct {
	Host            string `json:",omitempty"`
	Mean, Max, Last float64
	// PerDay is the slope of the line that fits the points best.
	PerDay float64
	Points int
}

func trendOf(s series) trend {
	days := make([]float64, len(s.Times))
	for i, at := range s.Times {
		days[i] = float64(at-s.Times[0]) / float64(day.Milliseconds())
	}
	t := trend{Host: s.Labels["host"], Mean: mean(s.Values), Max: slices.Max(s.Values), Last: s.Values[len(s.Values)-1], Points: len(s.Values)}
	var covariance, variance float64
	middle := mean(days)
	for i, x := range days {
		covariance, variance = covariance+(x-middle)*(s.Values[i]-t.Mean), variance+(x-middle)*(x-middle)
	}
	if variance > 0 {
		t.PerDay = covariance / variance
	}
	return t
}

// seriesInQuery keeps a read well within the API's 500 series, and its query short.
const seriesInQuery = 50

// A batch is the subjects of one query, which share a folder and a service.
type batch struct {
	subjects []subject
	series   int
}

func batchesOf(subjects []subject) (batches []batch) {
	place := func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.FolderID, b.FolderID), cmp.Compare(a.service, b.service))
	}
	for _, s := range slices.SortedStableFunc(slices.Values(subjects), place) {
		if n := len(batches); n == 0 || place(batches[n-1].subjects[0], s) != 0 || batches[n-1].series+s.series > seriesInQuery {
			batches = append(batches, batch{})
		}
		last := &batches[len(batches)-1]
		last.subjects, last.series = append(last.subjects, s), last.series+s.series
	}
	return batches
}

// survey returns trends by id: an empty list for a resource without values, and nil for one that was not read.
// capped says that the daily cap cut the reads short; other failures are the reader's gaps.
func (m *Monitor) survey(ctx context.Context, call *op.Call, r *infra.Reader, s survey, subjects []subject) (trends map[string][]trend, capped bool) {
	batches := batchesOf(subjects)
	found, errs := readEach(batches, func(b batch) (map[string][]trend, error) { return m.readBatch(ctx, call, s, b) })
	trends = make(map[string][]trend, len(subjects))
	for i, b := range batches {
		switch {
		case errors.Is(errs[i], ErrDailyCap):
			capped = true
		case errs[i] != nil:
			r.AddGap(s.what, r.FolderName(b.subjects[0].FolderID), errs[i])
		default:
			for _, one := range b.subjects {
				if trends[one.ID] = found[i][one.ID]; trends[one.ID] == nil {
					trends[one.ID] = append([]trend{}, found[i][one.Title()]...)
				}
			}
		}
	}
	return trends, capped
}

// surveyForList is a survey under the lifetime and the whole cap of monitoring_metrics.
func (m *Monitor) surveyForList(ctx context.Context, call *op.Call, r *infra.Reader, s survey, subjects []subject) map[string][]trend {
	s.operation, s.dailyLimit = MetricsOperation, m.cfg.DailyValues
	trends, capped := m.survey(ctx, call, r, s, subjects)
	if capped {
		r.AddGap(s.what+" past today's cap on billed metric reads", "", ErrDailyCap)
	}
	return trends
}

// readBatch returns trends by the label that names the resource.
func (m *Monitor) readBatch(ctx context.Context, call *op.Call, s survey, b batch) (map[string][]trend, error) {
	var titles []string // the label holds the name by one page of the documentation, and the id by another
	for _, one := range b.subjects {
		titles = append(titles, one.Name, one.ID)
	}
	request := readRequest{
		folder: b.subjects[0].FolderID, window: s.window, step: s.step, series: b.series, dailyLimit: s.dailyLimit,
		query: query(s.metric, selector("service", b.subjects[0].service), selector("resource_id", titles...)),
	}
	if s.combine != "" {
		request.query = fmt.Sprintf(`%s("resource_id", %s)`, s.combine, request.query)
	}
	key := op.Key(m.cloud.Identity(), request.folder, request.query, s.String(), s.step.String())
	return op.Cached(ctx, call, s.operation, key, func(ctx context.Context) (map[string][]trend, error) {
		all, err := m.read(ctx, request)
		byTitle := map[string][]trend{}
		for _, one := range all {
			byTitle[one.Labels["resource_id"]] = append(byTitle[one.Labels["resource_id"]], trendOf(one))
		}
		return byTitle, err
	})
}
