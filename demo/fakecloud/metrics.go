package fakecloud

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"yclens/internal/lists"

	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
)

const (
	maxSeries = 500
	maxPoints = 10_000
	// sampling is the longest step at which a series is sampled inside one point.
	sampling = 20 * time.Minute
)

// The part of the query language that is understood: selectors, and around them a derivative, a grouping, a percentile and a ranking.
var (
	rankCall       = regexp.MustCompile(`^(top|bottom)_(avg|max|min)\((\d+), (.*)\)$`)
	groupCall      = regexp.MustCompile(`^series_(sum|max|min)\(("\w+"|\[[^\]]*\]), (.*)\)$`)
	percentileCall = regexp.MustCompile(`^histogram_percentile\((\d+), "(\w+)", (.*)\)$`)
	derivativeCall = regexp.MustCompile(`^non_negative_derivative\((.*)\)$`)
	labelName      = regexp.MustCompile(`\w+`)
	selectCall     = regexp.MustCompile(`^"([^"]+)"\{(.*service=.*)\}$`)
	inBraces       = regexp.MustCompile(`^\{(.*)\}$`)
	selector       = regexp.MustCompile(`^([\w.-]+)="([^"]*)"$`)
)

type timeseries struct {
	Timestamps   []int64   `json:"timestamps"`
	DoubleValues []float64 `json:"doubleValues"`
}

var aggregations = map[string]func([]float64) float64{
	"avg": func(values []float64) float64 { return lists.Sum(values) / float64(len(values)) },
	"sum": lists.Sum, "max": slices.Max[[]float64], "min": slices.Min[[]float64],
}

