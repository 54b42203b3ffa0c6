package monitoring

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"yclens/internal/op"
)

// ErrDailyCap is the failure of a read that could take the day's values past their cap.
var ErrDailyCap = op.Errorf(op.TooLarge, "today's cap on billed metric reads is used up").
	WithHint("An administrator sets it as monitoring.daily_values.")

// A readRequest is one query in one folder.
type readRequest struct {
	folder, query string
	window
	step time.Duration
	// series is the most that the query can return.
	series int
	// dailyLimit is the most that the day's count of values may reach with this read.
	dailyLimit int64
}

// A series holds the points that have a value.
type series struct {
	Labels map[string]string
	Times  []int64 // Unix milliseconds
	Values []float64
}

// read reserves the most values that a query can return before it sends it, so that replicas cannot exceed the cap together.
// Afterwards it releases the part that was not used.
func (m *Monitor) read(ctx context.Context, r readRequest) ([]series, error) {
	key := "metric-values:" + m.cloud.Identity() + ":" + time.Now().UTC().Format(time.DateOnly)
	reserved, got := int64(r.series)*int64(r.To.Sub(r.From)/r.step+2), int64(0)
	total, err := m.counter.Add(ctx, key, reserved, 2*day)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = m.counter.Add(context.WithoutCancel(ctx), key, got-reserved, 2*day) }()
	if total > r.dailyLimit {
		return nil, ErrDailyCap
	}

	type downsampling struct {
		GridAggregation string `json:"gridAggregation"`
		GapFilling      string `json:"gapFilling"`
		GridInterval    int64  `json:"gridInterval"`
	}
	request := struct {
		Query        string       `json:"query"`
		FromTime     time.Time    `json:"fromTime"`
		ToTime       time.Time    `json:"toTime"`
		Downsampling downsampling `json:"downsampling"`
	}{r.query, r.From.UTC(), r.To.UTC(), downsampling{"AVG", "NONE", r.step.Milliseconds()}}
	var reply struct {
		Metrics []struct {
			Labels     map[string]string
			Timeseries struct{ Timestamps, DoubleValues, Int64Values []number }
		}
	}
	if err := m.cloud.Monitoring(ctx, http.MethodPost, "/monitoring/v2/data/read", url.Values{"folderId": {r.folder}}, request, &reply); err != nil {
		return nil, err
	}
	var found []series
	for _, metric := range reply.Metrics {
		s, points := series{Labels: metric.Labels}, metric.Timeseries
		values := append(points.DoubleValues, points.Int64Values...)
		got += int64(len(values))
		for i, value := range values[:min(len(values), len(points.Timestamps))] {
			if v := float64(value); !math.IsNaN(v) && !math.IsInf(v, 0) {
				s.Times, s.Values = append(s.Times, int64(points.Timestamps[i])), append(s.Values, v)
			}
		}
		if len(s.Values) > 0 {
			found = append(found, s)
		}
	}
	return found, nil
}

// A number may come bare, quoted or, for a gap, as null or "NaN".
type number float64

// UnmarshalJSON implements json.Unmarshaler.
func (n *number) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*n = number(math.NaN())
		return nil
	}
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil {
		return errors.New("a metric's value is not a number")
	}
	*n = number(value)
	return nil
}

var notLiteral = regexp.MustCompile(`[^\w.-]`)

// selector matches a label against names that the cloud gave. A character that could mean something in a query matches any one.
func selector(label string, values ...string) string {
	var safe []string
	for _, value := range values {
		if value != "" {
			safe = append(safe, notLiteral.ReplaceAllString(value, "?"))
		}
	}
	return label + `="` + strings.Join(safe, "|") + `"`
}

func query(metric string, selectors ...string) string {
	return `"` + metric + `"{` + strings.Join(selectors, ", ") + "}"
}

func mean(values []float64) float64 {
	total := 0.0
	for _, v := range values {
		total += v
	}
	return total / float64(len(values))
}
