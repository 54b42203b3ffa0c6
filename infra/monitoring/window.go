package monitoring

import (
	"time"

	"yclens/infra"
	"yclens/internal/op"
)

const day = 24 * time.Hour

// windowArgs choose a span of time.
type windowArgs struct {
	Since string `json:"since" default:"1h" desc:"30m, 1h (default), 7d or an RFC 3339 time"`
	Until string `json:"until"`
}

type window struct{ From, To time.Time }

func (a windowArgs) window(now time.Time, longest time.Duration) (w window, err error) {
	now = now.Truncate(time.Second)
	if w.From, err = infra.ParseTime("since", a.Since, now); err != nil {
		return w, err
	}
	if w.To, err = infra.ParseTime("until", a.Until, now); err != nil {
		return w, err
	}
	if w.To.After(now) {
		w.To = now
	}
	switch {
	case !w.From.Before(w.To):
		return w, op.Invalid("since must be in the past and before until").WithHint("Both count back from now, which is %s.", now.UTC().Format(time.RFC3339))
	case w.To.Sub(w.From) > longest:
		return w, op.Errorf(op.TooLarge, "the longest span is %d days", longest/day).WithHint("Give a later since.")
	}
	return w, nil
}

const minuteLayout = "2006-01-02 15:04"

func (w window) String() string {
	return w.From.UTC().Format(minuteLayout) + ".." + w.To.UTC().Format(minuteLayout) + " UTC"
}

// formatTime writes a time in the window, with the date only if the window is a day or longer.
func (w window) formatTime(t time.Time) string {
	if w.To.Sub(w.From) < day {
		return t.UTC().Format("15:04")
	}
	return t.UTC().Format("01-02 15:04")
}

// maxPoints bounds the values of one series, each of which is billed.
const maxPoints = 120

// step is the shortest usual interval between points that keeps the window within maxPoints.
func (w window) step() (time.Duration, string) {
	for _, text := range []string{"1m", "5m", "15m", "1h", "3h", "6h"} {
		if step, _ := time.ParseDuration(text); w.To.Sub(w.From) <= maxPoints*step {
			return step, text
		}
	}
	return day, "1d"
}