func readMetrics(r *http.Request, all []estate.Series) (*metricsReply, error) {
	var request struct {
		Query            string
		FromTime, ToTime time.Time
		Downsampling     struct {
			GridAggregation string
			GridInterval    json.Number
		}
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	interval, _ := request.Downsampling.GridInterval.Int64()
	step, aggregate := time.Duration(interval)*time.Millisecond, aggregations[strings.ToLower(cmp.Or(request.Downsampling.GridAggregation, "avg"))]
	if err != nil || step <= 0 || aggregate == nil || request.ToTime.Sub(request.FromTime)/step > maxPoints {
		return nil, failure(codes.InvalidArgument, "Invalid times or downsampling")
	}
	query, rank := request.Query, rankCall.FindStringSubmatch(request.Query)
	if rank != nil {
		query = rank[4]
	}
	found, err := evaluate(query, all)
	if err != nil {
		return nil, err
	}
	reply := &metricsReply{}
	for _, series := range found {
		if points := downsample(series, request.FromTime, request.ToTime, step, aggregate); len(points.Timestamps) > 0 {
			reply.Metrics = append(reply.Metrics, metricOf(series.Labels, points))
		}
	}
	if rank != nil {
		score := func(m metric) float64 { return aggregations[rank[2]](m.Timeseries.DoubleValues) }
		slices.SortStableFunc(reply.Metrics, func(a, b metric) int { return cmp.Compare(score(a), score(b)) })
		if rank[1] == "top" {
			slices.Reverse(reply.Metrics)
		}
		limit, _ := strconv.Atoi(rank[3])
		reply.Metrics = reply.Metrics[:min(limit, len(reply.Metrics))]
	}
	if len(reply.Metrics) > maxSeries {
		return nil, failure(codes.InvalidArgument, "Too many series")
	}
	return reply, nil
}

func evaluate(query string, all []estate.Series) ([]estate.Series, error) {
	if call := selectCall.FindStringSubmatch(query); call != nil {
		return selectSeries(all, `name="`+call[1]+`", `+call[2])
	}
	if call := percentileCall.FindStringSubmatch(query); call != nil {
		found, err := evaluate(call[3], all)
		level, _ := strconv.ParseFloat(call[1], 64)
		return combine(found, func(label string) bool { return label != call[2] }, func(bins []estate.Series, t time.Time) float64 {
			return percentile(level, call[2], bins, t)
		}), err
	}
	if call := derivativeCall.FindStringSubmatch(query); call != nil {
		found, err := evaluate(call[1], all)
		return lists.Map(found, growthOf), err
	}
	call := groupCall.FindStringSubmatch(query)
	if call == nil {
		return nil, failure(codes.InvalidArgument, "Cannot parse the query")
	}
	found, err := evaluate(call[3], all)
	keys := labelName.FindAllString(call[2], -1)
	return combine(found, func(label string) bool { return slices.Contains(keys, label) }, func(members []estate.Series, t time.Time) float64 {
		var values []float64
		for _, member := range members {
			if value := member.At(t); !math.IsNaN(value) {
				values = append(values, value)
			}
		}
		if len(values) == 0 {
			return math.NaN()
		}
		return aggregations[call[1]](values)
	}), err
}

// growthOf returns a counter's growth in a second. It has no value at the first point, or where the counter falls.
func growthOf(counter estate.Series) estate.Series {
	return estate.Series{Labels: counter.Labels, At: func(t time.Time) float64 {
		if growth := counter.At(t) - counter.At(t.Add(-sampling)); growth >= 0 {
			return growth / sampling.Seconds()
		}
		return math.NaN()
	}}
}

// combine makes one series of those that agree in the labels that are kept.
func combine(all []estate.Series, keep func(label string) bool, at func(members []estate.Series, t time.Time) float64) (combined []estate.Series) {
	members := map[string][]estate.Series{}
	for _, series := range all {
		labels := maps.Clone(series.Labels)
		maps.DeleteFunc(labels, func(label, _ string) bool { return !keep(label) })
		key := fmt.Sprint(labels)
		if members[key] == nil {
			combined = append(combined, estate.Series{Labels: labels, At: func(t time.Time) float64 { return at(members[key], t) }})
		}
		members[key] = append(members[key], series)
	}
	return combined
}

// percentile interpolates within a histogram whose series have their upper bounds, in rising order, in a label. An empty one has no value.
func percentile(level float64, label string, bins []estate.Series, t time.Time) float64 {
	var rest, lower float64
	for _, bin := range bins {
		rest += bin.At(t) * level / 100
	}
	for _, bin := range bins {
		upper, _ := strconv.ParseFloat(bin.Labels[label], 64)
		if count := bin.At(t); count > 0 && rest <= count {
			return lower + (upper-lower)*rest/count
		}
		rest, lower = rest-bin.At(t), upper
	}
	return math.NaN()
}

// selectSeries keeps the series that match selectors such as `service="compute", resource_id="web-*|api-1"`.
func selectSeries(all []estate.Series, selectors string) ([]estate.Series, error) {
	found := slices.Clone(all)
	for text := range strings.SplitSeq(selectors, ", ") {
		if text == "" {
			continue
		}
		match := selector.FindStringSubmatch(text)
		if match == nil {
			return nil, failure(codes.InvalidArgument, "Cannot parse the selectors")
		}
		glob := regexp.MustCompile("^(" + strings.NewReplacer(`\*`, ".*", `\?`, ".", `\|`, "|").Replace(regexp.QuoteMeta(match[2])) + ")$")
		found = slices.DeleteFunc(found, func(s estate.Series) bool {
			value, ok := s.Labels[match[1]]
			return !ok || !glob.MatchString(value)
		})
	}
	return found, nil
}

func downsample(series estate.Series, from, to time.Time, step time.Duration, aggregate func([]float64) float64) *timeseries {
	points := &timeseries{}
	var samples []float64
	for start := from.Truncate(step); start.Before(to); start = start.Add(step) {
		samples = samples[:0]
		for t := start; t.Before(start.Add(step)) && t.Before(to); t = t.Add(sampling) {
			if value := series.At(t); !math.IsNaN(value) {
				samples = append(samples, value)
			}
		}
		if len(samples) > 0 {
			points.Timestamps = append(points.Timestamps, start.UnixMilli())
			points.DoubleValues = append(points.DoubleValues, aggregate(samples))
		}
	}
	return points
}
